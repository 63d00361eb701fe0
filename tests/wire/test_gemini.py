"""What is particular to Gemini's bodies, streams and paths."""

import copy
import json
from contextlib import suppress

import pytest
from google.genai import types
from hypothesis import given, settings
from hypothesis import strategies as st

import sentinel
from sentinel.domain.answer import ToolCall, Usage
from sentinel.domain.request import ToolChoice
from sentinel.wire import CHAT, DIALECTS, dialect_for, dialect_of
from sentinel.wire.credentials import without_credentials
from sentinel.wire.crossing import Untranslatable, translate
from sentinel.wire.dialect import Draw, EventKind
from sentinel.wire.document import ErrorReply, WireError, encode
from sentinel.wire.reading import read_document
from tests.support.api import SCHEMA, Use
from tests.support.apis.gemini import VERTEX_SCOPE, Array, Gemini, candidate, validate
from tests.support.dialects_conversation import IN_CHAT
from tests.wire.test_properties import spoiled

GEMINI, API = DIALECTS["gemini"], Gemini()
SSE = {"stream": True, "alt": "sse"}
GOOGLE = f"/v1{VERTEX_SCOPE}/publishers/google/models"
WHOLE = {
    "model": "m",
    "systemInstruction": {"parts": [{"text": "Triage."}]},
    "contents": [
        {"parts": [{"text": "Why?"}, {"inlineData": {"mimeType": "image/png", "data": "-_8="}}]},
        {
            "role": "model",
            "parts": [
                {"text": "Hm.", "thought": True},
                {"text": "On it."},
                {"functionCall": {"name": "isolate_host", "args": {"host_name": "h"}}},
            ],
        },
        {
            "parts": [
                {"functionResponse": {"name": "isolate_host", "response": {"result": "Done."}}}
            ]
        },
    ],
    "tools": [{"functionDeclarations": [{"name": "isolate_host", "parametersJsonSchema": SCHEMA}]}],
    "toolConfig": {
        "functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["isolate_host"]}
    },
    "safetySettings": [{"category": "HARM_CATEGORY_HARASSMENT", "threshold": "BLOCK_NONE"}],
    "generationConfig": {
        "temperature": 0,
        "topP": 0.1,
        "topK": 1,
        "seed": 7,
        "candidateCount": 2,
        "maxOutputTokens": 64,
        "stopSequences": ["END"],
        "responseLogprobs": True,
        "thinkingConfig": {"includeThoughts": True},
        "responseMimeType": "application/json",
        "responseSchema": {"type": "OBJECT", "properties": {"host": {"type": "STRING"}}},
    },
}


def in_snake_case(value):
    if isinstance(value, list):
        return list(map(in_snake_case, value))
    if not isinstance(value, dict):
        return value
    return {
        "".join(f"_{c.lower()}" if c.isupper() else c for c in key): in_snake_case(item)
        for key, item in value.items()
    }


def call(name, **arguments):
    return {"functionCall": {"name": name, "args": arguments}}


def reply(*parts, reason="STOP", **fields):
    return {"candidates": [candidate(*parts, finishReason=reason, **fields)]}


def streamed(*chunks):
    return read_document(GEMINI, b"".join(API.framed(chunks)), SSE)


def chunk(*parts, **fields):
    return {"candidates": [candidate(*parts, **fields)]}


def parts(document):
    return document["candidates"][0]["content"]["parts"]


both_spellings = pytest.mark.parametrize("spelt", [copy.deepcopy, in_snake_case])


# Paths


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("/v1beta/models/gemini-3:generateContent?key=k", {"model": "gemini-3"}),
        ("/v1/models/g%2D3%3AstreamGenerateContent/", {"model": "g-3", "stream": True}),
        ("/v1//models//g:streamGenerateContent?%24alt=sse", {"model": "g"} | SSE),
        ("/v1beta/tunedModels/soc-1:generateContent", {"model": "tunedModels/soc-1"}),
        (f"{GOOGLE}/g@001:streamGenerateContent?a=b&alt=sse", {"model": "g@001"} | SSE),
        ("/v1beta1/publishers/google/models/g:generateContent", {"model": "g"}),
        ("/v1/projects/models/locations/us/endpoints/7:generateContent", {"model": "endpoints/7"}),
        ("/gateway/v1/models/team/g:generateContent", {"model": "team/g"}),
    ],
)
def test_the_path_overrules_what_the_body_says_of_model_and_stream(path, said):
    body = GEMINI.from_path({"contents": [], "model": "lax", "stream": True, "alt": "sse"}, path)
    assert body == {"contents": []} | said
    sent, again = GEMINI.to_path(body, path)
    assert (sent, GEMINI.from_path(sent, again)) == ({"contents": []}, body)


