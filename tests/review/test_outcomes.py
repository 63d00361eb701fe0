"""Outcomes and picks, on both databases."""

import time

import pytest

from sentinel.calibration.calibrate import calibrate
from sentinel.calibration.examples import CannotCalibrate
from sentinel.calibration.options import CalibrationOptions
from sentinel.calibration.rows import RATING, InputLine, read_examples
from sentinel.domain.answer import Answer, Question, ToolCall
from sentinel.domain.assessment import FieldRules
from sentinel.domain.case import Decision, Resolution
from sentinel.domain.errors import SentinelError
from sentinel.domain.verdict import Verdict
from sentinel.offline.export import Selection, export_file
from sentinel.offline.labels import from_store, read_file
from sentinel.review.cases import labels, maintenance, reviewed
from sentinel.review.direct import DirectStore
from sentinel.review.options import ReviewOptions
from sentinel.review.outcomes import importing
from sentinel.review.outcomes.labelling import ESTABLISHED
from sentinel.review.views import Label
from sentinel.scoring.decisions.hashes import hash_value
from tests.review.support import APPROVE, make_record
from tests.review.voting import PASSED, classes, keep, open_case, report

DAY = 86_400
NOON = time.time() // DAY * DAY - DAY / 2


@pytest.fixture(autouse=True)
def no_wait(monkeypatch):
    monkeypatch.setattr(importing, "QUEUE_SECONDS", 0)


@pytest.fixture
def store(tmp_path, database_url, review):
    return DirectStore(tmp_path, database_url)


async def correct(review, *ids):
    return [labels.correct((await review.case_service.record(id)).labels) for id in ids]


def truth(group, value, **more):
    return {"group": group, "truth": {"classification": value} | more}


def call(name, arguments="{}"):
    return Answer(tool_calls=(ToolCall(name, arguments),))


async def test_a_truth_labels_queued_records_once_and_a_correction_replaces_it(review, dump):
    first = keep(review, classes("TP", "FP", "TP"), group="a")
    second = keep(review, classes("FP", "FP", "TP"), group="a")
    given = truth("a", " tp "), truth("b", "TP"), {"id": "c", "correct": True}
    found = await report(review, *given)
    assert (found.labelled, found.unknown, found.problems) == (2, ["b", "c"], {})
    assert await correct(review, first, second) == [True, False]
    stored = await review.case_service.record(first)
    [label], [field] = stored.labels, stored.record.votes.fields
    assert (label.reporter, label.right_answers) == ("tickets", (0, 2))
    assert label.truth == {field.path: hash_value(review.secret, "TP")}

    before = dump()
    assert (await report(review, *given)).labelled == 2
    assert (await report(review, truth("a", "FP"), dry_run=True)).changed == 2
    assert dump() == before
    assert "classification" not in before

    await report(review, truth("a", "FP"))
    assert await correct(review, first, second) == [False, True]
    log = (await review.case_service.log()).items
    assert [(e.act, e.analyst, e.records) for e in log] == [("outcomes", "tickets", 2)] * 2


async def test_a_record_in_another_replicas_queue_is_found(open_review, monkeypatch):
    monkeypatch.setattr(importing, "QUEUE_SECONDS", 1)
    here, there = await open_review(), await open_review()
    keep(there, classes("TP"), group="a")
    assert (await report(here, truth("a", "TP"))).labelled == 1


async def test_of_two_rows_for_a_record_the_later_holds_every_time(review):
    id = keep(review, classes("TP", "FP"), group="a")
    for changed in (1, 0):
        found = await report(review, truth("a", "TP"), {"id": id, "correct": False})
        assert (found.wrong, found.changed, [*found.problems.values()]) == (1, changed, [{0}])


async def test_only_a_groups_requests_that_have_the_field_are_labelled(review):
    look_up = keep(review, [call("get_logs"), *classes("TP")], group="a")
    summary = keep(review, ["It was a scan."] * 2, group="a", route="summaries")
    review.keep(unsampled := make_record(group="a", verdict=Verdict.UNSCORED))
    forgot = keep(review, [{"priority": "Low"}, *classes("TP")], group="a")
    final = keep(review, [call("close", '{"classification": "TP"}')] * 2, group="a")
    found = await report(review, truth("a", "TP"))
    ids = look_up, summary, unsampled.id, forgot, final
    assert (await correct(review, *ids), found.problems) == ([None, None, None, False, True], {})
    await report(review, {"group": "a", "route": "summaries", "correct": False})
    assert await correct(review, look_up, summary) == [None, False]
    await report(review, {"group": "a", "correct": True})
    assert await correct(review, summary, unsampled.id) == [True, None]


