"""Lay the answers' documents side by side: one column a field, one cell an answer."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from sentinel.domain.answer import Question
from sentinel.domain.assessment import FieldRules
from sentinel.scoring.decisions.documents import TOOL, Document, Item, Leaf
from sentinel.scoring.decisions.items import Array, array_of, identify
from sentinel.scoring.decisions.labels import forms_among
from sentinel.scoring.decisions.nearness import (
    SAME_SUBJECT,
    RequestIds,
    Scale,
    infer_scale,
    stated_scale,
)
from sentinel.scoring.decisions.paths import Key, names, path_of, setting_for
from sentinel.scoring.decisions.roles import Role, infer_role, infer_type, is_ordered, schema_at
from sentinel.scoring.decisions.values import canonical, within


class Column(Struct, frozen=True):
    path: str
    role: Role
    values: dict[int, Any]
    """By answer. None is a field left out; an answer with no say on the field has no entry."""
    forms: dict[int, Hashable]
    """The same in canonical form."""
    tolerance: float = 0.0
    min_agreement: float | None = None
    """The field's own, if the route gives it one."""
    nearness: dict[int, float] = {}
    """For samples whose value is not the primary's: how near it is, from 0 to under 1."""
    on_scale: bool = False
    cut_off: frozenset[int] = frozenset()
    """The answers that ended before this field or within it, and so have no vote on it."""


class _Field(Struct, frozen=True):
    role: Role
    default: Any
    ordered: bool
    form: Callable[[Any], Hashable]
    scale: Scale
    tolerance: float


def tabulate(
    question: Question, documents: Mapping[int, Document | None], rules: FieldRules
) -> list[Column]:
    """The columns of the usable answers; a prose answer's document is None."""
    if not any(documents.values()):
        return []
    found: defaultdict[Key, list[Any]] = defaultdict(list)
    for document in documents.values():
        for leaf in document.leaves if document else ():
            found[leaf.tool, leaf.keys].append(leaf.value)
    # Names that match nothing must not switch the check off.
    named = TOOL in rules.decide or any(names(rules.decide, *key) for key in found)
    fields = {
        key: _describe(question, key, values, rules, named=named)
        for key, values in found.items()
        if not names(rules.ignore, *key)
    }
    cells, ids = _cells(documents, fields, rules), RequestIds(question)

    columns = []
    if any(doc and doc.tools for doc in documents.values()) and TOOL not in rules.ignore:
        # How often a tool is called shows in its arguments.
        called = {i: _cell(sorted(set(doc.tools)) if doc else []) for i, doc in documents.items()}
        cut = frozenset(i for i, d in documents.items() if d and not d.complete and not d.tools)
        called = {index: value for index, value in called.items() if index not in cut}
        forms = {index: canonical(value) for index, value in called.items()}
        needs = rules.min_agreement.get(TOOL)
        columns.append(Column(TOOL, Role.DECISION, called, forms, min_agreement=needs, cut_off=cut))
    for key, field in fields.items():
        values, lost = {}, set()
        for index, document in documents.items():
            if document and _is_cut(document, key, field.role, key in cells[index]):
                lost.add(index)
            elif key in cells.get(index, ()):
                values[index] = _cell(cells[index][key])
            elif _has_a_say(document, key[0]):
                values[index] = field.default if document else None
        forms = {index: field.form(value) for index, value in values.items()}
        nearness = {
            index: _nearness(values[0], values[index], key, field, ids)
            for index in values
            if 0 in forms and not within(forms[0], forms[index], field.tolerance)
        }
        needs = setting_for(rules.min_agreement, *key)
        columns.append(
            Column(
                path_of(*key),
                field.role,
                values,
                forms,
                field.tolerance,
                min_agreement=needs,
                nearness=nearness,
                on_scale=bool(field.scale),
                cut_off=frozenset(lost),
            )
        )
    return columns


def _cell(values: Sequence[Any]) -> Any:
    return values[0] if len(values) == 1 else list(values) or None


def _is_cut(document: Document, key: Key, role: Role, written: bool) -> bool:
    """Half a decision is none, but half a text can still be compared."""
    if written:
        return role is Role.DECISION and document.cut_within(*key)
    return not document.complete and (not document.tools or key[0] in document.tools)


def _has_a_say(document: Document | None, tool: str | None) -> bool:
    """Only those who call a tool vote on its arguments, and a cut-off answer omits nothing."""
    if document is None:
        return tool is None
    return document.complete and (tool is None or tool in document.tools)


