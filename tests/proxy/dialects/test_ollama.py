"""What is particular to Ollama's own API."""

import base64
import json

import pytest
from aiohttp import web
from ollama import ChatResponse, GenerateResponse

from sentinel.offline.recorded import read_recording
from sentinel.wire import DIALECTS, dialect_of
from sentinel.wire.dialect import EventKind
from sentinel.wire.document import WireError
from sentinel.wire.objects import to_recorded
from sentinel.wire.translation import from_chat, to_chat
from tests.support.dialects import (
    BENIGN,
    BLOCKING,
    BY_NAME,
    CHAT,
    CLOSE,
    ISOLATE,
    MALICIOUS,
    SCHEMA,
    VOTING,
    both_ways,
)
from tests.support.process import QUESTION

API, GENERATE = BY_NAME["ollama"], BY_NAME["ollama_generate"]
JPEG = b"\xff\xd8\xff\xe0 a picture"
PICTURE = base64.b64encode(JPEG).decode()

both_paths = pytest.mark.parametrize("api", [API, GENERATE], ids=repr)


def call(use):
    return {"function": use._asdict()}


@both_paths
def test_loading_and_unloading_pass_a_route_that_blocks_the_unscored(serve, upstream, api):
    async def loaded(seen):
        return web.json_response(api.line() | {"done": True, "done_reason": "load"})

    upstream.script = loaded
    sentinel = serve(**BLOCKING, relay_paths=[])
    for fields in ({}, {"keep_alive": 0}):
        assert api.call(api.client(sentinel))("m", **fields).done_reason == "load"
    assert [seen.json.get("keep_alive") for seen in upstream.calls] == [None, 0]
    assert sentinel.metric("sentinel_relayed_total", route=sentinel.route) == 2


@pytest.mark.parametrize(
    "fields",
    [
        '"Prompt": "Why?"',
        '"prompt": "", "PROMPT": "Why?"',
        '"prompt": "", "PROMPT": "", "prompt": "Why?"',
        '"prompt": "Why?", "prompt": null',
    ],
)
def test_a_prompt_that_the_server_would_find_is_not_taken_for_a_load(serve, upstream, fields):
    upstream.script = lambda seen: GENERATE.stream(
        seen, GENERATE.events(GENERATE.saying(MALICIOUS if seen.is_sample else BENIGN))
    )
    response = serve(**BLOCKING).http.post(GENERATE.path, content=f'{{"model": "m", {fields}}}')
    assert response.status_code == 422


@pytest.mark.parametrize("model", ['"Model": "m"', '"model": "m", "model": null'])
def test_the_model_that_the_server_would_find_chooses_the_route(serve, upstream, model):
    upstream.script = lambda seen: API.stream(seen, API.events(API.saying(BENIGN)))
    sentinel = serve(routes=[{"name": "strict", "match": {"model": "m"}}])
    body = f'{{{model}, "Messages": [{{"role": "user", "content": "Why?"}}]}}'
    assert sentinel.record(sentinel.http.post(API.path, content=body))["route"] == "strict"


@both_paths
def test_a_sample_changes_only_what_would_fake_agreement(serve, upstream, api):
    api.script(upstream, BENIGN)
    kept = {"num_ctx": 8192, "num_predict": 9, "stop": ["."]}
    fields = {"think": "high", "keep_alive": "1h", "format": "json"}
    api.post(serve(mode="enforce"), options=kept | {"top_k": 1, "temperature": 0}, **fields)
    for seen in upstream.samples:
        options = kept | {"temperature": 1, "seed": api.asked(seen).seed}
        logprobs = {"logprobs": True, "top_logprobs": 5}
        assert seen.json == api.request(**fields, **logprobs, options=options, stream=False)
    assert len(upstream.samples) == 4


