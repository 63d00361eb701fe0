"""What all four dialects must do alike."""

import pytest

from sentinel.domain.answer import Question, Usage
from sentinel.offline.recorded import read_recording
from sentinel.wire import DIALECTS, dialect_for, error_dialect
from sentinel.wire.reading import read_document
from sentinel.wire.translation import to_chat
from tests.support.dialects import ALL, BENIGN, CHAT, COMPLETIONS, MESSAGES, RESPONSES, SCHEMA
from tests.support.dialects_conversation import IN_CHAT, IN_MESSAGES, IN_RESPONSES
from tests.support.process import QUESTION
from tests.support.upstream import choice


def tools(*kinds, **fields):
    return {"tools": [{"type": kind} | fields for kind in kinds]}


@pytest.mark.parametrize(
    ("name", "body"), [("chat", IN_CHAT), ("responses", IN_RESPONSES), ("messages", IN_MESSAGES)]
)
def test_one_conversation_is_the_same_question_in_every_dialect(name, body):
    question = Question("Why?", "Triage.\nOn it.\nDone.", SCHEMA, {"isolate_host": SCHEMA})
    assert to_chat(body) == IN_CHAT
    assert DIALECTS[name].read_request(body).question == question
    assert (
        read_recording({"request": body, "choices": [choice("4")]}, None).request.question
        == question
    )


@pytest.mark.parametrize("api", ALL, ids=repr)
def test_the_simplest_request_is_one_user_turn(api):
    assert to_chat(api.request())["messages"] == [{"role": "user", "content": QUESTION}]


@pytest.mark.parametrize("body", [IN_CHAT, {}, CHAT.request(thinking={}, prompt="x")])
def test_a_chat_request_is_returned_as_it_is(body):
    assert to_chat(body) is body


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/v1/chat/completions/", "chat"),
        ("/openai/deployments/d/chat/completions", "chat"),
        ("/openai/deployments/d/completions", "completions"),
        ("/openai/responses", "responses"),
        ("/anthropic/v1/messages", "messages"),
        ("/v1/chat/completions/chatcmpl-1", None),
        ("/v1/responses/input_tokens", None),
        ("/v1/threads/t/messages", None),
        ("/v1/messages/batches", None),
    ],
)
def test_the_path_names_the_dialect(path, name):
    assert dialect_for(path) is DIALECTS.get(name)


def test_an_unscored_path_has_the_error_shape_of_its_client():
    assert error_dialect("/v1/threads/t/messages", {}).name == "chat"
    assert error_dialect("/v1/messages/count_tokens", {}).name == "messages"
    assert error_dialect("/v1/files", {"anthropic-version": "2023-06-01"}).name == "messages"


@pytest.mark.parametrize(
    ("api", "fields"),
    [
        (CHAT, {"web_search_options": {}}),
        (CHAT, {"plugins": [{"id": "web"}]}),
        (CHAT, {"model": "some/model:online"}),
        (CHAT, tools("function", "browser_search")),
        (COMPLETIONS, {"prompt": [[1], [2]]}),
        (COMPLETIONS, {"prompt": [1, 2], "echo": True}),
        (RESPONSES, {"conversation": {"id": "conv_1"}}),
        (RESPONSES, {"background": True}),
        (RESPONSES, {"input": [{"type": "mcp_approval_response", "approve": True}]}),
        (RESPONSES, {"input": [{"type": "additional_tools"} | tools("mcp")]}),
        (RESPONSES, tools("namespace", **tools("mcp"))),
        (RESPONSES, tools("shell", environment={"type": "container_auto"})),
        *((RESPONSES, tools(kind)) for kind in ("file_search", "tool_search", "not_yet_invented")),
        (MESSAGES, {"mcp_servers": [{"url": "u"}]}),
        (MESSAGES, {"container": "c"}),
        (MESSAGES, {"thread": {"type": "create"}}),
        (MESSAGES, {"compaction": {"type": "summarize"}}),
        *((MESSAGES, tools(kind)) for kind in ("web_search_20250305", "code_execution_20250825")),
    ],
)
def test_what_may_act_on_the_providers_side_is_unsafe_to_repeat(api, fields):
    assert DIALECTS[api.name].read_request(api.request(**fields)).unsafe_to_repeat


@pytest.mark.parametrize(
    ("api", "fields"),
    [
        (CHAT, tools("function", "custom") | {"plugins": []}),
        (COMPLETIONS, {"echo": True, "best_of": 3}),
        (RESPONSES, {"background": False, "conversation": None, "previous_response_id": "r"}),
        (RESPONSES, tools("function", "custom", "computer", "apply_patch")),
        (RESPONSES, tools("namespace", **tools("function"))),
        (RESPONSES, tools("shell", environment={"type": "local"})),
        (MESSAGES, tools(None, "custom", "bash_20250124", "text_editor_20250728")),
        (MESSAGES, tools("browser_toolset_20260801", "wait_20261101")),
    ],
)
def test_what_only_the_client_runs_is_safe(api, fields):
    assert DIALECTS[api.name].read_request(api.request(**fields)).unsafe_to_repeat is None


@pytest.mark.parametrize("api", ALL, ids=repr)
def test_a_stream_gives_the_answer_and_the_usage_with_cached_tokens_among_the_input(api):
    dialect = DIALECTS[api.name]
    stream = b": keep-alive\n\n".join(api.events(api.document(BENIGN, {})))
    reply = dialect.read_reply(read_document(dialect, stream, {}))
    assert (reply.answer.text, reply.answer.finish_reason) == (BENIGN, "stop")
    assert reply.usage == Usage(20, 5, 8 if api in (RESPONSES, MESSAGES) else 0)


@pytest.mark.parametrize("dialect", [DIALECTS[api.name] for api in ALL], ids=map(repr, ALL))
@pytest.mark.parametrize(
    ("status", "error", "blocks"),
    [
        (400, {"error": {"code": "content_filter"}}, True),
        (400, {"error": {"innererror": {"code": "ResponsibleAIPolicyViolation"}}}, True),
        (400, {"error": {"code": "invalid_prompt", "message": "violates our usage policy"}}, True),
        (403, {"error": {"code": 403, "metadata": {"reasons": ["violence"]}}}, True),
        (400, {"error": {"code": "invalid_prompt", "message": "no input"}}, False),
        (403, {"error": {"code": 403, "message": "no logprobs"}}, False),
        (400, {"error": {"code": 400, "status": "INVALID_ARGUMENT"}}, False),
        (400, {"detail": "bad n"}, False),
        (400, {"error": "text"}, False),
        (400, {"object": "error", "message": "x"}, False),
        (529, {"type": "error", "error": {"type": "overloaded_error"}}, False),
    ],
)
def test_only_a_providers_content_block_is_a_refusal(dialect, status, error, blocks):
    document = dialect.read_block({"model": "m"}, status, error)
    assert bool(document and dialect.read_reply(document).answer.refusal) is blocks
