"""What is particular to Converse and to `/invoke`. botocore's own model checks what is written."""

import base64
import json
import random
from contextlib import suppress

import botocore.session
import pytest
from botocore.validate import validate_parameters

import sentinel
from sentinel.domain.request import MediaPart, ReasoningPart, TextPart
from sentinel.wire import CHAT, DIALECTS, dialect_for, dialect_of
from sentinel.wire.bedrock import EVENTS
from sentinel.wire.crossing import Untranslatable, translate
from sentinel.wire.dialect import Draw
from sentinel.wire.document import WireError
from sentinel.wire.reading import read_document
from sentinel.wire.translation import Loss, to_chat
from tests.support import aws
from tests.support.api import SCHEMA
from tests.support.apis.bedrock import APIS
from tests.support.dialects import ISOLATE
from tests.support.dialects_conversation import IN_CHAT

CONVERSE, INVOKE = DIALECTS["converse"], DIALECTS["invoke"]
BOTO, ANTHROPIC = APIS
MODEL = botocore.session.Session().get_service_model("bedrock-runtime").operation_model("Converse")
ARN = "arn:aws:bedrock:eu-west-1:123456789012"
PNG = base64.b64encode(b"picture").decode()
THOUGHT = {"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": "c2ln"}}}


def turn(role, *blocks):
    return {"role": role, "content": [{"text": b} if isinstance(b, str) else b for b in blocks]}


def request(*turns, **fields):
    return {"modelId": "m", "messages": list(turns) or [turn("user", "Why?")]} | fields


def tool(name):
    return {"toolSpec": {"name": name, "inputSchema": {"json": SCHEMA}}}


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/model/amazon.nova-pro-v1:0/converse", "converse"),
        (f"/bedrock/model/{ARN}:prompt/ABC/converse-stream/", "converse"),
        ("/model/us.anthropic.claude-opus-4-1/invoke-with-response-stream", "invoke"),
        (f"/model/{ARN}:application-inference-profile/a1/invoke", "invoke"),
        ("/model/amazon.titan-embed-text-v2:0/invoke", None),
        ("/model/anthropic.claude/count-tokens", None),
        ("/model/anthropic.claude/invoke-with-bidirectional-stream", None),
        ("/guardrail-checks/invoke", None),
        ("/v1/converse", None),
    ],
)
def test_the_path_names_the_dialect(path, name):
    assert dialect_for(path) is DIALECTS.get(name)


@pytest.mark.parametrize("sent", ["a%3Ab%2Fmodel%2FC", "a:b/model/C"])
def test_the_path_alone_says_which_model_is_asked_and_how(sent):
    path = f"/gateway/model/{sent}/converse-stream?a=1"
    body = CONVERSE.from_path({"modelId": "other", "stream": False, "messages": []}, path)
    assert (CONVERSE.read_model(body), CONVERSE.is_streamed(body)) == ("a:b/model/C", True)
    assert CONVERSE.to_path(CONVERSE.sample_body(body, Draw()), path) == (
        {"messages": []},
        "/gateway/model/a%3Ab%2Fmodel%2FC/converse?a=1",
    )


def test_a_conversation_is_written_as_botocore_takes_it_and_read_back():
    asked = CHAT.read_request(IN_CHAT)
    body = CONVERSE.write_request(asked)
    validate_parameters(body, MODEL.input_shape)
    roles = [one["role"] for one in body["messages"]]
    assert all(map(str.__ne__, roles, roles[1:])), "the two sides take turns"
    assert dialect_of(body) is CONVERSE
    assert CONVERSE.read_request(body).question == asked.question
    assert to_chat(body)["messages"] == IN_CHAT["messages"]


def test_every_kind_of_block_is_shown():
    image = {"image": {"format": "png", "source": {"bytes": PNG}}}
    body = request(
        turn("user", {"guardContent": {"text": {"text": "Is it safe?"}}}, image),
        turn("assistant", THOUGHT, {"toolUse": {"toolUseId": "1", "name": "scan", "input": {}}}),
        turn(
            "user",
            {"toolResult": {"toolUseId": "1", "content": [{"json": {"a": 1}}], "status": "error"}},
            {"document": {"name": "log", "source": {"s3Location": {"uri": "s3://bucket/log"}}}},
            {"cachePoint": {"type": "default"}},
        ),
    )
    validate_parameters(body, MODEL.input_shape)
    read = CONVERSE.read_request(body)
    user, assistant, result, attached = read.turns
    assert user.media == [MediaPart("image", "inline image/png", "", "image/png", PNG)]
    assert (assistant.parts[0], assistant.calls[0].name) == (ReasoningPart("Hm."), "scan")
    assert (result.role, result.parts, result.failed) == ("tool", (TextPart('{"a":1}'),), True)
    assert attached.media[0].description == "s3://bucket/log"
    assert read.question.text == "Is it safe?"