@pytest.mark.parametrize(
    ("resource", "model", "wanted"),
    [
        ("/v1beta/models/a", "models/b", "/v1beta/models/b"),
        ("/v1beta/models/a", "b?c#d", "/v1beta/models/b%3Fc%23d"),
        ("/v1beta/models/a", "tunedModels/b", "/v1beta/tunedModels/b"),
        ("/v1beta/tunedModels/a", "b", "/v1beta/models/b"),
        (f"{GOOGLE}/a", "b", f"{GOOGLE}/b"),
        (f"{GOOGLE}/a", "endpoints/7", f"/v1{VERTEX_SCOPE}/endpoints/7"),
        (f"/v1{VERTEX_SCOPE}/endpoints/7", "b", f"{GOOGLE}/b"),
        (f"{GOOGLE}/a", "publishers/x/models/b", f"/v1{VERTEX_SCOPE}/publishers/x/models/b"),
        (
            f"{GOOGLE}/a",
            "projects/q/locations/us/endpoints/7",
            "/v1/projects/q/locations/us/endpoints/7",
        ),
    ],
)
def test_another_model_is_asked_at_its_own_path(resource, model, wanted):
    path = f"{resource}:streamGenerateContent?alt=sse&key=k"
    assert GEMINI.to_path({"model": model}, path)[1] == f"{wanted}:generateContent?key=k"


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/v1beta/models/g:countTokens", None),
        ("/v1beta/models/g:batchGenerateContent", None),
        ("/v1beta/openai/chat/completions", "chat"),
        (f"/v1{VERTEX_SCOPE}/publishers/anthropic/models/c@1:streamRawPredict", "vertex_messages"),
        (f"/v1{VERTEX_SCOPE}/publishers/anthropic/models/count-tokens:rawPredict", None),
        (f"/v1{VERTEX_SCOPE}/publishers/mistralai/models/m:rawPredict", None),
    ],
)
def test_googles_other_paths(path, name):
    assert dialect_for(path) is DIALECTS.get(name)


# Requests


@both_spellings
def test_a_conversation_is_the_same_question_as_in_chat(spelt):
    request = dialect_of(WHOLE).read_request(spelt(WHOLE))
    assert request.question == CHAT.read_request(IN_CHAT).question
    assert request.tool_choice == ToolChoice("required", "isolate_host")
    assert (request.parameters.seed, request.parameters.token_limit) == (7, 64)
    assert request.turns[2].calls[0].arguments == {"host_name": "h"}
    assert request.fingerprint == GEMINI.read_request(WHOLE).fingerprint


@pytest.mark.parametrize("key", ["systemInstruction", "tools", "generationConfig"])
def test_the_fingerprint_covers_instructions_tools_and_schema(key):
    own, other, same = (
        GEMINI.read_request(WHOLE | change).fingerprint
        for change in ({}, {key: None}, {"contents": [], "cachedContent": "cachedContents/1"})
    )
    assert other != own == same


@pytest.mark.parametrize(
    ("response", "text"),
    [({"output": ""}, ""), ({"result": "a"}, "a"), ({"result": 1}, '{"result":1}')],
)
def test_only_a_wrapped_text_is_unwrapped(response, text):
    contents = {"parts": {"functionResponse": {"name": "f", "response": response}}}
    assert [turn.text for turn in GEMINI.read_request({"contents": contents}).turns] == [text]


@both_spellings
def test_a_sample_keeps_nothing_that_would_fake_agreement(spelt):
    body = spelt(WHOLE | SSE | {"cachedContent": "cachedContents/1", "store": True})
    sample = GEMINI.sample_body(body, Draw(seed=1, temperature=1.0))
    config = sample.pop("generationConfig")
    kept = {
        "maxOutputTokens",
        "stopSequences",
        "thinkingConfig",
        "responseMimeType",
        "responseSchema",
    }
    assert {key: config[key] for key in config.keys() - kept} == {"temperature": 1, "seed": 1}
    assert kept < config.keys() and GEMINI.asks_for_several(body)
    gone = {"generationConfig", "generation_config", *SSE}
    assert sample == {key: body[key] for key in body.keys() - gone} | {"store": False}


