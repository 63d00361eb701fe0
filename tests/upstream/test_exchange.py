"""A call of Sentinel's own: how it can fail, and what may be said of that."""

import time

import pytest
from aiohttp import web
from multidict import CIMultiDict

from sentinel.upstream.call import Call
from sentinel.upstream.client import UpstreamClient
from sentinel.upstream.exchange import Fault, UpstreamError, ask
from sentinel.upstream.quota import Quota
from sentinel.upstream.target import Target
from sentinel.wire import CHAT
from tests.support.process import body
from tests.support.upstream import completion, error


@pytest.fixture
def failure(upstream):
    async def call(response, **options):
        async def script(seen):
            return response

        upstream.script = script
        headers = CIMultiDict(authorization="Bearer sk-CANARY")
        target = Target(upstream.url, "/v1/chat/completions?key=QUERY%2BKEY", headers, 60)
        async with UpstreamClient() as client:
            with pytest.raises(UpstreamError) as caught:
                await ask(client, Call(CHAT, target, body()), **options)
        return caught.value

    return call


@pytest.mark.parametrize(
    ("status", "advice", "transient"),
    [
        *[(status, None, True) for status in (408, 409, 429, 500, 503)],
        *[(status, None, False) for status in (307, 400, 401, 404)],
        (500, "false", False),
        (400, "true", True),
    ],
)
async def test_the_status_says_whether_to_try_again_unless_the_upstream_does(
    failure, status, advice, transient
):
    found = await failure(error(status, headers=advice and {"x-should-retry": advice}))
    assert (found.fault, found.status, found.transient) == (Fault.STATUS, status, transient)


@pytest.mark.parametrize("room", [{"limit": 10}, {"reserve": lambda size: False}])
async def test_a_reply_without_room_is_not_kept_and_not_worth_another_try(failure, room):
    found = await failure(web.json_response(completion("Paris")), **room)
    assert (found.fault, found.transient, found.received) == (Fault.TOO_LARGE, False, None)


async def test_a_429_is_heard_even_if_its_body_cannot_be_kept(failure):
    quota = Quota()
    await failure(error(429, headers={"retry-after": "120"}), limit=1, quota=quota)
    assert quota.paused(time.time())


@pytest.mark.parametrize(
    ("status", "message", "explained"),
    [
        (400, "answered 400", "answered 400: PRIVATE *** *** ***"),
        (401, "answered 401", "answered 401"),
        (403, "answered 403", "answered 403"),
    ],
)
async def test_the_message_quotes_nothing_and_the_explanation_no_key(
    failure, status, message, explained
):
    found = await failure(error(status, "PRIVATE sk-CANARY QUERY+KEY QUERY%2BKEY"))
    assert (str(found), found.explained) == (message, explained)


async def test_an_unreadable_reply_is_not_quoted(failure):
    found = await failure(web.Response(text='{"PRIVATE'))
    assert (found.fault, found.transient) == (Fault.UNREADABLE, True)
    assert str(found).startswith("sent no answer: not valid JSON")
    assert "PRIVATE" not in str(found)
