"""Read a reply's decompressed bytes into its unstreamed document, whole or as they arrive.

The reply's own form decides whether it is a stream, as some servers ignore `stream`. The document,
or the error, is the same under any chunking.
"""

from copy import copy

from sentinel.wire.dialect import Dialect
from sentinel.wire.document import Document, WireError, parse
from sentinel.wire.framing import Event
from sentinel.wire.large import giving_way, slices

STEP_BYTES = 4096
"""To read before others get a turn: about twenty events."""

_TOO_DEEP = "the JSON is nested too deeply"
_START_BYTES = 4096
"""A stream that does not show itself this soon is read at its end."""


class ReplyReader:
    """Of a stream it keeps only the unfinished event, and what the document needs of the others."""

    def __init__(self, dialect: Dialect, body: Document) -> None:
        self.assembler = dialect.assembler()
        self._framing = dialect.framing(body)
        self._events = self._framing.reader()
        self._head: bytearray | None = bytearray()
        """The reply so far, until it shows itself to be a stream."""
        self._failure: WireError | None = None

    @property
    def pending(self) -> int:
        """The bytes that are kept unread, which the next call may have to parse."""
        if self._head is not None:
            return len(self._head)
        return 0 if self._failure else self._events.pending

    def feed(self, chunk: bytes) -> None:
        """What is wrong with the reply is raised only by `finish`."""
        if self._head is not None:
            early = len(self._head) < _START_BYTES
            self._head += chunk
            if not (early and self._framing.starts(chunk := bytes(self._head))):
                return
            self._head = None
        if not self._failure:
            self._add(self._events.feed(chunk))

    def finish(self) -> Document:
        if self._head is not None:
            data, self._head = bytes(self._head), None
            if not self._framing.starts(data):
                return parse(data)
            self.feed_all(data)
        if not self._failure:
            self._add(self._events.close())
        if self._failure:
            raise copy(self._failure)
        try:
            return self.assembler.finish()
        except RecursionError:
            raise WireError(_TOO_DEEP) from None

    def feed_all(self, data: bytes) -> None:
        """In slices, so that a thread which reads a long stream lets the event loop run."""
        size = 2 * STEP_BYTES
        for part in giving_way(slices(data, size)) if len(data) > size else [data]:
            self.feed(part)

    def _add(self, events: list[Event]) -> None:
        try:
            for event in events:
                if event.data:
                    self.assembler.add(event.data)
        except RecursionError:
            self._failure = WireError(_TOO_DEEP)
        except WireError as error:
            self._failure = copy(error)  # its traceback would keep the reader in a cycle


def read_document(dialect: Dialect, data: bytes, body: Document) -> Document:
    """Read a whole reply."""
    if not dialect.framing(body).starts(data):
        return parse(data)
    reader = ReplyReader(dialect, body)
    reader.feed_all(data)
    return reader.finish()