@both_spellings
def test_a_sample_does_not_ask_for_arguments_in_pieces(spelt):
    calling = {"functionCallingConfig": {"mode": "ANY", "streamFunctionCallArguments": True}}
    sample = GEMINI.sample_body(spelt({"toolConfig": calling}), Draw())
    assert sample == {"toolConfig": {"functionCallingConfig": {"mode": "ANY"}}}


@both_spellings
@pytest.mark.parametrize("kind", [field.alias for field in types.Tool.model_fields.values()])
def test_every_tool_that_google_runs_is_unsafe_to_repeat(spelt, kind):
    for tools in ({kind: {}}, [{"functionDeclarations": [{"name": "f"}]} | {kind: {}}]):
        unsafe = GEMINI.read_request(spelt({"tools": tools})).unsafe_to_repeat
        assert bool(unsafe) == (kind not in ("functionDeclarations", "computerUse"))


@pytest.mark.parametrize(
    ("fields", "unsafe"),
    [
        ({"continuationToken": "t"}, True),
        ({"generationConfig": {"responseModalities": ["TEXT", "IMAGE"]}}, True),
        ({"generationConfig": {"responseModalities": ["Text"]}}, False),
        ({"cachedContent": "cachedContents/1"}, True),
        ({"tools": [{"googleSearch": None}]}, False),
    ],
)
def test_what_else_is_not_repeated(fields, unsafe):
    assert bool(GEMINI.read_request(API.request(**fields)).unsafe_to_repeat) == unsafe


def test_geminis_own_schema_is_read_as_a_json_schema():
    own = {
        "type": 6,
        "property_ordering": ["is_bad"],
        "properties": {
            "is_bad": {"type": "STRING", "format": "enum", "enum": ["yes"], "nullable": True},
            "hosts": {"type": "ARRAY", "min_items": "1", "items": {"ref": "#/defs/Host"}},
            "level": {"any_of": [{"type": "INTEGER", "enum": ["1", "-2"]}]},
        },
        "defs": {"Host": {"type": "string"}},
    }
    config = {"responseMimeType": "application/json", "responseSchema": own}
    assert GEMINI.read_request({"generationConfig": config}).schema == {
        "type": "object",
        "properties": {
            "is_bad": {"type": ["string", "null"], "enum": ["yes", None]},
            "hosts": {"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/Host"}},
            "level": {"anyOf": [{"type": "integer", "enum": [1, -2]}]},
        },
        "$defs": {"Host": {"type": "string"}},
    }


@pytest.mark.parametrize(
    ("config", "schema"),
    [
        ({"responseMimeType": "application/json"}, {}),
        ({"responseMimeType": "application/json", "responseJsonSchema": SCHEMA}, SCHEMA),
        ({"responseFormat": {"text": {"mimeType": "APPLICATION_JSON", "schema": SCHEMA}}}, SCHEMA),
        ({"responseMimeType": "text/x.enum", "responseSchema": {"enum": ["a"]}}, None),
    ],
)
def test_the_other_ways_to_ask_for_a_form(config, schema):
    assert GEMINI.read_request({"generationConfig": config}).schema == schema


@both_spellings
def test_a_tools_key_is_not_stored(spelt):
    tools = [
        {"exaAiSearch": {"apiKey": "SECRET"}},
        {"googleMaps": {"authConfig": {"oauthConfig": {"accessToken": "SECRET"}}}},
        {"retrieval": {"externalApi": {"apiAuth": {"apiKeyConfig": {"apiKeyString": "SECRET"}}}}},
        {"mcpServers": [{"streamableHttpTransport": {"headers": {"x": "SECRET"}}}]},
    ]
    body = spelt({"tools": tools, "contents": [{"parts": [call("rotate", api_key="old")]}]})
    stored = without_credentials(body)
    assert "SECRET" not in str(stored) and stored["contents"] == body["contents"]


def test_nothing_before_a_signature_is_reworded():
    functions = [{"name": "a"}, {"name": "b"}]
    body = WHOLE | {"tools": [{"function_declarations": functions}]}
    editable = GEMINI.editable(body)
    assert editable.text == "Why?"
    assert editable.with_tools_reversed()["tools"] == [{"function_declarations": functions[::-1]}]
    signed = [*body["contents"], {"role": "model", "parts": [{"thought_signature": "s"}]}]
    for later, text in (([], ""), ([{"parts": [{"text": "And now?"}]}], "And now?")):
        editable = GEMINI.editable(body | {"contents": signed + later})
        assert (editable.text, editable.tools_at) == (text, ())