def test_a_sample_is_warmed_wherever_sampling_is_set():
    own = {"top_k": 1, "seed": 7, "inferenceConfig": {"topK": 1}, "thinking": {"type": "enabled"}}
    config, guardrail = {"temperature": 0, "topP": 0.1, "maxTokens": 9}, {"guardrailVersion": "1"}
    body = request(
        inferenceConfig=config, additionalModelRequestFields=own, guardrailConfig=guardrail
    )
    assert CONVERSE.sample_body(body | {"stream": True}, Draw(temperature=1.0)) == body | {
        "inferenceConfig": {"temperature": 1.0, "maxTokens": 9},
        "additionalModelRequestFields": {"inferenceConfig": {}, "thinking": {"type": "enabled"}},
    }


@pytest.mark.parametrize(
    ("fields", "unsafe"),
    [
        ({"toolConfig": {"tools": [tool("a"), {"cachePoint": {"type": "default"}}]}}, False),
        ({"additionalModelRequestFields": {"tools": [{"type": "bash_20250124"}]}}, False),
        ({"additionalModelRequestFields": {"tools": [{"type": "web_search_20250305"}]}}, True),
        ({"toolConfig": {"tools": [{"notYetInvented": {}}]}}, True),
        ({"modelId": f"{ARN}:prompt/ABCDEFGHIJ"}, True),
    ],
)
def test_only_what_the_provider_may_run_is_unsafe_to_repeat(fields, unsafe):
    assert bool(CONVERSE.read_request(request(**fields)).unsafe_to_repeat) is unsafe


@pytest.mark.parametrize(("model", "extra"), [("eu.anthropic.claude", 55), ("amazon.nova", 0)])
def test_anthropics_cache_writes_cost_more_than_input(model, extra):
    details = [{"ttl": "1h", "inputTokens": 40}, {"ttl": "5m", "inputTokens": 60}]
    usage = {"inputTokens": 1, "cacheWriteInputTokens": 100, "cacheDetails": details}
    reply = CONVERSE.read_reply({"stopReason": "end_turn", "usage": usage}, {"modelId": model})
    assert (reply.usage.input_tokens, reply.usage.surcharge_tokens) == (101, extra)


def test_another_vendors_body_behind_an_opaque_arn_is_not_repeated():
    assert INVOKE.read_request({"inputText": "Embed this."}).unsafe_to_repeat


def test_the_fingerprint_follows_what_an_application_keeps_fixed():
    changes = [{"system": [{"text": "a"}]}, BOTO.with_tools, BOTO.with_schema, {}]
    prints = [CONVERSE.read_request(request(**one)).fingerprint for one in changes]
    assert len(set(prints)) == 4
    assert (
        CONVERSE.read_request(request(turn("user", "How?"), **BOTO.cold)).fingerprint == prints[3]
    )


def test_nothing_before_signed_reasoning_is_reworded():
    tools = {"toolConfig": {"tools": [tool("a"), tool("b")]}}
    plain = CONVERSE.editable(request(**tools))
    assert plain.with_text("How?") == request(turn("user", "How?"), **tools)
    assert plain.with_tools_reversed()["toolConfig"] == {"tools": [tool("b"), tool("a")]}
    result = turn("user", {"toolResult": {"toolUseId": "1", "content": []}}, "Beside it.")
    for thoughts, text in (([], "Why?"), ([THOUGHT], "")):
        body = request(turn("user", "Why?"), turn("assistant", *thoughts, "So."), result, **tools)
        editable = CONVERSE.editable(body)
        assert (editable.text, bool(editable.tools_at)) == (text, not thoughts)


@pytest.mark.parametrize(
    ("fields", "loss"),
    [
        ({"guardrailConfig": {"guardrailIdentifier": "g"}}, Loss.OPTION),
        ({"additionalModelRequestFields": {"unknown": 1}}, Loss.OPTION),
        ({"additionalModelRequestFields": {"tools": [{"type": "bash_20250124"}]}}, Loss.TOOLS),
        ({"modelId": f"{ARN}:prompt/ABCDEFGHIJ"}, Loss.HISTORY),
    ],
)
def test_a_second_model_is_never_asked_another_question(fields, loss):
    harmless = {"requestMetadata": {"a": "b"}, "additionalModelRequestFields": {"top_k": 9}}
    assert translate(CONVERSE.read_request(request(**harmless, **BOTO.with_tools)), CHAT)["tools"]
    with pytest.raises(Untranslatable) as caught:
        translate(CONVERSE.read_request(request(**fields)), CHAT)
    assert caught.value.loss is loss


