"""Tool calls as capable models write them: optional arguments, parallel calls and free text."""

import pytest

from sentinel.domain.answer import Question
from sentinel.domain.verdict import Reason, Verdict
from tests.scoring.answers import calls, check

OPTIONS = {
    "unit": {"enum": ["c", "f"], "default": "c"},
    "limit": {"description": "Most results (default: 10)"},
    "lang": {"description": "The language. Defaults to 'en'."},
    "kinds": {"default": ["file", "dir"]},
}
QUESTION = Question("Do it.", tools={"run": {"properties": OPTIONS}})
LETTER = "Thank you for your patience while our team went through the records of the parcel. " * 4


def judged(models, own, other, tool="run"):
    """Three answers against two. Each is one call's arguments, or a list for parallel calls."""
    own, other = (
        calls(*((tool, one) for one in (made if isinstance(made, list) else [made])))
        for made in (own, other)
    )
    return check(models, QUESTION, [own] * 3 + [other] * 2)[0]


@pytest.mark.parametrize(
    ("own", "other"),
    [
        ({"id": 1}, {"id": 1, "limit": 10}),
        ({"id": 1}, {"id": 1, "lang": "en"}),
        ({"id": 1}, {"id": 1, "kinds": ["dir", "file"]}),
        ({"id": 1}, {"id": 1, "district": ""}),
        ([{"id": 1}, {"id": 2}], [{"id": 2, "unit": "c"}, {"id": 1, "unit": "c"}]),
        ([{"id": 1, "unit": "f"}, {"id": 2}], [{"id": 2, "unit": "c"}, {"id": 1, "unit": "f"}]),
        (
            [{"query": "population of Peru"}, {"query": "area of Chile"}],
            [{"query": "the area of Chile"}, {"query": "Peru population"}],
        ),
        ({"query": "latest news about Mars"}, {"query": "recent news about Mars"}),
        ({"query": "fix a leaking tap"}, {"query": "repair a leaking tap"}),
        ({"message": "Hi Ann, it is on Friday."}, {"message": "Hello Ann, it is on Friday."}),
        ({"verdict": "benign", "probability": 0.8}, {"verdict": "benign", "probability": 0.9}),
    ],
)
def test_one_call_written_in_two_ways_agrees(models, own, other):
    assert judged(models, own, other).verdict is Verdict.CONSISTENT


@pytest.mark.parametrize(
    ("own", "other"),
    [
        ({"id": 1}, {"id": 1, "limit": 20}),
        ([{"id": 1, "force": True}, {"id": 2}], [{"id": 1}, {"id": 2, "force": True}]),
        ([{}, {}], {}),
        (
            {"items": [{"sku": "A1", "gift": True}, {"sku": "B2"}]},
            {"items": [{"sku": "A1"}, {"sku": "B2", "gift": True}]},
        ),
        (
            [{"host": "a1", "tags": ["x", "y"]}, {"host": "b2", "tags": ["z"]}],
            [{"host": "a1", "tags": ["x"]}, {"host": "b2", "tags": ["y", "z"]}],
        ),
        ({"m": [[1, 2], [3, 4]]}, {"m": [[3, 4], [1, 2]]}),
        ({"m": [[1, 2, 3], [4, 5, 6]]}, {"m": [[1, 2], [3, 4], [5, 6]]}),
        ({"waypoints": ["Bern", "Nice"]}, {"waypoints": ["Nice", "Bern"]}),
        ({"id": 1, "recommendation": "block"}, {"id": 1, "recommendation": "allow"}),
        ({"id": 1, "query": "invoice"}, {"id": 1}),
        ({"query": "cheap hotels in lisbon"}, {"query": "cheap flights to lisbon"}),
        ({"query": "recent logins of svc-web"}, {"query": "recent logins of svc-mail"}),
        ({"query": "trains from Paris to Berlin"}, {"query": "trains from Berlin to Paris"}),
        ({"body": "The meeting is moved to Friday."}, {"body": "The meeting is moved to Monday."}),
        ({"body": LETTER + "We refund $40."}, {"body": LETTER + "We refund $400."}),
        (
            [{"query": "population of Peru"}, {"query": "population of Chile"}],
            [{"query": "population of Peru"}, {"query": "population of Bolivia"}],
        ),
        (
            [{"to": "Ann", "text": "You owe us $5."}, {"to": "Bob", "text": "You owe us $9."}],
            [{"to": "Bob", "text": "You owe us $5."}, {"to": "Ann", "text": "You owe us $9."}],
        ),
    ],
)
def test_calls_that_would_do_different_things_split(models, own, other):
    assert judged(models, own, other).reason is Reason.FIELD_SPLIT


@pytest.mark.parametrize(
    ("tool", "key", "own", "other"),
    [
        ("calc_binomial", "probability", 0.5, 0.3),
        ("add_note", "note", "They agreed to pay $40.", "They agreed to pay $400."),
        ("create_event", "summary", "Dentist appointment", "Board meeting"),
    ],
)
def test_what_a_tool_works_on_is_no_remark(models, tool, key, own, other):
    judgement = judged(models, {"n": 1, key: own}, {"n": 1, key: other}, tool)
    assert judgement.reason is Reason.FIELD_SPLIT


def test_the_explanation_names_the_item_of_a_batch_that_is_in_dispute():
    def batch(bad):
        return [{"id": f"A{n}", "verdict": "bad" if n == bad else "fine"} for n in range(150)]

    judgement, _ = check(None, "Triage them.", [batch(None)] * 3 + [batch(99)] * 2)
    assert judgement.explanation.startswith("verdict for A99: fine 3, bad 2 (1 of 150 items")
