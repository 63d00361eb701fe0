import asyncio
import time

import pytest

from sentinel.domain.answer import Usage
from sentinel.domain.case import Status
from sentinel.domain.verdict import Action, Mode, Verdict
from sentinel.review.errors import NotFound
from sentinel.review.store import records
from sentinel.review.views import Filter, Label
from tests.review.support import APPROVE, REJECT, add, eventually, make_hold, make_record

DAY = 86400


async def test_old_cases_expire_as_unreviewed_but_holds_keep_their_deadline(review, sql):
    held = await add(review, hold=make_hold())
    old = await asyncio.gather(*(add(review, fingerprint="storm") for _ in range(230)))
    sql(f"UPDATE cases SET created_at = created_at - {4 * DAY}")
    fresh = await add(review, fingerprint="storm")

    async def all_expired():
        return (await review.case_service.overview()).total.expired == len(old)

    await eventually(all_expired)
    rows = (await review.case_service.queue()).items
    assert [(row.case.id, row.size) for row in rows] == [(held, 1), (fresh, 1)]
    assert (await review.case_service.case(old[0])).expiry == "unreviewed"


async def test_retention_prunes_text_and_keeps_labels_and_the_log(open_review, sql, dump):
    review = await open_review()
    old = await add(review, "zebra")
    await review.case_service.resolve(old, REJECT, "analyst-1", label=Label(note="zebra"))
    unlabelled, labelled = make_record(), make_record()
    review.keep(unlabelled)
    review.keep(labelled)
    await review.case_service.label(labelled.id, Label(correct=True, note="zebra"), "analyst-1")
    for table, column in (("cases", "created_at"), ("records", "created_at"), ("labels", "at")):
        sql(f"UPDATE {table} SET {column} = {column} - {31 * DAY}")
    fresh = await add(review)
    await review.case_service.resolve(fresh, APPROVE, "analyst-1")

    case_service = (await open_review()).case_service
    await eventually(lambda: "zebra" not in dump())
    assert [
        case.id for case in (await case_service.cases(Filter(status=Status.RESOLVED))).items
    ] == [fresh]
    with pytest.raises(NotFound):
        await case_service.record(unlabelled.id)
    assert (await case_service.record(old)).labels[0].correct is False
    assert (await case_service.record(labelled.id)).labels[0].correct is True
    assert len((await case_service.log(old)).items) == 1


async def test_notifications_for_a_target_that_was_removed_go_dead(open_review, receiver, sql):
    receiver.status = 503
    review = await open_review(notify=[receiver.webhook()])
    await add(review)
    await review.close()
    sql(f"UPDATE outbox SET due_at = due_at - {2 * DAY}")
    case_service = (await open_review()).case_service
    (dead,) = await eventually(lambda: case_service.notifications("dead"), of="items")
    assert "no target has this name" in dead.error


async def test_the_record_queue_is_bounded_and_flushed_on_close(open_review, monkeypatch, sql):
    monkeypatch.setattr(records, "MAX_WAITING", 1200)
    review = await open_review()
    for _ in range(1203):
        review.keep(make_record())
    await review.close()
    assert review.stats().records_dropped == 3
    assert sql("SELECT count(*) FROM records") == [(1200,)]


async def test_the_overview_adds_up(review, sql):
    now, usage = time.time(), {"sample_usage": Usage(30, 10), "primary_usage": Usage(8, 2)}
    for hours_ago in range(48):
        at = {"created_at": now - hours_ago * 3600, "mode": Mode.OBSERVE, "sample_calls": 4}
        review.keep(make_record(verdict=Verdict.CONSISTENT, action=Action.PASS, **at, **usage))
        review.keep(make_record(action=Action.HOLD, **at, **usage))
    ids = [await add(review, route="other") for _ in range(11)]
    for minutes, id in enumerate(ids[:10], 1):
        sql("UPDATE cases SET created_at = :at WHERE id = :id", at=now - minutes * 60, id=id)
        await review.case_service.resolve(id, APPROVE, "analyst-1")

    week = await review.case_service.overview(24 * 7)
    assert (week.step, len(week.periods)) == (DAY, 7)
    assert (week.total.consistent, week.total.inconsistent, week.total.approved) == (48, 59, 10)
    assert sum(period.held for period in week.periods) == 48
    assert [(one.route, one.cases) for one in week.backlog] == [("other", 1)]
    waits = week.time_to_decision
    assert (waits.decisions, waits.median // 60, waits.p90 // 60) == (10, 5, 9)

    day = await review.case_service.overview(24, "triage")
    assert [period.consistent for period in day.periods][:23] == [1] * 23
    (cost,) = day.daily_cost
    assert (cost.cases, cost.holds, cost.requests) == pytest.approx((24, 24, 48), rel=0.05)
    assert (cost.sample_calls, cost.sample_tokens) == pytest.approx((192, 1920), rel=0.05)
    assert (day.backlog, day.time_to_decision.median) == ((), None)
