"""Whether a paired difference is more than chance, and the correction for asking many times."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from sentinel.audit.stats.bootstrap import Floats

_NORMAL_FROM = 200
_BATCHES = (2_000, *[10_000] * 10)
_ENOUGH = 100
"""Draws as extreme as the data. Only a small p needs many batches."""
_ROUNDING = 1e-12


def sign_flip(differences: Floats) -> float:
    """Two-sided p of a permutation test: with no effect, each case's sign is a coin's toss."""
    moved = differences[np.abs(differences) > _ROUNDING]
    if not len(moved):
        return 1.0
    moved = moved / np.abs(moved).max()
    total = abs(moved.sum())
    if len(moved) >= _NORMAL_FROM:
        return float(2 * ndtr(-total / np.sqrt(moved @ moved)))
    sizes = np.sort(np.abs(moved))  # so that the order of the cases does not matter
    random, drawn, as_large = np.random.default_rng(0), 0, 0
    for batch in _BATCHES:
        kept = np.unpackbits(
            random.integers(256, size=(batch, _NORMAL_FROM // 8), dtype=np.uint8), axis=1
        )
        totals = 2 * (kept[:, : len(moved)] @ sizes) - sizes.sum()
        drawn, as_large = drawn + batch, as_large + int((np.abs(totals) >= total - 1e-9).sum())
        if as_large >= _ENOUGH:
            break
    return (as_large + 1) / (drawn + 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that claiming those under 0.05 makes any false claim in at most 5% of runs."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted
