"""Anthropic Messages."""

import pytest

from sentinel.domain.answer import ToolCall
from sentinel.wire.dialect import Draw
from sentinel.wire.document import ErrorReply, WireError
from sentinel.wire.messages import DIALECT
from sentinel.wire.reading import read_document
from tests.support.dialects import BENIGN, ISOLATE, MESSAGES, typed


def assembled(*events):
    return read_document(DIALECT, b"".join(events), {})


@pytest.mark.parametrize("answer", [BENIGN, ISOLATE])
@pytest.mark.parametrize("events", [slice(None), slice(-1)], ids=["whole", "no message_stop"])
def test_a_stream_gives_exactly_the_unstreamed_message(answer, events):
    document = MESSAGES.document(answer, {})
    assert assembled(*MESSAGES.events(document)[events]) == document


def test_citations_and_redacted_thinking_survive_a_rewrite():
    cited = {
        "type": "text",
        "text": "Paris",
        "citations": [{"cited_text": "a"}, {"cited_text": "b"}],
    }
    content = [{"type": "redacted_thinking", "data": "xyz"}, cited]
    details = {"type": "refusal", "category": "cyber"}
    document = MESSAGES.document(BENIGN, {}) | {"content": content, "stop_details": details}
    assert assembled(DIALECT.write_stream({}, document)) == document


@pytest.mark.parametrize(
    ("parts", "arguments"), [([""], "{}"), (['{"host', '": "10.'], '{"host": "10.')]
)
def test_arguments_may_be_absent_or_cut_off(parts, arguments):
    block = {"type": "tool_use", "name": "f", "input": {}}
    document = assembled(
        typed("content_block_start", index=0, content_block=block),
        *(typed("content_block_delta", index=0, delta={"partial_json": part}) for part in parts),
        typed("message_delta", delta={"stop_reason": "max_tokens"}),
    )
    answer = DIALECT.read_reply(document).answer
    assert (answer.tool_calls, answer.finish_reason) == ((ToolCall("f", arguments),), "length")


def test_a_failure_is_a_plain_error_only_while_nothing_has_been_said():
    events = MESSAGES.events(MESSAGES.document(BENIGN, {}))
    failure = typed("error", error={"type": "overloaded_error"})
    with pytest.raises(ErrorReply):
        assembled(*events[:2], failure)
    with pytest.raises(WireError) as caught:
        assembled(*events[:4], failure)
    assert not isinstance(caught.value, ErrorReply)


def test_a_paused_turn_has_no_vote_but_an_analyst_can_read_it():
    search = {"type": "server_tool_use", "name": "web_search", "input": {}}
    content = [{"type": "text", "text": "Let me look."}, search]
    answer = DIALECT.read_reply({"content": content, "stop_reason": "pause_turn"}).answer
    assert (answer.usable, answer.reasoning) == (False, "Let me look.")


@pytest.mark.parametrize(("begun", "text"), [('{"a":', '{"a": 1}'), ("The answer is", " 1}")])
def test_only_json_that_the_client_began_is_completed(begun, text):
    request = {"messages": [{"role": "assistant", "content": begun}]}
    assert DIALECT.read_reply(MESSAGES.document(" 1}", {}), request).answer.text == text


def test_a_sample_stays_in_the_apis_range_and_leaves_the_primarys_credit_alone():
    request = MESSAGES.request(temperature=0, top_k=1, fallback_credit_token="t", stream=True)
    assert DIALECT.sample_body(request, Draw(7, True, 1.0, 4)) == MESSAGES.request(temperature=1)


def test_anthropics_own_content_block_is_a_refusal():
    error = {"error": {"message": "Output blocked by content filtering policy"}}
    assert DIALECT.read_reply(DIALECT.read_block({}, 400, error)).answer.refusal
