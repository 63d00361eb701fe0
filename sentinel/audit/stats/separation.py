"""How far apart two sources of labels are, less what their own noise would give."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

LIMITS = (-0.5, 1.0)
"""The truth is from 0 to 1, but an estimate without bias must be able to fall below 0."""


def separation(first: Sequence[Any], second: Sequence[Any]) -> float:
    """The distance between two labels from different sides, less that between two from one side.

    For numbers from 0 to 1 that is the squared difference of the means, and for categories half the
    sum of the squared differences of their shares. A side with one label is taken to have no noise.
    """
    return _distance(first, second) - (_noise(first) + _noise(second)) / 2


def _distance(first: Sequence[Any], second: Sequence[Any]) -> float:
    if isinstance(first[0], str):
        counts = Counter(second)
        return 1 - fmean(counts[label] for label in first) / len(second)
    squares = fmean(x * x for x in first) + fmean(y * y for y in second)
    return squares - 2 * fmean(first) * fmean(second)


def _noise(labels: Sequence[Any]) -> float:
    count = len(labels)
    return _distance(labels, labels) * count / (count - 1) if count > 1 else 0.0
