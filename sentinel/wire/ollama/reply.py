"""Read and write replies. A line of a stream has the same shape as a whole reply.

`/api/chat` has the answer in `message`. `/api/generate` has it at the top, in `response`.
"""

from collections import defaultdict
from collections.abc import Sequence

from sentinel.domain.answer import Answer, ToolCall, Usage
from sentinel.wire.body import given, without
from sentinel.wire.calls import paired
from sentinel.wire.dialect import EventKind, Reply
from sentinel.wire.document import (
    Document,
    ErrorReply,
    WireError,
    as_count,
    as_json,
    as_object,
    as_objects,
    as_text,
    encode,
    parse,
)
from sentinel.wire.logprobs import keep_top, read_tokens
from sentinel.wire.ndjson import write_line
from sentinel.wire.ollama.conversation import write_call
from sentinel.wire.pieces import Text
from sentinel.wire.reasoning import split_content

_TEXTS = ("content", "thinking")
# `context` is the conversation as tokens, so it spells out the answer too.
_OF_THE_ANSWER = ("message", "response", "thinking", "tool_calls", "image", "logprobs", "context")


def _message(document: Document) -> Document:
    if "message" in document:
        return as_object(document["message"])
    others = {key: document.get(key) for key in ("thinking", "tool_calls", "image")}
    return {"content": document.get("response")} | given(others)


def _answer_keys(like: Document, message: Document) -> Document:
    """The keys that hold this message, in a reply of the same path as `like`."""
    if "message" in like:
        return {"message": {"role": "assistant", "content": ""} | message}
    return {"response": message.get("content", "")} | without(message, "content")


def _speaks(message: Document) -> bool:
    return bool(given(message).keys() - {"role"})


def _error(*, spoke: bool) -> WireError:
    """An error that follows text or a call does not excuse them from being judged."""
    return (WireError if spoke else ErrorReply)("the reply ended in an error")


def _require_done(last: Document) -> None:
    if last.get("done") is not True:
        raise WireError("the reply stopped before its end")


class OllamaAssembler:
    def __init__(self) -> None:
        self._last: Document = {}
        self._texts: defaultdict[str, Text] = defaultdict(Text)
        self._calls: list[Document] = []
        self._logprobs: list[Document] = []
        self._failed = self._spoke = False

    def add(self, data: bytes) -> None:
        self._last = line = parse(data)
        self._failed = self._failed or bool(line.get("error"))
        message = _message(line)
        self._spoke = self._spoke or _speaks(message)
        for key in _TEXTS:
            if text := as_text(message.get(key)):
                self._texts[key].add(text)
        self._calls += as_objects(message.get("tool_calls"))
        self._logprobs += as_objects(line.get("logprobs"))

    def finish(self) -> Document:
        last, message = self._last, _message(self._last)
        if self._failed:
            raise _error(spoke=self._spoke)
        _require_done(last)
        texts = {key: str(self._texts[key]) for key in _TEXTS if key in self._texts}
        message = message | texts | given({"tool_calls": self._calls})
        return last | _answer_keys(last, message) | given({"logprobs": self._logprobs})


def read_reply(document: Document, body: Document | None = None) -> Reply:
    message = _message(document)
    if document.get("error"):
        raise _error(spoke=_speaks(message))
    _require_done(document)
    inline, text = split_content(message.get("content"))
    calls = tuple(map(_read_call, as_objects(message.get("tool_calls"))))
    reason = as_text(document.get("done_reason")) or "stop"
    answer = Answer(
        text=text,
        tool_calls=calls,
        finish_reason="tool_calls" if calls and reason == "stop" else reason,
        tokens=read_tokens(document.get("logprobs")),
        reasoning=as_text(message.get("thinking")) or inline,
    )
    counts = ("prompt_eval_count", "eval_count", "prompt_eval_cached_count")
    return Reply(document, answer, Usage(*(as_count(document.get(key)) for key in counts)))


def _read_call(call: Document) -> ToolCall:
    function = as_object(call.get("function"))
    return ToolCall(as_text(function.get("name")), as_json(function.get("arguments")))


def event_kind(event: Document) -> EventKind:
    if event.get("done") is not False:
        return EventKind.ENDING
    said = given(_message(event)).keys() - {"role"}
    if said - set(_TEXTS):
        return EventKind.CALL
    return EventKind.TEXT if said else EventKind.FRAME


def strip_logprobs(document: Document) -> Document:
    return without(document, "logprobs") if "logprobs" in document else document


def swap_answer(body: Document, primary: Document, sample: Document) -> Document:
    """Another model's `context` is in tokens that the client's model would misread."""
    asked = body.get("logprobs") and sample.get("logprobs")
    foreign = ["context"] if sample.get("model") != primary.get("model") else []
    logprobs = keep_top(asked, as_count(body.get("top_logprobs")))
    return without(sample, "logprobs", *foreign) | given({"logprobs": logprobs})


def write_text(primary: Document, text: str) -> Document:
    return _rewritten(primary, {"content": text})


def write_calls(body: Document, document: Document, calls: Sequence[ToolCall]) -> Document:
    """The thinking stays, as some models want it back. The text spoke of other calls."""
    said = _message(document)
    originals = ((_read_call(one).name, one) for one in as_objects(said.get("tool_calls")))
    written = [
        write_call(as_text(original.get("id")) or spare_id, call.name, call.arguments, index)
        for index, (call, original, spare_id) in enumerate(paired(calls, originals, document))
    ]
    return _rewritten(document, given({"thinking": said.get("thinking"), "tool_calls": written}))


def _rewritten(document: Document, message: Document) -> Document:
    ending = without(document, *_OF_THE_ANSWER) | {"done_reason": "stop"}
    return ending | _answer_keys(document, message)


def write_stream(body: Document, document: Document) -> bytes:
    """Two lines, because some clients read no answer from the last."""
    head = {key: document[key] for key in ("model", "created_at") if key in document}
    first = head | _answer_keys(document, _message(document)) | {"done": False}
    first |= given({"logprobs": document.get("logprobs")})
    last = without(document, *_OF_THE_ANSWER) | _answer_keys(document, {})
    last |= given({"context": document.get("context")})
    return write_line(encode(first)) + write_line(encode(last))


def write_rest(body: Document, sent: Sequence[Document], document: Document) -> bytes:
    return write_stream(body, _rewritten(document, without(_message(document), "thinking")))


def write_error(status: int, code: str, message: str) -> Document:
    """The SDKs hand on only the text of `error`, so it begins with the code."""
    return {"error": f"{code}: {message}", "code": code}


def write_stream_error(body: Document, status: int, code: str, message: str) -> bytes:
    return write_line(encode(write_error(status, code, message)))
