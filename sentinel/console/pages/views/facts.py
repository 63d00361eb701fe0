"""What tells a case's question from the others in a list."""

from collections.abc import Mapping, Sequence

from sentinel.review.cases.previews import Fact, Preview
from sentinel.review.views import CaseSummary
from sentinel.text.differences import excerpt
from sentinel.text.formats import short

_LEADING = 3
_MAX_ADDED = 2
_ROOM = 44
_SEEN_CHARS = 60
"""What every screen shows of a line of prose."""


def leading(facts: Sequence[Fact]) -> tuple[Fact, ...]:
    """Of a question in JSON. Prose speaks for itself."""
    first = [fact for fact in facts[:_LEADING] if fact.path]
    return (*first[:1], *(Fact(fact.path, short(fact.value, _ROOM)) for fact in first[1:]))


def telling(
    cases: Sequence[CaseSummary], previews: Mapping[str, Preview]
) -> dict[str, tuple[Fact, ...]]:
    """For each case its leading facts, and more where those leave it like another in the list."""
    facts = {case.id: previews.get(case.id, Preview()).facts for case in cases}
    first = {id: leading(own) for id, own in facts.items()}
    looks = {case.id: first[case.id] or case.question[:_SEEN_CHARS] for case in cases}
    shown = {}
    for case in cases:
        own = facts[case.id]
        twins = [facts[id] for id, look in looks.items() if look == looks[case.id]]
        rest = _apart(own, [twin for twin in twins if twin != own])
        shown[case.id] = (*(first[case.id] or (Fact("", case.question),)), *rest)
    return shown


def _apart(own: Sequence[Fact], twins: Sequence[Sequence[Fact]]) -> list[Fact]:
    """The most telling fact that any twin lacks, and then the one that most of those left lack."""
    added: list[Fact] = []
    while len(added) < _MAX_ADDED:
        lacking = {fact: sum(fact not in twin for twin in twins) for fact in own}
        if not (differing := [fact for fact in own if lacking[fact]]):
            break
        fact = max(differing, key=lacking.__getitem__) if added else differing[0]
        rivals = (one for twin in twins for one in twin if one.path == fact.path and one not in own)
        others = [one.value for one in rivals][:3]
        added.append(Fact(fact.path, excerpt(fact.value, others, _ROOM).text))
        twins = [twin for twin in twins if fact in twin]
    return added
