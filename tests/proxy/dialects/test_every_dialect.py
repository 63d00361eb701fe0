"""Responses, Completions and Messages get all that Chat gets, as their official SDKs see it."""

import pytest
from aiohttp import web

from tests.support.dialects import (
    BENIGN,
    CLOSE,
    COMPLETIONS,
    HOLDING,
    ISOLATE,
    MALICIOUS,
    MESSAGES,
    RESPONSES,
    VOTING,
    Refusal,
)
from tests.support.process import eventually, free_port
from tests.support.upstream import error, stream

BLOCKING = {"mode": "enforce", "on_inconsistent": "block", "on_unscored": "block"}
WRITTEN = "Ask the owner.\n\ndata: é\u2028"

every_api = pytest.mark.parametrize("api", [COMPLETIONS, RESPONSES, MESSAGES], ids=repr)
with_tools = pytest.mark.parametrize("api", [RESPONSES, MESSAGES], ids=repr)
both_ways = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])


@every_api
@both_ways
@pytest.mark.parametrize("mode", ["observe", "enforce"])
def test_a_steady_answer_passes(serve, upstream, api, streamed, mode):
    api.script(upstream, BENIGN)
    sentinel = serve(mode=mode)
    assert api.ask(api.client(sentinel), streamed) == BENIGN
    [record] = sentinel.records()
    assert (record["verdict"], record["samples"]) == ("consistent", 5)
    assert {seen.path for seen in upstream.calls} == {api.path}
    assert not any(seen.json.get("stream") for seen in upstream.samples)


@every_api
def test_a_flagged_stream_arrives_byte_for_byte_and_opens_a_case(serve, upstream, api):
    events = api.events(api.document(BENIGN, {}))
    api.script(upstream, lambda seen: stream(seen, events), MALICIOUS)
    sentinel = serve(mode="enforce")
    response = api.post(sentinel, stream=True)
    assert (response.headers["x-sentinel-action"], response.content) == ("flag", b"".join(events))
    case = sentinel.case(response.headers["x-sentinel-case"])
    assert case["request"] == api.request(stream=True)
    assert [answer["text"] for answer in case["answers"]] == [BENIGN, *[MALICIOUS] * 4]


@every_api
@both_ways
def test_a_block_is_an_error_that_the_sdk_does_not_retry(serve, upstream, api, streamed):
    api.script(upstream, BENIGN, MALICIOUS)
    with pytest.raises(api.error) as caught:
        api.ask(api.client(serve(**BLOCKING), max_retries=2), streamed)
    assert (caught.value.status_code, api.code(caught.value)) == (422, "sentinel_inconsistent")
    assert len(upstream.primaries) == 1


@every_api
@both_ways
def test_majority_serves_the_other_answer(serve, upstream, api, streamed):
    api.script(upstream, BENIGN, MALICIOUS)
    assert api.ask(api.client(serve(**VOTING)), streamed) == MALICIOUS


@with_tools
@both_ways
def test_majority_serves_a_tool_call(serve, upstream, api, streamed):
    api.script(upstream, CLOSE, ISOLATE)
    assert api.ask(api.client(serve(**VOTING)), streamed, tools=api.tools) == ISOLATE
    assert all(seen.json["tools"] == api.tools for seen in upstream.calls)


@with_tools
def test_majority_serves_a_refusal_but_never_gets_round_one(serve, upstream, api):
    client = api.client(serve(**VOTING))
    api.script(upstream, BENIGN, Refusal("I cannot help with that."))
    assert api.ask(client, True) == Refusal("I cannot help with that.")
    api.script(upstream, Refusal(), BENIGN)
    with pytest.raises(api.error, match="refusal_split"):
        api.ask(client, True)


@every_api
@both_ways
def test_reroute_asks_another_model(serve, upstream, other_upstream, api, streamed):
    api.script(upstream, BENIGN, MALICIOUS)
    api.script(other_upstream, WRITTEN)
    reroute = {"upstream": other_upstream.url, "model": "safer"}
    sentinel = serve(mode="enforce", on_inconsistent="reroute", on_unscored="pass", reroute=reroute)
    assert api.ask(api.client(sentinel), streamed) == WRITTEN
    [seen] = other_upstream.calls
    assert (seen.path, seen.json) == (api.path, api.request(model="safer"))
    assert "sk-test" not in str(seen.headers)


