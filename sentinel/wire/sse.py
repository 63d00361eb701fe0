"""Server-sent events.

Lines are split as bytes, so a character that is cut in two, or U+2028 inside a string, is no
line break.
"""

import re
from collections.abc import Iterator

from sentinel.wire.document import Document, encode
from sentinel.wire.framing import Event, EventReader, Framing

_LINE_END = rb"(?:\r\n|\n|\r(?!\n))"
_EVENT_END = re.compile(_LINE_END * 2)
_STREAM_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:data|event|id|retry)?:")
_LONGEST_END = len(b"\r\n\r\n")


class _SseReader(EventReader):
    def _ends(self, searched: int) -> Iterator[int]:
        return map(re.Match.end, _EVENT_END.finditer(self._buffer, max(0, searched - _LONGEST_END)))

    def _data(self, raw: bytes) -> bytes | None:
        parts = [line[5:].removeprefix(b" ") for line in _lines(raw) if line.startswith(b"data:")]
        return b"\n".join(parts) if parts else None


def _lines(raw: bytes) -> list[bytes]:
    return raw.removeprefix(b"\xef\xbb\xbf").splitlines()


def _with_data(event: Event, data: bytes) -> bytes:
    others = [line for line in _lines(event.raw) if line and not line.startswith(b"data:")]
    return b"\n".join([*others, write_event(data.replace(b"\n", b"\ndata: "))])


def write_event(data: bytes) -> bytes:
    return b"data: " + data + b"\n\n"


def write_typed(event: Document) -> bytes:
    """An event named after its `type`. Anthropic's SDK skips one without a name."""
    return f"event: {event['type']}\n".encode() + write_event(encode(event))


SSE = Framing(
    content_type="text/event-stream; charset=utf-8",
    keep_alive=b": held for review\n\n",
    reader=_SseReader,
    starts=lambda reply: _STREAM_START.match(reply) is not None,
    write=write_event,
    with_data=_with_data,
)
