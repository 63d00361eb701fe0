"""A reported outcome, and what came of a report."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from sentinel.domain.record import MAX_GROUP_CHARS
from sentinel.files.records import BadRow

MAX_OUTCOMES = 100_000
MAX_PATHS = 200
_MAX_PATH_CHARS = 200
_MAX_ITEMS = 100

_Name = Annotated[str, Meta(max_length=1000)] | int | None


class Outcome(Struct, frozen=True, kw_only=True):
    row: int
    """Its index in a call's list, or its line in a file."""
    id: str | None = None
    group: str | None = None
    """Never with an id."""
    route: str | None = None
    truth: dict[str, Any] = {}
    correct: bool | None = None
    guessed: bool = False
    """Whether `truth` is all of a row's other cells, of which most are expected to be no field."""


class _Given(Struct, forbid_unknown_fields=True):
    id: _Name = None
    group: _Name = None
    route: str | None = None
    truth: dict[str, Any] | None = None
    correct: bool | None = None


def read_outcome(row: int, given: Any, *, guessed: bool = False) -> Outcome:
    """From an item of the API's list. Raises `BadRow`."""
    try:
        one = msgspec.convert(given, _Given)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadRow(str(error)[:200]) from None
    id, group = ("" if name is None else str(name).strip() for name in (one.id, one.group))
    if not id and not group:
        raise BadRow("it has neither a group nor an id")
    truth = dict(_flat(one.truth or {}, ""))
    if len(truth) > MAX_PATHS:
        raise BadRow(f"it has more than {MAX_PATHS} true values")
    if not truth and one.correct is None:
        raise BadRow("it has neither a true value nor `correct`")
    return Outcome(
        row=row,
        id=id or None,
        group=None if id else group[:MAX_GROUP_CHARS],
        route=one.route or None,
        truth=truth,
        correct=one.correct,
        guessed=guessed,
    )


def _flat(truth: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in truth.items():
        if len(path := prefix + key) > _MAX_PATH_CHARS:
            raise BadRow(f"a path is longer than {_MAX_PATH_CHARS} characters")
        if isinstance(value, dict):
            yield from _flat(value, f"{path}.")
            continue
        items = value if isinstance(value, list) else []
        if len(items) > _MAX_ITEMS or any(isinstance(item, list | dict) for item in items):
            raise BadRow(f"a true value may list at most {_MAX_ITEMS} plain values")
        yield path, value


@dataclass
class OutcomeReport:
    """It quotes the reporter's own words, so it goes to the reporter alone."""

    right: int = 0
    wrong: int = 0
    changed: int = 0
    """Of the labelled records, those that did not have this very outcome already."""
    compared: Counter[str] = field(default_factory=Counter)
    """By reported path: the labelled records that have the field."""
    differing: Counter[str] = field(default_factory=Counter)
    unknown: list[str] = field(default_factory=list)
    """The groups and ids that matched no record."""
    problems: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    """Each message, with its rows."""

    @property
    def labelled(self) -> int:
        return self.right + self.wrong

    def listed_problems(self) -> list[tuple[str, list[int]]]:
        """Those of the most rows first."""
        found = [(message, sorted(rows)) for message, rows in self.problems.items()]
        return sorted(found, key=lambda one: (-len(one[1]), one[1][0]))


def quoted(value: Any) -> str:
    """Short, and with no character that a terminal would obey."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:59] + "…")
