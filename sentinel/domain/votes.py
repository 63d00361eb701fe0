"""What a record remembers of the answers' votes: enough to judge the request again, and no text.

A value is a keyed hash of its canonical form. Each tuple has an entry for each answer, in the order
of drawing with the primary first, so its first N entries are the vote of `samples: N`.
"""

from typing import Any

from msgspec import Struct

from sentinel.domain.answer import Source

LEFT_OUT = ""
"""The vote of an answer that leaves the field out, or gives null."""
HASHED = "#"
"""Starts a part of a path that only the model named, which is kept as a keyed hash."""


class RecordedField(Struct, frozen=True, kw_only=True, omit_defaults=True):
    path: str
    """With the tool's name first, if it is an argument."""
    decision: bool
    """Under the route's settings at the time."""
    values: tuple[str | None, ...]
    """None where the answer has no vote: it is empty, was cut off, or calls another tool."""
    inferred: bool = False
    """Whether it is a decision field with no settings at all. Free text is not."""
    tool: str | None = None
    readable: dict[str, Any] = {}
    """By hash, values that the request's schema or the route's settings list, cast or not."""
    aliases: dict[str, str] = {}
    """The hashes of other spellings, such as `True Positive` for `TP`, each with its value's."""
    type: str | None = None
    """What its values were read as. Another value must be hashed as the same type."""
    unordered: bool = False
    """Whether it is a list in which the order does not count."""
    batch: bool = False
    """Whether the primary has it in each of several items or calls, so that its vote is a list."""
    closed: bool = False
    """Whether the request says which values it may have."""
    tolerant: bool = False
    """Whether it has a `tolerance`, under which a value with another hash may still be equal."""

    @property
    def keys(self) -> tuple[str, ...]:
        """The path's parts, without the tool."""
        return tuple(self.path.removeprefix(f"{self.tool}." if self.tool else "").split("."))

    def agreement(self, samples: int | None = None) -> float:
        """The primary's share of the votes among the first `samples` answers."""
        cast = [value for value in self.values[:samples] if value is not None]
        return cast.count(cast[0]) / len(cast)


class Votes(Struct, frozen=True, kw_only=True, omit_defaults=True):
    clusters: tuple[int | None, ...]
    """Answers with the same number mean the same as a whole. None for one that has no vote."""
    fields: tuple[RecordedField, ...] = ()
    """Those on which the primary votes, decision fields first. Empty for prose."""
    sources: tuple[Source, ...] = ()
    """Empty if every answer after the primary is a plain sample."""
    complete: bool = True
    """False if fields or answers were left out to bound the size, or an answer was cut off."""
    candidate: bytes | None = None
    """On a route with precedents, a packed `Candidate`. The store keeps it in its own table."""
