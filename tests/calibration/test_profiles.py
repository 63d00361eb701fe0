import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentinel.calibration.apply import agreement_of, criteria_under, rescore, risk_at
from sentinel.calibration.calibrate import calibrate
from sentinel.calibration.examples import Example, tabulate
from sentinel.calibration.options import CalibrationOptions
from sentinel.calibration.profiles import BadProfile, read_profile, write_profile
from sentinel.calibration.report import profile_report
from sentinel.domain.assessment import Assessment, FieldVotes
from sentinel.domain.verdict import Criteria, Verdict
from sentinel.policy.verdict import judge
from tests.calibration.support import examples, profile

# As the first release wrote it. It must open in every later one, so never edit it.
VERSION_1 = {
    "format": "sentinel-profile",
    "version": 1,
    "created_at": "2026-01-31T14:00:00+00:00",
    "route": "triage",
    "labels": 900,
    "weights": {"base_score": 0.5, "a_signal_since_removed": 0.3, "logit": 0.2},
    "threshold": 0.6,
    "min_agreement": 0.75,
    "risk_curve": [[0.2, 0.8], [0.9, 0.1]],
    "promise": {"risk_bound": 0.05, "confidence": 0.95, "coverage": 0.6, "met": True},
    "fitted_for": {"models": ["m"], "prompts": [], "scorers": ["0123456789/5"]},
    "baseline": {"scores": [100, 900], "refusals": [990, 10]},
    "findings": {"curve": "in a shape since changed"},
    "a_key_from_a_later_release": True,
}


def test_the_first_format_opens_and_judges_without_a_signal_that_is_gone():
    old = read_profile(json.dumps(VERSION_1))
    scored = rescore(old, Assessment(0.9, 5, signals={"logit": 0.2, "new": 0.0}))
    assert scored.score == pytest.approx((0.5 * 0.9 + 0.2 * 0.2) / 0.7)
    assert [risk_at(old, score) for score in (0, 0.55, 1)] == [0.8, 0.45, 0.1]
    assert b"At most 5% of passed answers" in profile_report(old)


def test_a_profile_survives_its_file_and_an_edit_changes_its_id():
    fitted = calibrate(examples(800), CalibrationOptions())
    assert read_profile(write_profile(fitted)) == fitted
    edited = json.loads(write_profile(fitted)) | {"threshold": 0.1}
    assert read_profile(json.dumps(edited)).id != fitted.id


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": "other"}, "not a profile"),
        ({"version": 2}, "upgrade Sentinel"),
        ({"threshold": 1.5}, "threshold"),
        ({"threshold": float("nan")}, "threshold"),
        ({"weights": {"logit": -1}}, "weights"),
        ({"weights": {}}, "weights"),
        ({"risk_curve": [[0.9, 0.1], [0.2, 0.8]]}, "must rise"),
        ({"created_at": "yesterday"}, "created_at"),
        ({"baseline": {"refusals": [1, 2, 3]}}, "baseline"),
        ({"route": "\ud800"}, "damaged"),
    ],
)
def test_a_damaged_profile_is_refused_with_the_cause(change, cause):
    with pytest.raises(BadProfile, match=cause):
        read_profile(json.dumps(VERSION_1 | change))


def test_a_pickle_is_not_opened():
    with pytest.raises(BadProfile, match="not JSON"):
        read_profile(b"\x80\x04K\x01.")


shares = st.integers(0, 20).map(lambda n: n / 20)
votes = st.sampled_from([0.2, 0.6, 0.75, 0.8, 1.0])


@given(
    assessment=st.builds(
        Assessment,
        score=shares,
        usable=st.integers(1, 5),
        signals=st.dictionaries(st.sampled_from("ab"), shares),
        refusal_agreement=votes,
        fields=st.tuples(st.builds(FieldVotes, st.just("f"), st.just(()), votes, st.booleans())),
        vetoes=st.sampled_from([(), (), ("f",)]),
    ),
    threshold=shares,
    min_agreement=st.one_of(votes, st.just(0.0)),
)
def test_calibration_passes_exactly_what_the_live_policy_would(
    assessment, threshold, min_agreement
):
    weights = {"base_score": 0.2, "a": 0.5, "b": 0.3}
    active = profile(weights=weights, threshold=threshold, min_agreement=min_agreement)
    live = judge(rescore(active, assessment), criteria_under(active, Criteria()))
    example = Example(
        id="1",
        base_score=assessment.score,
        signals=assessment.signals,
        agreement=agreement_of(assessment, Criteria()),
    )
    table, _ = tabulate([example], [True])
    [passes] = table.admitted(min_agreement) & (table.scores(weights) >= threshold)
    assert passes == (live.verdict is Verdict.CONSISTENT)