def _describe(
    question: Question, key: Key, values: list[Any], rules: FieldRules, *, named: bool
) -> _Field:
    """`named` is whether the route's `decide` names any field of these answers."""
    tool, keys = key
    schema = schema_at(question.schema if tool is None else question.tools.get(tool), keys)
    role = inferred = infer_role(keys, schema, values)
    type = setting_for(rules.types, *key) or (None if "enum" in schema else infer_type(keys))
    if names((*rules.decide, *rules.veto, *rules.tolerance, *rules.min_agreement), *key):
        role = Role.DECISION
    elif named:
        role = Role.REMARK
    elif type == "text":
        role = Role.CONTENT
    elif names((*rules.scales, *rules.types), *key):
        role = Role.DECISION
    steps = setting_for(rules.scales, *key) or ()
    form = forms_among([*values, *steps], question, type)
    scale = stated_scale([form(step) for step in steps])
    if not scale and Role.DECISION in (role, inferred):
        scale = infer_scale(keys, set(map(form, values)))
    default = schema.get("default")
    default = default if isinstance(default, str | int | float) else None
    tolerance = setting_for(rules.tolerance, *key) or 0.0
    return _Field(role, default, is_ordered(keys, values), form, scale, tolerance)


def _nearness(own: Any, other: Any, key: Key, field: _Field, ids: RequestIds) -> float:
    """Two lists are as near as their most distant items."""
    if isinstance(own, list) and isinstance(other, list) and len(own) == len(other):
        return min(_nearness(a, b, key, field, ids) for a, b in zip(own, other, strict=True))
    if within(a := field.form(own), b := field.form(other), field.tolerance):
        return 1.0
    if a in field.scale and b in field.scale:
        # Two words for one step, such as "critical" and "urgent", are still two values.
        return 1 - max(abs(field.scale[a] - field.scale[b]), 0.05)
    texts = field.role is Role.DECISION and isinstance(own, str) and isinstance(other, str)
    same = texts and ids.same_subject(own, other, key[1], acts=key[0] is not None)
    return SAME_SUBJECT if same else 0.0


def _cells(
    documents: Mapping[int, Document | None], fields: Mapping[Key, _Field], rules: FieldRules
) -> dict[int, dict[Key, list[Any]]]:
    """Each field's values, in an order that does not depend on the order of calls or items.

    Items are sorted by what identifies them and then by all their decisions at once, so that
    swapping the ports of two hosts still shows. Where only their places tell items apart, as in
    a ranking or a list that repeats a verdict, they keep those.
    """
    identities = identify(documents, rules)
    leaves = {
        index: [leaf for leaf in document.leaves if (leaf.tool, leaf.keys) in fields]
        for index, document in documents.items()
        if document is not None
    }
    sort_keys: dict[int, dict[Item, tuple[str, ...]]] = {}
    by_place: set[Array] = set()
    for index, own in leaves.items():
        decisions = _decisions(own, fields)
        sort_keys[index] = {
            item: (repr(identities[index].get(item)), *sorted(held))
            for (_, item), held in decisions.items()
        }
        seen = Counter(
            (array_of(tool, item), item[:-1], sort_keys[index][item])
            for tool, item in decisions
            if len(item) > 1
        )
        by_place.update(array for (array, *_), count in seen.items() if count > 1)
        by_place.update(
            array_of(leaf.tool, leaf.item)
            for leaf in own
            if len(leaf.item) > 1
            and (field := fields[leaf.tool, leaf.keys]).ordered
            and (field.role is Role.DECISION or not leaf.in_record)
            and len(decisions.get((leaf.tool, leaf.item), ())) < 2
            # A number that is all that identifies its item, as in a ranking, keeps its place.
            and set(identities[index].get(leaf.item, ())) <= {field.form(leaf.value)}
        )
    return {index: _sorted(own, sort_keys[index], by_place) for index, own in leaves.items()}


def _decisions(
    leaves: Sequence[Leaf], fields: Mapping[Key, _Field]
) -> dict[tuple[str | None, Item], list[str]]:
    """The decisions within each call and item."""
    decisions = defaultdict(list)
    for leaf in leaves:
        if (field := fields[leaf.tool, leaf.keys]).role is Role.DECISION:
            decision = repr((leaf.keys, field.form(leaf.value)))
            for depth in range(1, len(leaf.item) + 1):
                decisions[leaf.tool, leaf.item[:depth]].append(decision)
    return decisions


def _sorted(
    leaves: Sequence[Leaf], sort_keys: Mapping[Item, tuple[str, ...]], by_place: set[Array]
) -> dict[Key, list[Any]]:
    rank = {item: place for place, item in enumerate(sorted(sort_keys, key=sort_keys.__getitem__))}

    def order(leaf: Leaf) -> list[int]:
        items = (leaf.item[:depth] for depth in range(1, len(leaf.item) + 1))
        return [
            item[-1][1] if array_of(leaf.tool, item) in by_place else rank.get(item, -1)
            for item in items
        ]

    cells: defaultdict[Key, list[Any]] = defaultdict(list)
    for leaf in sorted(leaves, key=order):
        cells[leaf.tool, leaf.keys].append(leaf.value)
    return dict(cells)
