"""A chart's axis. Places are in percent of its length, so that a chart fits any screen."""

import math
from collections.abc import Callable
from dataclasses import dataclass

_STEPS = 4


@dataclass(frozen=True)
class Axis:
    ticks: tuple[float, ...]
    name: Callable[[float], str] = str
    """Writes a tick's label."""
    contrast: bool = False
    """It shows differences, which are read against a zero line."""

    def x(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        return round(100 * (min(max(value, low), high) - low) / (high - low), 1)

    def y(self, value: float) -> float:
        """From the top, as in SVG."""
        return round(100 - self.x(value), 1)

    @property
    def labels(self) -> list[tuple[float, str]]:
        return [(self.x(tick), self.name(tick)) for tick in self.ticks]


def round_axis(
    low: float,
    high: float,
    name: Callable[[float], str],
    *,
    contrast: bool = False,
    counts: bool = False,
) -> Axis:
    """From `low` to a higher `high`, in about four round steps. Those of `counts` are whole."""
    least = max((high - low) / _STEPS, 1 if counts else 0)
    power = 10.0 ** math.floor(math.log10(least))
    sizes = (1, 2, 5, 10) if counts else (1, 2, 2.5, 5, 10)
    step = next(size * power for size in sizes if size * power >= least * (1 - 1e-9))
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    if contrast:  # room on both sides, so that the zero line is not taken for the plot's edge
        first, last = min(first, -1), max(last, 1)
    return Axis(tuple(step * index for index in range(first, last + 1)), name, contrast)
