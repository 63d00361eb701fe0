"""A client's request, translated whole for a second model or not at all."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from sentinel.wire import DIALECTS
from sentinel.wire.crossing import Untranslatable, translate, with_modest_limit
from sentinel.wire.document import encode
from sentinel.wire.translation import Loss, to_chat
from tests.support.dialects_conversation import IN_CHAT, IN_MESSAGES, IN_RESPONSES
from tests.support.process import body
from tests.wire.test_requests import PDF, PICTURE, SDK_TYPES, SOUND, consumed

CONVERSATIONS = {"chat": IN_CHAT, "messages": IN_MESSAGES, "responses": IN_RESPONSES}
PAIRS = [(own, other) for own in CONVERSATIONS for other in CONVERSATIONS if own != other]
OPEN = {"type": "object", "properties": {"host": {"type": "string"}}}
CLOSED = OPEN | {"additionalProperties": False}
FULL = CLOSED | {"required": ["host"]}


def crossed(request, own="chat", other="messages"):
    return translate(DIALECTS[own].read_request(request), DIALECTS[other])


def with_schema(schema, **named):
    return body(response_format={"type": "json_schema", "json_schema": {"schema": schema} | named})


def tools(schema=OPEN, name="isolate", **more):
    return [{"type": "function", "function": {"name": name, "parameters": schema} | more}]


def after(*turns):
    return body() | {"messages": [*body()["messages"], *turns]}


def calling(*ids, arguments="{}"):
    function = {"name": "isolate", "arguments": arguments}
    calls = [{"id": id, "type": "function", "function": function} for id in ids]
    results = [{"role": "tool", "tool_call_id": id, "content": f"of {id}"} for id in ids]
    return [{"role": "assistant", "content": " ", "tool_calls": calls}, *results]


@pytest.mark.parametrize(("own", "other"), PAIRS)
def test_tools_their_results_pictures_and_a_schema_arrive(own, other):
    written = crossed(CONVERSATIONS[own], own, other)
    assert consumed(TypeAdapter(SDK_TYPES[other]).validate_python(written)) == written
    back = to_chat(written)
    assert (back["messages"], back["tools"]) == (IN_CHAT["messages"], IN_CHAT["tools"])
    schema = back["response_format"]["json_schema"]["schema"]
    assert schema == (CLOSED if other == "messages" else OPEN)


def test_parameters_are_those_that_the_other_api_takes():
    asked = body(temperature=1.6, top_p=0.9, seed=3, stream=True, user="u", frequency_penalty=1)
    assert crossed(asked) == body(temperature=1.0, max_tokens=4096)
    assert crossed(body(max_completion_tokens=9, stop="END")) == body(
        max_tokens=9, stop_sequences=["END"]
    )
    assert crossed(body(max_tokens=3), other="responses")["max_output_tokens"] == 16
    assert crossed(body(), other="completions")["max_tokens"] == 4096
    assert "max_output_tokens" not in crossed(body(), other="responses")


@pytest.mark.parametrize(("given_", "sent"), [(64_000, 4096), (50, 50)])
def test_a_modest_limit_has_the_newer_name(given_, sent):
    chat = DIALECTS["chat"]
    request = chat.read_request(body(max_tokens=given_))
    assert with_modest_limit(request, chat) == body(max_completion_tokens=sent)


def test_strict_is_kept_where_the_other_api_can_enforce_the_schema():
    bounded = FULL | {"properties": {"host": {"type": "string", "maxLength": 9}}}
    assert crossed(body(tools=tools(FULL, strict=True)))["tools"][0]["strict"] is True
    assert "strict" not in crossed(body(tools=tools(FULL)))["tools"][0]
    assert crossed(body(tools=tools(bounded, strict=True)))["tools"] == [
        {"name": "isolate", "input_schema": bounded}
    ]
    for schema, strict in ((FULL, True), (CLOSED, False)):  # OpenAI has no optional property
        asked = body(
            tools=[{"name": "isolate", "input_schema": schema, "strict": True}],
            output_config={"format": {"type": "json_schema", "schema": schema}},
        )
        chat, responses = (crossed(asked, "messages", api) for api in ("chat", "responses"))
        places = [chat["tools"][0]["function"], chat["response_format"]["json_schema"]]
        places += [responses["tools"][0], responses["text"]["format"]]
        assert [place.get("strict", False) for place in places] == [strict] * 4


def test_a_constraint_that_anthropic_lacks_is_put_in_words():
    level = {"type": "integer", "maximum": 5}
    hosts = {"type": "array", "items": {"$ref": "#/$defs/host"}, "minItems": 1}
    schema = {"type": "object", "properties": {"maximum": level, "hosts": hosts}}
    asked = with_schema(schema | {"$defs": {"host": OPEN}, "$schema": "x"}, description="Triage.")
    assert crossed(asked)["output_config"]["format"]["schema"] == {
        "type": "object",
        "description": "Triage.",
        "properties": {
            "maximum": {"type": "integer", "description": 'Must also meet: {"maximum":5}'},
            "hosts": hosts,
        },
        "$defs": {"host": CLOSED},
        "additionalProperties": False,
    }


def test_one_call_at_a_time_is_asked_for_in_each_apis_way():
    written = crossed(body(tools=tools(), parallel_tool_calls=False))
    assert written["tool_choice"] == {"type": "auto", "disable_parallel_tool_use": True}
    for api in ("chat", "responses"):
        assert crossed(written, "messages", api)["parallel_tool_calls"] is False
    assert crossed(body(parallel_tool_calls=False, tool_choice="none")) == body(max_tokens=4096)


def test_results_follow_their_calls_in_one_message_under_ids_that_anthropic_takes():
    asked = after(*calling("a", "functions.isolate:0"), *calling("a", arguments=""))
    _, *turns = crossed(asked)["messages"]
    calls, results = ([b for turn in turns[at::2] for b in turn["content"]] for at in (0, 1))
    assert [len(turn["content"]) for turn in turns] == [2, 2, 1, 1]
    ids = [call["id"] for call in calls]
    assert ids == ["a", "sentinel_call_1", "sentinel_call_2"]
    assert [result["tool_use_id"] for result in results] == ids
    assert results[1]["content"] == "of functions.isolate:0"


def test_the_older_form_of_a_call_gets_an_id():
    call = {"role": "assistant", "function_call": {"name": "isolate", "arguments": "{}"}}
    asked = after(call, {"role": "function", "name": "isolate", "content": "Done."})
    _, called, result = crossed(asked)["messages"]
    assert called["content"][0]["id"] == result["content"][0]["tool_use_id"] != ""


def test_empty_turns_and_earlier_reasoning_are_left_out():
    empty = {"role": "assistant", "content": "", "reasoning_content": "Hm."}
    more = {"role": "user", "content": "Go on."}
    assert crossed(after(empty, more))["messages"] == after(more)["messages"]


LOOP = {"$defs": {"a": {"type": "array", "items": {"$ref": "#/$defs/a"}}}, "$ref": "#/$defs/a"}
SHOT = [{"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}}]


def result(**fields):
    block = {"type": "tool_result", "tool_use_id": "c", "content": "No."} | fields
    return after({"role": "user", "content": [block]})


@pytest.mark.parametrize(
    ("own", "other", "request_", "loss"),
    [
        ("chat", "messages", body(SOUND), Loss.MEDIA),
        ("chat", "completions", body(PICTURE), Loss.MEDIA),
        ("messages", "chat", after({"role": "user", "content": [PDF]}), Loss.MEDIA),
        ("messages", "chat", result(content=SHOT), Loss.MEDIA),
        ("messages", "chat", result(is_error=True), Loss.TOOL_ERROR),
        ("chat", "messages", body(response_format={"type": "json_object"}), Loss.JSON_MODE),
        ("chat", "messages", with_schema(LOOP), Loss.SCHEMA),
        ("chat", "messages", with_schema({"$ref": "https://example.com/s"}), Loss.SCHEMA),
        ("chat", "messages", with_schema({"type": "object"}), Loss.SCHEMA),
        ("chat", "messages", with_schema(OPEN | {"additionalProperties": OPEN}), Loss.SCHEMA),
        ("chat", "messages", body(tools=[{"type": "custom", "custom": {"name": "x"}}]), Loss.TOOLS),
        ("chat", "messages", body(tools=tools(name="a.b")), Loss.TOOLS),
        ("chat", "messages", body(tools=tools(), tool_choice={"type": "new"}), Loss.TOOLS),
        ("chat", "messages", after(*calling("a", arguments='{"cut')), Loss.TOOLS),
        ("messages", "chat", body(tools=[{"type": "bash_20250124", "name": "bash"}]), Loss.TOOLS),
        ("messages", "chat", after({"role": "assistant", "content": "{"}), Loss.PREFILL),
        ("responses", "chat", {"input": "And?", "previous_response_id": "r"}, Loss.HISTORY),
        ("responses", "chat", {"input": ["Why?", {"type": "item_reference"}]}, Loss.CONTENT),
        ("chat", "messages", {"messages": [{"role": "system", "content": "Go."}]}, Loss.ROLES),
        ("chat", "responses", body(stop="END"), Loss.STOP),
        ("chat", "messages", body(stop="\n"), Loss.STOP),
        ("messages", "chat", body(stop_sequences=list("abcde")), Loss.STOP),
        ("chat", "messages", body(logit_bias={"1": 100}), Loss.OPTION),
        ("chat", "messages", body(guided_choice=["yes", "no"]), Loss.OPTION),
        ("chat", "messages", body(response_format={"type": "grammar"}), Loss.OPTION),
        ("completions", "chat", {"prompt": "def f(", "suffix": "return x"}, Loss.OPTION),
    ],
)
def test_a_request_that_would_arrive_as_another_question_is_refused(own, other, request_, loss):
    with pytest.raises(Untranslatable) as raised:
        crossed(request_, own, other)
    assert raised.value.loss is loss


def test_the_option_that_cannot_cross_is_named():
    with pytest.raises(Untranslatable, match="the request's `guided_choice`"):
        crossed(body(seed=1, guided_choice=["yes", "no"]), "chat", "messages")


KEYS = st.sampled_from(
    ["type", "properties", "items", "anyOf", "oneOf", "$ref", "$defs", "format", "required"]
)
JSON = st.recursive(
    st.sampled_from([None, True, 0, 1.5, "", "object", "string", "#/$defs/type"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=300)
@given(st.data(), st.sampled_from(PAIRS), JSON)
def test_any_damage_gives_a_body_or_a_refusal(data, pair, damage):
    def damaged(value):
        if not (value and isinstance(value, dict | list)) or not data.draw(st.integers(0, 7)):
            return damage
        copy = value.copy()
        at = data.draw(
            st.sampled_from(list(value if isinstance(value, dict) else range(len(value))))
        )
        copy[at] = damaged(value[at])
        return copy

    key = data.draw(st.sampled_from(list(CONVERSATIONS[pair[0]])))
    request = CONVERSATIONS[pair[0]] | {key: damaged(CONVERSATIONS[pair[0]][key])}
    try:
        written = crossed(request, *pair)
    except Untranslatable:
        return
    assert encode(written)
    assert DIALECTS[pair[1]].read_request(written).unsafe_to_repeat is None


def test_a_schema_that_is_nested_too_deeply_is_refused():
    schema = OPEN
    for _ in range(2000):
        schema = {"type": "array", "items": schema}
    with pytest.raises(Untranslatable):
        crossed(with_schema(schema))
