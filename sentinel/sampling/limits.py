"""The caps on samples, and the counters and token buckets that enforce them."""

from pydantic import ByteSize, Field

from sentinel.domain.options import Options

MIB = 1024 * 1024

# `observe` may use this much of a shared cap, so that routes that enforce are served first.
OBSERVE_SHARE = 0.8


class Limits(Options):
    max_request_bytes: ByteSize = Field(ByteSize(64 * MIB), gt=0)
    max_reply_bytes: ByteSize = Field(ByteSize(32 * MIB), gt=0)
    max_buffered_bytes: ByteSize = Field(ByteSize(512 * MIB), gt=0)
    max_samples_in_flight: int = Field(5120, ge=0)
    sample_tokens_per_minute: int | None = Field(None, ge=1)
    max_holds: int = Field(2000, ge=0)


class Pool:
    """A quantity that all requests share."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.used = 0


class Lease:
    """One request's part of a pool."""

    def __init__(self, pool: Pool, *, urgent: bool) -> None:
        self._pool, self.urgent = pool, urgent
        self._share = 1.0 if urgent else OBSERVE_SHARE
        self._held = 0

    def fits(self, amount: int) -> bool:
        pool = self._pool
        # An idle pool is whole even to `observe`, or a small cap would never admit it.
        return pool.used + amount <= pool.size * (self._share if pool.used > self._held else 1.0)

    def take(self, amount: int) -> bool:
        if not self.fits(amount):
            return False
        self._pool.used += amount
        self._held += amount
        return True

    def give(self, amount: int) -> None:
        amount = min(amount, self._held)
        self._pool.used -= amount
        self._held -= amount

    def close(self) -> None:
        self.give(self._held)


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
