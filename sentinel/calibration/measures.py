"""The report's figures: the signals against labels and ratings, and raters against each other.

Whatever was fitted is measured on rows that it was not fitted on.
"""

import math
from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from scipy.special import expit, logit
from scipy.stats import spearmanr
from sklearn.metrics import brier_score_loss, roc_auc_score

from sentinel.calibration import bound
from sentinel.calibration.examples import Example, ExampleColumns, Floats, Mask
from sentinel.calibration.findings import SCORE, Bin, Move, Raters, SignalFigure, ThresholdPoint
from sentinel.calibration.fit import fit_curve, risks_on
from sentinel.calibration.rates import Rate, Z, rate_of

_FOLDS = 5
_POINTS = 60
_IDS = 6

_FEWEST = 5


def risk_coverage(
    held: ExampleColumns, scores: Floats, admitted: Mask
) -> tuple[ThresholdPoint, ...]:
    if not admitted.any():
        return ()
    scores, wrong = scores[admitted], held.wrong[admitted]
    thresholds = np.unique(np.quantile(scores, np.linspace(0, 1, _POINTS), method="lower"))[::-1]
    passed = bound.sums_from(thresholds, scores, np.ones(len(scores)))
    errors = bound.sums_from(thresholds, scores, wrong)
    columns = thresholds, passed / len(held), errors / passed, bound.upper_bound(errors, passed)
    return tuple(ThresholdPoint(*row) for row in np.round(np.column_stack(columns), 4).tolist())


def reliability(
    labelled: ExampleColumns, scores: Floats
) -> tuple[tuple[Bin, ...], float | None, float | None]:
    """The diagram's bins, the Brier score, and the Brier score of the base rate alone."""
    if labelled.held.sum() < 2 * _FOLDS:
        return (), None, None
    fold = np.where(labelled.held, np.cumsum(labelled.held) % _FOLDS, -1)
    risks, base = np.zeros(len(labelled)), np.zeros(len(labelled))
    for test in (fold == number for number in range(_FOLDS)):
        wrong, weight = labelled.wrong[~test], labelled.weight[~test]
        risks[test] = risks_on(fit_curve(scores[~test], wrong, weight), scores[test])
        base[test] = np.average(wrong, weights=weight)
    risks, base, wrong = risks[labelled.held], base[labelled.held], labelled.wrong[labelled.held]
    groups = np.array_split(np.argsort(risks), int(np.clip(len(risks) // 25, 2, 10)))
    bins = tuple(
        Bin(round(float(risks[group].mean()), 4), _short(observed))
        for group in groups
        if (observed := rate_of(int(wrong[group].sum()), len(group)))
    )
    brier, base_brier = (brier_score_loss(wrong, p, pos_label=True) for p in (risks, base))
    return bins, round(float(brier), 4), round(float(base_brier), 4)


def by_signal(
    table: ExampleColumns, scores: Floats, measure: Callable[[Floats, Mask], Rate | None]
) -> tuple[SignalFigure, ...]:
    """The new score on the held-out rows, then each signal on all that have it, best first."""
    signals = [
        SignalFigure(name, _short(value))
        for name, column in zip(table.names, table.signals.T, strict=True)
        if (value := measure(column, ~np.isnan(column)))
    ]
    own = [SignalFigure(SCORE, _short(value))] if (value := measure(scores, table.held)) else []
    return (*own, *sorted(signals, key=lambda one: -one.value.estimate))


def auroc(values: Floats, wrong: Mask, weight: Floats) -> Rate | None:
    """With DeLong's interval, weighted, and taken on the logit scale to stay within 0 and 1."""
    fewest = min(wrong.sum(), (~wrong).sum())
    if fewest < 2 or np.ptp(values) == 0:
        return None
    area = float(roc_auc_score(~wrong, values, sample_weight=weight))
    variance = 0.0
    for side, sign in ((wrong, 1), (~wrong, -1)):
        own, other, share = sign * values[side], sign * values[~side], weight[~side]
        reached = bound.sums_from(own, other, share)
        beaten = bound.sums_from(np.nextafter(own, np.inf), other, share)
        placement = (reached + beaten) / (2 * share.sum())
        variance += float(np.sum((weight[side] / weight[side].sum() * (placement - area)) ** 2))
    if min(area, 1 - area) < 1e-9:  # A perfect order has no variance, yet may be luck.
        slack = 1 - 0.025 ** (1 / fewest)
        return Rate(area, max(area - slack, 0.0), min(area + slack, 1.0), len(values))
    reach = Z * math.sqrt(variance) / (area * (1 - area))
    return Rate(area, expit(logit(area) - reach), expit(logit(area) + reach), len(values))


def moves(table: ExampleColumns, passes: Mask, examples: Sequence[Example]) -> tuple[Move, ...]:
    found = []
    for was, now in product((False, True), repeat=2):
        rows = table[(table.escalated == was) & (passes != now)]
        known = rows[rows.labelled]
        wrong = round(float(np.average(known.wrong, weights=known.weight)), 4) if known else None
        # The wrong answers come first, as they are the ones to read.
        shown = known.index[np.argsort(~known.wrong, kind="stable")[: _IDS if was != now else 0]]
        share = round(float(rows.weight.sum() / table.weight.sum()), 4)
        found.append(Move(was, now, share, len(known), wrong, tuple(examples[i].id for i in shown)))
    return tuple(found)


def _short(rate: Rate) -> Rate:
    estimate, lower, upper = (round(float(x), 4) for x in (rate.estimate, rate.lower, rate.upper))
    return Rate(estimate, lower, upper, rate.count)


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
