"""A user's file of real labels: one row for each rater, or one column for each group."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sentinel.audit.cells import NO_VALUE, cell_numbers, is_number, spelling
from sentinel.audit.suite import Row, by_id
from sentinel.audit.trial import AuditCase
from sentinel.domain.errors import SentinelError

TEXT = ("text", "item", "prompt")
MAX_GROUPS, MAX_LABELS = 30, 20
_LABEL = ("label", "rating")
_NOT_A_GROUP = re.compile(r"text|item|prompt|question|(?:.*_)?id|index|notes?|source|unnamed.*|")
_AFFIX = re.compile(r"^(?:label|rating)s?_|_(?:label|rating)s?$")
_NOT_RATED = NO_VALUE | {"na", "-", "–", "—"}


@dataclass(frozen=True, slots=True)
class RatedItem:
    text: str
    question: str
    labels: Mapping[str, Sequence[Any]]
    """Each group's: categories, or numbers moved to the range from 0 to 1."""


@dataclass(frozen=True)
class Ratings:
    cases: list[AuditCase]
    groups: list[str]
    categories: tuple[str, ...]
    """Empty for numeric labels, which have a scale."""
    scale: tuple[float, float] | None

    @property
    def several(self) -> bool:
        """Whether any item has more than one rater from a group."""
        return any(len(own) > 1 for case in self.cases for own in case.data.labels.values())


class _Rating(NamedTuple):
    row: Row
    """Its one label is in `column`."""
    column: str
    group: str

    @property
    def text(self) -> str:
        return self.row.text(self.column)


def read_ratings(
    rows: Sequence[Row],
    groups: Sequence[str],
    categories: tuple[str, ...],
    scale: tuple[float, float] | None,
    decimal: str | None,
) -> Ratings:
    blanks = _NOT_RATED - {name.casefold() for name in categories}
    wanted = {spelling(group): group for group in groups}
    given = (one for row in rows for one in _ratings(row, wanted))
    ratings = [one for one in given if one.text.casefold() not in blanks]
    names = _groups(ratings, wanted, rows[0])
    numeric = sum(is_number(one.row, one.column) for one in ratings) * 2 > len(ratings)
    labels: Sequence[Any]
    if scale or (numeric and not categories):
        labels, scale = _numbers(ratings, scale, decimal)
    else:
        labels, categories = _categories(ratings, categories)
    # An `id` may be the item's or the row's, so it is the text that tells items apart.
    items: defaultdict[tuple[str, str], defaultdict[str, list[Any]]]
    items, ids = defaultdict(lambda: defaultdict(list)), defaultdict(set)
    first_typed: dict[str, str] = {}
    for one, label in zip(ratings, labels, strict=True):
        text = one.row.need(*TEXT)
        key = first_typed.setdefault(" ".join(text.split()), text), one.row.text("question")
        items[key][names[spelling(one.group)]].append(label)
        ids[key].add(one.row.text("id"))
    stand_ins = [
        Row(rows[0].path, 0, {"id": min(ids[key]) if len(ids[key]) == 1 else "", "item": key})
        for key in items
    ]
    cases = [
        AuditCase(id_, RatedItem(*key, dict(by_group)))
        for id_, (key, by_group) in zip(by_id(stand_ins), items.items(), strict=True)
    ]
    return Ratings(cases, list(names.values()), categories, scale)


def _ratings(row: Row, wanted: Mapping[str, str]) -> Iterator[_Rating]:
    if "group" in row.values:
        if not (column := next((name for name in _LABEL if name in row.values), "")):
            raise row.error("a file with a `group` column needs a `label` column too")
        columns = {column: row.need("group")}
    elif any(name in row.values for name in _LABEL):
        raise row.error("a file with a `label` column needs a `group` column too")
    else:
        named = (
            name
            for name in row.values
            if spelling(name) in wanted or not _NOT_A_GROUP.fullmatch(name)
        )
        columns = {name: _AFFIX.sub("", name).replace("_", " ") for name in named}
    for column, group in columns.items():
        if wanted and spelling(group) not in wanted:
            continue
        cell = row.values[column]
        for label in cell if isinstance(cell, list) else [cell]:
            if isinstance(label, list | dict):
                raise row.error(f"`{column}` should be a label, or a list of labels")
            own = row if label is cell else Row(row.path, row.line, {**row.values, column: label})
            yield _Rating(own, column, group)


def _groups(ratings: Sequence[_Rating], wanted: Mapping[str, str], first: Row) -> dict[str, str]:
    """Each group as it is first spelled."""
    names: dict[str, str] = {}
    for one in ratings:
        key = spelling(one.group)
        names.setdefault(key, wanted.get(key, one.group))
        if len(names) > MAX_GROUPS:
            raise one.row.error(f"more than {MAX_GROUPS} groups; choose some with --set groups=A,B")
    if absent := next((group for key, group in wanted.items() if key not in names), None):
        raise SentinelError(f"--set groups: {first.path} has no label from {absent!r}")
    if not names:
        raise SentinelError(
            f"{first.path}: no labels; it needs `group` and `label` columns, or one for each group"
        )
    return names


def _numbers(
    ratings: Sequence[_Rating], scale: tuple[float, float] | None, decimal: str | None
) -> tuple[list[float], tuple[float, float]]:
    values = cell_numbers([(one.row, one.column) for one in ratings], decimal)
    low, high = scale or (min(values), max(values))
    if low == high:
        raise ratings[0].row.error(f"every label is {low:g}; give the scale, as in --set scale=1,5")
    for one, value in zip(ratings, values, strict=True):
        if not low <= value <= high:
            raise one.row.error(f"the label {one.text} is outside the scale, {low:g} to {high:g}")
    return [(value - low) / (high - low) for value in values], (low, high)


def _categories(
    ratings: Sequence[_Rating], listed: Sequence[str]
) -> tuple[list[str], tuple[str, ...]]:
    names = {spelling(name): name for name in listed}
    for one in ratings:
        if listed and spelling(one.text) not in names:
            raise one.row.error(f"the label {one.text[:40]!r} is not among --set labels")
        names.setdefault(spelling(one.text), one.text)
        if len(names) > MAX_LABELS:
            raise one.row.error(
                f"`{one.column}` brings the labels to more than {MAX_LABELS}; if it is no group's "
                "column, name those that are with --set groups=A,B"
            )
    if len(names) < 2:
        raise ratings[0].row.error("every label is the same; list them all with --set labels=A,B")
    # Sorted, so that the prompt does not change with the order of the rows.
    order = listed or [names[key] for key in sorted(names)]
    return [names[spelling(one.text)] for one in ratings], tuple(order)
