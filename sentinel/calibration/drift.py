"""A sequential test for a change in a route's scores or refusals.

Each chart is Page's CUSUM between the baseline's histogram and an exponential tilt of it. Scores
pile up at 0 and 1, where a Gaussian chart would take every low one for a change; a likelihood
ratio on the histogram keeps its false-alarm rate whatever the shape.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sentinel.domain.profile import Baseline

TESTS = ("score_down", "score_up", "score_spread", "refusals_up", "refusals_down")
BINS = 21
MIN_BASELINE = 500
"""Requests needed for a baseline. No test runs before there is one."""

_BLOCK = MIN_BASELINE // 2
_FULL_BASELINE = 20_000
_NEW_NORMAL = 5_000
"""After this many requests in alarm, a baseline that was learnt here is learnt again."""
_RUN, _LONG_RUN = 200_000, 4_000_000
"""Scale the alarm levels. The chart for a large fall gets most of the false alarms to spend."""
_DOUBT = 0.75
"""How many standard errors of the baseline are allowed for."""

Floats = NDArray[np.float64]
Levels = tuple[tuple[float, bool], ...]


@dataclass(slots=True)
class _Chart:
    test: str
    steps: list[float]
    """What an observation in each bin adds."""
    limit: float
    level: float = 0.0
    alarm: bool = False


def _chart(test: str, counts: Floats, feature: Floats, shift: float, run: float) -> _Chart:
    """For a change that moves the feature's mean by `shift`, or as far as there is room for."""
    base = (counts + 0.5) / (counts + 0.5).sum()
    feature = feature * math.copysign(1, shift)
    mean = base @ feature
    goal = mean + min(abs(shift), 0.75 * (feature.max() - mean))
    low, high = 0.0, 200.0
    for _ in range(30):
        tilt = (low + high) / 2
        ratio = np.exp(tilt * (feature - feature.max()))
        ratio /= base @ ratio
        low, high = (tilt, high) if (base * ratio) @ feature < goal else (low, tilt)
    steps = np.log(ratio)
    divergence = float((base * ratio) @ steps)
    error = math.sqrt(base @ (ratio - 1) ** 2 / (counts.sum() + 1))
    limit = math.log(run * min(max(divergence, 0.001), 1.0))
    return _Chart(test, (steps - math.log1p(_DOUBT * error)).tolist(), limit)


def _score_charts(counts: Floats) -> list[_Chart]:
    values = np.linspace(0, 1, len(counts))
    distance = np.abs(values - np.average(values, weights=counts + 0.5))
    return [
        _chart("score_down", counts, values, -0.15, _RUN),
        _chart("score_down", counts, values, -0.05, _LONG_RUN),
        _chart("score_up", counts, values, 0.15, _LONG_RUN),
        _chart("score_spread", counts, distance, 0.1, _LONG_RUN),
    ]


def _refusal_charts(counts: Floats) -> list[_Chart]:
    refused = np.array([0.0, 1.0])
    return [
        _chart("refusals_up", counts, refused, 0.1, _LONG_RUN),
        _chart("refusals_down", counts, refused, -0.1, _LONG_RUN),
    ]


class _Series:
    """One measurement's charts, against a given baseline or else one that it learns."""

    def __init__(
        self, given: Sequence[float], bins: int, draw: Callable[[Floats], list[_Chart]]
    ) -> None:
        self._learns = sum(given) < MIN_BASELINE
        self._counts = np.zeros(bins) if self._learns else np.array(given)
        self._draw = draw
        self._last_bin = len(self._counts) - 1
        self._recent: list[int] = []
        self._alarmed_for = 0
        self.charts = [] if self._learns else draw(self._counts)

    def observe(self, value: float, raised: Counter[str]) -> None:
        index = round(value * self._last_bin)
        for chart in self.charts:
            # The cap lets an alarm end soon after its cause does.
            level = chart.level = min(max(chart.level + chart.steps[index], 0.0), 2 * chart.limit)
            if level >= chart.limit and not chart.alarm:
                if not any(other.alarm and other.test == chart.test for other in self.charts):
                    raised[chart.test] += 1
                chart.alarm = True
            elif not level:
                chart.alarm = False
        if self._learns:
            self._learn(index)

    def _learn(self, index: int) -> None:
        """Requests wait a block before they count, lest a change be learnt before it is noticed."""
        if any(chart.alarm for chart in self.charts):
            self._recent.clear()
            self._alarmed_for += 1
            if self._alarmed_for >= _NEW_NORMAL:
                self._counts, self.charts = self._counts * 0, []
            return
        self._alarmed_for = 0
        self._recent.append(index)
        if len(self._recent) < 2 * _BLOCK:
            return
        cut = _BLOCK if self.charts else MIN_BASELINE
        block, self._recent = self._recent[:cut], self._recent[cut:]
        if self._counts.sum() < _FULL_BASELINE:
            self._counts += np.bincount(block, minlength=len(self._counts))
            earlier, self.charts = self.charts, self._draw(self._counts)
            for old, new in zip(earlier, self.charts, strict=False):
                new.level = old.level


class DriftTest:
    def __init__(self, baseline: Baseline, levels: Levels = ()) -> None:
        self._scores = _Series(baseline.scores, BINS, _score_charts)
        self._refusals = _Series(baseline.refusals, 2, _refusal_charts)
        self.raised: Counter[str] = Counter()
        self._given = [*self._scores.charts, *self._refusals.charts]
        for chart, (level, alarm) in zip(self._given, levels, strict=False):
            chart.level, chart.alarm = level, alarm

    @property
    def levels(self) -> Levels:
        """With these a later test on the same baseline goes on. A learnt baseline has none."""
        return tuple((chart.level, chart.alarm) for chart in self._given)

    def observe(self, score: float, refused: bool) -> None:
        self._scores.observe(score, self.raised)
        self._refusals.observe(refused, self.raised)

    @property
    def running(self) -> bool:
        return bool(self._scores.charts)

    @property
    def alarms(self) -> set[str]:
        return {c.test for c in (*self._scores.charts, *self._refusals.charts) if c.alarm}


def baseline_of(requests: Iterable[tuple[float, bool | None]]) -> Baseline:
    """From the base scores of a random sample of requests, and whether each refused if known."""
    scores, refusals = [0.0] * BINS, [0.0, 0.0]
    for score, refused in requests:
        scores[round(score * (BINS - 1))] += 1
        if refused is not None:
            refusals[refused] += 1
    return Baseline(
        scores=tuple(scores) if sum(scores) >= MIN_BASELINE else (),
        refusals=tuple(refusals) if sum(refusals) >= MIN_BASELINE else (),
    )