# A second model


@both_spellings
def test_a_conversation_crosses_to_chat(spelt):
    sent = translate(GEMINI.read_request(spelt(WHOLE | SSE)), CHAT)
    assert CHAT.read_request(sent).question == CHAT.read_request(IN_CHAT).question
    _, question, called, result = sent["messages"]
    assert question["content"][1]["image_url"]["url"] == "data:image/png;base64,+/8="
    assert result["tool_call_id"] == called["tool_calls"][0]["id"]


def test_a_conversation_crosses_from_chat_with_a_stand_in_for_its_signature():
    sent, _ = GEMINI.to_path(translate(CHAT.read_request(IN_CHAT), GEMINI), API.path)
    validate(sent)
    assert GEMINI.read_request(sent).question == CHAT.read_request(IN_CHAT).question
    assert sent["contents"][1]["parts"][1]["thoughtSignature"] == "skip_thought_signature_validator"


def test_results_without_ids_stay_with_their_calls_in_both_directions():
    results = [
        {"functionResponse": {"name": n, "response": {"output": t}}} for n, t in ("g3", "f1", "f2")
    ]
    contents = [
        {"role": "user", "parts": [{"text": "Go."}]},
        {"role": "model", "parts": [call("f", n=1), call("f", n=2), call("g", n=3)]},
        {"role": "user", "parts": results},
    ]
    chat = translate(GEMINI.read_request({"contents": contents}), CHAT)
    asked = {
        one["id"]: json.loads(one["function"]["arguments"])
        for one in chat["messages"][1]["tool_calls"]
    }
    assert all(
        asked[one["tool_call_id"]] == {"n": int(one["content"])} for one in chat["messages"][2:]
    )
    back = translate(CHAT.read_request(chat), GEMINI)
    assert back["contents"][2]["parts"] == [*results[1:], results[0]]


@pytest.mark.parametrize(
    "fields",
    [
        {"cachedContent": "cachedContents/1"},
        {"generationConfig": {"responseMimeType": "text/x.enum"}},
        {"tools": [{"computerUse": {}}]},
        {"contents": [{"parts": [{"fileData": {"mimeType": "image/png", "fileUri": "gs://b/a"}}]}]},
        {"contents": [{"parts": [{"text": "Hi"}, {"executableCode": {"code": "1"}}]}]},
    ],
)
def test_what_only_google_can_read_does_not_cross(fields):
    with pytest.raises(Untranslatable):
        translate(GEMINI.read_request(API.request(**fields)), CHAT)


# Replies

FAILURES = {"UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS", "MISSING_THOUGHT_SIGNATURE"}
FAILURES |= {"MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE"}
NO_FILTERS = {"FINISH_REASON_UNSPECIFIED": None, "STOP": "stop", 1: "stop", 2: "length"}
NO_FILTERS |= {"MAX_TOKENS": "length", "CONTINUATION": "length"}
NO_FILTERS |= {"OTHER": "other", "IMAGE_OTHER": "image_other", "NO_IMAGE": "no_image"}


@pytest.mark.parametrize("reason", [*(one.value for one in types.FinishReason), 1, 2, 3, 8])
def test_every_finish_reason_that_the_sdk_knows(reason):
    document = reply({"text": "So"}, reason=reason)
    if reason in FAILURES:
        with pytest.raises(WireError, match=reason):
            GEMINI.read_reply(document)
    else:
        answer = GEMINI.read_reply(document).answer
        assert answer.finish_reason == NO_FILTERS.get(reason, "content_filter")
        assert answer.refusal == (reason not in NO_FILTERS)


@pytest.mark.parametrize("reason", [one.value for one in types.BlockedReason][1:])
def test_a_blocked_prompt_is_a_refusal_that_an_analyst_can_answer(reason):
    document = streamed({"promptFeedback": {"blockReason": reason}})
    assert [GEMINI.read_reply(one).answer.refusal for one in GEMINI.split_choices(document)] == [
        True
    ]
    assert GEMINI.swap_answer({}, reply({"text": "Yes"}), document) == document
    written = GEMINI.read_reply(GEMINI.write_text(document, "No.")).answer
    assert (written.text, written.refusal) == ("No.", False)


