"""A body read as a `Request`, and written again in another dialect."""

import anthropic.types.message_create_params as anthropic_params
import pytest
from msgspec.structs import replace
from openai.types import completion_create_params
from openai.types.chat import completion_create_params as chat_params
from openai.types.responses import response_create_params
from pydantic import TypeAdapter

from sentinel.domain.answer import Question
from sentinel.domain.request import OtherPart, Parameters, ToolChoice
from sentinel.wire import CHAT, DIALECTS, dialect_of, read_request
from sentinel.wire.translation import Loss, from_chat, losses, reply_to_chat, to_chat
from tests.support.dialects import ALL, ISOLATE, SCHEMA, Refusal
from tests.support.dialects_conversation import IN_CHAT, IN_MESSAGES, IN_RESPONSES
from tests.support.process import body

FORCED = {"type": "function", "function": {"name": "isolate_host"}}
FULL = IN_CHAT | {"temperature": 0, "top_p": 0.9, "max_tokens": 19, "tool_choice": FORCED}
SDK_TYPES = {
    "chat": chat_params.CompletionCreateParamsNonStreaming,
    "responses": response_create_params.ResponseCreateParamsNonStreaming,
    "completions": completion_create_params.CompletionCreateParamsNonStreaming,
    "messages": anthropic_params.MessageCreateParamsNonStreaming,
}


@pytest.mark.parametrize("name", ["chat", "responses", "messages"])
def test_a_request_survives_another_dialect(name):
    written = from_chat(FULL, DIALECTS[name])
    request = read_request(written)
    assert dialect_of(written).name == name
    assert request.tool_choice == ToolChoice("required", "isolate_host")
    assert (request.parameters.temperature, request.parameters.token_limit) == (0, 19)
    back = to_chat(written)
    assert {key: back[key] for key in IN_CHAT} == IN_CHAT


def consumed(value):
    """The SDKs' types say `Iterable`, which pydantic checks only as it is read."""
    if isinstance(value, dict):
        return {key: consumed(item) for key, item in value.items()}
    return (
        [consumed(item) for item in value]
        if hasattr(value, "__next__") or isinstance(value, list)
        else value
    )


@pytest.mark.parametrize("name", SDK_TYPES)
def test_a_written_request_meets_the_sdks_types(name):
    written = DIALECTS[name].write_request(CHAT.read_request(FULL | {"stop": "END", "seed": 1}))
    if name == "completions":
        del written["response_format"]  # only compatible servers know it
    if name == "messages":
        del written["temperature"], written["top_p"]  # only older models take them
    adapter = TypeAdapter(SDK_TYPES[name])
    assert consumed(adapter.validate_python(written)) == written


def test_what_a_request_does_not_hold_goes_as_it_is():
    written = from_chat(body(top_k=3, seed=7, max_tokens=5), DIALECTS["messages"])
    assert written == body(top_k=3, max_tokens=5)


def test_several_turns_are_a_transcript_in_completions():
    turns = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}]
    write = DIALECTS["completions"]
    assert from_chat(body("Why?"), write)["prompt"] == "Why?"
    assert from_chat({"messages": turns}, write) == {
        "prompt": "System: Be brief.\n\nUser: Why?\n\nAssistant:",
        "stop": ["\n\nUser:"],
    }


PICTURE = [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}]
SOUND = [{"type": "text", "text": "Who?"}, {"type": "input_audio", "input_audio": {"data": "AA"}}]


@pytest.mark.parametrize(
    ("request_", "lost"),
    [
        (body(temperature=0, top_p=0.5, max_tokens=16), {}),
        (body(seed=0), {"messages": [Loss.SEED], "responses": [Loss.SEED]}),
        (body(stop="END"), {"responses": [Loss.STOP]}),
        (body(max_completion_tokens=3), {"responses": [Loss.TOKEN_LIMIT]}),
        (body(response_format={"type": "json_object"}), {"messages": [Loss.JSON_MODE]}),
        (body(PICTURE), {"completions": [Loss.MEDIA]}),
        (body(SOUND), {name: [Loss.MEDIA] for name in ("completions", "messages", "responses")}),
        (FULL, {"completions": [Loss.TOOLS, Loss.MEDIA, Loss.ROLES]}),
    ],
)
def test_what_an_api_has_no_place_for_is_known(request_, lost):
    found = {name: losses(request_, DIALECTS[name]) for name in SDK_TYPES}
    assert {name: some for name, some in found.items() if some} == lost


