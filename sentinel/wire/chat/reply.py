"""Read an unstreamed completion."""

from typing import Any

from sentinel.domain.answer import Answer, Token, ToolCall, Usage
from sentinel.wire.chat.request import content_text
from sentinel.wire.dialect import Reply
from sentinel.wire.document import (
    Document,
    ErrorReply,
    WireError,
    as_count,
    as_number,
    as_object,
    as_objects,
    as_text,
    encode,
)
from sentinel.wire.reasoning import split_reasoning

# OpenAI and vLLM write -9999 for "too unlikely to report".
_LOWEST_LOGPROB = -9000.0
# Rounding leaves a certain token's logprob a hair above zero.
_HIGHEST_LOGPROB = 1e-3


def first_choice(document: Document) -> Document:
    choices = as_objects(document.get("choices"))
    if not choices:
        raise ErrorReply("it is an error") if document.get("error") else WireError("no choices")
    return next((choice for choice in choices if choice.get("index") == 0), choices[0])


def read_reply(document: Document) -> Reply:
    usage = as_object(document.get("usage") or as_object(document.get("x_groq")).get("usage"))
    return Reply(
        document,
        read_choice(first_choice(document)),
        Usage(
            as_count(usage.get("prompt_tokens")),
            as_count(usage.get("completion_tokens")),
            as_count(as_object(usage.get("prompt_tokens_details")).get("cached_tokens")),
        ),
    )


def split_choices(document: Document) -> list[Document]:
    first_choice(document)
    return [document | {"choices": [choice]} for choice in as_objects(document["choices"])]


def read_choice(choice: Document) -> Answer:
    message = choice.get("message")
    finish_reason = as_text(choice.get("finish_reason")) or None
    filtered = finish_reason in ("content_filter", "refusal")
    if finish_reason == "error" or choice.get("error"):
        raise WireError("the choice ended in an error")
    if not isinstance(message, dict) and not filtered:
        raise WireError("a choice has no `message` object")
    message = as_object(message)
    inline, text = split_reasoning(content_text(message.get("content")))
    refusal = as_text(message.get("refusal"))
    logprobs = as_object(choice.get("logprobs"))
    return Answer(
        text=text or refusal,
        tool_calls=_read_tool_calls(message),
        refusal=bool(refusal) or filtered,
        finish_reason=finish_reason,
        tokens=tuple(
            map(_read_token, as_objects(logprobs.get("content") or logprobs.get("refusal")))
        ),
        reasoning=as_text(message.get("reasoning_content") or message.get("reasoning")) or inline,
    )


def _read_tool_calls(message: Document) -> tuple[ToolCall, ...]:
    calls = [c.get("function") or c.get("custom") for c in as_objects(message.get("tool_calls"))]
    return tuple(
        ToolCall(as_text(call.get("name")), _arguments(call.get("arguments", call.get("input"))))
        for call in as_objects([*calls, message.get("function_call")])
        if call
    )


def _arguments(value: Any) -> str:
    """Some servers send the arguments as an object, not as text."""
    if value is None:
        return ""
    return value if isinstance(value, str) else encode(value).decode()


def _read_token(entry: Document) -> Token:
    top = (_logprob(other.get("logprob")) for other in as_objects(entry.get("top_logprobs")))
    return Token(
        as_text(entry.get("token")),
        _logprob(entry.get("logprob")),
        tuple(sorted((value for value in top if value is not None), reverse=True)),
    )


def _logprob(value: Any) -> float | None:
    number = as_number(value)
    if number is None or not _LOWEST_LOGPROB < number <= _HIGHEST_LOGPROB:  # NaN fails this too
        return None
    return min(float(number), 0.0)
