"""What the review store refuses, and why. No message holds a prompt, an answer or a password."""

from sentinel.domain.errors import SentinelError


class StoreUnavailable(SentinelError):
    """The database is down, hung or full. It is tried again without anyone's help."""


class NotFound(SentinelError):
    """There is no such case, record or notification."""


class Invalid(SentinelError):
    """The caller asked for something that cannot be: an answer that the case lacks, say."""


class AlreadySettled(SentinelError):
    """Someone else's decision, or the deadline, came first."""


class Claimed(SentinelError):
    """Another analyst's lease on the case is still running."""


class Changed(SentinelError):
    """The state that the caller named is no longer the state, so nothing was done."""
