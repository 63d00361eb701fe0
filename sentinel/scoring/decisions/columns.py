"""Lay the answers' documents side by side: one column a field, one cell an answer."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from sentinel.domain.answer import Question
from sentinel.domain.assessment import FieldRules
from sentinel.scoring.decisions.documents import TOOL, Document, Leaf
from sentinel.scoring.decisions.roles import Role, infer_role, is_ordered, schema_at
from sentinel.scoring.decisions.values import canonical, names

_Key = tuple[str | None, tuple[str, ...]]
"""A field: its tool, if any, and its keys."""


class Column(Struct, frozen=True):
    path: str
    role: Role
    values: dict[int, Any]
    """By answer. None is a field left out; an answer with no say on the field has no entry."""
    forms: dict[int, Hashable]
    """The same in canonical form."""
    tolerance: float = 0.0


class _Field(Struct, frozen=True):
    role: Role
    default: Any
    ordered: bool


def tabulate(
    question: Question, documents: Mapping[int, Document | None], rules: FieldRules
) -> list[Column]:
    """The columns of the usable answers; a prose answer's document is None."""
    found: defaultdict[_Key, list[Leaf]] = defaultdict(list)
    for document in documents.values():
        for leaf in document.leaves if document else ():
            found[leaf.tool, leaf.keys].append(leaf)
    fields = _describe(question, found, rules)
    cells = {index: _cells(doc, fields) for index, doc in documents.items() if doc is not None}

    columns = []
    if any(doc and doc.tools for doc in documents.values()) and TOOL not in rules.ignore:
        # How often a tool is called shows in its arguments.
        called = {i: sorted(set(doc.tools)) if doc else [] for i, doc in documents.items()}
        columns.append(_column(TOOL, Role.DECISION, {i: _cell(v) for i, v in called.items()}))
    for key, field in fields.items():
        values = {}
        for index, document in documents.items():
            if key in cells.get(index, ()):
                values[index] = _cell(cells[index][key])
            elif _has_a_say(document, key[0]):
                values[index] = field.default if document else None
        tolerance = next((t for p, t in rules.tolerance.items() if names((p,), *key)), 0.0)
        columns.append(_column(found[key][0].path, field.role, values, tolerance))
    return columns


def _column(path: str, role: Role, values: dict[int, Any], tolerance: float = 0.0) -> Column:
    return Column(path, role, values, {i: canonical(v) for i, v in values.items()}, tolerance)


def _cell(values: Sequence[Any]) -> Any:
    return values[0] if len(values) == 1 else list(values) or None


def _has_a_say(document: Document | None, tool: str | None) -> bool:
    """Only those who call a tool vote on its arguments, and a cut-off answer omits nothing."""
    if document is None:
        return tool is None
    return document.complete and (tool is None or tool in document.tools)


def _describe(
    question: Question, found: Mapping[_Key, list[Leaf]], rules: FieldRules
) -> dict[_Key, _Field]:
    # Names that match nothing must not switch the check off.
    named = TOOL in rules.decide or any(names(rules.decide, *key) for key in found)
    fields = {}
    for key, leaves in found.items():
        tool, keys = key
        if names(rules.ignore, *key):
            continue
        schema = schema_at(question.schema if tool is None else question.tools.get(tool), keys)
        values = [leaf.value for leaf in leaves]
        role = infer_role(keys, schema, values)
        if names((*rules.decide, *rules.veto, *rules.tolerance), *key):
            role = Role.DECISION
        elif named:
            role = Role.REMARK
        default = schema.get("default")
        plain = isinstance(default, str | int | float)
        fields[key] = _Field(role, default if plain else None, is_ordered(keys, values))
    return fields


def _cells(document: Document, fields: Mapping[_Key, _Field]) -> dict[_Key, list[Any]]:
    """Each field's values, in an order that does not depend on the order of calls or items.

    Calls and items are sorted by all their decisions at once, so that swapping the ports of two
    hosts still shows.
    """
    leaves = [leaf for leaf in document.leaves if (leaf.tool, leaf.keys) in fields]
    decisions: defaultdict[Hashable, list[str]] = defaultdict(list)

    def holders(leaf: Leaf) -> list[Hashable]:
        return [
            (leaf.keys[: depth > 1], leaf.item[:depth]) for depth in range(1, len(leaf.item) + 1)
        ]

    for leaf in leaves:
        if fields[leaf.tool, leaf.keys].role is Role.DECISION:
            for holder in holders(leaf):
                decisions[holder].append(repr((leaf.keys, canonical(leaf.value))))
    ranked = sorted(decisions, key=lambda holder: sorted(decisions[holder]))
    rank = {holder: position for position, holder in enumerate(ranked)}
    records = {holder for holder, held in decisions.items() if len(held) > 1}

    def order(leaf: Leaf) -> list[int]:
        *outer, last = holders(leaf)
        keeps_place = outer and last not in records and fields[leaf.tool, leaf.keys].ordered
        place = leaf.item[-1] if keeps_place else rank.get(last, -1)
        return [*(rank.get(holder, -1) for holder in outer), place]

    cells: defaultdict[_Key, list[Any]] = defaultdict(list)
    for leaf in sorted(leaves, key=order):
        cells[leaf.tool, leaf.keys].append(leaf.value)
    return dict(cells)
