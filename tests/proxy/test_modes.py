"""When samples start and stop, and what `flag` and `block` do, in each mode."""

import openai
import pytest
from aiohttp import web

from tests.support.process import body, eventually
from tests.support.upstream import Gate, chunk, error, event, events, forever, reply, stream

SPLIT = ['{"verdict": "benign"}'] * 3 + ['{"verdict": "malicious"}'] * 2
BLOCKING = {"on_inconsistent": "block", "on_unscored": "block"}
CHAT = "/v1/chat/completions"


def after(gate, answer="Paris"):
    async def script(seen):
        await gate()
        return await reply(seen, answer)

    return script


def stalls(seen):
    return forever()


def test_observe_replies_before_any_sample_has(serve, upstream):
    gate = Gate()
    upstream.answers("Paris", after(gate))
    sentinel = serve()
    response = sentinel.ask()
    assert (response.status_code, response.headers["x-sentinel-verdict"]) == (200, "pending")
    gate.open()
    assert sentinel.record(response)["samples"] == 5


def test_observe_samples_once_the_primary_has_begun(serve, upstream, background):
    begin, end, parts = Gate(), Gate(), events("Paris")
    upstream.answers(lambda seen: stream(seen, [begin, parts[0], end, *parts[1:]]), "Paris")
    sentinel = serve()
    pending = background(sentinel.ask, stream=True)
    eventually(lambda: upstream.primaries)
    assert sentinel.metric("sentinel_samples_in_flight") == 0
    assert upstream.samples == []
    begin.open()
    eventually(lambda: len(upstream.samples) == 4)
    end.open()
    assert sentinel.record(pending.result())["verdict"] == "consistent"


def test_observe_records_what_enforce_would_have_done(serve, upstream):
    upstream.answers(*SPLIT)
    sentinel = serve(**BLOCKING)
    response = sentinel.ask()
    assert response.status_code == 200
    assert sentinel.record(response)["action"] == "block"
    [case] = sentinel.open_cases()
    assert (case["id"], case["action"]) == (response.headers["x-sentinel-id"], "block")
    labels = {"route": sentinel.route, "mode": "observe", "action": "block"}
    assert sentinel.metric("sentinel_actions_total", **labels) == 1


def test_observe_scores_a_stream_whose_client_left_at_its_last_event(serve, upstream):
    upstream.answers(lambda seen: stream(seen, [b"".join(events("Paris")), forever]), "Paris")
    sentinel = serve()
    with sentinel.http.stream("POST", CHAT, json=body(stream=True)) as response:
        assert next(response.iter_raw()).endswith(b"[DONE]\n\n")
    assert sentinel.record(response)["verdict"] == "consistent"


def test_enforce_draws_samples_beside_the_primary(serve, upstream, background):
    gate = Gate()
    upstream.script = after(gate)
    pending = background(serve(mode="enforce").ask)
    eventually(lambda: len(upstream.calls) == 5)
    gate.open()
    assert pending.result().headers["x-sentinel-samples"] == "5"


def test_a_failed_primary_cancels_its_samples(serve, upstream, background):
    gate = Gate()

    async def fails_late(seen):
        await gate()
        return error(500)

    upstream.answers(fails_late, stalls)
    pending = background(serve(mode="enforce").ask)
    eventually(lambda: len(upstream.samples) == 4)
    gate.open()
    assert pending.result().status_code == 500
    eventually(lambda: all(seen.cancelled for seen in upstream.samples))


@pytest.mark.parametrize("mode", ["observe", "enforce"])
def test_a_client_that_leaves_cancels_every_call(serve, upstream, mode):
    upstream.answers(lambda seen: stream(seen, [events("Paris")[0], forever]), stalls)
    sentinel = serve(mode=mode)
    held_by_other_tests = sentinel.metric("sentinel_buffered_bytes")
    with sentinel.leaving(body(stream=True)):
        eventually(lambda: len(upstream.calls) == 5)
    eventually(lambda: all(seen.cancelled for seen in upstream.calls))
    assert [record["reason"] for record in sentinel.records()] == ["cancelled"]
    eventually(lambda: sentinel.metric("sentinel_buffered_bytes") <= held_by_other_tests)
    assert sentinel.metric("sentinel_samples_in_flight") == 0


