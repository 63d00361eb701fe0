"""Simulated labels whose true risk is known: an answer with score s is wrong with chance (1-s)²."""

import numpy as np

from sentinel.calibration.examples import Example
from sentinel.domain.profile import BASE_SCORE, Profile


def true_risk(threshold):
    """Of the answers that pass, for scores spread evenly."""
    return (1 - threshold) ** 2 / 3


def examples(count, seed=0, *, signals=lambda score, correct, random: {}, **fields):
    random = np.random.default_rng(seed)
    scores = random.random(count).round(6).tolist()
    right = (random.random(count) >= (1 - np.array(scores)) ** 2).tolist()
    return [
        Example(
            id=f"{seed}-{index}",
            base_score=score,
            signals=signals(score, correct, random),
            escalated=score < 0.5,
            correct=correct,
            **fields,
        )
        for index, (score, correct) in enumerate(zip(scores, right, strict=True))
    ]


def queued(count, seed=0, rate=0.2):
    """Every escalation, and only a share of the rest."""
    random = np.random.default_rng([seed, 1])
    found = examples(count, seed, spot_check_rate=rate)
    return [example for example in found if example.escalated or random.random() < rate]


def rows(count, seed=0):
    return [
        {"id": e.id, "score": e.base_score, "correct": e.correct} for e in examples(count, seed)
    ]


def profile(**fields):
    defaults = {
        "created_at": "2026-01-01T00:00:00+00:00",
        "weights": {BASE_SCORE: 1.0},
        "threshold": 0.7,
        "min_agreement": 0.75,
        "risk_curve": ((0.0, 0.9), (1.0, 0.1)),
    }
    return Profile(**defaults | fields)
