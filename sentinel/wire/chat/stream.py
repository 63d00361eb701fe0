"""A stream of chunks to a completion, and back."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sentinel.wire import sse
from sentinel.wire.document import (
    Document,
    ErrorReply,
    WireError,
    as_count,
    as_object,
    as_objects,
    encode,
    parse,
)

DONE = b"[DONE]"

# Strings under these keys name something, and some servers repeat them in every chunk.
_NAMES = ("role", "id", "type", "name")


class _Pieces(list[str]):
    """A string still arriving. Joining once keeps a long stream linear."""


class _Choice:
    def __init__(self) -> None:
        self.message: Document = {}
        self.calls: dict[int, Document] = {}
        self.logprobs: Document = {}
        self.finish_reason: Any = None
        self._current = 0

    def add(self, choice: Document) -> None:
        delta = dict(as_object(choice.get("delta")))
        for call in as_objects(delta.pop("tool_calls", None)):
            _merge(self._call_for(call), {k: v for k, v in call.items() if k != "index"})
        _merge(self.message, delta)
        _merge(self.logprobs, as_object(choice.get("logprobs")))
        self.finish_reason = choice.get("finish_reason") or self.finish_reason

    def _call_for(self, call: Document) -> Document:
        if type(call.get("index")) is int:
            self._current = call["index"]
        elif known := self.calls.get(self._current):
            # Gemini leaves the index out; a new id, or a name without one, starts a new call.
            named = as_object(call.get("function")).get("name")
            if call["id"] != known.get("id") if call.get("id") else named:
                self._current += 1
        return self.calls.setdefault(self._current, {})

    def finish(self, index: int) -> Document:
        message = {"role": "assistant", "content": None} | _join(self.message)
        if self.calls:
            message["tool_calls"] = [_join(call) for _, call in sorted(self.calls.items())]
        return {
            "index": index,
            "message": message,
            "logprobs": _join(self.logprobs) or None,
            "finish_reason": self.finish_reason,
        }


def _merge(whole: Document, delta: Document) -> None:
    for key, value in delta.items():
        known = whole.get(key)
        if value is None:
            continue
        if key in _NAMES:
            whole[key] = known or value
        elif isinstance(value, str):
            if not isinstance(known, _Pieces):
                known = whole[key] = _Pieces()
            known.append(value)
        elif isinstance(value, dict):
            if not isinstance(known, dict):
                known = whole[key] = {}
            _merge(known, value)
        elif isinstance(value, list) and type(known) is list:
            known.extend(value)
        else:
            whole[key] = value


def _join(whole: Document) -> Document:
    def finished(value: Any) -> Any:
        if isinstance(value, _Pieces):
            return "".join(value)
        return _join(value) if isinstance(value, dict) else value

    return {key: finished(value) for key, value in whole.items()}


def assemble(events: Sequence[bytes]) -> Document:
    document: Document = {}
    choices: defaultdict[int, _Choice] = defaultdict(_Choice)
    done = False
    for data in events:
        if done := data.startswith(DONE):
            break
        chunk = parse(data)
        if chunk.get("error"):
            raise (WireError if choices else ErrorReply)("the stream ended in an error")
        for choice in as_objects(chunk.pop("choices", None)):
            choices[as_count(choice.get("index"))].add(choice)
        # Azure's filter chunks have an empty id and model, which must not erase the real ones.
        document |= {key: value for key, value in chunk.items() if value}
    # Servers leave out one end mark or the other. With neither, the stream was cut.
    if not done and not (0 in choices and choices[0].finish_reason):
        raise WireError("the stream stopped before its end")
    document.pop("obfuscation", None)
    return document | {
        "object": "chat.completion",
        "choices": [choice.finish(index) for index, choice in sorted(choices.items())],
    }


def write_stream(body: Document, document: Document) -> bytes:
    head = {key: value for key, value in document.items() if key not in ("choices", "usage")}
    head["object"] = "chat.completion.chunk"
    chunks = [
        head | {"choices": [{"index": index, "logprobs": None, "finish_reason": None} | part]}
        for index, choice in enumerate(as_objects(document.get("choices")))
        for part in _parts(choice)
    ]
    if as_object(body.get("stream_options")).get("include_usage") and document.get("usage"):
        chunks.append(head | {"choices": [], "usage": document["usage"]})
    return b"".join(map(sse.write_event, [*map(encode, chunks), DONE]))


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
