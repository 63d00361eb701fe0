"""What precedents say of an answer, and what that can do to a verdict."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentinel.calibration.apply import rescore
from sentinel.calibration.examples import Example, tabulate
from sentinel.domain.answer import Answer
from sentinel.domain.assessment import Assessment, FieldRules, Stance
from sentinel.domain.evidence import Evidence
from sentinel.domain.precedent import DOUBTED, SIGNAL, Citation, PrecedentCheck
from sentinel.domain.profile import BASE_SCORE
from sentinel.domain.verdict import Action, Reason, Verdict
from sentinel.engine.check import Gathered, decide
from sentinel.policy.route import Route
from sentinel.scoring.precedents.index import PrecedentIndex
from sentinel.scoring.precedents.marks import Marker
from sentinel.scoring.precedents.signal import consult
from sentinel.scoring.precedents.truths import precedent_of, stated_truth
from sentinel.scoring.precedents.vectors import vector_of
from sentinel.wire import read_request
from tests.calibration.support import profile
from tests.scoring.answers import answer, calls
from tests.support.precedents import alert, verdict
from tests.support.process import body

RULES = FieldRules()
BENIGN, MALICIOUS = verdict("benign", 1), verdict("malicious", 1)


def precedent(request, said, id="p", better=None, truth=(), correct=None):
    read = read_request(request)
    marker = Marker(b"", read.question, RULES)
    marks, better = marker(answer(said)), marker(answer(better)) if better else ()
    truth = stated_truth(b"", dict(truth), marks, RULES)
    return precedent_of(
        id, vector_of(b"", read), marks, correct=correct, truth=truth, better=better
    )


def signal(request, said, *precedents):
    read = read_request(request)
    vector, marker = vector_of(b"", read), Marker(b"", read.question, RULES)
    return consult(vector, PrecedentIndex(precedents).near(vector), [answer(said)], marker).signal


def opinion(*arguments):
    found = signal(*arguments)
    return None if found is None else "against" if found < DOUBTED else "for"


@pytest.mark.parametrize(
    ("labels", "of_benign", "of_malicious"),
    [
        ({"truth": {"verdict": "Malicious"}}, "against", "for"),
        ({"truth": {"verdict": "benign"}, "correct": False}, "for", "against"),
        ({"correct": True}, "for", "against"),
        ({"correct": False}, "against", None),
        ({"correct": False, "better": MALICIOUS}, "against", "for"),
        ({"truth": {"colour": "red"}}, None, None),
    ],
)
def test_each_kind_of_label_speaks_of_a_like_request_on_another_host(
    labels, of_benign, of_malicious
):
    known = precedent(alert("backup", 1), BENIGN, **labels)
    assert opinion(alert("backup", 2), verdict("benign", 2), known) == of_benign
    assert opinion(alert("backup", 2), verdict("malicious", 2), known) == of_malicious
    assert signal(alert("macro", 2), verdict("benign", 2), known) is None


@pytest.mark.parametrize(
    ("wrong", "again", "other"),
    [
        (
            calls(("close_alert", {"host": "ws-1"})),
            calls(("close_alert", {"host": "ws-2"})),
            calls(("isolate_host", {"host": "ws-2"})),
        ),
        ("The alert is benign.", "This looks benign to me.", "The alert is malicious."),
        ("No.", "No, it is not.", "Yes."),
    ],
)
def test_tool_calls_and_prose_decide_too(wrong, again, other):
    known = precedent(alert("backup", 1), wrong, correct=False)
    assert opinion(alert("backup", 8), again, known) == "against"
    assert opinion(alert("backup", 8), other, known) is None


def test_a_right_value_says_nothing_against_another_requests_value():
    asked = "How many minutes does the slow train from Leeds take to reach {} on a Sunday?"
    known = precedent(body(asked.format("York")), "42", correct=True)
    assert opinion(body(asked.format("Hull")), "75", known) is None
    assert opinion(body(asked.format("York")), "75", known) == "against"


@pytest.mark.parametrize(
    "asked",
    [
        "How many working days were left in the quarter on 2026-03-0{}?",
        "How many parcels did the order 440012345678{} have?",
        'How many parcels did this order have? {{"order_id": "{}"}}',
    ],
)
def test_a_right_value_says_nothing_against_that_of_another_date_or_id(asked):
    known = precedent(body(asked.format(1)), "42", correct=True)
    assert opinion(body(asked.format(2)), "75", known) is None
    assert opinion(body(asked.format(1)), "75", known) == "against"


@pytest.mark.parametrize("said", ["A", '{"answer": "A"}'])
def test_a_letter_counts_only_under_the_same_options(said):
    def asked(*options, lead="Which"):
        return body("{} planet is the largest?\nA) {}\nB) {}".format(lead, *options))

    known = precedent(asked("Mars", "Jupiter"), said, correct=False)
    assert opinion(asked("Mars", "Jupiter", lead="What known"), said, known) == "against"
    assert opinion(asked("Jupiter", "Mars"), said, known) is None
    assert opinion(asked("Saturn", "Mars"), said, known) is None


def test_one_bad_label_is_outvoted_and_repeats_of_it_count_once():
    good = [precedent(alert("backup", n), BENIGN, f"g{n}", correct=True) for n in (1, 2, 3)]
    bad = [precedent(alert("backup", 4), BENIGN, f"b{n}", correct=False) for n in range(9)]
    assert opinion(alert("backup", 5), BENIGN, *bad) == "against"
    assert opinion(alert("backup", 5), BENIGN, *good, *bad) == "for"


def decided(assessment, found=None, doubted=None, fitted=None, **route):
    check = None
    if found is not None:
        doubted = doubted or ((0,) if found < DOUBTED else ())
        check = PrecedentCheck(found, (Citation("case-1", 0.8, found >= DOUBTED),), doubted)
    evidence = Evidence((Answer("a"), *[Answer("b")] * 4), precedents=check)
    return decide(Route(name="r", **route), Gathered(evidence, assessment, fitted), 200)


COMPLY = (Stance.COMPLIANCE,) * 5
AGREED = Assessment(1.0, 5, refusals=COMPLY, clusters=((0, 1, 2, 3, 4),))


def test_a_doubted_answer_is_inconsistent_and_the_explanation_names_the_precedent():
    judgement = decided(AGREED, 0.1).judgement
    assert (judgement.verdict, judgement.reason) == (Verdict.INCONSISTENT, Reason.PRECEDENT)
    assert judgement.explanation.startswith("precedent against this answer: case-1 (80% alike)")


def test_a_missed_look_up_changes_nothing_but_the_explanation():
    evidence = Evidence((Answer("a"),) * 5, precedents=PrecedentCheck(missed=True))
    judgement = decide(Route(name="r"), Gathered(evidence, AGREED), 200).judgement
    assert (judgement.verdict, judgement.score) == (Verdict.CONSISTENT, 1.0)
    assert judgement.explanation.endswith("; precedents could not be consulted")


def test_a_refusal_is_never_doubted():
    refused = Assessment(1.0, 5, refusals=(Stance.REFUSAL,) * 5)
    assert decided(refused, 0.0).judgement == decided(refused).judgement


def test_a_majority_that_precedents_doubt_is_not_served():
    route = {"on_inconsistent": ["majority", "hold"], "on_unscored": "hold"}
    assert decided(AGREED, 0.1, **route).plan == (Action.HOLD,)
    outvoted = Assessment(0.2, 5, refusals=COMPLY, clusters=((1, 2, 3, 4), (0,)))
    assert decided(outvoted, 1.0, **route).plan == (Action.MAJORITY,)
    assert decided(outvoted, 1.0, (1, 2, 3, 4), **route).plan == (Action.HOLD,)
    assert decided(outvoted, 1.0, (1, 2, 3, 4), on_inconsistent="majority").plan == (Action.BLOCK,)


def test_precedents_alone_put_no_other_answer_in_the_primarys_place():
    route = {"on_inconsistent": ["reroute", "hold"], "on_unscored": "hold"}
    assert decided(AGREED, 0.1, **route, reroute={"model": "other"}).plan == (Action.HOLD,)
    assert decided(AGREED, 0.1, **route, reroute={"reply": "Wait."}).plan == (Action.REROUTE,)
    split = Assessment(0.2, 5, refusals=COMPLY, clusters=((0,), (1, 2), (3, 4)))
    assert decided(split, 0.1, **route, reroute={"model": "other"}).plan[0] is Action.REROUTE


SHARE = st.floats(0, 1)
WEIGHTS = st.fixed_dictionaries({BASE_SCORE: st.floats(0.01, 1), SIGNAL: SHARE})


@given(SHARE, SHARE, st.integers(1, 5), st.booleans(), SHARE, st.none() | WEIGHTS)
def test_a_precedent_only_adds_doubt(score, found, usable, veto, refusals, weights):
    assessment = Assessment(
        round(score, 6), usable, refusals=COMPLY, vetoes=("v",) * veto, refusal_agreement=refusals
    )
    fitted = weights and profile(weights=weights)
    before = decided(assessment, fitted=fitted).judgement
    after = decided(assessment, found, fitted=fitted).judgement
    assert (after.score or 0) <= (before.score or 0)
    if before.verdict is not Verdict.CONSISTENT:
        assert (after.verdict, after.reason) == (before.verdict, before.reason)
    else:
        assert after.reason in (None, Reason.PRECEDENT)


@given(SHARE, st.none() | SHARE, WEIGHTS)
def test_calibration_fits_the_score_that_requests_get(score, found, weights):
    signals = {} if found is None else {SIGNAL: found}
    examples = [Example(id="a", base_score=score, signals=signals)]
    [fitted] = tabulate(examples, [True])[0].scores(weights)
    live = rescore(profile(weights=weights), Assessment(score, 5, signals=signals))
    assert fitted == pytest.approx(live.score, abs=2e-6)
