"""Earlier requests whose true answer people established. Nothing here holds text."""

from enum import IntEnum
from typing import Any

from msgspec import Struct, msgpack

SIGNAL = "precedents"
DOUBTED = 0.5
"""Under this signal, the precedents speak against an answer."""
FROM_FILE = "file:"
"""Starts the id of a route's precedent that is from its file, and not from the store."""


class Vector(Struct, frozen=True, array_like=True, gc=False):
    """A request, as keyed hashes of its terms."""

    entries: bytes
    """Sorted 32-bit words, little-endian: a term, the sentence or field that has it, and which."""
    digest: int
    """Equal for requests that differ in nothing but layout, ids and timestamps."""
    whole: bool = True
    """False if the request was too long, so that only its two ends are here."""
    exact: int = 0
    """Like `digest`, but with its ids and times, which may be just what is asked about."""
    with_system: bool = False
    """Whether the entries include the system prompt's."""


class MarkKind(IntEnum):
    LABEL = 0
    """A class that like requests share: a verdict, a tool, or a label that a person named."""
    OPTION = 1
    """Any other choice among few, such as a flag. One word of a request may settle it."""
    RATING = 2
    """A step on a scale. Someone who judges a whole answer may not have minded it."""
    VALUE = 3
    """One of many values, so another request may well have another."""
    WORDS = 4
    """What prose adds to the question."""


class Mark(Struct, frozen=True, array_like=True, gc=False):
    """One thing that an answer decides, as keyed hashes."""

    paths: tuple[str, ...]
    """The field's path and then, for an argument, the path without its tool."""
    values: tuple[str, ...]
    """Each spelling of the value. For `WORDS`, each word."""
    kind: MarkKind
    copied: int | None = None
    """For a name that stands in its request: the term of its first word."""


Marks = tuple[Mark, ...]


class Candidate(Struct, frozen=True, array_like=True):
    """What a scored request leaves, so that a label can make a precedent of it."""

    vector: Vector
    answers: tuple[Marks, ...]
    """The primary's first. Empty for a sample that agrees with it."""
    fields: dict[str, Any]
    """The route's `FieldRules`, by which an analyst's own answer is to be read."""


class Ruling(Struct, frozen=True, array_like=True):
    right: Marks = ()
    """The true values, or those of an answer that was judged right."""
    wrong: Marks = ()
    """Those of an answer that was judged wrong. Nobody said which of them was."""


_read_ruling = msgpack.Decoder(Ruling).decode


class Precedent(Struct, frozen=True, array_like=True, gc=False):
    id: str
    vector: Vector
    packed: bytes = msgpack.encode(Ruling())
    """Its ruling. As objects, those of a full index would take more memory than the vectors."""

    @property
    def ruling(self) -> Ruling:
        return _read_ruling(self.packed)


class Citation(Struct, frozen=True):
    """A precedent that bears on the primary."""

    id: str
    similarity: float
    agrees: bool


class PrecedentCheck(Struct, frozen=True):
    """What the near precedents say of a request's answers."""

    signal: float | None = None
    """None if they say nothing of the primary."""
    cited: tuple[Citation, ...] = ()
    """The nearest first."""
    doubted: tuple[int, ...] = ()
    """The answers that they speak against."""
    missed: bool = False
    """Whether the look-up failed or was given up, so that nothing is known."""