def test_thinking_is_billed_as_output():
    counts = {"prompt": 20, "toolUsePrompt": 7, "cachedContent": 8, "candidates": 2, "thoughts": 90}
    usage = {f"{kind}TokenCount": count for kind, count in counts.items()}
    assert GEMINI.read_reply(reply() | {"usageMetadata": usage}).usage == Usage(27, 92, 8)


def test_a_swap_keeps_the_clients_other_candidates_and_only_the_logprobs_it_asked_for():
    asked = {"generationConfig": {"responseLogprobs": True, "logprobs": 5}}
    primary, sample = API.document("No", {}), API.document("Yes", asked)
    other = candidate({"text": "Maybe"}, index=1)
    primary["candidates"].insert(0, other)
    assert GEMINI.read_reply(primary).answer.text == "No"
    body = {"generation_config": {"response_logprobs": True, "logprobs": 2}}
    served = GEMINI.swap_answer(body, primary, sample)
    assert (parts(served), served["candidates"][1]) == (parts(sample), other)
    read = GEMINI.read_reply(served)
    assert (read.answer.tokens[0].top, read.usage.output_tokens) == ((-0.05, -3.0), 10)


def test_the_signature_goes_to_the_first_corrected_call():
    own = {"functionCall": {"id": "c1", "name": "f", "args": {}}, "thoughtSignature": "sig"}
    document = reply({"text": "Hm", "thought": True}, {"text": "Calling f."}, own)
    calls = [ToolCall("g", "{}"), ToolCall("f", '{"n": 2}')]
    thought, first, second = parts(GEMINI.write_calls({}, document, calls))
    assert (thought["text"], first["thoughtSignature"]) == ("Hm", "sig")
    assert first["functionCall"]["id"] not in ("", "c1")
    assert second == {"functionCall": {"id": "c1", "name": "f", "args": {"n": 2}}}


def test_the_sdks_replies_can_be_scored_as_they_are():
    replies = [API.document(Use("isolate_host", {"host": host}), {}) for host in "abbbb"]
    result = sentinel.score(WHOLE, map(types.GenerateContentResponse.model_validate, replies))
    assert (result.verdict, result.reason) == ("inconsistent", "field_split")


# Streams


def test_a_stream_is_joined_but_for_its_signed_parts():
    logprobs = [{"chosenCandidates": [{"token": t, "logProbability": -1}]} for t in "ab"]
    signed = {"text": "", "thoughtSignature": "sig"}
    document = streamed(
        {"usageMetadata": {"trafficType": "ON_DEMAND"}},
        chunk({"text": "H", "thought": True}, {"text": "m", "thought": True}),
        chunk({"text": "a"}, logprobsResult=logprobs[0]),
        chunk({"text": "x"}, index=1, finishReason="SAFETY"),
        chunk({"text": "b"}, signed, logprobsResult=logprobs[1], finishReason="STOP"),
    )
    assert parts(document) == [{"text": "Hm", "thought": True}, {"text": "ab"}, signed]
    assert [token.text for token in GEMINI.read_reply(document).answer.tokens] == ["a", "b"]


def piece(path, **value):
    arguments = [{"jsonPath": path} | value]
    return chunk({"functionCall": {"partialArgs": arguments, "willContinue": True}})


def test_arguments_in_pieces_are_put_together():
    opening = {"functionCall": {"name": "f", "willContinue": True}}
    document = streamed(
        chunk(opening | {"thoughtSignature": "sig"}),
        piece("$.hosts[0].ip", stringValue="10.0.", willContinue=True),
        piece("$.hosts[0].ip", stringValue="0.5"),
        piece("$.hosts[1]", nullValue=None),
        piece("$['a.b']", boolValue=False),
        chunk({"functionCall": {}}),
        chunk(opening),
        piece("$.n", numberValue=0),
        reply({"functionCall": {}}),
    )
    first = call("f", hosts=[{"ip": "10.0.0.5"}, None], **{"a.b": False})
    assert parts(document) == [first | {"thoughtSignature": "sig"}, call("f", n=0)]


@pytest.mark.parametrize("path", ["", "$", "$[0]", "$.a[999999999]", "$.a[*]", "$" + ".a" * 5000])
def test_an_argument_that_cannot_be_placed_is_no_answer(path):
    with pytest.raises(WireError):
        streamed(chunk(call("f")), piece(path, numberValue=1), reply())


