"""Which of the primary's sentences one sample contradicts or replaces."""

from collections.abc import Sequence

from sentinel.scoring.prose.claims import Claim, Statement, sides
from sentinel.scoring.prose.overlap import coverage, jaccard
from sentinel.scoring.prose.terms import Kind

_MAX_ALIGNED = 60
_SAME_FRAME = 0.5
_REPEATED = 0.75


def disputed(primary: Claim, sample: Claim, backs: bool) -> set[int]:
    """Indexes into the primary's sentences. `backs` is whether the two agree as wholes."""
    our_texts, their_texts = ({s.text for s in claim.sentences} for claim in (primary, sample))
    ours = {i: s for i, s in enumerate(primary.sentences) if s.text not in their_texts}
    theirs = [s for s in sample.sentences if s.text not in our_texts][:_MAX_ALIGNED]
    if not theirs:
        return set()  # To leave a sentence out is not to dispute it.
    our_keys, their_keys = _keys(primary.sentences), _keys(sample.sentences)
    frames = [(_frame(sentence), sentence) for sentence in theirs]
    found = set()
    for index, sentence in list(ours.items())[:_MAX_ALIGNED]:
        frame = _frame(sentence)
        rivals = [other for words, other in frames if jaccard(frame, words) >= _SAME_FRAME]
        if rivals and all(_conflict(sentence, r, our_keys, their_keys, backs) for r in rivals):
            found.add(index)
    if found or backs:
        return found
    # The answers differ, so if the sample repeats every sentence but one, that one is why.
    missing = [i for i, s in ours.items() if coverage(s.terms, their_keys) < _REPEATED]
    return next((set(suspects) for suspects in (ours, missing) if len(suspects) == 1), set())


def _keys(sentences: Sequence[Statement]) -> set[str]:
    return {term.key for sentence in sentences for term in sentence.terms}


def _frame(sentence: Statement) -> set[str]:
    """What a sentence is about, without the names and values that it fills in."""
    return {term.key for term in sentence.terms if term.kind is Kind.WORD}


def _conflict(a: Statement, b: Statement, ours: set[str], theirs: set[str], backs: bool) -> bool:
    def own(sentence: Statement, other: set[str]) -> set[Kind]:
        return {term.kind for term in sentence.terms if term.key not in other} - {Kind.WORD}

    def denied(sentence: Statement) -> set[bool]:
        return {term.negated for term in sentence.terms if term.key in shared}

    shared, taken = _frame(a) & _frame(b), sides([a])
    if own(a, theirs) & own(b, ours):
        return True
    # "Not safe" and "unsafe" differ in a negation too, so the wholes must disagree as well.
    opposed = any(taken.get(axis, side) != side for axis, side in sides([b]).items())
    return not backs and (opposed or denied(a).isdisjoint(denied(b)))
