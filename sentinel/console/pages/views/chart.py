"""The geometry of the verdict chart, in percent, so that it fits any width."""

import math
from collections.abc import Sequence

from msgspec import Struct

from sentinel.console.pages.views.formats import utc
from sentinel.review import PeriodCounts

VERDICTS = ("inconsistent", "unscored", "consistent")
"""From the axis up: the series that matters has the level base."""
_MAX_LABELS = 6
_FILL = 0.72


class Block(Struct, frozen=True):
    verdict: str
    y: float
    height: float


class Bar(Struct, frozen=True):
    x: float
    blocks: tuple[Block, ...]
    counts: PeriodCounts
    name: str


class BarChart(Struct, frozen=True):
    bars: tuple[Bar, ...]
    width: float
    """Of one bar."""
    levels: tuple[tuple[float, int], ...]
    """Each grid line's y and value."""
    labels: tuple[tuple[float, str], ...]


def verdict_chart(periods: Sequence[PeriodCounts], step: int) -> BarChart:
    tallest = max(sum(getattr(period, name) for name in VERDICTS) for period in periods)
    spacing = _round_up(tallest / 4)
    top = spacing * max(math.ceil(tallest / spacing), 1)
    slot, hourly = 100 / len(periods), step < 86_400
    bars = []
    for index, period in enumerate(periods):
        blocks, y = [], 100.0
        for name in VERDICTS:
            if height := 100 * getattr(period, name) / top:
                y -= height
                blocks.append(Block(name, round(y, 3), round(height, 3)))
        x = round(slot * (index + (1 - _FILL) / 2), 3)
        name = utc(period.start, "%d %b %H:%M" if hourly else "%d %b")
        bars.append(Bar(x, tuple(blocks), period, name))
    every = math.ceil(len(periods) / _MAX_LABELS)
    return BarChart(
        bars=tuple(bars),
        width=round(slot * _FILL, 3),
        levels=tuple((round(100 - 100 * v / top, 3), v) for v in range(0, top + 1, spacing)),
        labels=tuple(
            (round(slot * (i + 0.5), 3), utc(periods[i].start, "%H:%M" if hourly else "%d %b"))
            for i in range(every // 2, len(periods), every)
        ),
    )


def _round_up(value: float) -> int:
    """To 1, 2 or 5 times a power of ten."""
    power: int = 10 ** max(math.floor(math.log10(value)), 0) if value else 1
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= value)