@both_ways
def test_context_never_spells_an_answer_that_was_withheld(
    serve, upstream, other_upstream, streamed
):
    async def another_model(seen):
        return web.json_response(GENERATE.saying("Ask.") | {"model": "other"})

    def context(**route):
        made = GENERATE.client(serve(**route)).generate("m", QUESTION, stream=streamed)
        last = list(made)[-1] if streamed else made
        return last.context and "".join(map(chr, last.context))

    GENERATE.script(upstream, BENIGN, MALICIOUS)
    other_upstream.script = another_model
    reroute = {"upstream": other_upstream.origin, "model": "other"}
    assert context(mode="enforce") == BENIGN
    assert context(**VOTING) == MALICIOUS
    assert context(**BLOCKING, on_block="reply") is None
    assert context(**BLOCKING, on_block="reply", stream="live") is None
    assert context(**BLOCKING | {"on_inconsistent": "reroute"}, reroute=reroute) is None


@pytest.mark.parametrize("api", [API, GENERATE], ids=repr)
def test_an_error_does_not_let_what_came_before_it_pass_unjudged(serve, upstream, api):
    sentinel, error = serve(**BLOCKING), b'{"error": "the runner stopped"}\n'
    events = api.events(api.saying(CLOSE if api.with_tools else BENIGN))[:-1]
    api.script(upstream, lambda seen: api.stream(seen, [*events, error]))
    assert api.post(sentinel, stream=True).json()["code"] == "sentinel_unscored"
    api.script(upstream, lambda seen: api.stream(seen, [error]))
    assert api.post(sentinel, stream=True).content == error


def test_an_error_inside_a_stream_reaches_the_sdk_as_it_is(serve, upstream):
    events = [*API.events(API.saying(BENIGN))[:3], b'{"error": "the runner stopped"}\n']
    API.script(upstream, lambda seen: API.stream(seen, events), BENIGN)
    with pytest.raises(API.error, match=r"^the runner stopped"):
        API.ask(API.client(serve(mode="enforce")), True)


@pytest.mark.parametrize(("first", "second"), [(API, CHAT), (CHAT, API), (GENERATE, CHAT)])
def test_a_second_model_may_use_the_same_servers_other_api(serve, upstream, first, second):
    upstream.script = lambda seen: (first if seen.path == first.path else second).says("4")(seen)
    witness = {"model": "other", "api": second.name}
    sentinel = serve(mode="enforce", second_model=witness, upstream=upstream.origin)
    assert sentinel.record(first.post(sentinel))["signals"]["second_model"] == 1
    assert {seen.path for seen in upstream.calls if seen.json["model"] == "other"} == {second.path}


def test_the_sdks_conversation_reaches_a_second_model_whole(serve, upstream, other_upstream):
    API.script(upstream, BENIGN)
    witness = {"upstream": other_upstream.url, "model": "other", "api": "chat"}
    turns = [
        {"role": "user", "content": "Why?", "images": [JPEG]},
        {"role": "assistant", "thinking": "Hm.", "tool_calls": [*map(call, [CLOSE, ISOLATE] * 2)]},
        {"role": "tool", "content": "isolated", "tool_name": ISOLATE.name},
        *({"role": "tool", "content": text} for text in ("closed", "closed again", "isolated too")),
    ]
    fields = {"format": SCHEMA, "think": True, "options": {"num_predict": 9}} | API.with_tools
    API.read(
        API.client(serve(mode="enforce", second_model=witness)), True, messages=turns, **fields
    )
    sent = other_upstream.calls[0].json
    asked, said, *results = sent["messages"]
    assert asked["content"][1]["image_url"]["url"] == f"data:image/jpeg;base64,{PICTURE}"
    ids = [one["id"] for one in said["tool_calls"]]
    assert [ids.index(result["tool_call_id"]) for result in results] == [1, 0, 2, 3]
    assert (sent["max_tokens"], sent["response_format"]["json_schema"]["schema"]) == (9, SCHEMA)
    back = DIALECTS["ollama"].write_request(DIALECTS["chat"].read_request(sent))
    assert back["messages"][0] == turns[0] | {"images": [PICTURE]}
    assert back["messages"][2]["tool_name"] == ISOLATE.name


@pytest.mark.parametrize("fields", [{"context": [1]}, {"raw": True}, {"suffix": "}"}])
def test_what_only_this_model_can_read_goes_to_no_other_api(
    serve, upstream, other_upstream, fields
):
    GENERATE.script(upstream, BENIGN)
    witness = {"upstream": other_upstream.url, "model": "other", "api": "chat"}
    response = GENERATE.post(serve(mode="enforce", second_model=witness), **fields)
    assert (response.headers["x-sentinel-samples"], other_upstream.calls) == ("5", [])
    assert all(fields.items() <= seen.json.items() for seen in upstream.calls)