def test_a_token_limit_is_raised_to_the_least_that_the_api_takes():
    assert from_chat(body(max_tokens=3), DIALECTS["responses"])["max_output_tokens"] == 16


@pytest.mark.parametrize(
    ("api", "answer"),
    [
        (api, answer)
        for api in ALL
        for answer in ("Yes.", Refusal("No."), Refusal(), ISOLATE)
        if answer is not ISOLATE or api.name != "completions"
    ],
)
def test_a_reply_keeps_its_answer_and_usage_in_chats_shape(api, answer):
    dialect, asked = DIALECTS[api.name], api.request()
    reply = dialect.read_reply(api.document(answer, asked), asked)
    again = CHAT.read_reply(reply_to_chat(reply, dialect).document, {})
    wordless = reply.answer.refusal and not reply.answer.text  # Chat has one way to say that
    ending = "content_filter" if wordless else reply.answer.finish_reason
    assert (again.answer, again.usage) == (replace(reply.answer, finish_reason=ending), reply.usage)


def test_parameters_are_read_under_each_dialects_names():
    given = {"stop_sequences": ["x"], "max_tokens": 3, "top_p": "high", "seed": 0}
    assert read_request(IN_MESSAGES | given).parameters == Parameters(
        stop=("x",), max_tokens=3, seed=0
    )
    assert to_chat(IN_RESPONSES | {"max_output_tokens": 3})["max_completion_tokens"] == 3


def test_what_a_dialect_does_not_know_of_a_turn_is_kept():
    calls = [{"id": "c", "function": {"name": "wipe"}}]
    mixed = {"system": "Hi", "messages": [{"role": "assistant", "tool_calls": calls}]}
    assert read_request(mixed).turns[-1].parts == (OtherPart("tool_calls", calls),)


PDF = {"type": "document", "source": {"type": "base64", "media_type": "application/pdf"}}
RESULT = {"type": "tool_result", "tool_use_id": "c", "content": "See the file."}


@pytest.mark.parametrize("blocks", [[PDF], [RESULT, PDF], [RESULT, {"type": "new"}]])
def test_an_attachment_alone_does_not_take_the_questions_place_in_messages(blocks):
    turns = [{"role": "user", "content": "Is it safe?"}, {"role": "user", "content": blocks}]
    asked = {"system": "Triage.", "messages": turns}
    assert read_request(asked).question.text == "Is it safe?"
    assert all(turn["content"] for turn in to_chat(asked)["messages"])


def test_of_several_prompts_the_question_is_the_one_that_the_primary_answers():
    assert read_request({"prompt": ["First?", "Second?"]}).question == Question("First?")


OTHER = {"type": "json_schema", "name": "triage", "schema": SCHEMA | {"title": "Other"}}


@pytest.mark.parametrize(
    ("request_", "change"),
    [
        (IN_CHAT, {"response_format": {"type": "json_object"}}),
        (IN_CHAT, {"tools": []}),
        (IN_CHAT, {"messages": [{"role": "system", "content": "Be long."}]}),
        (IN_RESPONSES, {"text": {"format": OTHER}}),
        (IN_RESPONSES, {"text": {}}),
        (IN_RESPONSES, {"instructions": "Be long."}),
        (IN_MESSAGES, {"output_config": {"format": OTHER}}),
        (IN_MESSAGES, {"output_config": {}, "output_format": OTHER}),
        (IN_MESSAGES, {"system": "Be long."}),
    ],
)
def test_the_fingerprint_follows_the_instructions_the_tools_and_the_schema(request_, change):
    assert read_request(request_).fingerprint != read_request(request_ | change).fingerprint


@pytest.mark.parametrize(
    ("request_", "change"),
    [
        (IN_CHAT, {"messages": IN_CHAT["messages"][:1], "temperature": 1}),
        (IN_RESPONSES, {"input": "Other?"}),
        ({"input": "Why?"}, {"text": {"format": {"type": "text"}}}),
        (IN_MESSAGES, {"messages": []}),
    ],
)
def test_the_fingerprint_does_not_follow_the_question(request_, change):
    assert read_request(request_).fingerprint == read_request(request_ | change).fingerprint
