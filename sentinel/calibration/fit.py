"""Fit the signals' weights, and the curve from a score to the chance of being wrong."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from sentinel.calibration.bound import sums_from
from sentinel.calibration.examples import ExampleColumns, Floats, Mask, effective_weights
from sentinel.domain.profile import BASE_SCORE

Curve = tuple[tuple[float, float], ...]

_LASSO, _RIDGE = 0.5, 0.1
"""What a signal must earn, in log-likelihood, to get a weight beside the base score."""
_ISOTONIC_FROM = 1000
"""With fewer effective labels, a free-form curve fits noise."""
_GROUP = 100


def fit_weights(table: ExampleColumns, goodness: Floats) -> dict[str, float]:
    """Logistic regression through the score's own formula, with no weight below 0.

    `goodness` is from 0 to 1: whether the answer was right, or how consistent people found it.
    With few rows the result stays near the base score.
    """
    if not len(table) or np.ptp(goodness) == 0:
        return {BASE_SCORE: 1.0}
    values, present = np.nan_to_num(table.signals), (~np.isnan(table.signals)).astype(float)
    weight = effective_weights(table.weight)
    others = (np.arange(len(table.names)) > 0).astype(float)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        bias, slopes = parameters[0], parameters[1:]
        mass, steepness = present @ slopes, slopes.sum()
        score = values @ slopes / mass
        logit = bias + steepness * (score - 0.5)
        value = -weight @ (goodness * log_expit(logit) + (1 - goodness) * log_expit(-logit))
        value += others @ (_LASSO * slopes + _RIDGE * slopes**2) + 0.01 * slopes[0] ** 2
        residual = weight * (expit(logit) - goodness)
        scaled = residual * steepness / mass
        gradient = residual @ (score - 0.5) + scaled @ values - (scaled * score) @ present
        gradient += others * (_LASSO + 2 * _RIDGE * slopes) + (1 - others) * 0.02 * slopes
        return value, np.concatenate([[residual.sum()], gradient])

    # The base score keeps some weight, so that a request with no other signal has a score.
    bounds = [(None, None), (0.05, None), *[(0, None)] * (len(others) - 1)]
    start = np.concatenate([[0.0], 3 * (1 - others)])
    slopes = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x[1:]
    shares = np.round(slopes / slopes.sum(), 2)
    shares[0] = max(shares[0], 0.01)
    return {name: float(share) for name, share in zip(table.names, shares, strict=True) if share}


def fit_curve(scores: Floats, wrong: Mask | Floats, weight: Floats) -> Curve:
    """It never rises, and never reaches 0 or 1."""
    weight = effective_weights(weight)
    fit = _isotonic if weight.sum() >= _ISOTONIC_FROM else _logistic
    knots, risks = fit(scores, wrong.astype(np.float64), weight)
    knots, first = np.unique(np.round(knots, 4), return_index=True)
    clipped = np.round(np.clip(risks[first], 0.0005, 0.9995), 4)
    return tuple(zip(knots.tolist(), clipped.tolist(), strict=True))


def risks_on(curve: Curve, scores: Floats) -> Floats:
    knots, risks = np.array(curve).T
    return np.asarray(np.interp(scores, knots, risks))


def _logistic(scores: Floats, wrong: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """On the score and on its rank: scores crowd near 1, where small differences still tell."""
    quantiles = np.quantile(scores, np.linspace(0, 1, 21)) if len(scores) else scores
    knots = np.unique(np.append(np.linspace(0, 1, 21), np.round(quantiles, 4)))
    # Two made-up rows keep the fit finite.
    scores, wrong = np.append(scores, [0, 1]), np.append(wrong, [0.8, 0.2])
    weight = np.append(weight, [0.5, 0.5])
    above = sums_from(knots - 1e-4, scores, weight) + sums_from(knots + 1e-4, scores, weight)
    at_knots = np.column_stack([knots, 1 - above / (2 * weight.sum())])
    at_rows = np.column_stack([scores, np.interp(scores, knots, at_knots[:, 1])])
    columns = np.array([0, 1])
    while len(columns):
        # Each row counts as both outcomes, in proportion, since a rating is between the two.
        model = LogisticRegression(C=10).fit(
            np.tile(at_rows[:, columns], (2, 1)),
            np.repeat([1, 0], len(scores)),
            sample_weight=np.concatenate([weight * wrong, weight * (1 - wrong)]),
        )
        if model.coef_.max() <= 0:
            return knots, model.predict_proba(at_knots[:, columns])[:, 1]
        columns = np.delete(columns, model.coef_.argmax())
    return knots[[0, -1]], np.full(2, np.average(wrong, weights=weight))


def _isotonic(scores: Floats, wrong: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Over groups of like scores, since a fit to single rows runs to 0 and 1 at its ends."""
    count = int(min(weight.sum() / _GROUP, 50))
    edges = np.quantile(scores, np.arange(1, count) / count, weights=weight, method="inverted_cdf")
    _, group = np.unique(np.searchsorted(edges, scores, side="right"), return_inverse=True)
    mass = np.bincount(group, weight)
    knots = np.bincount(group, weight * scores) / mass
    risks = (np.bincount(group, weight * wrong) + 0.25) / (mass + 0.5)
    return knots, IsotonicRegression(increasing=False).fit_transform(
        knots, risks, sample_weight=mass
    )
