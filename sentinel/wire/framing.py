"""How a stream's bytes divide into events. Each kind of stream is one `Framing`.

Under any chunking, the `raw` parts of a reader's events, joined, are exactly the bytes fed.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from sentinel.wire.document import Document, WireError, parse
from sentinel.wire.large import giving_way, slices


class Event(NamedTuple):
    raw: bytes
    data: bytes | None
    """JSON, or an end mark. None for a comment or padding."""

    @property
    def document(self) -> Document | None:
        """None unless its data is a JSON object."""
        with suppress(WireError):
            return parse(self.data) if self.data else None
        return None


class EventReader(ABC):
    """It never raises, and never searches old bytes again, so one huge event costs linear time."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    @property
    def pending(self) -> int:
        """The size of the unfinished event, which the caller must bound."""
        return len(self._buffer)

    def feed(self, chunk: bytes) -> list[Event]:
        buffer, events, start = self._buffer, [], 0
        buffer += chunk
        for end in self._ends(len(buffer) - len(chunk)):
            raw, start = bytes(buffer[start:end]), end
            events.append(Event(raw, self._data(raw)))
        del buffer[:start]
        return events

    def close(self) -> list[Event]:
        """Whatever is left, as a last event. Some servers leave out what ends theirs."""
        rest, self._buffer = bytes(self._buffer), bytearray()
        return [Event(rest, self._data(rest))] if rest else []

    @abstractmethod
    def _ends(self, searched: int) -> Iterator[int]:
        """Where events end in the buffer, of which so many bytes were there before."""

    @abstractmethod
    def _data(self, raw: bytes) -> bytes | None: ...


@dataclass(frozen=True, kw_only=True, eq=False)
class Framing:
    content_type: str
    keep_alive: bytes
    """What the SDKs skip, before a stream or between its events."""
    reader: Callable[[], EventReader]
    starts: Callable[[bytes], bool]
    """Whether a reply that begins so is such a stream."""
    write: Callable[[bytes], bytes]
    """An event with this data, to follow another."""
    with_data: Callable[[Event, bytes], bytes]
    """The event's bytes, with other data."""
    continued: Callable[[bytes], bytes] = lambda stream: stream
    """A whole stream, in the form that follows events already sent."""

    def read_events(self, stream: bytes) -> list[Event]:
        """In slices, so that a thread which reads a long one lets the event loop run."""
        reader = self.reader()
        parts = giving_way(slices(stream))
        return [event for part in parts for event in reader.feed(part)] + reader.close()

    def read_data(self, stream: bytes) -> list[bytes]:
        return [event.data for event in self.read_events(stream) if event.data]
