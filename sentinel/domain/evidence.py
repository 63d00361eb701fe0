"""What was gathered for one request."""

from msgspec import Struct

from sentinel.domain.answer import Answer, Question
from sentinel.domain.verdict import Reason


class Evidence(Struct, frozen=True):
    answers: tuple[Answer, ...] = ()
    """The primary first, each with its source. Empty when the primary could not be read."""
    question: Question = Question()
    """Empty where the answers were not scored."""
    shortfall: Reason | None = None
    """Why samples are missing, where a cap or a deadline is the cause."""
    notes: tuple[str, ...] = ()
    """What an analyst should know about the samples."""
