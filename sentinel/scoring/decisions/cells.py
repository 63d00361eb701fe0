"""Gather each field's values in one answer, so that the order of calls and items does not count.

Items are sorted by what identifies them and then by all their decisions at once, so that swapping
the ports of two hosts still shows. Where only their places tell items apart, as in a ranking or a
list that repeats a verdict, they keep those.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from sentinel.domain.assessment import FieldRules
from sentinel.scoring.decisions.documents import Document, Item, Leaf
from sentinel.scoring.decisions.items import Array, array_of, identify
from sentinel.scoring.decisions.nearness import Scale
from sentinel.scoring.decisions.paths import Key
from sentinel.scoring.decisions.roles import Role

_MAX_GAP = 20
"""A longer run of items that lack a field is only counted, which keeps the time linear."""

_Owner = tuple[str | None, Item]
"""A call or an item, with its tool."""


class Field(Struct, frozen=True):
    role: Role
    default: Any
    ordered: bool
    form: Callable[[Any], Hashable]
    scale: Scale
    tolerance: float
    undisputed: Role | None = None
    """For free text: its role if no two answers are shown to differ on it."""

    def is_default(self, value: Any) -> bool:
        return self.default is not None and self.form(value) == self.form(self.default)


def gather(
    documents: Mapping[int, Document | None], fields: Mapping[Key, Field], rules: FieldRules
) -> dict[int, dict[Key, Any]]:
    """By answer and field: a value, or a list with an entry for each call or item."""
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
            array_of(leaf.tool, leaf.item[:depth])
            for leaf in own
            if len(leaf.item) > 1
            and (field := fields[leaf.tool, leaf.keys]).ordered
            and (field.role is Role.DECISION or not leaf.in_record)
            and len(decisions.get((leaf.tool, leaf.item), ())) < 2
            # A number that is all that identifies its item, as in a ranking, keeps its place.
            and set(identities[index].get(leaf.item, ())) <= {field.form(leaf.value)}
            for depth in range(2, len(leaf.item) + 1)  # So do the rows of a matrix.
            if leaf.item[depth - 1][0] == leaf.item[-1][0]
        )
    cells = {}
    for index, own in leaves.items():
        places = _places(own, sort_keys[index], by_place)
        by_field = defaultdict(list)
        for leaf in own:
            by_field[leaf.tool, leaf.keys].append(leaf)
        cells[index] = {key: _cell(held, 1, places, fields[key]) for key, held in by_field.items()}
    return cells


def _decisions(leaves: Sequence[Leaf], fields: Mapping[Key, Field]) -> dict[_Owner, list[str]]:
    """The decisions within each call and item. To state a default is to leave it out."""
    decisions = defaultdict(list)
    for leaf in leaves:
        field = fields[leaf.tool, leaf.keys]
        if field.role is Role.DECISION and not field.is_default(leaf.value):
            decision = repr((leaf.keys, field.form(leaf.value)))
            for depth in range(1, len(leaf.item) + 1):
                decisions[leaf.tool, leaf.item[:depth]].append(decision)
    return decisions


def _places(
    leaves: Sequence[Leaf], sort_keys: Mapping[Item, tuple[str, ...]], by_place: set[Array]
) -> dict[_Owner, tuple[int, int]]:
    """The place of each call and item among those beside it, and how many they are."""
    arrays: defaultdict[tuple[Array, Item], dict[Item, None]] = defaultdict(dict)
    for leaf in leaves:
        for item in (leaf.item[:depth] for depth in range(1, len(leaf.item) + 1)):
            arrays[array_of(leaf.tool, item), item[:-1]][item] = None
    places = {}
    for (array, _), items in arrays.items():
        keys = {} if array in by_place else sort_keys
        for place, (_, item) in enumerate(sorted((keys.get(one, ()), one) for one in items)):
            places[array[0], item] = place, len(items)
    return places


def _cell(
    leaves: Sequence[Leaf], depth: int, places: Mapping[_Owner, tuple[int, int]], field: Field
) -> Any:
    """An item that lacks the field keeps its place, so an option moved to another call shows."""
    items: defaultdict[tuple[int, int], list[Leaf]] = defaultdict(list)
    for leaf in leaves:
        if len(leaf.item) < depth:
            return leaf.value if len(leaves) == 1 else [one.value for one in leaves]
        items[places[leaf.tool, leaf.item[:depth]]].append(leaf)
    held = {place: _cell(items[place], depth + 1, places, field) for place in sorted(items)}
    of_records = depth == 1 or leaves[0].item[depth - 1][0] != leaves[0].keys
    if of_records and all(map(field.is_default, held.values())):
        return field.default
    values, filled = [], 0
    for (place, _), value in held.items():
        values += [*_gap(place - filled, field), value]
        filled = place + 1
    values += _gap(max(held)[1] - filled, field)
    return values[0] if len(values) == 1 else values


def _gap(items: int, field: Field) -> list[Any]:
    if field.role is not Role.DECISION:
        return []
    return [field.default] * items if items <= _MAX_GAP else [f"absent from {items}"]
