"""A cap on the tokens that samples use in a minute."""

from sentinel.sampling.limits import OBSERVE_SHARE


class TokenBudget:
    """A token bucket. A wave is charged an estimate at once, and the difference when it ends."""

    def __init__(self, per_minute: int, now: float) -> None:
        self.per_minute = per_minute
        self._level = float(per_minute)
        self._at = now

    def affords(self, tokens: int, now: float, *, urgent: bool) -> bool:
        refill = (now - self._at) * self.per_minute / 60
        self._level, self._at = min(self._level + refill, self.per_minute), now
        reserve = 0 if urgent else (1 - OBSERVE_SHARE) * self.per_minute
        return self._level - tokens >= reserve

    def charge(self, tokens: int) -> None:
        self._level -= tokens
