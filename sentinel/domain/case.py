"""A request kept for a person, and what the person decided."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from sentinel.domain.answer import Answer
from sentinel.domain.assessment import Assessment
from sentinel.domain.record import Record


class Status(StrEnum):
    OPEN = "open"
    RESOLVED = "resolved"
    EXPIRED = "expired"


class Decision(StrEnum):
    APPROVE = "approve"
    REJECT = "reject"
    REPLACE = "replace"


class Resolution(Struct, frozen=True):
    decision: Decision
    answer: int | None = None
    """For `replace`: the index of the answer to serve."""
    content: str | None = None
    """For `replace`: the text to serve."""


class Case(Struct, frozen=True, kw_only=True):
    record: Record
    request: dict[str, Any]
    """The request's body, as the client sent it."""
    answers: tuple[Answer, ...]
    """The primary first."""
    assessment: Assessment | None
    """None when the answers were never scored."""
    explanation: str
    fingerprint: str
    """A keyed hash of the route and body: equal for repeats of one request."""
