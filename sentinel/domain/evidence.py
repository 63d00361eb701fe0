"""What was gathered for one request."""

from msgspec import Struct

from sentinel.domain.answer import Answer, Question
from sentinel.domain.precedent import PrecedentCheck
from sentinel.domain.verdict import Reason


class OtherChoices(Struct, frozen=True):
    """Those after the first, where a client's `n` is above 1. They are read only for vetoes."""

    count: int = 0
    vetoes: dict[str, int] = {}
    """Each path on which one has a veto value that the primary lacks, and the first that does."""
    unread: bool = False


class Evidence(Struct, frozen=True):
    answers: tuple[Answer, ...] = ()
    """The primary first, each with its source. Empty when the primary could not be read."""
    question: Question = Question()
    """Empty where the answers were not scored."""
    shortfall: Reason | None = None
    """Why samples are missing, where a cap or a deadline is the cause."""
    notes: tuple[str, ...] = ()
    """What an analyst should know about the samples."""
    precedents: PrecedentCheck | None = None
    """None where none were looked for."""
