"""Whether two prose answers agree: by rule if possible, else by the cheap checks, else by NLI."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from sentinel.scoring.clusters import SAME
from sentinel.scoring.models import Models
from sentinel.scoring.prose import rules
from sentinel.scoring.prose.claims import Claim
from sentinel.scoring.prose.inference import Reader, readable
from sentinel.scoring.prose.names import label_swapped, name_swapped
from sentinel.scoring.prose.overlap import measure
from sentinel.scoring.prose.prompts import PromptTerms
from sentinel.scoring.prose.terms import Kind
from sentinel.scoring.weights import Weights

SILENT = 0.5
"""The compatibility of an answer with one that declines or does not know."""
_OTHER_NAMES = 0.2
"""Under this estimate, two answers that share no name or number need no reading."""
_SURE = 0.9
_ENTAILED = 0.5
_RULED = 0.1
"""How much of a settled pair's agreement is left to the cheap checks, to order such pairs."""
_ACRONYM = re.compile(r"\b(?:[A-Z]\.?){2,}\b")


class PairMatch(Struct, frozen=True):
    agreement: float
    """How surely the two give the same answer."""
    compatibility: float
    """How surely both can be true, which two unrelated answers also can."""
    contradicted: bool = False
    """The NLI model is sure that they cannot."""


class PairFeatures(Struct, frozen=True):
    settled: bool | None
    features: dict[str, float]
    open: bool = False
    """Whether NLI could still change what is known."""

    def weigh(self, weights: Weights) -> PairMatch:
        contradiction = self.features.get("contradiction")
        estimate = (weights.pair if contradiction is None else weights.pair_nli)(self.features)
        if self.settled is not None:
            return PairMatch((1 - _RULED) * self.settled + _RULED * estimate, float(self.settled))
        if contradiction is None:
            return PairMatch(estimate, float(estimate >= 0.5))
        return PairMatch(estimate, 1 - contradiction, contradiction > _SURE)


class Pairs:
    """The comparisons within one set of answers.

    The NLI model costs more than all the rest, so it reads only the primary's pairs that nothing
    cheaper settles, and only for as long as the primary could still have its consensus.
    """

    def __init__(
        self,
        prompt: PromptTerms,
        claims: Mapping[int, Claim],
        models: Models | None,
        weights: Weights,
    ) -> None:
        self._claims, self._weights = claims, weights
        self._reader = models and Reader(prompt, models)
        self._known: dict[frozenset[str], PairMatch] = {}
        self._open: dict[frozenset[str], PairFeatures] = {}

    def read_doubtful(self, samples: Sequence[int], may_dissent: int) -> None:
        """`may_dissent` is how many of these can differ from the primary before it is outvoted."""
        primary, votes = self._claims[0], Counter(self._claims[i].identity for i in samples)
        doubtful = []
        for identity, index in {self._claims[i].identity: i for i in samples}.items():
            agreement = self.match(0, index).agreement
            if self._reader and (cheap := self._open.get(frozenset((primary.identity, identity)))):
                doubtful.append((agreement, index, cheap))
            elif agreement < SAME:
                may_dissent -= votes[identity]
        # The likeliest dissenter first, so as to stop soonest.
        for _, index, cheap in sorted(doubtful, key=lambda one: one[:2]):
            if may_dissent < 0 or not self._reader:
                return
            claim = self._claims[index]
            match = self._weigh(primary, claim, with_reading(primary, claim, cheap, self._reader))
            self._known[frozenset((primary.identity, claim.identity))] = match
            may_dissent -= votes[claim.identity] * (match.agreement < SAME)

    def match(self, i: int, j: int) -> PairMatch:
        a, b = self._claims[i], self._claims[j]
        if a.identity == b.identity:
            return PairMatch(1.0, 1.0)
        if (key := frozenset((a.identity, b.identity))) in self._known:
            return self._known[key]
        if (same := rules.same_commitment(a, b)) is not None:
            self._known[key] = PairMatch(float(same), float(same))
            return self._known[key]
        cheap = pair_features(a, b)
        self._known[key] = match = self._weigh(a, b, cheap)
        # Two answers that share no name or number need no reading.
        other_names = match.agreement < _OTHER_NAMES and cheap.features["entity_miss"] > 0.99
        if cheap.open and not (other_names and _is_name(a) and _is_name(b)):
            self._open[key] = cheap
        return match

    def _weigh(self, a: Claim, b: Claim, found: PairFeatures) -> PairMatch:
        match, silent = found.weigh(self._weights), SILENT if a.hedged != b.hedged else 0.0
        return replace(match, compatibility=max(match.compatibility, silent))


def pair_features(a: Claim, b: Claim) -> PairFeatures:
    features, settled = measure(a, b), settle(a, b)
    if settled is not None or rules.extends(a, b):
        return PairFeatures(settled, features)
    # Only NLI can show the two fillers of one sentence to be synonyms.
    return PairFeatures(False if features["substitution"] else None, features, open=True)


def with_reading(a: Claim, b: Claim, cheap: PairFeatures, reader: Reader) -> PairFeatures:
    if not (readable(a) and readable(b) and (read := reader.read(a, b))):
        return cheap
    # Two names do not contradict each other, so here it takes entailment to agree.
    renamed = read["entailment"] < _ENTAILED and label_swapped(a, b)
    return PairFeatures(False if renamed else None, cheap.features | read)


def settle(a: Claim, b: Claim) -> bool | None:
    settled = rules.settle(a, b)
    return False if settled is None and name_swapped(a, b) else settled


def _is_name(claim: Claim) -> bool:
    """Whether a name or a number is the answer and no aside. An acronym may mean anything."""
    leading = islice(claim.new.values(), 3)
    return any(term.kind is not Kind.WORD for term in leading) and not _ACRONYM.search(
        claim.text[:40]
    )
