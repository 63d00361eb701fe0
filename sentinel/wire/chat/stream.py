"""A stream of chunks to a completion, and back."""

from collections.abc import Sequence

from sentinel.wire.chat.request import content_text
from sentinel.wire.chat.stream_calls import StreamedCalls
from sentinel.wire.choices import ChoicesAssembler, chunk_kind, same_stream, write_chunks
from sentinel.wire.dialect import EventKind
from sentinel.wire.document import Document, as_object, as_objects
from sentinel.wire.pieces import join, merge


class _Message:
    def __init__(self) -> None:
        self._message: Document = {}
        self._calls = StreamedCalls()
        self._logprobs: Document = {}

    def add(self, choice: Document) -> None:
        delta = dict(as_object(choice.get("delta")))
        for call in as_objects(delta.pop("tool_calls", None)):
            self._calls.add(call)
        if isinstance(delta.get("content"), list):  # Mistral mixes lists of parts with text
            delta["content"] = content_text(delta["content"])
        merge(self._message, delta)
        merge(self._logprobs, as_object(choice.get("logprobs")))

    def finish(self) -> Document:
        message = {"role": "assistant", "content": None} | join(self._message)
        if calls := self._calls.finish():
            message["tool_calls"] = calls
        return {"message": message, "logprobs": join(self._logprobs) or None}


def assembler() -> ChoicesAssembler:
    return ChoicesAssembler(_Message, "chat.completion")


def event_kind(chunk: Document) -> EventKind:
    return chunk_kind(chunk, _choice_kind)


def _choice_kind(choice: Document) -> EventKind:
    delta = as_object(choice.get("delta"))
    for part in (delta, as_object(choice.get("message"))):  # some servers send both
        if part.get("tool_calls") or part.get("function_call"):
            return EventKind.CALL
    texts = ("content", "refusal", "reasoning", "reasoning_content", "audio")
    return EventKind.TEXT if any(map(delta.get, texts)) else EventKind.FRAME


def write_stream(body: Document, document: Document) -> bytes:
    return write_chunks(body, document, "chat.completion.chunk", _parts)


def write_rest(body: Document, sent: Sequence[Document], document: Document) -> bytes:
    def parts(choice: Document) -> list[Document]:
        message = as_object(choice.get("message"))
        new = {key: message.get(key) for key in ("content", "tool_calls", "function_call")}
        return _parts(choice | {"message": new})[1:]  # a second role would be joined to the first

    return write_chunks(body, same_stream(document, sent), "chat.completion.chunk", parts)


def _parts(choice: Document) -> list[Document]:
    delta = {k: v for k, v in as_object(choice.get("message")).items() if v not in (None, [])}
    calls = as_objects(delta.pop("tool_calls", None))
    return [
        # The SDK counts the first chunk's logprobs twice, so that chunk carries only the role.
        {"delta": {"role": delta.pop("role", "assistant")}},
        {"delta": delta, "logprobs": choice.get("logprobs")},
        *({"delta": {"tool_calls": [call | {"index": i}]}} for i, call in enumerate(calls)),
        {"delta": {}, "finish_reason": choice.get("finish_reason") or "stop"},
    ]
