"""The cheap measurements of two claims: which terms they share, and which they swap."""

from collections.abc import Collection, Iterable, Sequence, Set
from itertools import takewhile
from operator import eq

from sentinel.scoring.prose import lexicon
from sentinel.scoring.prose.claims import Claim
from sentinel.scoring.prose.terms import EXACT, Kind, Term

_WORD_WEIGHT = 0.7
"""The rarest plain word, against a name or a number."""
_WEIGHTS = {key: _WORD_WEIGHT * rarity for key, rarity in lexicon.RARITY.items()}
_MAX_FILLER = 20
"""In characters, since some scripts have no words to count."""


def coverage(terms: Iterable[Term], keys: Collection[str]) -> float:
    """The share of the terms, by weight, that are among the keys."""
    found = total = 0.0
    for term in terms:
        weight = _WEIGHTS.get(term.key, _WORD_WEIGHT) if term.kind is Kind.WORD else 1.0
        total += weight
        if term.key in keys:
            found += weight
    return found / total if total else 0.0


def jaccard(a: Set[str], b: Set[str]) -> float:
    shared = len(a & b)
    return shared / (len(a) + len(b) - shared) if shared else 0.0


def entities(claim: Claim) -> list[Term]:
    return [term for term in claim.new.values() if term.kind is not Kind.WORD]


def unmatched(claim: Claim, other: Claim) -> list[Term]:
    return [term for term in claim.new.values() if term.key not in other.keys]


def overlaps(a: Claim, b: Claim) -> tuple[float, float]:
    """How much of what each adds the other repeats, the lower first.

    The higher is 1 when one is a longer form of the other.
    """
    if a.plain == b.plain:
        return 1.0, 1.0
    ours, theirs = (
        coverage(a.new.values() or a.terms, b.keys),
        coverage(b.new.values() or b.terms, a.keys),
    )
    return min(ours, theirs), max(ours, theirs)


def gaps(a: Sequence[str], b: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """What is left of each without the start and the end that they share."""
    head = sum(1 for _ in takewhile(bool, map(eq, a, b)))
    tail = sum(1 for _ in takewhile(bool, map(eq, reversed(a[head:]), reversed(b[head:]))))
    return a[head : len(a) - tail], b[head : len(b) - tail]


def substitutes(a: Claim, b: Claim) -> bool:
    """Whether the two are one sentence with a different filler in one place."""
    ours, theirs = gaps([term.key for term in a.terms], [term.key for term in b.terms])
    return (
        len(ours) < len(a.terms)
        and all(0 < sum(map(len, gap)) <= _MAX_FILLER for gap in (ours, theirs))
        and not set(ours) & set(theirs)
    )


def _discursive(claim: Claim, named: int) -> float:
    """From 0 for a short or fact-laden answer to 1 for an explanation, where a name is an aside."""
    return min(max((len(claim.new) - 3 * named - 8) / 10, 0.0), 1.0)


def measure(a: Claim, b: Claim) -> dict[str, float]:
    low, high = overlaps(a, b)
    ours, theirs = entities(a), entities(b)
    named = ((ours, b), (theirs, a))
    misses = [sum(t.key not in other.keys for t in own) / (len(own) or 1) for own, other in named]
    leads = [[term.key for term in own[:1]] for own, _ in named]
    swapped = {t.kind for t in unmatched(a, b)} & {t.kind for t in unmatched(b, a)}
    discursive = min(_discursive(a, len(ours)), _discursive(b, len(theirs)))
    factual = 1 - discursive
    return {
        "overlap_min": low,
        "overlap_max": high,
        "entity_miss": min(misses) * factual,
        "same_lead": float(bool(leads[0]) and leads[0] == leads[1]),
        "same_verdict": float(bool(a.verdicts.items() & b.verdicts.items())),
        "other_choice": float(None not in (a.choice, b.choice) and a.choice != b.choice),
        "substitution": float(substitutes(a, b)),
        "value_conflict": bool(swapped & EXACT) * factual,
        # Two essays share few words even when they say the same.
        "discursive": discursive,
    }
