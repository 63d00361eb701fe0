"""Notice a chunked request's trailers, which aiohttp neither shows nor lets go of.

It keeps them until the connection's next request, and makes the last one a header of that request.
Behind a load balancer, the next request may be another client's.
"""

from aiohttp import StreamReader

_PLAIN_END = b"\r\n0\r\n\r\n"


class ChunkedBody:
    __slots__ = ("_received", "_tail", "content", "trailer_bytes")

    def __init__(self, content: StreamReader) -> None:
        self.content, self._received, self._tail = content, -1, b""
        self.trailer_bytes = 0
        """Of the reads since the last that added to the body."""

    def note(self, data: bytes) -> None:
        """After aiohttp has parsed this read."""
        self._tail = (self._tail + data[-len(_PLAIN_END) :])[-len(_PLAIN_END) :]
        grew = self.content.total_bytes != self._received
        self.trailer_bytes = 0 if grew else self.trailer_bytes + len(data)
        self._received = self.content.total_bytes

    @property
    def may_have_trailers(self) -> bool:
        """Once it has ended."""
        return self._tail != _PLAIN_END
