"""Figures with bootstrap intervals."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score

RESAMPLES = 1_000

Metric = Callable[[np.ndarray, np.ndarray], float]
"""From whether each item is good, and its score."""


def auroc(good: np.ndarray, scores: np.ndarray) -> float:
    count = good.sum()
    return (rankdata(scores)[good].sum() - count * (count + 1) / 2) / count / (len(good) - count)


def precision_for_bad(good: np.ndarray, scores: np.ndarray) -> float:
    """AUC-PR for finding the bad items."""
    return average_precision_score(~good, -scores)


def interval(statistic: Callable[[np.ndarray], float], rows: Sequence[int], sign: str = "") -> str:
    """A statistic of the items, with a 95% interval. The items of one row are drawn together."""
    owners = np.array(rows)
    groups = [np.flatnonzero(owners == row) for row in np.unique(owners)]
    random = np.random.default_rng(0)
    draws = random.integers(len(groups), size=(RESAMPLES, len(groups)))
    values = [statistic(np.concatenate([groups[i] for i in draw])) for draw in draws]
    low, high = np.percentile(values, [2.5, 97.5])
    return f"{statistic(np.arange(len(owners))):{sign}.3f} ({low:{sign}.2f} to {high:{sign}.2f})"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + "\n"
