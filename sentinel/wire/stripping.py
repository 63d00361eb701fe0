"""Take the logprobs that Sentinel asked for out of a reply, chunk by chunk."""

from sentinel.wire import sse
from sentinel.wire.dialect import Dialect
from sentinel.wire.document import WireError, encode, parse


class LogprobStripper:
    """What it cannot read, or would have to hold more than `limit` bytes of, it lets through."""

    def __init__(self, dialect: Dialect, limit: int) -> None:
        self._dialect, self._limit = dialect, limit
        self._head = bytearray()
        """A JSON reply so far, or a stream until its first line shows it to be one."""
        self._events: sse.EventReader | None = None
        self._gave_up = False

    def feed(self, chunk: bytes) -> bytes:
        if self._gave_up:
            return chunk
        if self._events is None:
            self._head += chunk
            if not sse.is_stream(bytes(self._head[:4096])):
                self._gave_up = len(self._head) > self._limit
                return self._take_head() if self._gave_up else b""
            self._events, chunk = sse.EventReader(), self._take_head()
        out = b"".join(map(self._strip_event, self._events.feed(chunk)))
        if self._events.pending > self._limit:
            self._gave_up = True
            out += b"".join(event.raw for event in self._events.close())
        return out

    def close(self) -> bytes:
        if self._events:
            return b"".join(map(self._strip_event, self._events.close()))
        return self._strip(self._take_head())

    def _take_head(self) -> bytes:
        head, self._head = bytes(self._head), bytearray()
        return head

    def _strip_event(self, event: sse.Event) -> bytes:
        data = event.data
        if not data or (stripped := self._strip(data)) is data:
            return event.raw
        return event.with_data(stripped)

    def _strip(self, data: bytes) -> bytes:
        try:
            document = parse(data)
            stripped = self._dialect.strip_logprobs(document)
            return data if stripped is document else encode(stripped)
        except (WireError, RecursionError):
            return data
