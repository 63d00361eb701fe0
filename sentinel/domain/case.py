"""A request kept for a person, and what the person decided."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from sentinel.domain.answer import Answer, ToolCall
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
    tool_calls: tuple[ToolCall, ...] | None = None
    """For `replace`: the calls to serve. To the proxy, `answer` says whose reply carries them."""

    @property
    def written(self) -> Answer | None:
        """What an analyst wrote, if anything."""
        if self.content is None and self.tool_calls is None:
            return None
        return Answer(self.content or "", self.tool_calls or ())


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