@every_api
@both_ways
def test_a_hold_resumes_with_each_decision(serve, upstream, background, api, streamed):
    api.script(upstream, BENIGN, MALICIOUS)
    sentinel = serve(**HOLDING)
    client = api.client(sentinel)

    def settled(decision, **fields):
        pending = background(api.ask, client, streamed)
        sentinel.resolve(eventually(sentinel.open_cases)[0]["id"], decision, **fields)
        return pending.result()

    assert settled("approve") == BENIGN
    assert settled("replace", answer=3) == MALICIOUS
    assert settled("replace", content=WRITTEN) == WRITTEN
    with pytest.raises(api.error, match="An analyst rejected it") as caught:
        settled("reject")
    assert api.code(caught.value) == "sentinel_inconsistent"


@every_api
def test_a_held_stream_is_kept_alive_and_then_expires_in_its_own_error(serve, upstream, api):
    api.script(upstream, BENIGN, MALICIOUS)
    response = api.post(serve(**HOLDING, hold={"timeout": 0.3}), stream=True)
    assert (response.status_code, response.headers["x-sentinel-action"]) == (200, "hold")
    assert response.text.startswith(":")
    assert "sentinel_inconsistent" in response.text
    assert "benign" not in response.text


@every_api
def test_a_cut_stream_is_not_taken_for_an_answer(serve, upstream, api):
    events = api.events(api.document(BENIGN, {}))[:-3]
    api.script(upstream, lambda seen: stream(seen, events), BENIGN)
    response = api.post(serve(**BLOCKING), stream=True)
    assert (response.status_code, response.headers["x-sentinel-reason"]) == (422, "primary_failed")


@every_api
def test_samples_that_the_provider_blocks_count_as_refusals(serve, upstream, api):
    async def filtered(seen):
        return error(400, code="content_filter")

    api.script(upstream, BENIGN, filtered)
    assert api.post(serve(mode="enforce")).headers["x-sentinel-reason"] == "refusal_split"


@every_api
def test_only_a_temperature_that_the_client_sent_is_raised(serve, upstream, api):
    api.script(upstream, BENIGN)
    sentinel = serve(mode="enforce")
    api.post(sentinel)
    assert not any("temperature" in seen.json for seen in upstream.calls)
    upstream.calls.clear()
    api.post(sentinel, temperature=0)
    assert [seen.json["temperature"] for seen in upstream.primaries] == [0]
    assert {seen.json["temperature"] for seen in upstream.samples} == {1}


@pytest.mark.parametrize("api", [COMPLETIONS, RESPONSES], ids=repr)
@both_ways
def test_logprobs_asked_for_the_primary_do_not_reach_the_client(serve, upstream, api, streamed):
    api.script(upstream, BENIGN)
    sentinel = serve(mode="enforce", samples=1, primary_logprobs=True)
    response = api.post(sentinel, stream=streamed)
    assert "logit" in sentinel.record(response)["signals"]
    assert "-0.05" not in response.text
    assert api.ask(api.client(sentinel), streamed) == BENIGN


@pytest.mark.parametrize("api", [COMPLETIONS, RESPONSES], ids=repr)
def test_a_model_that_refuses_logprobs_is_scored_without_them(serve, upstream, api):
    async def picky(seen):
        if b"logprobs" in seen.raw:
            return error(400, "logprobs are not supported with reasoning models")
        return await api.says(BENIGN)(seen)

    upstream.script = picky
    response = api.post(serve(mode="enforce", primary_logprobs=True))
    assert (response.status_code, response.headers["x-sentinel-verdict"]) == (200, "consistent")


@every_api
def test_the_upstreams_own_error_passes_unchanged(serve, upstream, api):
    body = b'{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}'

    async def overloaded(seen):
        return web.Response(status=529, body=body, headers={"retry-after": "7"})

    upstream.script = overloaded
    response = api.post(serve(**BLOCKING))
    assert (response.status_code, response.content) == (529, body)
    assert response.headers["retry-after"] == "7"


@every_api
def test_an_unreachable_upstream_is_an_error_in_the_sdks_shape(serve, api):
    sentinel = serve(upstream=f"http://127.0.0.1:{free_port()}/v1")
    with pytest.raises(api.error) as caught:
        api.ask(api.client(sentinel), False)
    assert api.code(caught.value) == "sentinel_upstream_unreachable"
