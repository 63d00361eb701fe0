"""A stream of events to a reply, and back. Text and reasoning have no `contentBlockStart`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from sentinel.wire.bedrock import write_event
from sentinel.wire.body import without
from sentinel.wire.converse.reply import MODEL_FIELDS, blocks_of
from sentinel.wire.dialect import EventKind
from sentinel.wire.document import (
    Document,
    ErrorReply,
    WireError,
    as_count,
    as_json,
    as_object,
    as_objects,
    as_text,
    parse,
)
from sentinel.wire.pieces import join, merge

_INDEX = "contentBlockIndex"
_STOP_KEYS = ("stopReason", MODEL_FIELDS)
_TEXT_DELTAS = {"text", "reasoningContent", "citation"}


class ConverseAssembler:
    def __init__(self) -> None:
        self._ending: Document = {}
        self._blocks: dict[int, Document] = {}

    def add(self, data: bytes) -> None:
        event = parse(data)
        match event.get("type"):
            case "error":
                raise (WireError if self._blocks else ErrorReply)("the stream ended in an error")
            case "contentBlockStart" | "contentBlockDelta":
                block = self._blocks.setdefault(as_count(event.get(_INDEX)), {})
                _add(block, as_object(event.get("start") or event.get("delta")))
            case "messageStop" | "metadata":
                # `p` pads a frame, to hide its text's length.
                self._ending |= without(event, "type", "p")

    def finish(self) -> Document:
        if not self._ending.get("stopReason"):
            raise WireError("the stream stopped before its end")
        blocks = self._blocks
        content = [block for index in sorted(blocks) for block in _finish(join(blocks[index]))]
        return {"output": {"message": {"role": "assistant", "content": content}}} | self._ending


def _add(block: Document, piece: Document) -> None:
    if "citation" in piece:
        piece = {"citations": [piece["citation"]]}
    elif isinstance(piece.get("toolResult"), list):
        piece = {"toolResult": {"content": piece["toolResult"]}}
    merge(block, piece)


def _finish(block: Document) -> Iterator[Document]:
    """One block for each key, should a server give text and a call the same index."""
    if citations := block.pop("citations", None):
        cited = [{"text": block.pop("text", "")}]
        block["citationsContent"] = {"content": cited, "citations": citations}
    for kind, value in block.items():
        if kind == "reasoningContent" and "redactedContent" not in as_object(value):
            value = {"reasoningText": {"text": ""} | as_object(value)}
        elif kind == "toolUse":
            value = as_object(value)
            with suppress(WireError):  # it stays text if the token limit cut it off
                value["input"] = parse(as_json(value.get("input")) or "{}")
        yield {kind: value}


def event_kind(event: Document) -> EventKind:
    match event.get("type"):
        case "messageStop" | "metadata" | "error":
            return EventKind.ENDING
        case "contentBlockDelta" if as_object(event.get("delta")).keys() <= _TEXT_DELTAS:
            return EventKind.TEXT
        case "contentBlockStart" if not event.get("start"):
            return EventKind.FRAME
        case "messageStart" | "contentBlockStop":
            return EventKind.FRAME
    return EventKind.CALL


def write_stream(body: Document, document: Document) -> bytes:
    start = write_event({"type": "messageStart", "role": "assistant"})
    return start + _write_blocks(document, blocks_of(document), 0)


def write_rest(body: Document, sent: Sequence[Document], document: Document) -> bytes:
    """Its reasoning is left out: the client has the primary's."""
    latest = {as_count(event[_INDEX]): event.get("type") for event in sent if _INDEX in event}
    unended = (index for index, kind in latest.items() if kind != "contentBlockStop")
    stops = b"".join(write_event({"type": "contentBlockStop", _INDEX: index}) for index in unended)
    new = [block for block in blocks_of(document) if block.keys() & {"text", "toolUse"}]
    return stops + _write_blocks(document, new, max(latest, default=-1) + 1)


def _write_blocks(document: Document, blocks: list[Document], first: int) -> bytes:
    """These blocks, and then the reply's end."""
    events: list[Document] = []
    for index, block in enumerate(blocks, first):
        start, deltas = _pieces(block)
        own: list[Document] = [{"type": "contentBlockStart", "start": start}] if start else []
        own += ({"type": "contentBlockDelta", "delta": delta} for delta in deltas)
        own.append({"type": "contentBlockStop"})
        events += [event | {_INDEX: index} for event in own]
    stop = {key: document[key] for key in _STOP_KEYS if key in document}
    events.append(stop | {"type": "messageStop"})
    events.append(without(document, "output", *_STOP_KEYS) | {"type": "metadata"})
    return b"".join(map(write_event, events))


def _pieces(block: Document) -> tuple[Document | None, list[Document]]:
    """A block's start, if it has one, and its deltas."""
    kind = next(iter(block), "")
    inner = as_object(block.get(kind))
    match kind:
        case "toolUse":
            return {kind: without(inner, "input")}, [{kind: {"input": as_json(inner.get("input"))}}]
        case "toolResult":
            return {kind: without(inner, "content")}, [{kind: inner.get("content")}]
        case "image":
            return {kind: {"format": inner.get("format")}}, [{kind: without(inner, "format")}]
        case "reasoningContent":
            thought = as_object(inner.get("reasoningText")) or inner
            return None, [{kind: {key: value}} for key, value in thought.items()]
        case "citationsContent":
            texts = [{"text": as_text(one.get("text"))} for one in as_objects(inner.get("content"))]
            return None, [*texts, *({"citation": c} for c in as_objects(inner.get("citations")))]
    return None, [block]
