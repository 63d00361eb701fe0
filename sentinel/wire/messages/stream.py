"""A stream of events to a message, and back."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from sentinel.wire import sse
from sentinel.wire.choices import DONE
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

_ENDING = ("stop_reason", "stop_sequence", "stop_details")
_TEXT_BLOCKS = ("text", "thinking", "redacted_thinking")
_TEXT_DELTAS = ("text_delta", "thinking_delta", "signature_delta", "citations_delta")


class MessagesAssembler:
    def __init__(self) -> None:
        self._message: Document = {}
        self._usage: Document = {}
        self._blocks: dict[int, Document] = {}
        self._stopped = False

    def add(self, data: bytes) -> None:
        if self._stopped or data.startswith(DONE):
            return
        event, blocks = parse(data), self._blocks
        kind, index = event.get("type"), as_count(event.get("index"))
        if kind == "error" or event.get("error"):
            spoke = blocks or self._message.get("content")
            raise (WireError if spoke else ErrorReply)("the stream ended in an error")
        if kind == "message_start":
            self._message = as_object(event.get("message"))
            self._usage = as_object(self._message.get("usage"))
        elif kind == "content_block_start":
            blocks[index] = as_object(event.get("content_block"))
        elif kind == "content_block_delta":
            _add(blocks.setdefault(index, {"type": "text"}), as_object(event.get("delta")))
        elif kind == "message_delta":
            self._message |= as_object(event.get("delta"))
            # Counts are totals so far, and one that has not changed may be null.
            self._usage |= {k: v for k, v in as_object(event.get("usage")).items() if v is not None}
        self._stopped = kind == "message_stop"

    def finish(self) -> Document:
        message = self._message
        if not self._stopped and not message.get("stop_reason"):
            raise WireError("the stream stopped before its end")
        blocks = [_finish(self._blocks[index]) for index in sorted(self._blocks)]
        content = as_objects(message.get("content")) + blocks
        return message | {"content": content, "usage": self._usage}


def _add(block: Document, delta: Document) -> None:
    if "signature" in delta:
        block["signature"] = delta["signature"]
    elif "citation" in delta:
        merge(block, {"citations": [delta["citation"]]})
    else:
        merge(block, {key: value for key, value in delta.items() if key != "type"})


def _finish(block: Document) -> Document:
    block = join(block)
    if arguments := as_text(block.pop("partial_json", None)):
        block["input"] = arguments  # stays text if the token limit cut it off
        with suppress(WireError):
            block["input"] = parse(arguments)
    return block


def event_kind(event: Document) -> EventKind:
    match event.get("type"):
        case "message_delta" | "message_stop" | "error":
            return EventKind.ENDING
        case "content_block_delta" if as_object(event.get("delta")).get("type") in _TEXT_DELTAS:
            return EventKind.TEXT
        case "content_block_start":
            is_text = as_object(event.get("content_block")).get("type") in _TEXT_BLOCKS
            return EventKind.FRAME if is_text else EventKind.CALL
        case "message_start" if not as_object(event.get("message")).get("content"):
            return EventKind.FRAME
        case "content_block_stop" | "ping":
            return EventKind.FRAME
    return EventKind.CALL


def write_stream(body: Document, document: Document) -> bytes:
    usage = _usage(document) | {"output_tokens": 0}
    opening: Document = document | dict.fromkeys(_ENDING) | {"content": [], "usage": usage}
    start = sse.write_typed({"type": "message_start", "message": opening})
    return start + _write_blocks(document, as_objects(document.get("content")), 0)


def write_rest(body: Document, sent: Sequence[Document], document: Document) -> bytes:
    """Its thinking is left out: the client has the primary's."""
    begun, stopped = (
        {as_count(event.get("index")) for event in sent if event.get("type") in kinds}
        for kinds in (("content_block_start", "content_block_delta"), ("content_block_stop",))
    )
    stops = [{"type": "content_block_stop", "index": index} for index in sorted(begun - stopped)]
    new = [b for b in as_objects(document.get("content")) if b.get("type") in ("text", "tool_use")]
    first = max(begun, default=-1) + 1
    return b"".join(map(sse.write_typed, stops)) + _write_blocks(document, new, first)


def _write_blocks(document: Document, blocks: list[Document], first: int) -> bytes:
    """These blocks, and then the message's end."""
    events: list[Document] = []
    for index, block in enumerate(blocks, first):
        events += (event | {"index": index} for event in _block_events(block))
    ending = {key: document.get(key) for key in _ENDING}
    events.append({"type": "message_delta", "delta": ending, "usage": _usage(document)})
    return b"".join(map(sse.write_typed, [*events, {"type": "message_stop"}]))


def _usage(document: Document) -> Document:
    return {"input_tokens": 0, "output_tokens": 0} | as_object(document.get("usage"))


def _block_events(block: Document) -> Iterator[Document]:
    """Many clients read only the deltas, so a block starts empty wherever it has any."""
    opening, deltas = dict(block), []
    if citations := as_objects(block.get("citations")):
        opening["citations"] = []
        deltas += [{"type": "citations_delta", "citation": citation} for citation in citations]
    for key in ("text", "thinking", "signature"):
        if isinstance(block.get(key), str):
            opening[key] = ""
            deltas.append({"type": f"{key}_delta", key: block[key]})
    if "input" in block:
        opening["input"] = {}
        deltas.append({"type": "input_json_delta", "partial_json": as_json(block["input"])})
    yield {"type": "content_block_start", "content_block": opening}
    yield from ({"type": "content_block_delta", "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop"}
