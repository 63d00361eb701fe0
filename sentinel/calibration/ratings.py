"""Signals against people's ratings of consistency, and the raters against each other."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.stats import spearmanr

from sentinel.calibration.examples import Example, Floats
from sentinel.calibration.findings import Raters
from sentinel.calibration.rates import Rate, Z

_FEWEST = 5


def mean_ratings(examples: Sequence[Example]) -> Floats:
    """From 0, the lowest rating given, to 1, the highest; NaN for a row that nobody rated."""
    given = [rating for example in examples for rating in example.ratings.values()]
    low, high = min(given, default=0), max(given, default=0)
    means = [sum(e.ratings.values()) / len(e.ratings) if e.ratings else np.nan for e in examples]
    return np.asarray((np.array(means) - low) / (high - low or 1))


def spearman(values: Floats, ratings: Floats) -> Rate | None:
    """With Bonett and Wright's interval. None where either side never varies."""
    if len(values) < _FEWEST or np.ptp(values) == 0 or np.ptp(ratings) == 0:
        return None
    rho = float(spearmanr(values, ratings).statistic)
    centre = math.atanh(min(max(rho, -0.999999), 0.999999))
    reach = Z * math.sqrt((1 + rho**2 / 2) / (len(values) - 3))
    return Rate(rho, math.tanh(centre - reach), math.tanh(centre + reach), len(values))


def raters(examples: Sequence[Example]) -> Raters | None:
    units = [list(e.ratings.values()) for e in examples if len(e.ratings) > 1]
    if len(units) < 2:
        return None
    sizes = np.array([len(unit) for unit in units])
    row, given = np.repeat(np.arange(len(units)), sizes), np.concatenate(units).astype(float)
    size, total = sizes[row], np.bincount(row, given)[row]
    within = np.mean((given - total / size) ** 2 * size / (size - 1))
    alpha = round(float(1 - within / given.var(ddof=1)), 4) if np.ptp(given) else None
    against_others = spearman(given, (total - given) / (size - 1))
    return Raters(len(units), alpha, round(against_others.estimate, 4) if against_others else None)
