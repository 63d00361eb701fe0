"""Keyed hashes of field values, equal where the scorer would find the values equal.

Records keep these hashes, so what goes into one is a stored format.
"""

import hashlib
from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import Any

from sentinel.domain.votes import HASHED, LEFT_OUT, RecordedField, Votes
from sentinel.scoring.decisions.labels import abbreviated
from sentinel.scoring.decisions.paths import names, plain
from sentinel.scoring.decisions.values import canonical

_BYTES = 6
_MAX_READ_CHARS = 500
"""A longer text is hashed as it stands but for its spacing, which bounds the time."""


def hash_value(
    secret: bytes, value: Any, type: str | None = None, *, unordered: bool = False
) -> str:
    """`tp`, ` TP ` and `TP (True Positive)` have one hash, as have `"1"`, `1.0` and `[1]`."""
    if isinstance(value, list | tuple):
        items = [hash_value(secret, item, type) for item in value]
        if len(items) < 2:
            return items[0] if items else LEFT_OUT
        return _hash(secret, b"list", ",".join(sorted(items) if unordered else items))
    if value is None:
        return LEFT_OUT
    if isinstance(value, str):
        if len(value) > _MAX_READ_CHARS:
            return _hash(secret, b"text", " ".join(value.split()))
        value = abbreviated(value) if type in (None, "label") else value
    return _hash(secret, b"value", _spelt(canonical(value, type)))


def hash_for(secret: bytes, field: RecordedField, value: Any) -> str:
    """The vote that an answer with this value would have cast on a recorded field."""
    found = hash_value(secret, value, field.type, unordered=field.unordered)
    return field.aliases.get(found, found)


def hash_key(secret: bytes, key: str) -> str:
    """Stands for one part of a path."""
    return HASHED + _hash(secret, b"key", key)


def fields_at(secret: bytes, votes: Votes, path: str) -> list[RecordedField]:
    """The recorded fields that a path names, as it would in a route's settings."""
    known = {hash_key(secret, key): key for key in plain(path).split(".")}

    def unhashed(keys: Iterable[str]) -> tuple[str, ...]:
        return tuple(known.get(key, key) for key in keys)

    return [
        field
        for field in votes.fields
        if names(
            (path,), field.tool and ".".join(unhashed(field.tool.split("."))), unhashed(field.keys)
        )
    ]


def _hash(secret: bytes, kind: bytes, text: str) -> str:
    data = text.encode(errors="surrogatepass")
    return hashlib.blake2b(data, key=secret, person=b"vote-" + kind, digest_size=_BYTES).hexdigest()


def _spelt(form: Hashable) -> str:
    """The same for equal forms in every process, which `repr` is not for sets and numbers."""
    if isinstance(form, tuple):
        return f"({','.join(map(_spelt, form))})"
    if isinstance(form, frozenset):
        return f"{{{','.join(sorted(map(_spelt, form)))}}}"
    if isinstance(form, int | Fraction) or (isinstance(form, float) and form - form == 0):
        return "{:x}/{:x}".format(*form.as_integer_ratio())  # Hex has no limit on its digits.
    return ascii(form)
