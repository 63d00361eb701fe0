"""Merge a stream's deltas into the object that they spell out."""

from typing import Any

from sentinel.wire.document import Document, as_text

# Strings under these keys name something, and some servers repeat them in every chunk.
_NAMES = ("role", "id", "type", "name")


class Text:
    """A string still arriving. As UTF-8 it grows in linear time, with no object for each piece."""

    __slots__ = ("_bytes", "_width")

    def __init__(self, start: str = "") -> None:
        self._bytes, self._width = bytearray(), 1
        if start:
            self.add(start)

    def add(self, piece: str) -> None:
        self._bytes += piece.encode()
        if not piece.isascii():
            self._width = 4

    def __str__(self) -> str:
        return self._bytes.decode()

    def __sizeof__(self) -> int:
        """At most that of the string that it becomes."""
        return object.__sizeof__(self) + len(self._bytes) * self._width


def merge(whole: Document, delta: Document) -> None:
    """Strings and lists grow, objects merge, and anything else replaces what was there."""
    for key, value in delta.items():
        known = whole.get(key)
        if value is None:
            continue
        if key in _NAMES:
            whole[key] = known or value
        elif isinstance(value, str):
            if not isinstance(known, Text):
                known = whole[key] = Text(as_text(known))
            known.add(value)
        elif isinstance(value, dict):
            if not isinstance(known, dict):
                known = whole[key] = {}
            merge(known, value)
        elif isinstance(value, list) and isinstance(known, list):
            known.extend(value)
        else:
            whole[key] = value


def join(whole: Document) -> Document:
    def finished(value: Any) -> Any:
        if isinstance(value, Text):
            return str(value)
        return join(value) if isinstance(value, dict) else value

    return {key: finished(value) for key, value in whole.items()}
