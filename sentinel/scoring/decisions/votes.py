"""Count the votes on each field, and find the vetoes."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import FieldRules, FieldVotes, Vote
from sentinel.scoring.decisions.columns import Column
from sentinel.scoring.decisions.documents import (
    TOOL,
    Document,
    Item,
    Leaf,
    leaves_at,
    read_document,
    values_in,
)
from sentinel.scoring.decisions.items import Array, array_of, identify
from sentinel.scoring.decisions.labels import forms_among
from sentinel.scoring.decisions.paths import setting_for
from sentinel.scoring.decisions.roles import Role
from sentinel.scoring.decisions.values import within

_MAX_VALUE_CHARS = 2_000
_MAX_VALUE_ITEMS = 100


def count_votes(column: Column, primary: int) -> FieldVotes | None:
    """None for a field on which the primary has no say, such as another tool's argument."""
    if primary not in column.forms:
        return None
    # The primary founds the first group, so a tolerance is measured from its value.
    groups: list[list[int]] = []
    for index, form in column.forms.items():
        for group in groups:
            if within(column.forms[group[0]], form, column.tolerance):
                group.append(index)
                break
        else:
            groups.append([index])
    votes = [Vote(_shown(column.values[group[0]]), len(group), tuple(group)) for group in groups]
    return FieldVotes(
        path=_shown(column.path),
        votes=tuple(sorted(votes, key=lambda vote: -vote.count)),
        agreement=len(groups[0]) / len(column.forms),
        decision=column.role is Role.DECISION,
        min_agreement=column.min_agreement,
    )


def _shown(value: Any) -> Any:
    """A value that is small enough to store and that any JSON encoder can write."""
    if isinstance(value, list):
        return [_shown(item) for item in value[:_MAX_VALUE_ITEMS]]
    if isinstance(value, int | float) and not abs(value) < 2**63:
        value = str(value)
    if isinstance(value, str):
        text = value.encode(errors="replace").decode()  # JSON can spell a lone surrogate.
        return text if len(text) <= _MAX_VALUE_CHARS else text[:_MAX_VALUE_CHARS] + "…"
    return value


def matches(column: Column, i: int, j: int) -> bool:
    """False only where both answers have a say on the field, and they differ."""
    forms = column.forms
    return i not in forms or j not in forms or within(forms[i], forms[j], column.tolerance)


def count_cut_off(
    documents: Mapping[int, Document | None], columns: Sequence[Column], rules: FieldRules
) -> int:
    """The most answers that any one decision lost. Without the primary's, nothing can be backed."""
    lost = [column.cut_off for column in columns if column.role is Role.DECISION]
    primary = documents[0]
    undecided = (
        primary is not None
        and not primary.complete
        and (
            any(0 in answers for answers in lost)
            or all(column.role is Role.REMARK for column in columns)
            or not all(values_in(primary, path) for path in rules.decide)
        )
    )
    return len(documents) if undecided else max(map(len, lost), default=0)


def has_value(document: Document | None, path: str, values: Sequence[Any]) -> bool:
    found = values_in(document, path)
    form = forms_among([*values, *found], Question())
    return not set(map(form, values)).isdisjoint(map(form, found))


def find_vetoes(
    question: Question, documents: Mapping[int, Document | None], rules: FieldRules
) -> dict[str, int]:
    """The paths on which another answer casts a veto value that answer 0 does not, and the first
    that does. In a batch, the value must be on the same item."""
    if not rules.veto:
        return {}
    identities, vetoes = identify(documents, rules), {}
    for path, values in rules.veto.items():
        leaves = {index: _veto_leaves(document, path) for index, document in documents.items()}
        if not (found := list(chain(*leaves.values()))):
            continue
        type = setting_for(rules.types, found[0].tool, found[0].keys)
        form = forms_among([*values, *(leaf.value for leaf in found)], question, type)
        feared, by_place = set(map(form, values)), _told_by_place(leaves.values())
        casts = {
            index: {
                (form(leaf.value), _subject(leaf, identities[index], by_place))
                for leaf in own
                if form(leaf.value) in feared
            }
            for index, own in leaves.items()
        }
        if against := [index for index, cast in casts.items() if cast - casts[0]]:
            vetoes[path] = against[0]
    return vetoes


def vetoes_against(
    question: Question | None, answers: Sequence[Answer], rules: FieldRules
) -> dict[str, int] | None:
    """The same for answers that are not otherwise compared. None if it cannot be known."""
    paths = tuple(rules.veto)
    documents = {i: read_document(a, paths, question) for i, a in enumerate(answers) if paths}
    unread = any(document and document.unread for document in documents.values())
    return find_vetoes(question or Question(), documents, rules) or (None if unread else {})


def _veto_leaves(document: Document | None, path: str) -> list[Leaf]:
    if not (document and document.tools and path == TOOL):
        return leaves_at(document, path)
    calls = {(leaf.tool, leaf.item[:1]) for leaf in document.leaves}
    calls |= {(tool, ()) for tool in document.tools}  # A call may have no arguments.
    return [Leaf(tool, (), item, tool) for tool, item in calls]


def _told_by_place(answers: Iterable[Sequence[Leaf]]) -> set[Array]:
    """The arrays whose items, if nothing identifies them, are known by their positions.

    A list of plain values that are all different is a set, such as tags.
    """
    arrays = set()
    for leaves in answers:
        seen = set()
        for leaf in filter(lambda leaf: leaf.item, leaves):
            array = array_of(leaf.tool, leaf.item)
            mark = array, leaf.keys, leaf.item[:-1], None if leaf.in_record else leaf.value
            if mark in seen:
                arrays.add(array)
            seen.add(mark)
            arrays.update(array_of(leaf.tool, leaf.item[:n]) for n in range(2, len(leaf.item)))
    return arrays


def _subject(
    leaf: Leaf, identities: Mapping[Item, Hashable], by_place: set[Array]
) -> tuple[Hashable, ...]:
    """What a value is said of: its keys, which may be ids, and each item on the way."""
    items = [leaf.item[:depth] for depth in range(1, len(leaf.item) + 1)]
    marks = (
        identities.get(item, item[-1][1] if array_of(leaf.tool, item) in by_place else None)
        for item in items
    )
    return leaf.keys, *(mark for mark in marks if mark is not None)
