"""Whether two prose answers agree: by rule if possible, else by the cheap checks, else by NLI."""

import math
from collections.abc import Mapping

from msgspec import Struct

from sentinel.scoring.models import Models
from sentinel.scoring.prose import rules
from sentinel.scoring.prose.claims import Claim, Prompt
from sentinel.scoring.prose.inference import Reader
from sentinel.scoring.prose.overlap import measure
from sentinel.scoring.weights import Weights

_RULED = 0.1
"""How much of a settled pair's agreement is left to the cheap checks, to order such pairs."""


class Evidence(Struct, frozen=True):
    settled: bool | None
    features: dict[str, float]


def weigh(evidence: Evidence, weights: Weights) -> float:
    features = evidence.features
    estimate = (weights.pair_nli if "contradiction" in features else weights.pair)(features)
    if evidence.settled is None:
        return estimate
    return (1 - _RULED) * evidence.settled + _RULED * estimate


class Pairs:
    """The comparisons within one set of answers. They share one NLI budget."""

    def __init__(
        self, prompt: Prompt, claims: Mapping[int, Claim], models: Models, weights: Weights
    ) -> None:
        self._claims = claims
        self._weights = weights
        self._reader = Reader(prompt, models)
        self._known: dict[frozenset[str], float] = {}

    def agreement(self, i: int, j: int, cosine: float) -> float:
        a, b = self._claims[i], self._claims[j]
        if a.plain == b.plain:
            return 1.0
        if (key := frozenset((a.plain, b.plain))) not in self._known:
            self._known[key] = weigh(self.evidence(a, b, cosine), self._weights)
        return self._known[key]

    def evidence(self, a: Claim, b: Claim, cosine: float) -> Evidence:
        features = measure(a, b) | {"cosine": cosine}
        settled = rules.settle(a, b)
        if settled is None and _is_open(a, b, features):
            features |= self._reader.read(a, b)
        return Evidence(settled, features)


def _is_open(a: Claim, b: Claim, features: Mapping[str, float]) -> bool:
    other_names = math.isclose(features["entity_miss"], 1) and features["overlap_max"] < 0.2
    return not other_names and not rules.extends(a, b)