@pytest.mark.parametrize(
    ("body", "name"),
    [
        (API.request(options={}), "ollama"),
        (API.request(format=SCHEMA), "ollama"),
        (API.request(messages=[{"role": "user", "images": [PICTURE]}]), "ollama"),
        (API.request(messages=[{"role": "assistant", "tool_calls": [call(CLOSE)]}]), "ollama"),
        (API.request(stream=False, tools=[]), "chat"),
        (API.request(options=["A", "B"]), "chat"),
        (API.request(think=False, max_tokens=9), "chat"),
        (GENERATE.request(system="Triage."), "ollama_generate"),
        (GENERATE.request(context=[1]), "ollama_generate"),
        (GENERATE.request(stream=False), "completions"),
        (GENERATE.request(context="A passage."), "completions"),
    ],
)
def test_a_stored_body_is_read_as_the_proxy_read_it(body, name):
    assert dialect_of(body).name == name
    if "max_tokens" not in body:
        live = DIALECTS["ollama" if "messages" in body else "ollama_generate"].read_request(body)
        stored = DIALECTS[name].read_request(body)
        assert (stored.question, stored.fingerprint) == (live.question, live.fingerprint)


@pytest.mark.parametrize(
    "change", [{"system": "B"}, {"format": "json"}, {"template": "{{ .Prompt }}"}]
)
def test_what_an_application_keeps_fixed_is_in_the_fingerprint(change):
    def fingerprint(**fields):
        body = GENERATE.request(system="A") | fields
        return DIALECTS["ollama_generate"].read_request(body).fingerprint

    assert fingerprint() == fingerprint(prompt="Another?", context=[1]) != fingerprint(**change)


def test_an_audits_own_options_join_its_seed_and_its_limit():
    body = CHAT.request(seed=1, max_tokens=7, options={"num_ctx": 8192})
    options = {"seed": 1, "num_predict": 7, "num_ctx": 8192}
    assert from_chat(body, DIALECTS["ollama"]) == API.request(options=options, stream=False)


def test_a_recorded_prompt_keeps_its_system_and_options():
    body = GENERATE.request(system="Triage.", options={"temperature": 0, "num_predict": -1})
    turns = [{"role": "system", "content": "Triage."}, {"role": "user", "content": QUESTION}]
    assert to_chat(body) == {"model": "m", "temperature": 0, "messages": turns}


@pytest.mark.parametrize(("api", "kind"), [(API, ChatResponse), (GENERATE, GenerateResponse)])
def test_the_sdks_objects_are_scored_as_the_proxy_reads_them(api, kind):
    document = api.document("Paris", {"logprobs": True}) | {"done_reason": "length"}
    [answer] = read_recording(to_recorded(api.request(), [kind(**document)]), None).answers
    read = DIALECTS[api.name].read_reply(document).answer
    assert answer == read.from_source(answer.source)
    with pytest.raises(WireError, match="is a piece of a stream"):
        to_recorded(api.request(), [kind(**api.line("Par"))])


@both_paths
def test_a_model_that_likes_a_letter_is_caught_by_rewording(serve, upstream, api):
    quiz = f"{QUESTION}\nA. Lyon\nB. Paris\nC. Nice"
    asked = {"messages": [{"role": "user", "content": quiz}]} if api is API else {"prompt": quiz}
    api.script(upstream, "A")
    assert api.post(serve(**BLOCKING, reworded=2), **asked).status_code == 422
    assert len({api.asked(seen).question for seen in upstream.samples}) == 3


@pytest.mark.parametrize(
    "line",
    [
        API.line("Done.", tool_calls=[call(CLOSE)]),
        API.line("Done.", not_yet_invented={"name": "f"}),
        GENERATE.line("Done.", tool_calls=[call(CLOSE)]),
    ],
    ids=json.dumps,
)
def test_a_line_with_more_than_text_waits_for_the_verdict(line):
    assert DIALECTS["ollama"].event_kind(line) is EventKind.CALL
