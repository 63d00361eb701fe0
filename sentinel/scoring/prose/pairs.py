"""Whether two prose answers agree: by rule if possible, else by the cheap checks, else by NLI."""

import math
import re
from collections.abc import Mapping

from msgspec import Struct

from sentinel.scoring.models import Models
from sentinel.scoring.prose import rules
from sentinel.scoring.prose.claims import Claim, Prompt
from sentinel.scoring.prose.inference import Reader, readable
from sentinel.scoring.prose.overlap import measure
from sentinel.scoring.weights import Weights

SILENT = 0.5
"""The compatibility of an answer with one that declines or does not know."""
_WORTH_READING = 0.35
"""Two samples matter only to the clusters, so NLI is spent on them only if they look alike."""
_RULED = 0.1
"""How much of a settled pair's agreement is left to the cheap checks, to order such pairs."""
_ACRONYM = re.compile(r"\b(?:[A-Z]\.?){2,}\b")


class Match(Struct, frozen=True):
    agreement: float
    """How surely the two give the same answer."""
    compatibility: float
    """How surely both can be true, which two unrelated answers also can."""


class Evidence(Struct, frozen=True):
    settled: bool | None
    features: dict[str, float]

    def weigh(self, weights: Weights) -> Match:
        contradiction = self.features.get("contradiction")
        estimate = (weights.pair if contradiction is None else weights.pair_nli)(self.features)
        if self.settled is not None:
            return Match((1 - _RULED) * self.settled + _RULED * estimate, float(self.settled))
        if contradiction is None:
            return Match(estimate, float(estimate >= 0.5))
        return Match(estimate, 1 - contradiction)


class Pairs:
    """The comparisons within one set of answers. They share one NLI budget."""

    def __init__(
        self, prompt: Prompt, claims: Mapping[int, Claim], models: Models, weights: Weights
    ) -> None:
        self._claims = claims
        self._weights = weights
        self._reader = Reader(prompt, models)
        self._known: dict[frozenset[str], Match] = {}

    def match(self, i: int, j: int, cosine: float) -> Match:
        a, b = self._claims[i], self._claims[j]
        if a.plain == b.plain:
            return Match(1.0, 1.0)
        if (key := frozenset((a.plain, b.plain))) not in self._known:
            match = self.evidence(a, b, cosine, thorough=0 in (i, j)).weigh(self._weights)
            if a.hedged != b.hedged:
                match = Match(match.agreement, max(match.compatibility, SILENT))
            self._known[key] = match
        return self._known[key]

    def evidence(self, a: Claim, b: Claim, cosine: float, *, thorough: bool = True) -> Evidence:
        features = measure(a, b) | {"cosine": cosine}
        settled = rules.settle(a, b)
        worth = thorough or self._weights.pair(features) >= _WORTH_READING
        if settled is None and worth and _is_open(a, b, features):
            if readable(a) and readable(b):
                features |= self._reader.read(a, b)
            if "contradiction" not in features and features["substitution"]:
                settled = False  # Only NLI could have shown the two fillers to be synonyms.
        return Evidence(settled, features)


def _is_open(a: Claim, b: Claim, features: Mapping[str, float]) -> bool:
    other_names = math.isclose(features["entity_miss"], 1) and features["overlap_max"] < 0.2
    if other_names and not _ACRONYM.search(f"{a.text[:200]} {b.text[:200]}"):
        return False
    return not rules.extends(a, b)