async def test_a_true_tool_does_not_make_the_look_ups_before_it_wrong(review):
    first = keep(review, [call("get_logs")] * 2, group="a", created_at=time.time() - 5)
    last = keep(review, [call("close"), call("isolate")], group="a")
    await report(review, {"group": "a", "truth": {"tool": "isolate"}})
    assert await correct(review, first, last) == [None, False]


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"clasification": "TP"}, "names no field"),
        ({"result": "x"}, "names no field"),
        ({"reason": "A scan."}, "free text"),
        ({"amount": 5.01}, "tolerance"),
        ({"alerts": {"class": "TP"}}, "batch"),
    ],
)
async def test_a_truth_that_cannot_be_compared_labels_nothing_and_says_why(review, given, why):
    said = {"classification": "TP", "reason": "It is a scan from our own network.", "amount": 5}
    said |= {"result": {"a": 1}, "alerts": [{"id": 1, "class": "TP"}, {"id": 2, "class": "TP"}]}
    id = keep(review, [said] * 2, rules=FieldRules(tolerance={"amount": 0.1}))
    found = await report(review, {"id": id, "truth": given}, new_values=True)
    [message] = found.problems
    assert (why in message, await correct(review, id)) == (True, [None])


async def test_a_value_that_no_answer_gave_is_never_taken_in_silence(review):
    id = keep(review, classes("FP", "FP"), group="a")
    keep(review, classes("TP"), route="elsewhere")
    held = await report(review, truth("a", "TP"), new_values=False)
    assert (held.labelled, "not labelled" in str(held.problems)) == (0, True)
    young = await report(review, truth("a", "TP"), dry_run=True)
    assert (young.wrong, "labelled wrong" in str(young.problems)) == (1, True)
    for _ in range(ESTABLISHED):
        keep(review, classes("FP"))
    assert (await report(review, truth("a", "TP"))).labelled == 0
    trusted = await report(review, truth("a", "TP"), new_values=True, dry_run=True)
    assert (trusted.wrong, trusted.problems) == (1, {})
    keep(review, classes("FP", "TP"))
    assert (await report(review, truth("a", "TP"), new_values=False)).problems == {}
    assert await correct(review, id) == [False]


@pytest.mark.parametrize(
    "question",
    [
        Question(schema={"properties": {"classification": {"enum": ["TP", "FP"]}}}),
        Question(context="Say TP (True Positive) or FP (False Positive)."),
    ],
)
async def test_the_values_that_a_request_offers_are_known_and_no_others(review, question):
    keep(review, classes("FP", "FP"), question, group="a")
    assert (await report(review, truth("a", "Confirmed"))).labelled == 0
    found = await report(review, truth("a", "TP"), new_values=False)
    assert (found.wrong, found.problems) == (1, {})


async def test_an_outcome_outranks_analysts_before_and_after_it(review):
    id = await open_case(review, classes("FP", "TP"), group="a")
    await review.case_service.label(id, Label(correct=True), "first")
    await report(review, truth("a", "TP"))
    await review.case_service.resolve(id, APPROVE, "second", label=Label(correct=True))
    assert await correct(review, id) == [False]


async def test_redaction_reaches_listed_values_and_a_spot_check_hides_its_votes(open_review, dump):
    review = await open_review(redact=[r"\w+@\w+"])
    question = Question(schema={"properties": {"to": {"enum": ["ann@corp", "nobody"]}}})
    await review.case_service.record(keep(review, [{"to": "ann@corp"}], question))
    assert "nobody" in dump() and "ann@corp" not in dump()
    spot = await open_case(review, classes("TP", "TP"), spot_check=True, **PASSED)
    assert (await review.case_service.case(spot)).record.votes is None


async def test_redaction_leaves_a_hashed_path_alone(open_review):
    review = await open_review(redact=[r"[0-9a-f]{8}"])
    keep(review, classes("TP"), group="a")
    assert (await report(review, truth("a", "TP"))).right == 1


