"""A stream of events to a response, and back."""

from collections.abc import Iterator, Sequence
from typing import Any

from sentinel.wire import sse
from sentinel.wire.chat.errors import names_filter, write_error
from sentinel.wire.choices import DONE
from sentinel.wire.dialect import EventKind
from sentinel.wire.document import (
    Document,
    ErrorReply,
    WireError,
    as_count,
    as_object,
    as_objects,
    as_text,
    parse,
)
from sentinel.wire.responses.reply import read_call
from sentinel.wire.responses.rewrite import write_text

_OPENINGS = ("response.created", "response.queued", "response.in_progress", "keepalive", "ping")
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")

# For each type of part or item: the family of its events, and the key of the text that they carry.
_STREAMED = {
    "output_text": ("output_text", "text"),
    "refusal": ("refusal", "refusal"),
    "reasoning_text": ("reasoning_text", "text"),
    "summary_text": ("reasoning_summary_text", "text"),
    "function_call": ("function_call_arguments", "arguments"),
    "custom_tool_call": ("custom_tool_call_input", "input"),
}
_PART_EVENTS = {"summary": "reasoning_summary_part", "content": "content_part"}
_TEXT_FAMILIES = ("output_text", "refusal", "reasoning", "reasoning_text", "reasoning_summary_text")


class ResponsesAssembler:
    """The last event holds the whole response, so the deltas need no joining."""

    def __init__(self) -> None:
        self._items: list[Document] = []
        self._logprobs: list[Document] = []
        self._response: Document | None = None
        self._begun = False

    def add(self, data: bytes) -> None:
        if self._response is not None:
            return
        if data.startswith(DONE):
            raise WireError("the stream stopped before its end")
        event = parse(data)
        kind, response = event.get("type"), as_object(event.get("response"))
        filtered = names_filter(as_object(response.get("error")))
        if kind == "error" or event.get("error") or (kind == "response.failed" and not filtered):
            held_output = self._begun or response.get("output")
            raise (WireError if held_output else ErrorReply)("the stream ended in an error")
        if kind in _ENDINGS:
            self._response = response
        elif kind == "response.output_item.done":
            self._items.append(as_object(event.get("item")))
        elif kind == "response.output_text.delta":
            self._logprobs += as_objects(event.get("logprobs"))
        self._begun |= kind not in _OPENINGS

    def finish(self) -> Document:
        if self._response is None:
            raise WireError("the stream stopped before its end")
        # Some servers leave out of the last event what they have sent already.
        output = as_objects(self._response.get("output")) or self._items
        _restore_logprobs(output, self._logprobs)
        return self._response | {"output": output}


def _restore_logprobs(output: list[Document], logprobs: list[Document]) -> None:
    parts = [part for item in output for part in as_objects(item.get("content"))]
    texts = [part for part in parts if part.get("type") == "output_text"]
    if logprobs and len(texts) == 1 and not texts[0].get("logprobs"):
        texts[0]["logprobs"] = logprobs


def event_kind(event: Document) -> EventKind:
    kind = as_text(event.get("type"))
    family = kind.removeprefix("response.").partition(".")[0]
    if kind in (*_ENDINGS, "error") or event.get("error"):
        return EventKind.ENDING
    if family in _TEXT_FAMILIES:
        return EventKind.TEXT if event.get("delta") else EventKind.FRAME
    if family == "output_item":
        harmless = as_object(event.get("item")).get("type") in ("message", "reasoning")
    elif kind in _OPENINGS:
        harmless = not as_object(event.get("response")).get("output")
    else:
        harmless = family in _PART_EVENTS.values()
    return EventKind.FRAME if harmless else EventKind.CALL


def write_stream(body: Document, document: Document) -> bytes:
    status = document.get("status")
    unfinished = dict.fromkeys(("usage", "error", "incomplete_details"))
    opening: Document = document | unfinished | {"status": "in_progress", "output": []}
    events = [_event(name, response=opening) for name in ("created", "in_progress")]
    ending = status if status in ("incomplete", "failed") else "completed"
    return _numbered([*events, *_output_events(document, 0), _event(ending, response=document)], 0)