@pytest.mark.parametrize(("api", "body"), [(API, SSE), (Array(), {"stream": True})], ids=repr)
def test_an_error_in_a_stream_is_no_answer(api, body):
    error = {"error": {"code": 503, "message": "Busy", "status": "UNAVAILABLE"}}
    for chunks, kind in (([error], ErrorReply), ([reply({"text": "a"}), error], WireError)):
        with pytest.raises(WireError) as caught:
            read_document(GEMINI, b"".join(api.framed(chunks)), body)
        assert caught.type is kind


@pytest.mark.parametrize(
    ("event", "kind"),
    [
        ({"usageMetadata": {}}, EventKind.FRAME),
        (chunk({"text": "a", "thought": True}), EventKind.TEXT),
        (chunk({"text": "a"}, call("f")), EventKind.CALL),
        (chunk({"text": "a", "function_call": {}}), EventKind.CALL),
        (chunk({"somethingNew": {}}), EventKind.CALL),
        (reply({"text": "a"}), EventKind.ENDING),
        ({"promptFeedback": {"blockReason": "SAFETY"}}, EventKind.ENDING),
    ],
)
def test_only_plain_text_may_go_out_before_the_verdict(event, kind):
    assert GEMINI.event_kind(event) is kind


# Properties

TEXTS = st.text(st.characters(codec="utf-8") | st.sampled_from('\n\r\u2028"\\{}[],'), min_size=1)


@settings(max_examples=40)
@given(TEXTS | st.builds(Use, TEXTS, st.dictionaries(TEXTS, TEXTS, max_size=2)), st.booleans())
def test_every_form_of_a_reply_is_the_same_answer(answer, array):
    api, body = (Array(), {"stream": True}) if array else (API, SSE)
    document = api.document(answer, GEMINI.ask_logprobs({}))
    whole = GEMINI.read_reply(document)
    for stream in (b"".join(api.events(document)), GEMINI.write_stream(body, document)):
        read = GEMINI.read_reply(read_document(GEMINI, stream, body))
        assert (read.answer, read.usage, read.id) == (whole.answer, whole.usage, whole.id)


def test_junk_anywhere_in_a_request_raises_nothing_and_changes_nothing():
    good = API.document("4", GEMINI.ask_logprobs({}))
    for body in (one for one in spoiled(WHOLE) if isinstance(one, dict)):
        before, request = copy.deepcopy(body), GEMINI.read_request(body)
        encode([request.question, GEMINI.write_request(request), GEMINI.ask_logprobs(body)])
        encode(GEMINI.to_path(GEMINI.sample_body(body, Draw(1, True, 1.0, 2)), API.path))
        encode([GEMINI.swap_answer(body, good, good), GEMINI.editable(body).text])
        GEMINI.asks_for_several(body)
        with suppress(Untranslatable):
            translate(request, CHAT)
        assert body == before


def test_junk_anywhere_in_a_reply_raises_only_wire_errors():
    good = API.saying("4", Use("f", {}), body=GEMINI.ask_logprobs({}))
    parts(good).append(parts(piece("$.a[0]", stringValue="b"))[0])
    for junk in spoiled(good):
        for data in (encode(junk), encode([junk, good]), encode([good, junk])):
            with suppress(WireError):
                document = read_document(GEMINI, data, {})
                encode([GEMINI.strip_logprobs(document), GEMINI.split_choices(document)])
                GEMINI.event_kind(document)
                assert isinstance(GEMINI.read_reply(document).answer.text, str)
                encode(GEMINI.swap_answer(WHOLE, document, document))
                GEMINI.write_rest(
                    {}, [document], GEMINI.write_calls({}, document, [ToolCall("f", "{}")])
                )


def test_a_number_that_is_written_as_text_does_not_keep_samples_cold():
    config = {"temperature": "0.0", "topK": "1", "maxOutputTokens": "50", "stopSequences": ["1"]}
    body = {"contents": [], "generationConfig": config}
    assert GEMINI.read_request(body).parameters.temperature == 0
    warm = {"temperature": 1.0, "maxOutputTokens": 50, "stopSequences": ["1"]}
    assert GEMINI.sample_body(body, Draw(temperature=1.0))["generationConfig"] == warm
