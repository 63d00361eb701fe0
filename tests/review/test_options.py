import pytest
from pydantic import ValidationError

from sentinel.review.options import ReviewOptions

SLACK = {"type": "slack", "url": "https://hooks.example/hunter2"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"redact": ["("]}, "not a regular expression"),
        ({"redact": ["a*"]}, "matches the empty string"),
        ({"public_url": "sentinel.example"}, "http:// or https://"),
        ({"retention_days": 0}, "greater than 0"),
        ({"notify": [SLACK, SLACK]}, "two notify targets are named 'slack'"),
        ({"notify": [SLACK | {"url": "ftp://hunter2"}]}, "http:// or https://"),
        ({"notify": [SLACK | {"type": "email"}]}, "'webhook', 'slack', 'pagerduty'"),
        ({"notify": [SLACK | {"type": "webhook", "secret": "hunter2"}]}, "openssl rand"),
        ({"notify": [{"type": "pagerduty", "routing_key": ""}]}, "at least 1"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause_and_no_secret(options, cause):
    with pytest.raises(ValidationError) as caught:
        ReviewOptions(**options)
    (error,) = caught.value.errors()
    assert cause in error["msg"]
    assert "hunter2" not in error["msg"]


def test_printed_options_hide_a_targets_url():
    assert "hunter2" not in repr(ReviewOptions(notify=[SLACK]))
