"""A request kept for a person, and what the person decided."""

from enum import StrEnum
from typing import Any, Self

from msgspec import UNSET, Struct, UnsetType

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
    agent_note: str | UnsetType = UNSET
    """For `reject`: what the held client is told. A label's note is never sent."""

    @classmethod
    def stored(cls, decision: str, answer: int | None, text: str | None) -> Self:
        """A case has one text for its client: an answer, or with a rejection the note."""
        if decision == Decision.REJECT:
            return cls(Decision.REJECT, agent_note=text or UNSET)
        return cls(Decision(decision), answer, text)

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
