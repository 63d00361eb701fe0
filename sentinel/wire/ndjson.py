"""Newline-delimited JSON. An unstreamed reply on one line reads as a stream of one event."""

import re
from collections.abc import Iterator

from sentinel.wire.framing import EventReader, Framing

# An indented reply breaks its line after the brace.
_STREAM_START = re.compile(rb'\s*\{[ \t]*"')


class _LineReader(EventReader):
    def _ends(self, searched: int) -> Iterator[int]:
        while searched := self._buffer.find(b"\n", searched) + 1:
            yield searched

    def _data(self, raw: bytes) -> bytes | None:
        return raw.strip() or None


def write_line(data: bytes) -> bytes:
    """Ollama's Python SDK also breaks lines at these, which JSON leaves unescaped."""
    for character in "\x85\u2028\u2029":
        data = data.replace(character.encode(), rb"\u%04x" % ord(character))
    return data + b"\n"


NDJSON = Framing(
    content_type="application/x-ndjson",
    keep_alive=b" ",  # it joins the next line, because clients take a blank line for bad JSON
    reader=_LineReader,
    starts=lambda reply: _STREAM_START.match(reply) is not None,
    write=write_line,
    with_data=lambda event, data: write_line(data),
)
