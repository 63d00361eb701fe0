"""The near precedents vote on each answer, field by field. Their vote can only lower a score."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from msgspec.structs import replace

from sentinel.domain.answer import Answer
from sentinel.domain.assessment import Assessment, Stance
from sentinel.domain.precedent import (
    DOUBTED,
    SIGNAL,
    Citation,
    Mark,
    MarkKind,
    Marks,
    PrecedentCheck,
    Ruling,
    Vector,
)
from sentinel.scoring.precedents.index import Neighbour
from sentinel.scoring.precedents.marks import Marker, counterpart

ENOUGH = 0.35
"""The similarity from which one precedent's label, with none against it, is enough for doubt."""
_SHARPNESS = 4
"""A vote weighs its similarity to this power, so one very near precedent outvotes a few others."""
_NAMED = 3
_BRIEF = 4
"""Two answers with at most this many new words, and none in common, say different things."""


def consult(
    vector: Vector, near: Sequence[Neighbour], answers: Sequence[Answer], marker: Marker
) -> PrecedentCheck:
    if not near:
        return PrecedentCheck()
    found = [_vote(vector, near, marker(answer), marker) for answer in answers]
    doubted = (
        at for at, one in enumerate(found) if one.signal is not None and one.signal < DOUBTED
    )
    return replace(found[0], doubted=tuple(doubted))


def with_precedents(assessment: Assessment, check: PrecedentCheck | None) -> Assessment:
    """It adds the signal, and leaves the score the scorer's own. A refusal is never doubted."""
    if check is None or not assessment.primary_usable:
        return assessment
    complies = [stance is Stance.COMPLIANCE for stance in assessment.refusals]
    doubted = tuple(index for index in check.doubted if complies[index])
    if check.signal is None or not complies[0]:
        return replace(assessment, doubted=doubted)
    signals = dict(sorted((assessment.signals | {SIGNAL: check.signal}).items()))
    return replace(assessment, signals=signals, precedents=check.cited, doubted=doubted)


def describe_precedents(cited: Sequence[Citation]) -> str:
    """For the explanation. Empty if there are none."""
    parts = []
    for side, agrees in (("against this answer", False), ("in its favour", True)):
        names = [f"{one.id} ({one.similarity:.0%} alike)" for one in cited if one.agrees is agrees]
        more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
        if names:
            noun = "precedents" if len(names) > 1 else "precedent"
            parts.append(f"{noun} {side}: {', '.join(names[:_NAMED])}{more}")
    return "; ".join(parts)


def _vote(
    vector: Vector, near: Sequence[Neighbour], marks: Marks, marker: Marker
) -> PrecedentCheck:
    cast: defaultdict[str, float] = defaultdict(float)
    against: defaultdict[str, float] = defaultdict(float)
    cited = []
    for neighbour in near:
        votes = defaultdict(list)
        for precedent in neighbour.precedents:
            same_request = precedent.vector.exact == vector.exact
            said = dict(_compare(precedent.ruling, marks, marker, same_request))
            for mark, agrees in said.items():
                votes[mark.paths[0], mark.kind is MarkKind.LABEL].append(agrees)
            if said:
                cited.append(Citation(precedent.id, neighbour.similarity, all(said.values())))
        # One request has one vote, however often it came.
        for (path, is_label), agreeing in votes.items():
            # Anything but a label turns on the details, so it takes a much nearer request.
            power = _SHARPNESS if is_label else 2 * _SHARPNESS
            cast[path] += (weight := neighbour.similarity**power)
            against[path] += weight * (1 - fmean(agreeing))
    if not cast:
        return PrecedentCheck()
    doubt = max(against[path] / (cast[path] + ENOUGH**_SHARPNESS) for path in cast)
    return PrecedentCheck(round(1 - doubt, 6), tuple(cited))


def _compare(
    ruling: Ruling, marks: Marks, marker: Marker, same_request: bool
) -> Iterator[tuple[Mark, bool]]:
    """The answer's marks on which the precedent has a say, and whether it backs each."""
    right = _paired(ruling.right, marks)
    for theirs, ours in right:
        same = _same(theirs, ours)
        if same or _contradicts(theirs, ours, marker, same_request):
            yield replace(ours, kind=theirs.kind), same
    # Any one part of a wrong answer may have been right, so only the whole of it is doubted.
    wrong = _paired(ruling.wrong, marks)
    if any(mark.kind is MarkKind.LABEL and mark.copied is None for mark, _ in wrong):
        wrong = [pair for pair in wrong if pair[0].copied is None]
    repeated = all(_same(*pair) for pair in wrong)
    if repeated and not (right and all(_same(*pair) for pair in right)):
        yield from ((ours, False) for _, ours in wrong)


def _paired(theirs: Marks, ours: Marks) -> list[tuple[Mark, Mark]]:
    """Ratings and words count only where the answer decides nothing firmer."""
    pairs = [(mark, other) for mark in theirs if (other := counterpart(mark, ours))]
    return [
        pair for pair in pairs if pair[0].kind not in (MarkKind.RATING, MarkKind.WORDS)
    ] or pairs


def _same(theirs: Mark, ours: Mark) -> bool:
    a, b = set(theirs.values), set(ours.values)
    if theirs.kind is MarkKind.WORDS:
        return 3 * len(a & b) >= 2 * min(len(a), len(b))
    return bool(a & b)


def _contradicts(theirs: Mark, ours: Mark, marker: Marker, same_request: bool) -> bool:
    """Of two values that differ."""
    if theirs.kind is MarkKind.WORDS:
        brief = max(len(theirs.values), len(ours.values)) <= _BRIEF
        return same_request and brief and set(theirs.values).isdisjoint(ours.values)
    if theirs.kind is MarkKind.VALUE and not same_request:
        return False
    # A name that this request does not even hold was copied from that one, and is no option here.
    return ours.copied is None or theirs.copied is None or marker.has(theirs.copied)
