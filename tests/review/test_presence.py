"""Nothing says that a client is waiting once it has left, or its case has ended."""

import asyncio
import json

import pytest

from sentinel.review.cases import presence
from sentinel.review.notify import rounds
from tests.review.support import APPROVE, add, eventually, make_hold
from tests.support import process


@pytest.mark.parametrize("streamed", [False, True])
def test_a_client_is_seen_to_leave_and_to_come_back(serve, upstream, streamed):
    upstream.answers('{"verdict": "benign"}', '{"verdict": "malicious"}')
    sentinel = serve(mode="enforce", on_inconsistent="hold", on_unscored="hold")

    def connected():
        return [case["client_connected"] for case in sentinel.open_cases()]

    for _ in range(2):
        with sentinel.leaving(process.body(stream=streamed)):
            process.eventually(lambda: connected() == [True])
        process.eventually(lambda: connected() == [False])
    settled = sentinel.resolve(sentinel.open_cases()[0]["id"], "approve").json()
    assert settled["client_connected"] is False


async def test_a_client_counts_while_its_replica_vouches_for_it(open_review, monkeypatch, sql):
    monkeypatch.setattr(presence, "LEASE_SECONDS", 1.5)
    here, there = await open_review(), await open_review()
    id = await add(here, hold=make_hold())

    def until():
        return sql("SELECT client_until FROM cases")[0][0]

    async def gone():
        return not (await there.case_service.case(id)).client_connected

    with here.presence.connected(id):
        await here.presence.flush()
        first = until()
        await eventually(lambda: until() > first)
        monkeypatch.setattr(here.presence, "flush", lambda: asyncio.sleep(0))  # as if it had died
        await eventually(gone)


@pytest.mark.parametrize(
    ("change", "said"), [("settled", "ended before"), ("left", "no client connected")]
)
async def test_a_retried_slack_message_speaks_of_the_present(
    open_review, receiver, monkeypatch, change, said
):
    monkeypatch.setattr(rounds, "backoff", lambda attempts: 0)
    receiver.status = 503
    review = await open_review(notify=[receiver.slack()])
    id = await add(review, hold=make_hold())
    with review.presence.connected(id):
        await eventually(lambda: receiver.posts)
        if change == "settled":
            await review.case_service.resolve(id, APPROVE, "analyst-1")
    await review.presence.flush()
    assert b"A client is waiting" in receiver.posts[0].body
    tried = len(receiver.posts)
    await eventually(lambda: len(receiver.posts) > tried + 1)
    message = json.dumps(json.loads(receiver.posts[-1].body))
    assert said in message and "is waiting" not in message
    assert ("to review" in message) == (change == "left")
