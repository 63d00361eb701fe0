"""Server-sent events, under any chunking.

Lines are split as bytes, so a character that is cut in two, or U+2028 inside a string, is no
line break. The `raw` parts of all events, joined, are exactly the bytes fed.
"""

import re
from contextlib import suppress
from typing import NamedTuple

from sentinel.wire.document import Document, WireError, encode, parse

KEEP_ALIVE = b": held for review\n\n"

_LINE_END = rb"(?:\r\n|\n|\r(?!\n))"
_EVENT_END = re.compile(_LINE_END * 2)
_STREAM_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:data|event|id|retry)?:")
_LONGEST_END = len(b"\r\n\r\n")


class Event(NamedTuple):
    raw: bytes

    @property
    def data(self) -> bytes | None:
        """None for a comment or an event without data."""
        parts = [line[5:].removeprefix(b" ") for line in self._lines if line.startswith(b"data:")]
        return b"\n".join(parts) if parts else None

    @property
    def document(self) -> Document | None:
        """None unless its data is a JSON object."""
        with suppress(WireError):
            return parse(data) if (data := self.data) else None
        return None

    def with_data(self, data: bytes) -> bytes:
        others = [line for line in self._lines if line and not line.startswith(b"data:")]
        return b"\n".join([*others, write_event(data.replace(b"\n", b"\ndata: "))])

    @property
    def _lines(self) -> list[bytes]:
        return self.raw.removeprefix(b"\xef\xbb\xbf").splitlines()


class EventReader:
    def __init__(self) -> None:
        self._buffer = bytearray()

    @property
    def pending(self) -> int:
        """The size of the unfinished event, which the caller must bound."""
        return len(self._buffer)

    def feed(self, chunk: bytes) -> list[Event]:
        # Old bytes are not searched again, so one huge event costs linear time.
        position = max(0, len(self._buffer) - _LONGEST_END)
        self._buffer += chunk
        events, start = [], 0
        for end in _EVENT_END.finditer(self._buffer, position):
            events.append(Event(bytes(self._buffer[start : end.end()])))
            start = end.end()
        del self._buffer[:start]
        return events

    def close(self) -> list[Event]:
        """The last event, for servers that leave out its blank line."""
        rest, self._buffer = bytes(self._buffer), bytearray()
        return [Event(rest)] if rest else []


def is_stream(body: bytes) -> bool:
    return _STREAM_START.match(body) is not None


def read_events(stream: bytes) -> list[Event]:
    reader = EventReader()
    return reader.feed(stream) + reader.close()


def read_data(stream: bytes) -> list[bytes]:
    return [data for event in read_events(stream) if (data := event.data)]


def write_event(data: bytes) -> bytes:
    return b"data: " + data + b"\n\n"


def write_typed(event: Document) -> bytes:
    """An event named after its `type`. Anthropic's SDK skips one without a name."""
    return f"event: {event['type']}\n".encode() + write_event(encode(event))
