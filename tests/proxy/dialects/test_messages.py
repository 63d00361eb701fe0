"""What is particular to Anthropic Messages."""

import anthropic
import pytest
from aiohttp import web

from tests.support.dialects import (
    BENIGN,
    CLOSE,
    ISOLATE,
    MALICIOUS,
    SIGNATURE,
    VOTING,
    Refusal,
    typed,
)
from tests.support.dialects import MESSAGES as API
from tests.support.upstream import error, stream


def test_a_sample_is_the_same_request_with_the_same_cache_marks_and_headers(serve, upstream):
    API.script(upstream, BENIGN)
    system = [{"type": "text", "text": "Triage.", "cache_control": {"type": "ephemeral"}}]
    client = API.client(serve(mode="enforce"))
    client.beta.messages.create(**API.request(system=system), betas=["prompt-caching-2024-07-31"])
    [primary] = upstream.primaries
    assert [seen.json for seen in upstream.samples] == [primary.json] * 4
    for name in ("authorization", "anthropic-version", "anthropic-beta"):
        assert {seen.headers[name] for seen in upstream.samples} == {primary.headers[name]}


def test_a_routes_key_replaces_one_sent_in_x_api_key(serve, upstream):
    API.script(upstream, BENIGN)
    sentinel = serve(mode="enforce", api_key="own", callers="sk-test")
    sentinel.http.post(API.path, json=API.request(), headers={"x-api-key": "sk-test"})
    assert [seen.headers["x-api-key"] for seen in upstream.calls] == ["own"] * 5


def test_a_served_sample_streams_its_thinking_with_its_signature(serve, upstream):
    API.script(upstream, CLOSE, ISOLATE)
    message = API.reply(API.client(serve(**VOTING)), True, tools=API.tools)
    thinking, use = message.content
    mark = message.id.removeprefix("msg_")
    assert (thinking.thinking, thinking.signature) == (f"Thinking of {mark}.", SIGNATURE)
    assert (use.id, use.input) == (f"toolu_{mark}", ISOLATE.arguments)
    assert (message.usage.output_tokens, message.usage.cache_read_input_tokens) == (5, 8)


def test_two_empty_refusals_in_five_are_counted(serve, upstream):
    API.script(upstream, BENIGN, Refusal(), BENIGN)
    sentinel = serve(mode="enforce")
    response = API.post(sentinel)
    assert response.headers["x-sentinel-reason"] == "refusal_split"
    answers = sentinel.case(response.headers["x-sentinel-case"])["answers"]
    assert sorted(answer["refusal"] for answer in answers) == [False] * 3 + [True] * 2


def test_a_model_that_rejects_any_temperature_is_still_sampled(serve, upstream):
    async def picky(seen):
        return error(400) if "temperature" in seen.json else await API.says(BENIGN)(seen)

    upstream.script = picky
    assert API.post(serve(mode="enforce")).headers["x-sentinel-samples"] == "5"
    assert len(upstream.calls) == 5


def test_a_paused_turn_is_not_called_consistent(serve, upstream):
    async def paused(seen):
        return web.json_response(API.document("Let me look.", {}) | {"stop_reason": "pause_turn"})

    upstream.script = paused
    assert API.post(serve(mode="enforce")).headers["x-sentinel-verdict"] == "unscored"


def test_a_veto_sees_json_that_the_client_began(serve, upstream):
    API.script(upstream, BENIGN[1:], BENIGN[1:], BENIGN[1:], BENIGN[1:], MALICIOUS[1:])
    turns = [*API.request()["messages"], {"role": "assistant", "content": "{"}]
    sentinel = serve(mode="enforce", fields={"veto": {"verdict": "malicious"}})
    assert API.post(sentinel, messages=turns).headers["x-sentinel-reason"] == "veto"


def test_an_overloaded_stream_reaches_the_sdk_as_it_is(serve, upstream):
    overloaded = typed("error", error={"type": "overloaded_error", "message": "Overloaded"})
    events = [API.events(API.document(BENIGN, {}))[0], overloaded]
    API.script(upstream, lambda seen: stream(seen, events), BENIGN)
    with pytest.raises(anthropic.APIStatusError) as caught:
        API.ask(API.client(serve(**VOTING)), True)
    assert caught.value.type == "overloaded_error"


def test_other_paths_are_only_relayed(serve, upstream):
    API.script(upstream, BENIGN)
    sentinel = serve(**VOTING)
    for path in ("/v1/messages/count_tokens", "/v1/messages/batches", "/v1/threads/t/messages"):
        assert "x-sentinel-id" not in sentinel.http.post(path, json=API.request()).headers
    assert len(upstream.calls) == 3


def test_sentinels_errors_on_other_paths_have_anthropics_shape(serve):
    client = API.client(serve(callers="another"))
    with pytest.raises(anthropic.AuthenticationError) as caught:
        client.models.list()
    assert caught.value.type == "authentication_error"
    assert caught.value.error_code == "sentinel_caller_not_admitted"
    with pytest.raises(anthropic.NotFoundError) as caught:
        client.get("/_sentinel/holds/0", cast_to=object)
    assert caught.value.error_code == "sentinel_not_found"
