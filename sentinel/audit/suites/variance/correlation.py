"""A rank correlation over cases, as a contrast: with a test, so that it can be claimed."""

import numpy as np
from msgspec import structs
from scipy.special import ndtr

from sentinel.audit.report import Figure, Measure
from sentinel.audit.results import PerCase
from sentinel.audit.stats import statistic
from sentinel.audit.stats.bootstrap import Floats

_SHUFFLES = 4000
_NORMAL_FROM = 1000
_FEWEST_CASES = 5


def rank_correlation(measure: Measure, first: PerCase, second: PerCase) -> Figure:
    """Not measured where either side is the same in every case."""
    pairs = first.combine(second, lambda a, _: a), second.combine(first, lambda b, _: b)
    cases = list(pairs[0].values)
    x, y = (_ranks(np.array([part.cells[case].value for case in cases], float)) for part in pairs)
    measurable = len(cases) >= _FEWEST_CASES and x.any() and y.any()

    def correlation(weights: Floats, _: Floats) -> Floats:
        mean_x, mean_y = weights @ x, weights @ y
        variances = (weights @ (x * x) - mean_x**2) * (weights @ (y * y) - mean_y**2)
        found = (weights @ (x * y) - mean_x * mean_y) / np.sqrt(variances)
        return np.clip(found, -1, 1) if measurable else np.full(len(weights), np.nan)

    figure = statistic(measure, pairs, correlation, first.labels)
    return structs.replace(figure, contrast=True, p=_p_value(x, y) if measurable else None)


def _ranks(values: Floats) -> Floats:
    """Centred on 0. Equal values share their mean rank."""
    _, places, counts = np.unique(values.round(12), return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(counts) - counts / 2 - len(values) / 2)[places]
    return ranks


def _p_value(x: Floats, y: Floats) -> float:
    """By shuffling, since most questions may tie at no spread and no error."""
    total = abs(x @ y)
    if len(x) >= _NORMAL_FROM:
        return float(2 * ndtr(-total * np.sqrt((len(x) - 1) / ((x @ x) * (y @ y)))))
    shuffled = np.random.default_rng(0).permuted(np.tile(x, (_SHUFFLES, 1)), axis=1)
    return (int((np.abs(shuffled @ y) >= total).sum()) + 1) / (_SHUFFLES + 1)
