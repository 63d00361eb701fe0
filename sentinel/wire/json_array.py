"""A stream that is one JSON array, sent an object at a time.

An event begins with the bracket or the comma before its object. The closing bracket is the last.
"""

import re
from collections.abc import Iterable, Iterator

from sentinel.wire.document import Document, encode
from sentinel.wire.framing import EventReader, Framing

_STREAM_START = re.compile(rb"\s*\[")
_MARK = re.compile(rb'["{}]')
_STRING_BODY = re.compile(rb'(?:[^"\\]++|\\.)*+', re.DOTALL)
_BETWEEN = b"[], \t\r\n"


class _ArrayReader(EventReader):
    def __init__(self) -> None:
        super().__init__()
        self._depth = 0
        self._in_string = self._in_escape = False

    def _ends(self, searched: int) -> Iterator[int]:
        buffer, position = self._buffer, searched - self._in_escape
        while True:
            if self._in_string:
                body = _STRING_BODY.match(buffer, position)
                assert body
                self._in_escape = buffer.startswith(b"\\", body.end())
                if not buffer.startswith(b'"', body.end()):
                    return
                position, self._in_string = body.end() + 1, False
            if not (mark := _MARK.search(buffer, position)):
                return
            position = mark.end()
            if mark[0] == b'"':
                self._in_string = True
            elif mark[0] == b"{":
                self._depth += 1
            elif self._depth:
                self._depth -= 1
                if not self._depth:
                    yield position

    def _data(self, raw: bytes) -> bytes | None:
        return raw.lstrip(_BETWEEN) or None


def write_array(events: Iterable[Document]) -> bytes:
    return b"[" + b",\r\n".join(map(encode, events)) + b"]"


JSON_ARRAY = Framing(
    content_type="application/json",
    keep_alive=b"\n",
    reader=_ArrayReader,
    starts=lambda reply: _STREAM_START.match(reply) is not None,
    write=lambda data: b",\r\n" + data,
    with_data=lambda event, data: event.raw.removesuffix(event.data or b"") + data,
    continued=lambda stream: b",\r\n" + stream.removeprefix(b"["),
)
