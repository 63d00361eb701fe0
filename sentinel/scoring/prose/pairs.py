"""Whether two prose answers agree: by rule if possible, else by the cheap checks, else by NLI."""

import re
from collections.abc import Mapping
from itertools import islice

from msgspec import Struct

from sentinel.scoring.clusters import SAME
from sentinel.scoring.models import Models
from sentinel.scoring.prose import rules
from sentinel.scoring.prose.claims import Claim, PromptTerms
from sentinel.scoring.prose.inference import Reader, readable
from sentinel.scoring.prose.names import label_swapped, name_swapped
from sentinel.scoring.prose.overlap import measure
from sentinel.scoring.prose.terms import Kind
from sentinel.scoring.weights import Weights

SILENT = 0.5
"""The compatibility of an answer with one that declines or does not know."""
_OTHER_NAMES = 0.2
"""Under this estimate, two answers that share no name or number need no reading."""
_SURE = 0.75
_ENTAILED = 0.5
_RULED = 0.1
"""How much of a settled pair's agreement is left to the cheap checks, to order such pairs."""
_ACRONYM = re.compile(r"\b(?:[A-Z]\.?){2,}\b")


class PairMatch(Struct, frozen=True):
    agreement: float
    """How surely the two give the same answer."""
    compatibility: float
    """How surely both can be true, which two unrelated answers also can."""


class PairFeatures(Struct, frozen=True):
    settled: bool | None
    features: dict[str, float]

    def weigh(self, weights: Weights) -> PairMatch:
        contradiction = self.features.get("contradiction")
        estimate = (weights.pair if contradiction is None else weights.pair_nli)(self.features)
        if self.settled is not None:
            return PairMatch((1 - _RULED) * self.settled + _RULED * estimate, float(self.settled))
        if contradiction is None:
            return PairMatch(estimate, float(estimate >= 0.5))
        return PairMatch(estimate, 1 - contradiction)


class Pairs:
    """The comparisons within one set of answers. They share one NLI budget."""

    def __init__(
        self, prompt: PromptTerms, claims: Mapping[int, Claim], models: Models, weights: Weights
    ) -> None:
        self._claims = claims
        self._weights = weights
        self._reader = Reader(prompt, models)
        self._known: dict[frozenset[str], PairMatch] = {}
        self._backers: set[int] = set()

    def match(self, i: int, j: int, cosine: float) -> PairMatch:
        a, b = self._claims[i], self._claims[j]
        if a.plain == b.plain:
            return PairMatch(1.0, 1.0)
        if (key := frozenset((a.plain, b.plain))) not in self._known:
            thorough = 0 in (i, j) or not self._backers.isdisjoint((i, j))
            match = self.evidence(a, b, cosine, thorough=thorough).weigh(self._weights)
            if a.hedged != b.hedged:
                match = PairMatch(match.agreement, max(match.compatibility, SILENT))
            self._known[key] = match
        if 0 in (i, j) and self._known[key].agreement >= SAME:
            self._backers.update((i, j))
        return self._known[key]

    def evidence(self, a: Claim, b: Claim, cosine: float, *, thorough: bool = True) -> PairFeatures:
        features = measure(a, b) | {"cosine": cosine}
        settled = rules.settle(a, b)
        if settled is None and name_swapped(a, b):
            settled = False
        if settled is not None or rules.extends(a, b):
            return PairFeatures(settled, features)
        estimate, misses = self._weights.pair(features), features["entity_miss"]
        if misses > 0.99 and estimate < _OTHER_NAMES and _is_name(a) and _is_name(b):
            return PairFeatures(None, features)
        # Two dissenters cannot move the score, so less is spent on telling them apart.
        unlike = estimate < (
            _SURE if misses else SAME if features["substitution"] else _OTHER_NAMES
        )
        if unlike and not thorough:
            return PairFeatures(False, features)
        if readable(a) and readable(b):
            features |= self._reader.read(a, b)
        # Only NLI could have shown the two fillers of one sentence to be synonyms.
        if "contradiction" not in features:
            return PairFeatures(False if features["substitution"] else None, features)
        # Two names do not contradict each other, so here it takes entailment to agree.
        renamed = features["entailment"] < _ENTAILED and label_swapped(a, b)
        return PairFeatures(False if renamed else None, features)


def _is_name(claim: Claim) -> bool:
    """Whether a name or a number is the answer and no aside. An acronym may mean anything."""
    leading = islice(claim.new.values(), 3)
    return any(term.kind is not Kind.WORD for term in leading) and not _ACRONYM.search(
        claim.text[:40]
    )
