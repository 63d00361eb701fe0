"""A chart of figures along an ordered label: a line and a band for each model."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from sentinel.audit.output.html.entry import FigureEntry
from sentinel.html.axis import Axis
from sentinel.text.formats import short

_MARGIN = 4
_CHARACTER = 2.8
"""A character's width in percent, in the narrowest chart."""


@dataclass(frozen=True)
class LinePoint:
    entry: FigureEntry
    x: float
    y: float | None
    """From the top, as in SVG."""
    span: tuple[float, float] | None


@dataclass(frozen=True)
class Series:
    """Lines and bands break where a figure has no estimate, or no interval."""

    marker: int | None
    points: Sequence[LinePoint]

    @property
    def lines(self) -> list[str]:
        runs = self._runs(lambda point: point.y is not None)
        return [" ".join(f"{point.x},{point.y}" for point in run) for run in runs if len(run) > 1]

    @property
    def bands(self) -> list[str]:
        outlines = []
        for run in self._runs(lambda point: point.span is not None):
            edges = ((run, 0), (run[::-1], 1))
            corners = (f"{p.x},{p.span[end]}" for side, end in edges for p in side if p.span)
            outlines.append(" ".join(corners))
        return outlines

    def _runs(self, test: Callable[[LinePoint], bool]) -> list[list[LinePoint]]:
        return [list(run) for passes, run in groupby(self.points, test) if passes]


@dataclass(frozen=True)
class LineChart:
    title: str
    ticks: Sequence[tuple[float, str]]
    series: Sequence[Series]


def chart(title: str, steps: Mapping[str, Sequence[FigureEntry]], axis: Axis) -> LineChart:
    places = _places(list(steps))
    found: dict[str, list[LinePoint]] = {entry.model: [] for row in steps.values() for entry in row}
    for step, x in places.items():
        for entry in steps[step]:
            one = entry.figure
            y = None if one.estimate is None else axis.y(one.estimate)
            ends = tuple(axis.y(end) for end in (one.low, one.high) if end is not None)
            found[entry.model].append(LinePoint(entry, x, y, ends if len(ends) == 2 else None))
    series = [Series(points[0].entry.marker, points) for points in found.values()]
    return LineChart(title, _ticks(places), series)


def _places(steps: Sequence[str]) -> dict[str, float]:
    """Numbers lie where their values put them; other steps evenly, in the report's order."""
    try:
        values = [float(step) for step in steps]
    except ValueError:
        values = []
    if len(set(values)) < len(steps) or not math.isfinite(sum(map(abs, values))):
        values = [float(index) for index in range(len(steps))]
    low, width = min(values), max(values) - min(values)
    return {
        step: round(_MARGIN + (100 - 2 * _MARGIN) * ((value - low) / width if width else 0.5), 1)
        for value, step in sorted(zip(values, steps, strict=True))
    }


def _ticks(places: Mapping[str, float]) -> list[tuple[float, str]]:
    """As many as do not touch."""
    ticks, free = [], -math.inf
    for step, x in places.items():
        name = short(step, 12)
        half = _CHARACTER * (len(name) + 0.8) / 2
        if x - half >= free:
            ticks.append((x, name))
            free = x + half
    return ticks
