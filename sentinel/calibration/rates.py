"""A share with its 95% interval."""

import math

from msgspec import Struct

Z = 1.959964


class Rate(Struct, frozen=True):
    estimate: float
    lower: float
    upper: float
    count: int
    """The labels behind it."""


def rate_of(hits: int, count: int) -> Rate | None:
    """Wilson's interval with continuity correction, which errs on the wide side."""
    if not count:
        return None

    def edge(shifted: float, sign: int) -> float:
        spread = Z * math.sqrt(shifted * (1 - shifted / count) + Z**2 / 4)
        return (shifted + Z**2 / 2 + sign * spread) / (count + Z**2)

    lower = edge(hits - 0.5, -1) if hits else 0.0
    upper = edge(hits + 0.5, +1) if hits < count else 1.0
    return Rate(hits / count, lower, upper, count)
