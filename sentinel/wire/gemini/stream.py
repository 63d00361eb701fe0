"""A stream of partial replies to one reply, and back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sentinel.wire.body import given, without
from sentinel.wire.dialect import EventKind
from sentinel.wire.document import (
    Document,
    ErrorReply,
    WireError,
    as_count,
    as_object,
    as_text,
    encode,
    parse,
)
from sentinel.wire.framing import Framing
from sentinel.wire.gemini.errors import write_error
from sentinel.wire.gemini.reply import candidates_of, finish_reason, is_prompt_blocked, parts_of
from sentinel.wire.gemini.stream_calls import join_call
from sentinel.wire.json_array import JSON_ARRAY, write_array
from sentinel.wire.pieces import Text, join, merge
from sentinel.wire.sse import SSE, write_event

# `google-genai` reads a comment as JSON, and raises.
_SSE = replace(SSE, keep_alive=b"\n\n")
_TEXT_KEYS = frozenset(("text", "thought", "thoughtSignature"))
_GROWING = ("logprobsResult", "citationMetadata")


def framing(body: Document) -> Framing:
    return _SSE if body.get("alt") == "sse" else JSON_ARRAY


class GeminiAssembler:
    def __init__(self) -> None:
        self._document: Document = {}
        self._candidates: defaultdict[int, _Candidate] = defaultdict(_Candidate)

    def add(self, data: bytes) -> None:
        chunk = parse(data)
        if chunk.get("error"):
            raise (WireError if self._candidates else ErrorReply)("the stream ended in an error")
        for piece in candidates_of(chunk):
            self._candidates[as_count(piece.get("index"))].add(piece)
        self._document |= {key: value for key, value in chunk.items() if value}

    def finish(self) -> Document:
        document, first = self._document, self._candidates.get(0)
        if not (first and first.ended) and not is_prompt_blocked(document):
            raise WireError("the stream stopped before its end")
        candidates = [self._candidates[index].finish() for index in sorted(self._candidates)]
        return document | {"candidates": candidates} if candidates else document


class _PlainText(NamedTuple):
    thought: bool
    text: Text


class _Candidate:
    def __init__(self) -> None:
        self.ended = False
        self._fields: Document = {}
        self._parts: list[Document | _PlainText | list[Document]] = []
        """A list holds the pieces of a call."""
        self._open_call: list[Document] = []

    def add(self, piece: Document) -> None:
        ends = bool(finish_reason(piece))
        self.ended |= ends
        self._fields |= without(piece, *_GROWING, *([] if ends else ["finishReason"]))
        for key in piece.keys() & _GROWING:
            merge(self._fields.setdefault(key, {}), as_object(piece[key]))
        for part in parts_of(piece):
            self._add_part(part)

    def _add_part(self, part: Document) -> None:
        """A part with a signature is never joined to another. A piece with a name starts a call."""
        if isinstance(call := part.get("functionCall"), dict):
            if call.get("name") or not self._open_call:
                self._open_call = []
                self._parts.append(self._open_call)
            self._open_call.append(part)
        elif part.keys() <= {"text", "thought"}:
            thought, last = part.get("thought") is True, self._parts[-1] if self._parts else None
            if not (isinstance(last, _PlainText) and last.thought == thought):
                self._parts.append(last := _PlainText(thought, Text()))
            last.text.add(as_text(part.get("text")))
        else:
            self._parts.append(part)

    def finish(self) -> Document:
        parts = []
        for part in self._parts:
            if not isinstance(part, _PlainText):
                parts.append(join_call(part) if isinstance(part, list) else part)
            elif text := str(part.text):
                parts.append({"text": text} | ({"thought": True} if part.thought else {}))
        grown = join({key: self._fields[key] for key in _GROWING if key in self._fields})
        return self._fields | grown | {"content": {"role": "model", "parts": parts}}


def event_kind(chunk: Document) -> EventKind:
    """Every chunk may carry the usage so far, and the last one usually has text too."""
    candidates = candidates_of(chunk)
    if chunk.get("error") or is_prompt_blocked(chunk) or any(map(finish_reason, candidates)):
        return EventKind.ENDING
    parts = [part for candidate in candidates for part in parts_of(candidate)]
    if not all(part.keys() <= _TEXT_KEYS for part in parts):
        return EventKind.CALL
    return EventKind.TEXT if any(part.get("text") for part in parts) else EventKind.FRAME


def write_stream(body: Document, document: Document) -> bytes:
    """A whole reply is a valid chunk."""
    return write_event(encode(document)) if framing(body) is _SSE else write_array([document])


def write_rest(body: Document, sent: Sequence[Document], document: Document) -> bytes:
    """Its thoughts are left out: the client has the primary's."""
    first = candidates_of(document)[0]
    content = {"role": "model", "parts": [p for p in parts_of(first) if not p.get("thought")]}
    same_id = given({"responseId": next((chunk.get("responseId") for chunk in sent), None)})
    return write_stream(body, document | same_id | {"candidates": [first | {"content": content}]})


def write_stream_error(body: Document, status: int, code: str, message: str) -> bytes:
    return write_stream(body, write_error(status, code, message))
