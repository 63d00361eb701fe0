"""Choose `min_agreement` and the threshold. Only the fitting rows decide what is tried."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sentinel.calibration import bound
from sentinel.calibration.examples import HELD_OUT, CannotCalibrate, ExampleColumns, Floats
from sentinel.calibration.fit import fit_curve, risks_on
from sentinel.domain.profile import Promise

_AGREEMENTS = (0.6, 0.75, 1.0)
_EVIDENCE = 20
"""Labelled rows on which two values of `min_agreement` must differ, for it to be changed."""
_GAIN = 0.02
_LEAST_COVERAGE = 0.05


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    min_agreement: float
    promise: Promise


@dataclass(frozen=True)
class Frontier:
    """The expected effect of each threshold, strictest first, under one `min_agreement`."""

    min_agreement: float
    thresholds: Floats
    coverage: Floats
    risk: Floats

    def bounds(self, held: int) -> Floats:
        """What a random sample of this size can be expected to prove."""
        passed = self.coverage * held
        return bound.upper_bound(self.risk * passed, passed)


def frontier(table: ExampleColumns, weights: dict[str, float], min_agreement: float) -> Frontier:
    rows = table[table.admitted(min_agreement)]
    scores, known = rows.scores(weights), rows.labelled
    curve = fit_curve(scores[known], rows.wrong[known], rows.weight[known])
    risks = np.where(known, risks_on(curve, scores), 1.0)
    # Quantiles as well as a grid, since scores crowd together near 1.
    quantiles = np.quantile(scores, np.linspace(0, 1, 101)) if len(rows) else scores
    grid = np.append(np.arange(100) / 100, np.floor(np.multiply(quantiles, 1e4)) / 1e4)
    thresholds = np.unique(grid)[::-1]
    passed = bound.sums_from(thresholds, scores, rows.weight)
    wrong = bound.sums_from(thresholds, scores, rows.weight * risks)
    risk = np.divide(wrong, passed, out=np.ones_like(passed), where=passed > 0)
    return Frontier(min_agreement, thresholds, passed / (table.weight.sum() or 1), risk)


def for_risk(
    table: ExampleColumns,
    fitting: ExampleColumns,
    weights: dict[str, float],
    current: float,
    target: float,
    floor: float,
) -> OperatingPoint:
    """The most lenient policy that is proven to meet the target.

    Failing that, the likeliest, but no threshold under `floor`: on few labels the tightest bound
    is that of passing everything, which is not what a stricter target asks for.
    """
    held = int(table.held.sum())

    def merit(one: Frontier) -> float:
        bounds = one.bounds(held)
        return float(np.max(one.coverage[bounds <= target], initial=target - bounds.min()))

    best = _best(fitting, weights, current, merit)
    # Testing starts where it is likeliest to succeed: the strictest thresholds pass too few.
    margin = (target - best.risk) * np.sqrt(best.coverage * held / (target * (1 - target)))
    odds = margin if margin.max() > 1 else -best.bounds(held)
    start = np.flatnonzero(odds == odds.max())[-1]
    if not (fitting.labelled & fitting.wrong).any():
        # The lot held out every wrong answer, so passing everything only seems safe.
        enough = best.coverage * held >= bound.fewest_passed(target)
        start = min([start, *np.flatnonzero(enough & (best.thresholds >= floor))[-1:]])
    thresholds = best.thresholds[start:]
    passed, wrong = _counts(table, weights, best.min_agreement, thresholds)
    bounds = bound.upper_bound(wrong, passed)
    proven = bound.proven(bounds, target)
    if not proven and thresholds[0] < floor:
        thresholds = np.array([floor])
        passed, wrong = _counts(table, weights, best.min_agreement, thresholds)
        bounds = bound.upper_bound(wrong, passed)
    last = max(proven - 1, 0)
    threshold = float(thresholds[last])
    promise = Promise(
        risk_bound=target if proven else _rounded_up(bounds[0]),
        confidence=bound.CONFIDENCE,
        coverage=round(float(_coverage(table, weights, best.min_agreement, thresholds)[last]), 4),
        met=proven > 0,
        target_risk=target,
        passed=int(passed[last]),
        wrong=int(wrong[last]),
    )
    return OperatingPoint(threshold, best.min_agreement, promise)


def for_budget(
    table: ExampleColumns,
    fitting: ExampleColumns,
    weights: dict[str, float],
    current: float,
    must_pass: float,
    reviews_per_hour: float,
) -> OperatingPoint:
    """The strictest policy that passes the share `must_pass`, and the bound that it earns."""

    def merit(one: Frontier) -> float:
        enough = one.coverage >= must_pass
        return -float(one.risk[enough][0]) if enough.any() else float(one.coverage[-1]) - 2

    best = _best(fitting, weights, current, merit)
    # All rows may say how much passes, since that takes no label.
    coverage = _coverage(table, weights, best.min_agreement, best.thresholds)
    enough = coverage >= must_pass - 1e-9
    index = int(np.argmax(enough)) if enough.any() else len(enough) - 1
    [passed], [wrong] = _counts(table, weights, best.min_agreement, best.thresholds[[index]])
    promise = Promise(
        risk_bound=_rounded_up(bound.upper_bound(wrong, passed).item()),
        confidence=bound.CONFIDENCE,
        coverage=round(float(coverage[index]), 4),
        met=bool(enough.any()),
        reviews_per_hour=reviews_per_hour,
        passed=int(passed),
        wrong=int(wrong),
    )
    return OperatingPoint(float(best.thresholds[index]), best.min_agreement, promise)


def must_pass(reviews_per_hour: float, requests_per_hour: float, spot_check_rate: float) -> float:
    """The share of requests that must pass, given that spot checks take analysts' time too."""
    if (checks := spot_check_rate * requests_per_hour) >= reviews_per_hour:
        raise CannotCalibrate(
            f"spot checks alone take {checks:.3g} reviews an hour; lower `spot_check_rate`"
        )
    if reviews_per_hour >= requests_per_hour:
        return 0.0
    return (requests_per_hour - reviews_per_hour) / (requests_per_hour - checks)


