"""What a random sample proves about the answers that a policy passes.

Policies are tested in an order fixed beforehand, and testing stops at the first that fails. A wrong
promise then needs the first unsafe policy in that order to pass its test, so trying many costs no
confidence (fixed-sequence testing; Angelopoulos et al., "Learn then Test", 2021).
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from sentinel.calibration.examples import Floats

CONFIDENCE = 0.95

_Z_CONFIDENCE, _Z_POWER = 1.645, 0.842


def upper_bound(wrong: ArrayLike, passed: ArrayLike) -> Floats:
    """Clopper and Pearson's exact one-sided bound on the share that is wrong."""
    errors = np.asarray(wrong, dtype=float)
    right = np.asarray(passed) - errors
    return np.where(right > 0, betaincinv(errors + 1, np.maximum(right, 1e-9), CONFIDENCE), 1.0)


def sums_from(thresholds: Floats, scores: Floats, values: ArrayLike) -> Floats:
    """For each threshold, the sum of the values of the rows whose score reaches it."""
    order = np.argsort(scores)
    tails = np.append(np.cumsum(np.asarray(values, dtype=float)[order][::-1])[::-1], 0.0)
    return tails[np.searchsorted(scores[order], thresholds)]


def proven(bounds: Floats, target: float) -> int:
    """How many policies, from the first on, are shown to meet the target."""
    return int(np.argmax(np.append(bounds > target, True)))


def passed_needed(risk: float, target: float) -> float:
    """How many passed answers prove the target four times in five, if `risk` is the truth."""
    if risk >= target:
        return math.inf
    spread = _Z_CONFIDENCE * math.sqrt(target * (1 - target))
    spread += _Z_POWER * math.sqrt(risk * (1 - risk))
    gap = target - risk
    return max((spread / gap) ** 2 + 1 / gap, fewest_passed(target))


def fewest_passed(target: float) -> int:
    """How many passed answers prove the target if not one of them is wrong."""
    return math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-target))
