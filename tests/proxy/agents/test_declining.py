"""`on_block: reply`, and an analyst's note for the agent."""

import pytest
from aiohttp import web

from tests.support.agents import BLOCKING, both_ways, every_api, get, speaks, with_tools
from tests.support.dialects import BENIGN, CHAT, CLOSE, HOLDING, ISOLATE, MALICIOUS
from tests.support.process import eventually
from tests.support.upstream import completion, events, stream, tool_call

REPLYING = {"on_block": "reply", "verdict_in_body": True}
NOTE = 'Ask the "owner".\n\ndata: é\u2028'
PRIVATE = {"note": "The owner is a suspect."}


def rejected(sentinel, pending, **fields):
    sentinel.resolve(eventually(sentinel.open_cases)[0]["id"], "reject", label=PRIVATE, **fields)
    return pending.result()


@every_api
@both_ways
def test_a_block_is_a_reply_that_quotes_no_answer(serve, upstream, api, streamed):
    api.script(upstream, BENIGN, MALICIOUS)
    sentinel = serve(**REPLYING | BLOCKING)
    got = get(api, sentinel, streamed)
    assert got.text.startswith("Declined: no tool was called.")
    assert (got.verdict["declined"], got.verdict["reason"]) == (True, "field_split")
    response = api.post(sentinel, stream=streamed)
    assert response.headers["x-sentinel-declined"] == "true"
    assert not any(word in response.text for word in ("benign", "Thinking"))
    record = sentinel.record(response)
    assert (record["action"], record["status"], record["case"]) == ("block", 200, True)


@with_tools
@both_ways
def test_a_rejection_gives_the_agents_note_and_no_call(serve, upstream, background, api, streamed):
    api.script(upstream, CLOSE, ISOLATE)
    sentinel = serve(**REPLYING | HOLDING)
    got = rejected(sentinel, background(get, api, sentinel, streamed), agent_note=NOTE)
    assert (got.text.endswith(NOTE), got.tools) == (True, [])
    assert (got.verdict["decision"], got.verdict["declined"]) == ("reject", True)
    assert sentinel.case(got.verdict["id"])["resolution"]["agent_note"] == NOTE


@both_ways
@pytest.mark.parametrize("on_block", ["error", "reply"])
@pytest.mark.parametrize("fields", [{}, {"agent_note": "Ask."}], ids=["no note", "note"])
def test_a_private_note_is_never_sent(serve, upstream, background, streamed, on_block, fields):
    upstream.answers(BENIGN, MALICIOUS)
    sentinel = serve(**HOLDING, on_block=on_block, verdict_in_body=True)
    response = rejected(sentinel, background(sentinel.ask, stream=streamed), **fields)
    assert "An analyst rejected it" in response.text
    assert ("note: Ask." in response.text) == bool(fields)
    assert "suspect" not in response.text + str(response.headers)


@every_api
def test_it_follows_a_live_streams_text(serve, upstream, api):
    api.script(upstream, BENIGN, MALICIOUS)
    got = get(api, serve(**REPLYING | BLOCKING, stream="live"), True)
    assert got.text.startswith(f"{BENIGN}\n\nDeclined")
    assert got.verdict["declined"] is True


@with_tools
def test_it_takes_the_place_of_a_live_streams_call(serve, upstream, background, api):
    api.script(upstream, speaks(api, "Done.", CLOSE), ISOLATE)
    sentinel = serve(**REPLYING | HOLDING, stream="live")
    got = rejected(sentinel, background(get, api, sentinel, True), agent_note=NOTE)
    assert (got.text[:15], got.text.endswith(NOTE), got.tools) == ("Done.\n\nDeclined", True, [])


def test_an_expired_hold_is_declined(serve, upstream):
    upstream.answers(BENIGN, MALICIOUS)
    got = get(CHAT, serve(**REPLYING | HOLDING, hold={"timeout": 0.2}), False)
    assert ("No analyst decided" in got.text, got.verdict["decision"]) == (True, "expired")


def test_the_clients_other_choices_are_left_out(serve, upstream):
    async def several(seen):
        return web.json_response(completion(BENIGN, tool_call("close_alert")))

    upstream.answers(several, MALICIOUS)
    [choice] = serve(**REPLYING | BLOCKING).ask(n=2).json()["choices"]
    assert choice["message"]["content"].startswith("Declined")


def test_a_cut_primary_is_still_an_error(serve, upstream):
    upstream.answers(lambda seen: stream(seen, events(BENIGN)[:2]), BENIGN)
    sentinel = serve(**REPLYING | BLOCKING)
    response = sentinel.ask(stream=True)
    assert (response.status_code, sentinel.record(response)["status"]) == (422, 422)
    assert "declined" not in response.json()["sentinel"]