def test_every_kind_of_block_survives_a_stream():
    search = {"toolUseId": "1", "name": "nova_grounding", "type": "server_tool_use", "input": {}}
    content = [
        THOUGHT,
        {"reasoningContent": {"redactedContent": PNG}},
        {"toolUse": search},
        {"toolResult": {"toolUseId": "1", "status": "success", "content": [{"text": "Found."}]}},
        {"citationsContent": {"content": [{"text": "Paris"}], "citations": [{"title": "Atlas"}]}},
        {"image": {"format": "png", "source": {"bytes": PNG}}},
        {"text": "."},
    ]
    document = BOTO.saying("") | {"output": {"message": turn("assistant", *content)}}
    validate_parameters(document, MODEL.output_shape)
    assert read_document(CONVERSE, CONVERSE.write_stream({}, document), {}) == document
    answer = CONVERSE.read_reply(document, {}).answer
    assert (answer.text, answer.tool_calls) == ("Paris.", ())


def test_an_answer_goes_on_from_the_clients_opening():
    body = request(turn("user", "Why?"), turn("assistant", '{"a":'))
    assert CONVERSE.read_reply(BOTO.saying("1}"), body).answer.text == '{"a":1}'


def test_a_guardrails_mark_makes_a_refusal_of_an_invoked_message():
    mark, message = {"amazon-bedrock-guardrailAction": "INTERVENED"}, ANTHROPIC.saying("Blocked.")
    *events, _ = ANTHROPIC.events(message)
    stream = b"".join([*events, aws.chunk({"type": "message_stop"} | mark)])
    for data in (json.dumps(message | mark).encode(), stream):
        reply = INVOKE.read_reply(read_document(INVOKE, data, {}), {})
        assert (reply.answer.refusal, reply.answer.text) == (True, "Blocked.")
        assert reply.document["stop_reason"] == "end_turn"
        assert not INVOKE.read_reply(INVOKE.write_text(reply.document, "Yes."), {}).answer.refusal


def test_a_replaced_answer_is_not_left_in_a_guardrails_trace():
    primary = BOTO.saying("secret") | {"trace": {"guardrail": {"modelOutput": ["secret"]}}}
    assert "secret" not in str(CONVERSE.write_text(primary, "Declined."))


def test_boto3s_arguments_and_replies_are_scored_as_they_are():
    replies = [BOTO.saying(json.dumps({"verdict": one})) for one in ("benign", "evil", "evil")]
    assert sentinel.score(request(), replies).reason == "field_split"


def damaged(value, draw):
    """A copy in which some values, at any depth, have another type."""
    if draw.random() < 0.08:
        return draw.choice([None, 1, True, "", "a", [], [1], {}, {"text": 1}, [{"text": "a"}]])
    if isinstance(value, dict):
        return {key: damaged(item, draw) for key, item in value.items()}
    return [damaged(item, draw) for item in value] if isinstance(value, list) else value


def test_values_of_the_wrong_type_raise_nothing_unexpected():
    own = {"additionalModelRequestFields": {"top_k": 1, "tools": [{"type": "bash_1"}]}}
    sound = CONVERSE.write_request(CHAT.read_request(IN_CHAT)) | BOTO.cold | own
    reply, draw = BOTO.saying("Done.", ISOLATE), random.Random(0)
    events = [event.document for event in EVENTS.read_events(b"".join(BOTO.events(reply)))]
    for _ in range(500):
        body = {key: damaged(value, draw) for key, value in sound.items()}
        assert CONVERSE.read_request(body).fingerprint
        assert CONVERSE.sample_body(body, Draw(temperature=1.0)).keys() == body.keys()
        editable = CONVERSE.editable(body)
        assert not editable.text_at or editable.text
        sent = [{key: damaged(value, draw) for key, value in one.items()} for one in events]
        assert all(map(CONVERSE.event_kind, sent))
        with suppress(WireError):
            assembler = CONVERSE.assembler()
            for one in sent:
                assembler.add(json.dumps(one).encode())
            document = assembler.finish()
            CONVERSE.read_reply(document, body)
            assert CONVERSE.write_stream(body, document) and CONVERSE.write_rest(
                body, sent, document
            )