def shortfall(
    table: ExampleColumns, weights: dict[str, float], min_agreement: float, target: float
) -> tuple[int | None, float]:
    """Roughly how many more random labels would prove the target, and the lowest risk in reach.

    None if no threshold that passes a useful share seems to meet it, however many there were.
    """
    whole = frontier(table[table.labelled], weights, min_agreement)
    useful = whole.coverage >= _LEAST_COVERAGE
    pairs = zip(whole.risk[useful], whole.coverage[useful], strict=True)
    held = min((bound.passed_needed(r, target) / share for r, share in pairs), default=math.inf)
    lowest = float(np.min(whole.risk[useful], initial=1.0))
    if math.isinf(held):
        return None, lowest
    have = int(table.held.sum())
    # Where there should have been enough already, the sample was unlucky, and must grow to tell.
    more = max(held - have, have / 2) / HELD_OUT
    return math.ceil(float(f"{more:.2g}")), lowest


def _best(
    fitting: ExampleColumns,
    weights: dict[str, float],
    current: float,
    merit: Callable[[Frontier], float],
) -> Frontier:
    """The route keeps its `min_agreement` unless the labels clearly favour another."""
    now = fitting.admitted(current)
    others = [
        value
        for value in _AGREEMENTS
        if (fitting.labelled & (fitting.admitted(value) != now)).sum() >= _EVIDENCE
    ]
    frontiers = [frontier(fitting, weights, value) for value in (current, *others)]
    return max(frontiers, key=lambda one: merit(one) + _GAIN * (one.min_agreement == current))


def _counts(
    table: ExampleColumns, weights: dict[str, float], min_agreement: float, thresholds: Floats
) -> tuple[Floats, Floats]:
    """Of the held-out rows: how many pass each threshold, and how many of those are wrong."""
    rows = table[table.held & table.admitted(min_agreement)]
    scores = rows.scores(weights)
    passed = bound.sums_from(thresholds, scores, np.ones(len(rows)))
    return passed, bound.sums_from(thresholds, scores, rows.wrong)


def _coverage(
    table: ExampleColumns, weights: dict[str, float], min_agreement: float, thresholds: Floats
) -> Floats:
    passing = table.weight * table.admitted(min_agreement) / table.weight.sum()
    return np.minimum(bound.sums_from(thresholds, table.scores(weights), passing), 1.0)


def _rounded_up(share: float) -> float:
    return math.ceil(share * 1000) / 1000
