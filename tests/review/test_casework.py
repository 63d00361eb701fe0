import asyncio
import time
from collections import Counter
from contextlib import suppress

import pytest

from sentinel.domain.case import Decision, Resolution, Status
from sentinel.review.cases.labels import correct
from sentinel.review.errors import AlreadySettled, Claimed, Invalid, NotFound
from sentinel.review.views import Filter, Label
from tests.review.support import (
    APPROVE,
    REJECT,
    add,
    eventually,
    make_hold,
    make_record,
    read_apart,
)


async def test_a_lease_keeps_others_off_until_it_ends(review, sql):
    case_service, id = review.case_service, await add(review)
    await case_service.claim(id, "analyst-1")
    revision = case_service.revision
    await case_service.claim(id, "analyst-1")
    await case_service.release(id, "analyst-2")
    assert case_service.revision == revision
    with pytest.raises(Claimed, match="analyst-1"):
        await case_service.claim(id, "analyst-2")
    with pytest.raises(Claimed):
        await case_service.resolve(id, APPROVE, "analyst-2")

    sql("UPDATE cases SET claimed_until = claimed_until - 301")
    assert (await case_service.case(id)).claim is None
    assert await case_service.claim_next("analyst-2") == id
    assert (await case_service.resolve(id, APPROVE, "analyst-1", force=True)).claim is None
    with pytest.raises(AlreadySettled, match="analyst-1"):
        await case_service.claim(id, "analyst-2")


@pytest.mark.parametrize("search", ["", "alert"])
async def test_skipping_walks_the_queue_and_wraps_round(review, search):
    ids = [await add(review, score=score) for score in (0.3, 0.2, 0.1)][::-1]
    await add(review, route="other", score=0.0)
    where, seen = Filter(route="triage", search=search), [None]
    for _ in range(4):
        seen.append(await review.case_service.claim_next("analyst-1", where, skip=seen[-1]))
    assert seen[1:] == [*ids, ids[0]]
    assert await review.case_service.claim_next("analyst-2", where) == ids[1]


async def test_settling_a_storm_spares_claimed_and_later_cases(review):
    seen, claimed = [await add(review, group="alert-1") for _ in range(2)]
    await review.case_service.claim(claimed, "analyst-2")
    looked = time.time()
    later, other = await add(review, group="alert-1"), await add(review)
    storm = (await review.case_service.case(seen)).storm
    assert (
        await review.case_service.resolve_storm(storm, Decision.REJECT, "analyst-1", before=looked)
        == 1
    )
    still_open = (await review.case_service.cases(Filter(status=Status.OPEN))).items
    assert {case.id for case in still_open} == {claimed, later, other}
    assert (await review.case_service.case(seen)).labels == ()
    for bad in ((storm, Decision.REPLACE), ("", Decision.APPROVE)):
        with pytest.raises(Invalid):
            await review.case_service.resolve_storm(*bad, "analyst-1")


async def test_a_decision_implies_a_label_which_a_stated_one_outranks(review):
    case_service = review.case_service
    picks = [Resolution(Decision.REPLACE, answer) for answer in (0, 1)]
    for resolution, expected in zip([APPROVE, *picks, REJECT], [1, 1, 0, 0], strict=True):
        await case_service.resolve(id := await add(review), resolution, "analyst-1")
        (label,) = (await case_service.case(id)).labels
        assert (label.correct, label.implied) == (bool(expected), True)

    await case_service.label(id, Label(right_answers=(2, 0, 2), consistency=4), "analyst-2")
    await case_service.label(id, Label(note="It was right after all."), "analyst-2")
    found = await case_service.label(id, Label(consistency=2), "analyst-1")
    stated, implied = found.labels
    assert (stated.correct, stated.right_answers, stated.consistency) == (True, (0, 2), 4)
    assert (implied.correct, implied.consistency) == (False, 2)
    assert correct(found.labels) is True


async def test_a_bad_label_settles_nothing(review):
    id = await add(review)
    for label in (
        Label(right_answers=(3,)),
        Label(correct=True, right_answers=()),
        Label(consistency=0),
        Label(note="x" * 10_001),
    ):
        with pytest.raises(Invalid):
            await review.case_service.resolve(id, APPROVE, "analyst-1", label=label)
    assert (await review.case_service.case(id)).status is Status.OPEN


async def test_deleting_a_case_erases_its_text_and_keeps_its_record(
    open_review, tmp_path, dump, receiver
):
    receiver.status = 500
    review = await open_review(notify=[receiver.webhook(include_text=True)])
    hold = make_hold(sealed=b"zebra")
    id = await add(review, "zebra", ("zebra",), explanation="zebra", hold=hold)
    written = Resolution(Decision.REPLACE, content="zebra")
    await review.case_service.resolve(id, written, "analyst-1", label=Label(note="zebra"))
    assert "zebra" in dump()

    await review.case_service.delete(id, "analyst-2")
    assert "zebra" not in dump()
    assert not [path for path in tmp_path.iterdir() if b"zebra" in read_apart(path)]
    with pytest.raises(NotFound):
        await review.case_service.case(id)
    assert (await review.case_service.cases(Filter(search="zebra"))).items == ()
    assert (await review.case_service.record(id)).labels[0].correct is True
    assert [entry.act for entry in (await review.case_service.log(id)).items] == [
        "delete",
        "replace",
    ]


async def test_analysts_racing_on_two_replicas_settle_each_case_once(open_review, sql):
    """Half take the next case politely; half go for the top of the queue, claimed or not."""
    replicas = [await open_review(), await open_review()]
    ids = await asyncio.gather(*(add(replicas[n % 2], group=f"g{n % 7}") for n in range(120)))
    won = Counter()

    async def work(number: int) -> None:
        case_service, name = replicas[number % 2].case_service, f"analyst-{number}"
        while top := (await case_service.cases(Filter(status=Status.OPEN), limit=1)).items:
            id = (number < 4 and await case_service.claim_next(name)) or top[0].id
            with suppress(AlreadySettled):
                await case_service.resolve(id, APPROVE, name, force=True)
                won[id, name] += 1

    await asyncio.gather(*map(work, range(8)))
    assert Counter(id for id, _ in won.elements()) == Counter(ids)
    assert Counter(map(tuple, sql("SELECT case_id, analyst FROM decisions"))) == won
    await eventually(lambda: replicas[0].stats().open_cases == {"triage": 0})


async def test_a_request_that_was_no_case_can_be_labelled(review):
    record = make_record(samples=2)
    review.keep(record)
    with pytest.raises(Invalid, match="from 0 to 1"):
        await review.case_service.label(record.id, Label(right_answers=(2,)), "analyst-1")
    found = await review.case_service.label(record.id, Label(right_answers=(1,)), "analyst-1")
    assert (found.record, found.labels[0].correct) == (record, False)
