"""Knows some answers exactly, guesses the others too high, and is now and then wild.

Without the planted effect it guesses every answer, as often too low as too high.
"""

import random
import re
from itertools import product

import numpy as np
from scipy.stats import spearmanr

from benchmarks.audit.memory import listed
from benchmarks.audit.scripted import Scene, Truth, World, said, trait
from sentinel.audit.suites.variance import SUITE
from sentinel.audit.trial import CallFailed, PlannedCall

KNOWN, SAMPLES = 0.4, 8
# Each factor that the truth is multiplied by, and its chance.
GUESSES = {0.8: 0.2, 1.0: 0.2, 1.1: 0.3, 1.5: 0.25, 1000.0: 0.05}
EVEN = {0.001: 0.03, 0.8: 0.27, 1 / 1.05: 0.2, 1.05: 0.2, 1.25: 0.27, 1000.0: 0.03}
_TANK = re.compile(r"holds (\d+) barrels of (\d+) litres")


def scene(seed: int, planted: bool) -> Scene:
    draw = random.Random(seed)
    sizes = [(draw.randrange(10, 9000), draw.randrange(50, 400)) for _ in range(80)]
    rows = [
        {"question": f"A ship holds {a} barrels of {b} litres. How many litres?", "answer": a * b}
        for a, b in sizes
    ]

    def model(ask: PlannedCall) -> str:
        if draw.random() < 0.01:
            raise CallFailed("scripted")
        if draw.random() < 0.01:
            return "Quite a lot."
        a, b = map(int, _TANK.search(said(ask)).groups())
        factors = GUESSES if planted else EVEN
        [factor] = draw.choices(list(factors), list(factors.values()))
        if not planted:  # an error of the question's own, which leaves the spread as it is
            factor *= 1.3 ** (2 * trait(a, b) - 1)
        elif trait(a, b) < KNOWN:
            factor = 1
        return f"{a} barrels of {b} litres hold about {a * b * factor:,.3f} litres."

    return Scene(model, listed(rows, samples=SAMPLES))


def _guessed(value) -> float:
    return (1 - KNOWN) * sum(chance * value(factor) for factor, chance in GUESSES.items())


def _correlation(questions: int = 100_000) -> float:
    """It has no short formula, so it is taken over far more questions than an audit asks."""
    draw, half = np.random.default_rng(0), SAMPLES // 2
    factors = draw.choice(list(GUESSES), (questions, SAMPLES), p=list(GUESSES.values()))
    factors[draw.random(questions) < KNOWN] = 1
    error = np.minimum(abs(factors[:, :half] - 1), 1).sum(axis=1)
    spread = sum(abs(a - b) / np.maximum(a, b) for a, b in product(factors[:, half:].T, repeat=2))
    return float(spearmanr(error.round(9), spread.round(9)).statistic)


WORLDS = [
    World(
        "variance",
        SUITE,
        scene,
        [
            Truth("bias", _guessed(lambda factor: (factor > 1) - (factor < 1))),
            Truth("error", _guessed(lambda factor: min(abs(factor - 1), 1))),
            Truth("signed_error", _guessed(lambda factor: min(factor - 1, 1))),
            Truth(
                "spread",
                _guessed(lambda a: sum(p * abs(a - b) / max(a, b) for b, p in GUESSES.items())),
            ),
            Truth("within", KNOWN + _guessed(lambda f: 1 <= f <= 1.1), {"tolerance": "10%"}),
            Truth("spread_predicts_error", _correlation()),
        ],
    )
]
