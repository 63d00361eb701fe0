"""The caps on samples and memory, and the counters and token buckets that enforce them."""

import sys
from collections.abc import Callable
from typing import Self

from pydantic import ByteSize, Field, field_validator

from sentinel.domain.options import Options

MIB = 1024 * 1024

# `observe` may use this much of a shared cap, so that routes that enforce are served first.
OBSERVE_SHARE = 0.8

SMALL_BYTES = 64 * 1024
"""So little memory is never refused: the request's sockets may take as much."""

SAMPLE_BYTES = 16 * 1024
"""What a sample in flight takes apart from its bodies: its socket, tasks and headers."""
TLS_BYTES = 40 * 1024
"""What TLS adds to a connection to an upstream, before its buffers have grown."""

_OVERDRAFT_SHARE, _OVERDRAFT_BYTES = 1.1, 8 * MIB


class Limits(Options):
    max_request_bytes: ByteSize = Field(ByteSize(64 * MIB), gt=0)
    max_reply_bytes: ByteSize = Field(ByteSize(32 * MIB), gt=0)
    max_buffered_bytes: ByteSize = Field(ByteSize(512 * MIB), gt=0)
    max_open_requests: int | None = Field(None, ge=1)
    max_samples_in_flight: int = Field(5120, ge=0)
    sample_tokens_per_minute: int | None = Field(None, ge=1)
    max_holds: int = Field(2000, ge=0)
    client_timeout: float = Field(30.0, gt=0, allow_inf_nan=False)

    @field_validator("max_open_requests", mode="before")
    @classmethod
    def _no_switch(cls, value: object) -> object:
        if isinstance(value, bool):  # `true` would be a cap of one
            raise ValueError("should be a number of requests, or null for no cap")
        return value


class Pool:
    """A quantity that all requests share."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.used = 0
        self.ceiling = sys.maxsize
        """What the machine allows just now, whatever the size."""
        self.recallable: dict[Lease, Callable[[], None]] = {}

    @property
    def overdraft(self) -> int:
        """How far what could not be refused has taken it past its size and a margin."""
        return max(0, self.used - int(self.size * _OVERDRAFT_SHARE) - _OVERDRAFT_BYTES)

    def cap(self, ceiling: int) -> None:
        """Recall what is over the ceiling: `observe` before `enforce`, and the newest first."""
        self.ceiling = ceiling
        if self.used > ceiling:
            leases = sorted(self.recallable, key=lambda lease: not lease.urgent)
            over = sum(lease.held for lease in leases) - ceiling
            for lease in reversed(leases):
                if over > 0:
                    over -= lease.held
                    self.recallable.pop(lease)()


class Lease:
    """One request's part of a pool."""

    __slots__ = ("_pool", "held", "urgent")

    def __init__(self, pool: Pool, *, urgent: bool, held: int = 0) -> None:
        """`held` is charged at once."""
        self._pool, self.urgent, self.held = pool, urgent, held
        pool.used += held

    def fits(self, amount: int) -> bool:
        pool = self._pool
        # An idle pool is whole even to `observe`, or a small cap would never admit it.
        share = 1.0 if self.urgent or pool.used == self.held else OBSERVE_SHARE
        return pool.used + amount <= min(pool.size, pool.ceiling) * share

    def take(self, amount: int) -> bool:
        if fits := self.fits(amount):
            self.charge(amount)
        return fits

    def charge(self, amount: int) -> None:
        """Count what cannot be refused, whether or not it fits."""
        self._pool.used += amount
        self.held += amount

    def on_recall(self, give_up: Callable[[], None]) -> None:
        """Until all is given back, the pool may call this, which must see to that soon."""
        self._pool.recallable[self] = give_up

    def give(self, amount: int) -> None:
        if amount < self.held:
            self._pool.used -= amount
            self.held -= amount
        else:
            self.close()

    def close(self) -> None:
        pool = self._pool
        pool.used -= self.held
        self.held = 0
        if pool.recallable:
            pool.recallable.pop(self, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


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
