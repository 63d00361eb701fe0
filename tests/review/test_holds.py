import asyncio
import time

import pytest

from sentinel.domain.case import Decision, Resolution, Status
from sentinel.domain.hold import HoldState
from sentinel.review.errors import AlreadySettled
from sentinel.review.store.connections import CONNECTIONS
from sentinel.review.views import Filter
from tests.review.support import APPROVE, REJECT, add, eventually, make_case, make_hold


def soon() -> float:
    return time.time() + 60


async def test_retries_that_race_on_two_replicas_join_one_hold(open_review):
    replicas = [await open_review(), await open_review()]
    hold = make_hold()
    admissions = await asyncio.gather(
        *(replicas[n % 2].open_case(make_case(), hold=hold) for n in range(10))
    )
    (id,) = {admission.id for admission in admissions}
    assert await replicas[1].find_hold(hold.key) == HoldState(id=id, hold=hold, status=Status.OPEN)
    assert len((await replicas[0].case_service.cases()).items) == 1
    assert (await replicas[0].case_service.overview()).total.inconsistent == 1


async def test_a_result_is_joined_until_delivered_and_collected_for_an_hour(open_review, sql):
    review, hold = await open_review(), make_hold()
    id = await add(review, hold=hold)
    await review.case_service.resolve(id, REJECT, "analyst-1")
    settled = HoldState(id=id, hold=hold, status=Status.RESOLVED, resolution=REJECT)
    assert await review.find_hold(hold.key) == settled
    await review.mark_delivered(id)
    assert (await review.find_hold(hold.key), await review.hold_state(id)) == (None, settled)
    later = await add(review, hold=hold)
    assert (await review.find_hold(hold.key)).id == later != id

    sql("UPDATE holds SET erase_at = erase_at - 3601")
    assert await review.hold_state(id) is None
    await open_review()
    await eventually(lambda: len(sql("SELECT sealed FROM holds")) == 1)
    assert await review.hold_state(await add(review)) is None


async def test_a_decision_on_one_replica_wakes_the_waiters_on_another(open_review):
    here, there = await open_review(), await open_review()
    id = await add(here, hold=make_hold())
    gone, *waiters = (asyncio.create_task(here.wait(id, soon())) for _ in range(3))
    await asyncio.sleep(0)
    gone.cancel()
    written = Resolution(Decision.REPLACE, content="Isolate\0 the host.")
    await there.case_service.resolve(id, written, "analyst-1")
    assert await asyncio.gather(*waiters) == [written, written]
    assert await here.wait(id, soon()) == written


async def test_a_thousand_waiters_share_a_few_connections(review, sql, database_url):
    ids = []
    for _ in range(10):
        ids += await asyncio.gather(*(add(review, hold=make_hold(), group="g") for _ in range(100)))
    waiters = [asyncio.create_task(review.wait(id, soon())) for id in ids]
    await eventually(lambda: review.stats().open_holds == 1000)
    if database_url:
        ((used,),) = sql(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
            " AND application_name = 'sentinel' AND pid <> pg_backend_pid()"
        )
        assert 1 <= used <= CONNECTIONS
    storm = (await review.case_service.case(ids[0])).storm
    assert await review.case_service.resolve_storm(storm, Decision.APPROVE, "analyst-1") == 1000
    assert set(await asyncio.gather(*waiters)) == {APPROVE}


async def test_a_decision_that_races_the_deadline_is_either_served_or_refused(open_review):
    here, there = await open_review(), await open_review()

    async def race(lead: float) -> tuple[Resolution | None, bool]:
        hold = make_hold(1)
        id = await add(here, hold=hold)
        waiter = asyncio.create_task(here.wait(id, hold.deadline))
        await asyncio.sleep(hold.deadline - lead - time.time())
        try:
            await there.case_service.resolve(id, APPROVE, "analyst-1")
        except AlreadySettled:
            return await waiter, False
        return await waiter, True

    outcomes = await asyncio.gather(*(race(n / 200 - 0.02) for n in range(40)))
    assert (None, False) in outcomes
    assert set(outcomes) <= {(APPROVE, True), (None, False)}


async def test_a_hold_whose_client_has_gone_expires_all_the_same(review):
    hold = make_hold(-1)
    id = await add(review, hold=hold)
    with pytest.raises(AlreadySettled, match="expired"):
        await review.case_service.resolve(id, APPROVE, "analyst-1")
    await eventually(lambda: review.case_service.cases(Filter(status=Status.EXPIRED)), of="items")
    assert (await review.find_hold(hold.key)).status is Status.EXPIRED


async def test_a_waiter_on_a_deleted_case_takes_its_default(review):
    id = await add(review, hold=make_hold())
    waiter = asyncio.create_task(review.wait(id, time.time() + 3600))
    await review.case_service.delete(id, "analyst-1")
    assert await asyncio.wait_for(waiter, 30) is None
    assert await review.hold_state(id) is None


@pytest.mark.parametrize(
    ("choice", "outcome"), [("approve", APPROVE), ("reject", REJECT), ("default", None)]
)
async def test_the_switch_reaches_every_replica_and_settles_the_holds(open_review, choice, outcome):
    here, there = await open_review(), await open_review()
    held, unheld = await add(there, hold=make_hold()), await add(there)
    await there.case_service.claim(held, "analyst-1")
    waiter = asyncio.create_task(there.wait(held, time.time() + 3600))

    assert await here.case_service.set_switch(True, "admin", holds_choice=choice) == 1
    assert await asyncio.wait_for(waiter, 30) == outcome
    await eventually(lambda: there.relay_only)
    assert (await open_review()).relay_only
    assert (await here.case_service.case(unheld)).status is Status.OPEN
    assert (await here.case_service.case(held)).labels == ()
    in_flight = await there.hold_state(await add(there, hold=make_hold()))
    assert (in_flight.status is Status.OPEN, in_flight.resolution) == (False, outcome)

    await there.case_service.set_switch(False, "analyst-1")
    await eventually(lambda: not here.relay_only)
    acts = [entry.act for entry in (await here.case_service.log()).items]
    assert (acts[0], acts[-1]) == ("relay_off", "relay_on")