@pytest.mark.parametrize(
    ("said", "choice", "expected"),
    [
        (["Paris.", "Lyon.", "Paris."], {"answer": 2}, True),
        (["Paris.", "Lyon.", "Paris."], {"answer": 1}, False),
        (["Paris.", "Lyon."], {"content": "Paris.\n"}, True),
        (["Paris.", "Lyon."], {"content": "Nice."}, False),
        (["Paris.", "It is Paris."], {"answer": 1}, None),
        ([call("f", '{"a": 1, "b": 2}'), call("f", '{"b":2,"a":1}')], {"answer": 1}, True),
        ([call("f", '{"a": 1}'), call("f", '{"a": 2}')], {"answer": 1}, False),
        ([{"verdict": "TP", "reason": "x"}, {"verdict": "tp", "reason": "y"}], {"answer": 1}, True),
        ([{"to": "ann@corp"}, {"to": "bob@corp"}], {"answer": 1}, False),
    ],
)
async def test_serving_the_primarys_equal_does_not_label_it_wrong(
    open_review, said, choice, expected
):
    review = await open_review(redact=[r"\w+@\w+"])
    id = await open_case(review, said)
    await review.case_service.resolve(id, Resolution(Decision.REPLACE, **choice), "analyst")
    assert await correct(review, id) == [expected]


async def test_ticking_a_repeat_of_the_primary_ticks_the_primary(review):
    id = await open_case(review, ["Paris.", "Lyon.", "Paris."])
    for ticked, expected in ((2,), (0, 2)), ((1,), (1,)):
        found = await review.case_service.label(id, Label(right_answers=ticked), "analyst")
        assert found.labels[0].right_answers == expected


def traffic(review, count, start=NOON, **fields):
    """Passed requests, one in ten of them wrong, and the outcome of each."""
    outcomes = []
    for n in range(count):
        scores = dict.fromkeys(("score", "base_score"), 0.6 if n % 10 == 5 else 0.9)
        review.keep(record := make_record(created_at=start + n, **PASSED | scores | fields))
        outcomes.append({"id": record.id, "correct": n % 10 != 5})
    return outcomes


def examples_in(store):
    options = CalibrationOptions(route="triage", now=time.time())
    lines, options = from_store(store, options, None, [], RATING)
    examples, notes = read_examples(lines, 0.5, 0.75)
    return examples, calibrate(examples, options, notes)


async def test_a_complete_truth_calibrates_without_spot_checks(review, store, tmp_path):
    complaint = traffic(review, 50, NOON - 9 * DAY)[5]
    outcomes = traffic(review, 300)
    pending = traffic(review, 100, NOON + 400)
    await report(review, complaint, *outcomes)
    examples, profile = examples_in(store)
    assert {one.id for one in examples} == {one["id"] for one in outcomes}
    assert profile.promise.met and profile.threshold > 0.6
    for name, labelled in ("all.csv", False), ("labelled.jsonl", True):
        export_file(store, Selection(records=True, labelled=labelled), tmp_path / name, None)
        assert len(read_examples(list(read_file(tmp_path / name, RATING)), 0.5, 0.75)[0]) == 300
    await report(review, *pending)
    assert len(examples_in(store)[0]) == 400


async def test_a_file_of_ids_can_be_a_complete_truth(review, store):
    outcomes = traffic(review, 100)
    await review.case_service.record(outcomes[0]["id"])
    given = [InputLine("labels.csv", one) for one in outcomes]
    options = CalibrationOptions(route="triage", now=time.time())
    for some, used in (given, 100), (given[::2], 0):
        lines, _ = from_store(store, options, None, some, RATING)
        assert len(read_examples(lines, 0.5, 0.75)[0]) == used


async def test_the_gaps_in_a_nearly_complete_truth_count_as_wrong(review, store, tmp_path):
    outcomes = traffic(review, 300)
    await report(review, *(one for n, one in enumerate(outcomes) if n % 12 != 6))
    examples, profile = examples_in(store)
    assert (len(examples), profile.promise.met) == (300, False)
    assert "25 of them have no label" in str(profile.findings["notes"])
    export_file(store, Selection(records=True, labelled=True), tmp_path / "some.jsonl", None)
    assert read_examples(list(read_file(tmp_path / "some.jsonl", RATING)), 0.5, 0.75)[0] == []


async def test_a_selective_truth_is_refused_even_once_the_rest_is_pruned(review, store):
    outcomes = traffic(review, 300, NOON - 5 * DAY)
    await report(review, *outcomes[::5])
    for _ in range(2):
        with pytest.raises(SentinelError, match="labelled throughout"):
            examples_in(store)
        store.change(
            lambda c: maintenance.prune_rest(c.connection, ReviewOptions(retention_days=1))
        )


async def test_outcomes_do_not_stand_in_for_the_review_of_some_spot_checks(review, store):
    outcomes = traffic(review, 100, spot_check=True, spot_check_rate=0.1)
    await report(review, *outcomes[::5])
    assert store.read(lambda c: reviewed.read_rates(c, "triage", None)).miss_rate is None
    with pytest.raises(CannotCalibrate):
        examples_in(store)
