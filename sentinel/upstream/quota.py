"""One credential's quota at an upstream, read from its 429s and rate-limit headers."""

import math
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

FIRST_BACKOFF = 5.0
MAX_BACKOFF = 300.0
BACK_OFF = (429, 529)
"""529 is Anthropic's "overloaded"."""

_HEADERS = {
    "requests": ("x-ratelimit-{}-requests", "anthropic-ratelimit-requests-{}", "x-ratelimit-{}"),
    "tokens": ("x-ratelimit-{}-tokens", "anthropic-ratelimit-tokens-{}"),
}
_NAMES = [
    (unit, name.format("limit"), name.format("remaining"))
    for unit, names in _HEADERS.items()
    for name in names
]


class Quota:
    """Times are Unix seconds, since `Retry-After` may be a date."""

    def __init__(self) -> None:
        self._paused_until = 0.0
        self._backoff = FIRST_BACKOFF
        self._reported: dict[str, tuple[float, float]] = {}
        self._in_flight = {"requests": 0, "tokens": 0}

    def hear(self, status: int, headers: Mapping[str, str], now: float) -> None:
        for unit, limit_name, remaining_name in _NAMES:
            if limit_name in headers:
                limit, remaining = _number(headers, limit_name), _number(headers, remaining_name)
                if limit and remaining is not None:
                    self._reported[unit] = (limit, remaining)
        if status in BACK_OFF:
            wait = retry_after(headers, now)
            if wait is None:
                if self.paused(now):
                    return  # the rest of a wave that has already been counted
                wait, self._backoff = self._backoff, min(2 * self._backoff, MAX_BACKOFF)
            self._paused_until = max(self._paused_until, now + min(max(wait, 1.0), MAX_BACKOFF))
        elif now > self._paused_until + self._backoff:
            self._backoff = FIRST_BACKOFF

    def paused(self, now: float) -> bool:
        return now < self._paused_until

    def spares(self, requests: int, tokens: int, reserve: float) -> bool:
        """Whether the reserve is still whole after this wave and those in flight."""
        wanted = {"requests": requests, "tokens": tokens}
        return all(
            remaining - self._in_flight[unit] - wanted[unit] >= reserve * limit
            for unit, (limit, remaining) in self._reported.items()
        )

    def count(self, requests: int, tokens: int) -> None:
        """Add samples that the headers may not show yet; negative amounts take them off again."""
        self._in_flight["requests"] += requests
        self._in_flight["tokens"] += tokens


def retry_after(headers: Mapping[str, str], now: float) -> float | None:
    """The seconds that a reply asks to wait, by a number or a date."""
    if (milliseconds := _number(headers, "retry-after-ms")) is not None:
        return milliseconds / 1000
    if (seconds := _number(headers, "retry-after")) is not None:
        return seconds
    try:
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - now)
    except (ValueError, OverflowError):
        return None


def _number(headers: Mapping[str, str], name: str) -> float | None:
    try:
        value = float(headers.get(name, ""))
    except ValueError:
        return None
    return value if math.isfinite(value) and value >= 0 else None
