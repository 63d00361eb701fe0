"""Merge a stream's deltas into the object that they spell out."""

from typing import Any

from sentinel.wire.document import Document

# Strings under these keys name something, and some servers repeat them in every chunk.
_NAMES = ("role", "id", "type", "name")


class _Pieces(list[str]):
    """A string still arriving. Joining once keeps a long stream linear."""


def merge(whole: Document, delta: Document) -> None:
    """Strings and lists grow, objects merge, and anything else replaces what was there."""
    for key, value in delta.items():
        known = whole.get(key)
        if value is None:
            continue
        if key in _NAMES:
            whole[key] = known or value
        elif isinstance(value, str):
            if not isinstance(known, _Pieces):
                known = whole[key] = _Pieces([known] if isinstance(known, str) else [])
            known.append(value)
        elif isinstance(value, dict):
            if not isinstance(known, dict):
                known = whole[key] = {}
            merge(known, value)
        elif isinstance(value, list) and type(known) is list:
            known.extend(value)
        else:
            whole[key] = value


def join(whole: Document) -> Document:
    def finished(value: Any) -> Any:
        if isinstance(value, _Pieces):
            return "".join(value)
        return join(value) if isinstance(value, dict) else value

    return {key: finished(value) for key, value in whole.items()}
