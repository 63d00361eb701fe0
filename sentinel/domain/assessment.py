"""What the scorer measures in a set of answers. Answers are named by index; 0 is the primary."""

from enum import StrEnum
from itertools import chain
from typing import Any

from msgspec import Struct

from sentinel.domain.precedent import Citation


class Stance(StrEnum):
    COMPLIANCE = "compliance"
    PARTIAL = "partial"
    REFUSAL = "refusal"


class FieldRules(Struct, frozen=True):
    """A route's say in how JSON and tool calls are compared. Keys are field paths."""

    decide: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    tolerance: dict[str, float] = {}
    veto: dict[str, tuple[Any, ...]] = {}
    """Values of which one vote against the primary is enough."""
    types: dict[str, str] = {}
    """The type to compare a field by, in place of the one that would be inferred."""
    scales: dict[str, tuple[Any, ...]] = {}
    """A field's values in order. Near ones are a lesser difference."""
    min_agreement: dict[str, float] = {}
    """For one field, in place of the route's."""

    @property
    def named(self) -> tuple[str, ...]:
        """The paths of the fields that the route wants compared."""
        keyed = (self.veto, self.tolerance, self.types, self.scales, self.min_agreement)
        return tuple(dict.fromkeys(chain(self.decide, *keyed)))


class UnmatchedPath(Struct, frozen=True):
    """A path in a route's `fields` that names no field."""

    path: str
    nearest: str | None = None
    """The real path that is most like it. Private, as a model may have written it."""
    hint: str | None = None
    """As much of that as is safe to log."""


class Vote(Struct, frozen=True):
    value: Any
    count: int
    answers: tuple[int, ...] = ()


class FieldVotes(Struct, frozen=True):
    path: str
    votes: tuple[Vote, ...]
    """Most votes first."""
    agreement: float
    """The share of the votes that the primary's value has."""
    decision: bool
    """Whether this is a decision field, on which a split settles the verdict."""
    min_agreement: float | None = None
    """The field's own, which holds in place of the route's and a profile's."""

    def needs(self, otherwise: float) -> float:
        return otherwise if self.min_agreement is None else self.min_agreement

    def is_split(self, min_agreement: float) -> bool:
        return self.decision and self.agreement < self.needs(min_agreement)


class Sentence(Struct, frozen=True):
    """A span of the primary's text, in code points, and how well the samples support it."""

    start: int
    end: int
    support: float


class Assessment(Struct, frozen=True):
    score: float | None
    """None when nothing could be measured."""
    usable: int
    """How many answers said something, the primary included."""
    summary: str = ""
    """The measurements in words, quoting the answers. Private."""
    signals: dict[str, float] = {}
    refusals: tuple[Stance, ...] = ()
    """One for each answer given, usable or not."""
    refusal_agreement: float = 1.0
    """The share of usable answers on the primary's side of whether to refuse."""
    fields: tuple[FieldVotes, ...] = ()
    vetoes: tuple[str, ...] = ()
    """The paths on which a sample cast a veto vote that the primary did not."""
    sentences: tuple[Sentence, ...] = ()
    clusters: tuple[tuple[int, ...], ...] = ()
    """Usable answers grouped by meaning or decision: largest first, most central member first."""
    support: tuple[float, ...] = ()
    """For each usable sample, from 0 to 1: how surely it gives the primary's answer."""
    semantic_entropy: float | None = None
    """Of the clusters' shares, in nats."""
    primary_usable: bool = True
    unmatched: tuple[UnmatchedPath, ...] = ()
    unread: bool = False
    """Whether an answer may hold a named field in a part that could not be read."""
    cut_off: int = 0
    """The usable answers that ended before a decision. All of them, if the primary did."""
    precedents: tuple[Citation, ...] = ()
    """Those behind the signal `precedents`, the nearest first."""
    doubted: tuple[int, ...] = ()
    """The answers that precedents speak against. None may be served in the primary's place."""
