"""Simulated traffic whose true risk is known, reviewed as Sentinel's queue would have it.

A world is a finite population, and a stream draws from it with replacement, so the risk of any
policy is an exact sum over the population.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from sentinel.calibration.examples import Example
from sentinel.domain.profile import BASE_SCORE

SIZE = 50_000


@dataclass(frozen=True)
class World:
    name: str
    threshold: float = 0.5
    """In force while the labels were gathered."""
    spot_check_rate: float = 0.1
    reviewed: float = 1.0
    """The share of spot checks that analysts get to; below 1 they skip mild escalations too."""
    ease: float = 2.2
    blind: float = 0.005
    """The share of answers that are wrong however steady they look."""
    logit_noise: float = 1.5

    @cached_property
    def population(self):
        random = np.random.default_rng(list(self.name.encode()))
        knowledge = random.normal(self.ease, 2.0, SIZE)

        def seen(noise):
            return expit(knowledge + random.normal(0, noise, SIZE))

        votes = (1 + random.binomial(4, seen(0.7))) / 5
        signals = {"votes": votes, "words": seen(1.2), "noise": random.random(SIZE)}
        signals["logit"] = np.where(random.random(SIZE) < 0.8, seen(self.logit_noise), np.nan)
        signals[BASE_SCORE] = 0.5 * votes + 0.4 * signals["words"] + 0.1 * signals["noise"]
        # Half of the requests have a decision field that can split, and a few are vetoed.
        agreement = np.where(random.random(SIZE) < 0.5, votes, 1.0) * (random.random(SIZE) > 0.01)
        risk = self.blind + (1 - self.blind) * expit(-1.3 * knowledge - 0.3)
        return {name: np.round(values, 6) for name, values in signals.items()}, agreement, risk

    def scores(self, weights):
        signals = self.population[0]
        total = sum(weight * np.nan_to_num(signals[name]) for name, weight in weights.items())
        mass = sum(weight * ~np.isnan(signals[name]) for name, weight in weights.items())
        return np.round(total / mass, 6)

    def truth(self, profile):
        """The share that the profile passes, and the share of that which is wrong."""
        _, agreement, risk = self.population
        passes = self.scores(profile.weights) >= profile.threshold
        passes &= agreement >= profile.min_agreement
        return passes.mean(), risk[passes].mean() if passes.any() else 0.0

    def oracle(self, weights, target):
        """The most that any threshold and `min_agreement` pass within the target."""
        _, agreement, risk = self.population
        order, most = np.argsort(-self.scores(weights)), 0
        for min_agreement in (0.6, 0.75, 1.0):
            risks = risk[order[agreement[order] >= min_agreement]]
            counts = np.arange(1, len(risks) + 1)
            most = max(most, counts[np.cumsum(risks) <= target * counts].max(initial=0))
        return most / SIZE

    @cached_property
    def _rows(self):
        signals = {name: values.tolist() for name, values in self.population[0].items()}
        base = signals.pop(BASE_SCORE)
        rows = (zip(signals, row, strict=True) for row in zip(*signals.values(), strict=True))
        return base, [{name: value for name, value in row if value == value} for row in rows]

    def stream(self, seed, labels):
        """The escalations and spot checks, up to the one that makes this many labels."""
        random = np.random.default_rng(seed)
        signals, agreement, risk = self.population
        drawn = random.integers(SIZE, size=int(2 * labels / self.spot_check_rate / self.reviewed))
        score = signals[BASE_SCORE][drawn]
        escalated = (score < self.threshold) | (agreement[drawn] < 0.75)
        queued = escalated | (random.random(len(drawn)) < self.spot_check_rate)
        reached = random.random(len(drawn)) < self.reviewed
        labelled = queued & (reached | (escalated & (score < 0.8 * self.threshold)))
        correct = random.random(len(drawn)) >= risk[drawn]
        base, rows = self._rows
        return [
            Example(
                id=f"{seed}-{index}",
                base_score=base[drawn[index]],
                signals=rows[drawn[index]],
                agreement=float(agreement[drawn[index]]),
                escalated=bool(escalated[index]),
                correct=bool(correct[index]) if labelled[index] else None,
                spot_check_rate=self.spot_check_rate,
            )
            for index in np.flatnonzero(queued & (np.cumsum(labelled) <= labels)).tolist()
        ]


WORLDS = (
    World("Usual"),
    World("Old threshold too strict", threshold=0.85),
    World("Few spot checks (2%)", spot_check_rate=0.02),
    World("Steadily wrong 2% of the time", blind=0.02, logit_noise=0.5),
    World("A third left unreviewed", reviewed=2 / 3),
)
