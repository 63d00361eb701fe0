"""Spot checks, profiles and rates in the store, on both databases."""

import time

import pytest

from sentinel.calibration.profiles import identified
from sentinel.calibration.rows import InputLine, read_examples
from sentinel.domain.rule import RuleResult
from sentinel.domain.verdict import Action, Reason, Verdict
from sentinel.review.cases import maintenance, reviewed
from sentinel.review.cases.profiles import Rates
from sentinel.review.direct import DirectStore
from sentinel.review.errors import Invalid, NotFound
from sentinel.review.options import ReviewOptions
from sentinel.review.views import Filter, Label
from tests.calibration.support import profile
from tests.review.support import APPROVE, REJECT, add, eventually, make_case, make_record

PASSED = {"verdict": Verdict.CONSISTENT, "reason": None, "action": Action.PASS, "score": 0.9137}
SPOT = PASSED | {"spot_check": True, "base_score": 0.9137, "signals": {"overlap": 0.9137}}
FIRST, SECOND = (identified(profile(route="triage", threshold=t)) for t in (0.6, 0.7))


@pytest.fixture
def store(tmp_path, database_url, review):
    return DirectStore(tmp_path, database_url)


async def test_a_spot_check_comes_last_alone_and_without_a_hint(review):
    spot = await add(review, explanation="3 of 3 agree", group="alert-1", **SPOT)
    mild = await add(review, score=0.99, group="alert-1")
    queue = (await review.case_service.queue()).items
    assert [(row.case.id, row.size) for row in queue] == [(mild, 1), (spot, 1)]
    shown = await review.case_service.case(spot)
    assert len(shown.answers) == 1
    assert not any(hint in repr([shown, queue]) for hint in ("0.9137", "agree'"))
    assert not (await review.case_service.cases(Filter(search="agree"))).items
    await review.case_service.resolve(spot, APPROVE, "analyst")
    assert (await review.case_service.case(spot)).record.score == 0.9137


async def test_a_broken_rule_is_reviewed_first_but_is_no_evidence_on_the_threshold(review, store):
    low = await add(review, score=0.1, base_score=0.1)
    broken = {"reason": Reason.RULE_BROKEN, "rule_result": RuleResult.BROKEN}
    breach = await add(review, score=1.0, base_score=1.0, **broken)
    assert [row.case.id for row in (await review.case_service.queue()).items] == [breach, low]
    await review.case_service.resolve(low, APPROVE, "analyst")
    await review.case_service.resolve(breach, REJECT, "analyst")
    rates = store.read(lambda connection: reviewed.read_rates(connection, "triage", None))
    assert rates.precision.estimate == 0
    # Asked for by its id, as under a file of labels, it is still left out.
    rows = store.read(lambda c: reviewed.read_reviewable(c, "triage", 0, [breach]))
    examples, notes = read_examples([InputLine("store", row) for row in rows], 0.5, 0.75)
    assert [example.id for example in examples] == [low] and "a rule escalated" in notes[0]


async def test_spot_checks_take_no_part_in_the_hourly_cap(review):
    cases = [make_case(**SPOT), make_case(score=0.4), make_case(**SPOT), make_case(score=0.45)]
    admitted = [(await review.open_case(case, hourly_cap=1)).stored for case in cases]
    assert admitted == [True, True, True, False]
    await review.open_case(make_case(score=0.1), hourly_cap=1)
    assert [(await review.case_service.case(c.record.id)).status for c in cases[:3]] == [
        *("open", "expired", "open")
    ]


async def test_a_spot_check_notifies_nobody_and_does_not_age_the_backlog(open_review, sql):
    review = await open_review(
        notify=[
            {
                "type": "webhook",
                "name": "hook",
                "url": "http://127.0.0.1:1",
                "secret": "whsec_" + "a" * 32,
            }
        ]
    )
    spot = await add(review, **SPOT)
    assert (await review.case_service.backlog())[0].oldest_at is None
    await review.case_service.resolve(spot, REJECT, "analyst")
    assert sql("SELECT * FROM outbox") == []


async def test_activations_stack_and_reach_the_other_replica(open_review):
    here, there = await open_review(), await open_review()
    await here.profile_store.activate(FIRST, "owner")
    await here.profile_store.activate(SECOND, "owner")
    assert here.profile_store.active == {"triage": SECOND}
    await eventually(lambda: there.profile_store.active == {"triage": SECOND})
    assert await there.profile_store.roll_back("triage", "owner") == FIRST.id
    await eventually(lambda: here.profile_store.active == {"triage": FIRST})
    assert (await open_review()).profile_store.active == {"triage": FIRST}
    assert await here.profile_store.roll_back("triage", "owner") is None
    with pytest.raises(Invalid, match="no active profile"):
        await here.profile_store.roll_back("triage", "owner")
    with pytest.raises(NotFound):
        await here.profile_store.profile("\0")
    assert [one.active for one in await here.profile_store.profiles()] == [False, False]
    assert [(entry.act, entry.profile) for entry in (await here.case_service.log()).items] == [
        *(("rollback", FIRST.id), ("rollback", SECOND.id)),
        *(("activate", SECOND.id), ("activate", FIRST.id)),
    ]


async def test_a_profile_from_a_newer_release_leaves_the_old_one_in_force(review, sql):
    await review.profile_store.activate(FIRST, "owner")
    newer = '{"format": "sentinel-profile", "version": 99}'
    columns = "id, route, stored_at, place, data"
    sql(f"INSERT INTO profiles ({columns}) VALUES ('new', 'triage', 0, 9, :data)", data=newer)
    await review.profile_store.poll()
    assert review.profile_store.active == {"triage": FIRST}


async def test_rates_count_only_fair_labels_of_the_present_profile(review):
    for resolution in (APPROVE, APPROVE, APPROVE, REJECT):
        await review.case_service.resolve(await add(review, **SPOT), resolution, "analyst")
    await review.case_service.resolve(await add(review, base_score=0.4), REJECT, "analyst")
    await add(review, **SPOT)
    review.keep(complaint := make_record(base_score=0.9, **PASSED))
    await review.case_service.label(complaint.id, Label(correct=False), "analyst")
    await review.profile_store.count()
    rates = review.profile_store.rates["triage"]
    assert (rates.miss_rate.estimate, rates.miss_rate.count) == (0.25, 4)
    assert (rates.precision.estimate, rates.precision.count) == (1, 1)
    await review.profile_store.activate(FIRST, "owner")
    await review.profile_store.count()
    assert review.profile_store.rates["triage"] == Rates()


async def test_calibration_learns_of_cases_over_the_cap_even_after_retention(review, store):
    long_ago = time.time() - 60 * 86_400
    over = make_case(base_score=0.4, created_at=long_ago)
    await review.open_case(over, hourly_cap=0)
    review.keep(passed := make_record(base_score=0.9, created_at=long_ago, **PASSED))
    await review.case_service.record(passed.id)
    store.change(
        lambda change: maintenance.prune_rest(change.connection, ReviewOptions(retention_days=7))
    )
    [row] = store.read(lambda c: reviewed.read_reviewable(c, "triage", 0, [passed.id]))
    assert row["id"] == over.record.id
    assert "correct" not in row
