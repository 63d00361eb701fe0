"""The geometry of the overview's stacked bars, in percent, so that they fit any width."""

import math
from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from sentinel.html.axis import Axis, round_axis
from sentinel.review.cases.overview import PeriodCounts
from sentinel.text.formats import compact, percent, utc

VERDICTS = ("inconsistent", "unscored", "consistent")
"""From the axis up: the series that matters has the level base."""
CAUSES = ("field_split", "veto", "low_score", "refusal_split", "rule_broken", "precedent")
"""The reasons that have a colour. The others are drawn as one, `rest`."""
_MAX_LABELS = 6
_FILL = 0.72


class BarSegment(Struct, frozen=True):
    series: str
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
    axis = round_axis(0, max(1, *(one.requests for one in periods)), compact, counts=True)
    return _stacked(periods, step, axis, lambda one: {n: getattr(one, n) for n in VERDICTS})


def escalation_chart(periods: Sequence[PeriodCounts], step: int) -> BarChart:
    """The escalated share of the checked requests, by reason."""

    def shares(period: PeriodCounts) -> dict[str, float]:
        counts = {name: period.reasons.get(name, 0) for name in CAUSES}
        counts["rest"] = period.escalated - sum(counts.values())
        return {name: count / period.checked for name, count in counts.items() if count}

    tallest = max(0.05, *(one.escalated / (one.checked or 1) for one in periods))
    return _stacked(periods, step, round_axis(0, tallest, lambda tick: percent(tick, 1)), shares)


def _stacked(
    periods: Sequence[PeriodCounts],
    step: int,
    axis: Axis,
    values: Callable[[PeriodCounts], Mapping[str, float]],
) -> BarChart:
    slot, hourly = 100 / len(periods), step < 86_400
    bars = []
    for index, period in enumerate(periods):
        segments, y = [], 100.0
        for name, value in values(period).items():
            if height := 100 * value / axis.ticks[-1]:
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
