"""An axis with round ticks. Places are in percent of its length."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from sentinel.audit.report import Figure, Measure

_STEPS = 4
_LARGEST = 1e300
_SMALLEST = 1e-9


@dataclass(frozen=True)
class Scale:
    ticks: tuple[float, ...]
    share: bool
    contrast: bool

    def at(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        return round(100 * (min(max(value, low), high) - low) / (high - low), 1)

    def name(self, tick: float) -> str:
        value = 100 * tick if self.share else tick
        text = f"{value:{'+' if self.contrast and tick else ''},.6g}"
        return f"{text}%" if self.share and not self.contrast else text


def scale_of(measure: Measure, figures: Iterable[Figure], contrast: bool) -> Scale:
    """It holds zero and every interval. A level with limits has all its range, unless it keeps to
    a small part of it."""
    ends = (end for one in figures for end in (one.estimate, one.low, one.high))
    values = [0.0, *(min(max(end, -_LARGEST), _LARGEST) for end in ends if end is not None)]
    low, high = min(values), max(values)
    least, most = measure.limits or (0.0, math.inf)
    if not contrast and math.isfinite(most - least) and high - low > (most - least) / 4:
        low, high = min(low, least), max(high, most)
    if high - low < _SMALLEST:
        low, high = -1.0 if contrast else 0.0, 1.0
    step = _round_up((high - low) / _STEPS)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    if contrast:  # room on both sides, so that the zero line is not taken for the plot's edge
        first, last = min(first, -1), max(last, 1)
    ticks = tuple(step * index for index in range(first, last + 1))
    return Scale(ticks, measure.unit == "share", contrast)


def _round_up(step: float) -> float:
    power = 10.0 ** math.floor(math.log10(step))
    return next(size * power for size in (1, 2, 2.5, 5, 10) if size * power >= step * (1 - 1e-9))
