"""OpenAI Responses."""

import json

import pydantic
import pytest
from openai.types.responses import ResponseStreamEvent

from sentinel.domain.answer import ToolCall
from sentinel.wire import sse
from sentinel.wire.dialect import Draw
from sentinel.wire.document import ErrorReply, WireError
from sentinel.wire.reading import read_document
from sentinel.wire.responses import DIALECT
from tests.support.dialects import BENIGN, RESPONSES, entries, typed

LOGPROBS = "message.output_text.logprobs"


def message(text, **fields):
    part = {"type": "output_text", "text": text, "annotations": []}
    head = {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed"}
    return head | {"content": [part]} | fields


def answer(*output, **fields):
    return DIALECT.read_reply({"output": list(output)} | fields).answer


def streamed(*events):
    return DIALECT.read_reply(read_document(DIALECT, b"".join(events), {})).answer


def test_reasoning_and_commentary_are_not_the_answer():
    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]}
    aside = message("Checking.", phase="commentary")
    found = answer(thought, aside, message(BENIGN, phase="final_answer"))
    assert (found.text, found.reasoning) == (BENIGN, "Hm.\n\nChecking.")
    assert answer(aside).text == "Checking."


def test_every_call_that_the_client_answers_is_a_tool_call():
    calls = answer(
        {"type": "function_call", "namespace": "edr", "name": "isolate", "arguments": "{}"},
        {"type": "custom_tool_call", "name": "sql", "input": "SELECT 1"},
        {"type": "shell_call", "call_id": "c", "action": {"commands": ["ls"]}},
        {"type": "web_search_call", "action": {"query": "x"}},
    ).tool_calls
    assert calls == (
        ToolCall("edr.isolate", "{}"),
        ToolCall("sql", "SELECT 1"),
        ToolCall("shell", '{"commands":["ls"]}'),
    )


@pytest.mark.parametrize(
    ("ending", "fields", "finish_reason"),
    [
        ("incomplete", {"incomplete_details": {"reason": "max_output_tokens"}}, "length"),
        ("incomplete", {"incomplete_details": {"reason": "content_filter"}}, "content_filter"),
        ("failed", {"error": {"code": "bio_policy"}}, "content_filter"),
    ],
)
def test_an_early_end_is_named_as_chat_names_it(ending, fields, finish_reason):
    response = {"status": ending, "output": [message("Par")]} | fields
    found = streamed(typed(f"response.{ending}", response=response))
    assert (found.finish_reason, found.refusal) == (finish_reason, finish_reason != "length")
    assert streamed(DIALECT.write_stream({}, response)) == found


@pytest.mark.parametrize(
    "failure",
    [
        typed("error", code="server_error", message="x"),
        typed("response.failed", response={"error": {"code": "server_error"}}),
    ],
)
def test_a_failure_is_a_plain_error_only_while_nothing_has_been_said(failure):
    events = RESPONSES.events(RESPONSES.document(BENIGN, {}))
    with pytest.raises(ErrorReply):
        streamed(*events[:2], failure)
    with pytest.raises(WireError) as caught:
        streamed(*events[:7], failure)
    assert not isinstance(caught.value, ErrorReply)


def test_what_the_last_event_leaves_out_is_taken_from_the_earlier_ones():
    found = streamed(
        typed("response.output_text.delta", delta="4", logprobs=entries("4", -1)),
        typed("response.output_item.done", item=message("4")),
        typed("response.completed", response={"output": None}),
    )
    assert (found.text, [token.logprob for token in found.tokens]) == ("4", [-1])


def test_every_written_event_meets_the_sdks_schema():
    cited = message("4")
    link = {"type": "url_citation", "url": "u", "title": "t", "start_index": 0, "end_index": 1}
    cited["content"][0] |= {"annotations": [link], "logprobs": entries("4", -1)}
    cited["content"].append({"type": "refusal", "refusal": "No."})
    document = RESPONSES.document(BENIGN, {}) | {"usage": None}
    document["output"][0]["content"] = [{"type": "reasoning_text", "text": "Hm."}]
    document["output"] += [
        cited,
        {"id": "1", "type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"},
        {"id": "2", "type": "custom_tool_call", "call_id": "d", "name": "g", "input": "x"},
    ]
    stream = DIALECT.write_stream({}, document) + DIALECT.write_stream_error({}, 422, "c", "m")
    schema = pydantic.TypeAdapter(ResponseStreamEvent)
    kinds = [schema.validate_python(json.loads(data)).type for data in sse.SSE.read_data(stream)]
    names = [line[7:] for line in stream.decode().splitlines() if line.startswith("event: ")]
    assert kinds == names
    assert sum(kind.endswith(".delta") for kind in kinds) == 7


def test_a_sample_keeps_the_clients_other_includes():
    kept = RESPONSES.request(include=["reasoning.encrypted_content"])
    request = kept | {"include": [LOGPROBS, *kept["include"]], "top_logprobs": 9, "stream": True}
    assert DIALECT.sample_body(request, Draw(None, False, 1.0)) == kept | {"store": False}
    sample = DIALECT.sample_body(request, Draw(None, True, 1.0))
    assert (sample["include"], sample["top_logprobs"]) == ([*kept["include"], LOGPROBS], 9)
    assert DIALECT.ask_logprobs(request) is None


def test_a_written_text_leaves_nothing_of_the_primarys_answer():
    primary = RESPONSES.document("CANARY", {}) | {"output_text": "CANARY"}
    written = json.dumps(DIALECT.write_text(primary, "4"))
    assert DIALECT.read_reply(json.loads(written), {}).answer.text == "4"
    assert "CANARY" not in written
    assert primary["id"].removeprefix("resp_") not in written