def write_rest(body: Document, sent: Sequence[Document], document: Document) -> bytes | None:
    """The whole response repeats the text that was sent, but not its ids or its reasoning.

    The provider ties those to the items that were withheld, and would refuse them in a next turn.
    """
    # The SDK lets no stream change its id. If the provider has stored the primary under that id,
    # it would take the result of a corrected call for the result of its own.
    opening = next((as_object(event["response"]) for event in sent if "response" in event), {})
    output = as_objects(document.get("output"))
    if opening.get("store") is not False and any(map(read_call, output)):
        return None
    texts = (as_text(e.get("delta")) for e in sent if e.get("type") == "response.output_text.delta")
    said = write_text(document, text)["output"] if (text := "".join(texts)) else []
    whole = document | {"id": opening.get("id", document.get("id")), "output": [*said, *output]}
    first = 1 + max(as_count(event.get("output_index")) for event in sent)
    events = [*_output_events(document, first), _event("completed", response=whole)]
    return _numbered(events, max(len(sent), 1 + as_count(sent[-1].get("sequence_number"))))


def _output_events(document: Document, first: int) -> Iterator[Document]:
    for index, item in enumerate(as_objects(document.get("output")), first):
        yield from (event | {"output_index": index} for event in _item_events(item))


def _numbered(events: list[Document], first: int) -> bytes:
    numbered = (event | {"sequence_number": n} for n, event in enumerate(events, first))
    return b"".join(map(sse.write_typed, numbered))


def _event(name: str, /, **fields: Any) -> Document:
    return {"type": f"response.{name}", **fields}


def _item_events(item: Document) -> Iterator[Document]:
    lists = [key for key in _PART_EVENTS if isinstance(item.get(key), list)]
    opening: Document = _emptied(item) | {key: [] for key in lists}
    if "status" in item:
        opening["status"] = "in_progress"
    yield _event("output_item.added", item=opening)
    place = {"item_id": item.get("id")}
    for key in lists:
        for index, part in enumerate(as_objects(item[key])):
            where = place | {f"{key}_index": index}
            yield _event(f"{_PART_EVENTS[key]}.added", part=_emptied(part), **where)
            yield from _text_events(part, where)
            yield _event(f"{_PART_EVENTS[key]}.done", part=part, **where)
    yield from _text_events(item, place)
    yield _event("output_item.done", item=item)


def _emptied(node: Document) -> Document:
    """A part or an item as it is announced, before the deltas that a client adds to it."""
    if not (streamed := _STREAMED.get(as_text(node.get("type")))):
        return node
    lists: Document = {key: [] for key in ("annotations", "logprobs") if key in node}
    return node | lists | {streamed[1]: ""}


def _text_events(node: Document, where: Document) -> Iterator[Document]:
    if not (streamed := _STREAMED.get(as_text(node.get("type")))):
        return
    family, key = streamed
    text, extra = as_text(node.get(key)), {}
    if family == "output_text":
        extra = {"logprobs": as_objects(node.get("logprobs"))}
    yield _event(f"{family}.delta", delta=text, **where, **extra)
    for index, annotation in enumerate(as_objects(node.get("annotations"))):
        name = f"{family}.annotation.added"
        yield _event(name, annotation=annotation, annotation_index=index, **where)
    named = {"name": node["name"]} if "name" in node else {}
    yield _event(f"{family}.done", **{key: text}, **where, **extra, **named)


def write_stream_error(body: Document, status: int, code: str, message: str) -> bytes:
    """The event's schema has the fields at the top, but the SDKs raise only on `error`."""
    flat = {"type": "error", "code": code, "message": message, "param": None, "sequence_number": 0}
    return sse.write_typed(flat | write_error(status, code, message))
