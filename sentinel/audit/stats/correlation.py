"""A rank correlation over cases, as a contrast: with a test, so that it can be claimed."""

import numpy as np
from msgspec import structs
from scipy.special import ndtr

from sentinel.audit.report import Figure, Measure
from sentinel.audit.results import PerCase
from sentinel.audit.stats.bootstrap import Floats
from sentinel.audit.stats.figures import shared_values, statistic

_SHUFFLES = 4000
_NORMAL_FROM = 1000
_FEWEST_CASES = 5


def rank_correlation(measure: Measure, first: PerCase, second: PerCase) -> Figure:
    """Not measured where either side is the same in every case."""
    figure = statistic(measure, (first, second), _spearman, first.labels)
    if figure.estimate is None:
        return structs.replace(figure, contrast=True)
    values = shared_values((first, second))
    x, y = (_ranks(np.ones((1, len(values))), column)[0] for column in values.T)
    return structs.replace(figure, contrast=True, p=_p_value(x, y))


def _spearman(weights: Floats, values: Floats) -> Floats:
    """Each draw ranks the cases anew. With fixed ranks, the interval is too narrow."""
    if len(values) < _FEWEST_CASES or not np.ptp(values.round(12), axis=0).all():
        return np.full(len(weights), np.nan)
    x, y = (_ranks(weights, column) for column in values.T)
    xy, xx, yy = ((weights * a * b).sum(axis=1) for a, b in ((x, y), (x, x), (y, y)))
    found: Floats = np.clip(xy / np.sqrt(xx * yy), -1, 1)
    return found


def _ranks(weights: Floats, values: Floats) -> Floats:
    """For each row of weights, centred on 0. Equal values share their mean rank."""
    _, places, counts = np.unique(values.round(12), return_inverse=True, return_counts=True)
    masses = np.add.reduceat(weights[:, np.argsort(places)], np.cumsum(counts) - counts, axis=1)
    below = np.cumsum(masses, axis=1)
    ranks: Floats = (below - masses / 2 - below[:, -1:] / 2)[:, places]
    return ranks


def _p_value(x: Floats, y: Floats) -> float:
    """By shuffling, since most questions may tie at no spread and no error."""
    total = abs(x @ y)
    if len(x) >= _NORMAL_FROM:
        return float(2 * ndtr(-total * np.sqrt((len(x) - 1) / ((x @ x) * (y @ y)))))
    shuffled = np.random.default_rng(0).permuted(np.tile(x, (_SHUFFLES, 1)), axis=1)
    return (int((np.abs(shuffled @ y) >= total).sum()) + 1) / (_SHUFFLES + 1)
