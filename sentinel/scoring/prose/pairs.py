"""Whether two prose answers agree: by rule if possible, else by the cheap checks, else by NLI."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice, product

from msgspec import Struct
from msgspec.structs import replace

from sentinel.scoring.clusters import SAME
from sentinel.scoring.prose import rules
from sentinel.scoring.prose.claims import Claim
from sentinel.scoring.prose.embeddings import excerpt
from sentinel.scoring.prose.inference import Reader, readable
from sentinel.scoring.prose.names import label_swapped, name_swapped
from sentinel.scoring.prose.overlap import measure
from sentinel.scoring.prose.terms import Kind
from sentinel.scoring.weights import Weights

SILENT = 0.5
"""The compatibility of an answer with one that declines or does not know."""
_OTHER_NAMES = 0.2
"""Under this estimate, two answers that share no name or number need no reading."""
_NEAR = 0.25
"""From here up to `SAME`, an answer is a near miss."""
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
    cheaper settles, and only for as long as the primary's consensus is in doubt.
    """

    def __init__(
        self, claims: Mapping[int, Claim], reader: Reader | None, weights: Weights
    ) -> None:
        self._claims, self._reader, self._weights = claims, reader, weights
        self._known: dict[frozenset[str], PairMatch] = {}
        self._open: dict[frozenset[str], PairFeatures] = {}

    def read_doubtful(self, samples: Sequence[int], may_dissent: int) -> None:
        """`may_dissent` is how many of these can differ from the primary before it is outvoted."""
        # The likeliest dissenter comes first, so that the reading stops soonest.
        waiting = sorted(samples, key=lambda index: self.match(0, index).agreement)

        def under(limit: float, among: Sequence[int]) -> list[int]:
            return [index for index in among if self.match(0, index).agreement < limit]

        # Two answers that share no name or number are read only where no other vote tells more.
        if len(samples) > 1:
            waiting = [index for index in waiting if not self._other_names(index)]
        waiting = [index for index in waiting if self._key(0, index) in self._open]
        while waiting:
            known = [index for index in samples if index not in waiting]
            outvoted = len(under(_NEAR, known)) > may_dissent
            if outvoted or len(under(SAME, known)) + len(waiting) <= may_dissent:
                return
            self._read(0, waiting.pop(0))
        # A near miss may only be an odd wording, so the primary's backers are asked too.
        dissenters, far = under(SAME, samples), under(_NEAR, samples)
        if len(far) <= may_dissent < len(dissenters):
            backers = [index for index in samples if index not in dissenters]
            for backer, index in product(backers[:2], [i for i in dissenters if i not in far]):
                self._read(backer, index)

    def _key(self, i: int, j: int) -> frozenset[str]:
        return frozenset((self._claims[i].identity, self._claims[j].identity))

    def _other_names(self, index: int) -> bool:
        cheap = self._open.get(self._key(0, index))
        low = self.match(0, index).agreement < _OTHER_NAMES
        named = _is_name(self._claims[0]) and _is_name(self._claims[index])
        return bool(cheap and low and named and cheap.features["entity_miss"] > 0.99)

    def _read(self, i: int, j: int) -> None:
        self.match(i, j)
        if self._reader and (cheap := self._open.pop(self._key(i, j), None)):
            a, b = self._claims[i], self._claims[j]
            self._known[self._key(i, j)] = self._weigh(
                a, b, with_reading(a, b, cheap, self._reader)
            )

    def match(self, i: int, j: int) -> PairMatch:
        a, b = self._claims[i], self._claims[j]
        if a.identity == b.identity:
            return PairMatch(1.0, 1.0)
        if (key := self._key(i, j)) in self._known:
            return self._known[key]
        if (same := rules.same_commitment(a, b)) is not None:
            self._known[key] = PairMatch(float(same), float(same))
            return self._known[key]
        cheap = pair_features(a, b)
        self._known[key] = self._weigh(a, b, cheap)
        if cheap.open:
            self._open[key] = cheap
        return self._known[key]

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
    cosine = reader.embeddings.cosine(excerpt(a.text), excerpt(b.text))
    # Two names do not contradict each other, so here it takes entailment to agree.
    renamed = read["entailment"] < _ENTAILED and label_swapped(a, b)
    return PairFeatures(False if renamed else None, cheap.features | read | {"cosine": cosine})


def settle(a: Claim, b: Claim) -> bool | None:
    settled = rules.settle(a, b)
    return False if settled is None and name_swapped(a, b) else settled


def _is_name(claim: Claim) -> bool:
    """Whether a name or a number is the answer and no aside. An acronym may mean anything."""
    leading = any(term.kind is not Kind.WORD for term in islice(claim.new.values(), 3))
    return leading and not _ACRONYM.search(claim.text[:40])