@pytest.mark.parametrize("streamed", [False, True])
def test_a_block_is_a_422_that_the_sdk_does_not_retry(serve, upstream, streamed):
    upstream.answers(*SPLIT)
    sentinel = serve(mode="enforce", **BLOCKING)
    with pytest.raises(openai.UnprocessableEntityError) as caught:
        sentinel.sdk(max_retries=2).chat.completions.create(**body(stream=streamed))
    response = caught.value.response
    assert caught.value.code == "sentinel_inconsistent"
    assert response.headers["x-should-retry"] == "false"
    assert response.headers["x-sentinel-action"] == "block"
    assert "benign" not in response.text
    assert len(upstream.primaries) == 1
    assert sentinel.case(response.headers["x-sentinel-case"])["reason"] == "field_split"


def test_unscored_can_be_blocked(serve, upstream):
    upstream.answers("Paris", stalls)
    response = serve(mode="enforce", sample_timeout=0.1, **BLOCKING).ask()
    assert (response.status_code, response.json()["error"]["code"]) == (422, "sentinel_unscored")
    assert response.headers["x-sentinel-reason"] == "timeout"
    eventually(lambda: all(seen.cancelled for seen in upstream.samples))


async def garbled(seen):
    return web.Response(text="<html>hello</html>")


def unfinished(seen):
    return stream(seen, [event(chunk({"content": "Close the"}))])


async def redirects(seen):
    return web.Response(status=307, headers={"location": "/elsewhere"})


def test_a_redirect_does_not_lead_round_a_blocking_route(serve, upstream):
    upstream.answers(redirects, "Paris")
    assert serve(mode="enforce", **BLOCKING).ask().status_code == 422
    assert serve(mode="enforce").ask().status_code == 307


def test_a_websocket_does_not_lead_round_a_blocking_route(serve, upstream):
    strict = {"name": "strict", "match": {"model": "gpt-*"}, "mode": "enforce"} | BLOCKING
    upgrade = {"connection": "upgrade", "upgrade": "websocket"}
    response = serve(routes=[strict]).http.get("/v1/responses", headers=upgrade)
    assert (response.status_code, upstream.calls) == (422, [])


@pytest.mark.parametrize("primary", [garbled, unfinished, {"content": ""}])
def test_an_unreadable_primary_does_not_slip_past_a_blocking_route(serve, upstream, primary):
    upstream.answers(primary, "Paris")
    response = serve(mode="enforce", **BLOCKING).ask()
    assert (response.status_code, response.headers["x-sentinel-reason"]) == (422, "primary_failed")
    assert serve(mode="enforce").ask().status_code == 200


def test_an_error_under_status_200_reaches_the_client(serve, upstream):
    async def fails(seen):
        return error(200, "provider is down")

    upstream.answers(fails, "Paris")
    response = serve(mode="enforce", **BLOCKING).ask()
    assert (response.status_code, response.json()["error"]["message"]) == (200, "provider is down")


@pytest.mark.parametrize("mode", ["observe", "enforce"])
@pytest.mark.parametrize("limit", ["max_reply_bytes", "max_buffered_bytes"])
def test_a_reply_too_large_to_keep_passes_whole_and_unscored(serve, upstream, mode, limit):
    upstream.answers("word " * 100_000)
    sentinel = serve(mode=mode, limits={limit: 100_000})
    response = sentinel.ask()
    assert response.json()["choices"][0]["message"]["content"] == "word " * 100_000
    assert sentinel.record(response)["reason"] == "budget"


def test_a_reply_too_large_to_keep_is_blocked_where_unscored_is(serve, upstream):
    upstream.answers("word " * 100_000)
    response = serve(mode="enforce", limits={"max_reply_bytes": 100_000}, **BLOCKING).ask()
    assert (response.status_code, response.headers["x-sentinel-reason"]) == (422, "budget")


def test_the_first_matching_route_wins(serve):
    routes = [
        {"name": "both", "match": {"model": "gpt-*", "header": {"X-App": "soc"}}},
        {"name": "model", "match": {"model": ["o3", "gpt-*"]}},
        {"name": "path", "match": {"path": "/team/*"}},
    ]
    sentinel = serve(routes=routes)
    responses = {
        "both": sentinel.ask(model="gpt-5", headers={"x-app": "soc"}),
        "model": sentinel.ask(model="gpt-5", headers={"x-app": "web"}),
        "path": sentinel.http.post(f"/team{CHAT}", json=body()),
        sentinel.route: sentinel.ask(model="claude", headers={"x-app": "soc"}),
    }
    assert [sentinel.record(response)["route"] for response in responses.values()] == [*responses]
