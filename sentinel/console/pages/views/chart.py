"""The geometry of the verdict chart, in percent, so that it fits any width."""

import math
from collections.abc import Sequence

from msgspec import Struct

from sentinel.html.axis import Axis, round_axis
from sentinel.review.cases.overview import PeriodCounts
from sentinel.text.formats import compact, utc

VERDICTS = ("inconsistent", "unscored", "consistent")
"""From the axis up: the series that matters has the level base."""
_MAX_LABELS = 6
_FILL = 0.72


class BarSegment(Struct, frozen=True):
    verdict: str
    y: float
    height: float


class Bar(Struct, frozen=True):
    x: float
    segments: tuple[BarSegment, ...]
    counts: PeriodCounts
    name: str


class BarChart(Struct, frozen=True):
    bars: tuple[Bar, ...]
    width: float
    """Of one bar."""
    axis: Axis
    labels: tuple[tuple[float, str], ...]


def verdict_chart(periods: Sequence[PeriodCounts], step: int) -> BarChart:
    tallest = max(sum(getattr(period, name) for name in VERDICTS) for period in periods)
    axis = round_axis(0, max(tallest, 1), compact, counts=True)
    slot, hourly = 100 / len(periods), step < 86_400
    bars = []
    for index, period in enumerate(periods):
        segments, y = [], 100.0
        for name in VERDICTS:
            if height := 100 * getattr(period, name) / axis.ticks[-1]:
                y -= height
                segments.append(BarSegment(name, round(y, 3), round(height, 3)))
        x = round(slot * (index + (1 - _FILL) / 2), 3)
        name = utc(period.start, "%d %b %H:%M" if hourly else "%d %b")
        bars.append(Bar(x, tuple(segments), period, name))
    every = math.ceil(len(periods) / _MAX_LABELS)
    return BarChart(
        bars=tuple(bars),
        width=round(slot * _FILL, 3),
        axis=axis,
        labels=tuple(
            (round(slot * (i + 0.5), 3), utc(periods[i].start, "%H:%M" if hourly else "%d %b"))
            for i in range(every // 2, len(periods), every)
        ),
    )
