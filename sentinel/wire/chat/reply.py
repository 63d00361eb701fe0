"""Read an unstreamed completion."""

from sentinel.domain.answer import Answer, ToolCall
from sentinel.wire.chat.request import content_text
from sentinel.wire.choices import FILTERED, first_choice, read_finish_reason, read_usage
from sentinel.wire.dialect import Reply
from sentinel.wire.document import Document, WireError, as_json, as_object, as_objects, as_text
from sentinel.wire.logprobs import read_tokens
from sentinel.wire.reasoning import split_content


def read_reply(document: Document, body: Document | None = None) -> Reply:
    return Reply(document, read_choice(first_choice(document)), read_usage(document))


def read_choice(choice: Document) -> Answer:
    message, finish_reason = choice.get("message"), read_finish_reason(choice)
    filtered = finish_reason in FILTERED
    if not isinstance(message, dict) and not filtered:
        raise WireError("a choice has no `message` object")
    message = as_object(message)
    inline, text = split_content(message.get("content"))
    refusal = as_text(message.get("refusal"))
    logprobs = as_object(choice.get("logprobs"))
    return Answer(
        text=text or refusal,
        tool_calls=_read_tool_calls(message),
        refusal=bool(refusal) or filtered,
        finish_reason=finish_reason,
        tokens=read_tokens(logprobs.get("content") or logprobs.get("refusal")),
        reasoning=as_text(message.get("reasoning_content") or message.get("reasoning")) or inline,
    )


def answer_offset(choice: Document, answer: Answer) -> int:
    """Where the answer starts in its choice's content, after any hidden reasoning."""
    content = content_text(as_object(choice.get("message")).get("content"))
    return max(0, content.rfind(answer.text))


def _read_tool_calls(message: Document) -> tuple[ToolCall, ...]:
    calls = [c.get("function") or c.get("custom") for c in as_objects(message.get("tool_calls"))]
    return tuple(
        ToolCall(as_text(call.get("name")), as_json(call.get("arguments", call.get("input"))))
        for call in as_objects([*calls, message.get("function_call")])
        if call
    )
