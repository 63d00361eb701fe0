"""Intervals by the Bayesian bootstrap over cases, with two repairs for small audits.

A plain bootstrap of twenty cases that all agree gives an interval of no width. So where a value has
limits, half a case is added at each, which for yes-or-no values is Jeffreys' interval. Where it has
none, the interval is widened as Student's t widens the normal one.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from sentinel.audit.report import CONFIDENCE

Floats = NDArray[np.float64]
Limits = tuple[float, float] | None

DRAWS = 4000
TAIL = (1 - CONFIDENCE) / 2
_CELLS = 2_000_000
"""Weights in memory at once."""


def mean_interval(values: Floats, limits: Limits, tail: float = TAIL) -> tuple[float, float]:
    """Needs two cases."""
    # Equal values share one weight, so yes-or-no outcomes cost the same for any number of cases.
    distinct, counts = np.unique(values.round(12), return_counts=True)
    prior = counts.astype(float)
    if limits:
        distinct, prior = np.append(distinct, limits), np.append(prior, (0.5, 0.5))
    draws = _draw(prior, lambda weights: weights @ distinct)
    widen = _unbiased(len(values)) if limits else _studentised(len(values), tail)
    return _interval(draws, float(values.mean()), widen, limits, tail)


def interval(
    function: Callable[[Floats], Floats], cases: int, estimate: float, limits: Limits
) -> tuple[float, float] | None:
    """`function` takes rows of weights over the cases, each summing to 1. NaN is undefined."""
    draws = _draw(np.ones(cases), function)
    if not np.isfinite(draws).all():
        return None
    return _interval(draws, estimate, _studentised(cases, TAIL), limits, TAIL)


def _draw(prior: Floats, function: Callable[[Floats], Floats]) -> Floats:
    random = np.random.default_rng(0)  # the same answers always give the same report
    rows = max(1, _CELLS // len(prior))
    sizes = (min(rows, DRAWS - start) for start in range(0, DRAWS, rows))
    return np.concatenate([function(random.dirichlet(prior, size)) for size in sizes])


def _interval(
    draws: Floats, estimate: float, widen: float, limits: Limits, tail: float
) -> tuple[float, float]:
    lower, upper = np.quantile(draws, (tail, 1 - tail))
    low = estimate - widen * max(estimate - lower, 0)
    high = estimate + widen * max(upper - estimate, 0)
    least, most = limits or (-np.inf, np.inf)
    return float(max(low, least)), float(min(high, most))


def _unbiased(cases: int) -> float:
    """The bootstrap's variance is (n - 1) / (n + 1) of the unbiased one."""
    return float(np.sqrt((cases + 1) / (cases - 1)))


def _studentised(cases: int, tail: float) -> float:
    return _unbiased(cases) * float(stdtrit(cases - 1, tail) / ndtri(tail))
