"""Read outcomes from what a ticket system exports."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from sentinel.calibration.rows import TRUTHS, is_empty
from sentinel.domain.errors import SentinelError
from sentinel.files.columns import column_name, lacking
from sentinel.files.records import BadRow
from sentinel.files.rows import read_export
from sentinel.files.source import MIB
from sentinel.review.outcomes.reports import (
    MAX_OUTCOMES,
    Outcome,
    OutcomeReport,
    quoted,
    read_outcome,
)

MAX_FILE_BYTES = 64 * MIB

_OWN = ("id", "group", "route", "correct", "truth")


class Layout(Struct, frozen=True, kw_only=True):
    """Which column is which. One that is not named here is found by its own name."""

    id: str | None = None
    group: str | None = None
    correct: str | None = None
    fields: dict[str, str] = {}
    """Headings and their fields' paths. With none, each other heading is tried as a path."""
    words: dict[str, str] = {}
    """The file's words and the model's values for them. An empty value is no value."""
    route: str | None = None


def read_pairs(texts: Iterable[str], shape: str) -> dict[str, str]:
    """`shape` is how one should look, such as `COLUMN=FIELD`."""
    pairs = {}
    for text in filter(str.strip, texts):
        left, equals, right = text.rpartition("=")
        if not (equals and left.strip()):
            raise SentinelError(f"{quoted(text)} should be like {shape}")
        pairs[left.strip()] = right.strip()
    return pairs


def read_outcomes(
    path: Path, layout: Layout, report: OutcomeReport, data: bytes | None = None
) -> list[Outcome]:
    """A bad row goes into `report`. With `data`, `path` is only its name."""
    reader, outcomes = _RowReader(layout), []
    rows = read_export(path, reader.keys, reader.used, MAX_FILE_BYTES, data)
    for count, (line, row) in enumerate(rows, 1):
        if count > MAX_OUTCOMES:
            raise SentinelError(f"{path}: over the limit of {MAX_OUTCOMES:,} rows; split the file")
        try:
            if isinstance(row, BadRow):
                raise row
            outcomes.append(reader.read(line, row))
        except BadRow as error:
            report.problems[str(error)].add(line)
    for name in sorted(reader.named - reader.found) if reader.found else ():
        raise SentinelError(f"{path}: {lacking(sorted(reader.found), [name])}")
    return outcomes


class _RowReader:
    def __init__(self, layout: Layout) -> None:
        keys = {"id": layout.id, "group": layout.group}
        # Beside a named key, a column that happens to be called `id` is the ticket's own.
        given = {key: name for key, name in keys.items() if name} or {key: key for key in keys}
        self.keys = tuple(map(column_name, given.values()))
        self._fields = {column_name(name): path for name, path in layout.fields.items()}
        if layout.correct or not self._fields:
            given["correct"] = layout.correct or "correct"
        self._columns = {key: column_name(name) for key, name in given.items()}
        self._guesses = not (layout.fields or layout.correct)
        self._words = {_folded(word): value for word, value in layout.words.items()}
        self._route = layout.route
        named = (layout.id, layout.group, layout.correct, *layout.fields)
        self.named = {column_name(name) for name in named if name}
        self.used = {*self._columns.values(), *self._fields}
        self.found: set[str] = set()

    def read(self, line: int, row: dict[str, Any]) -> Outcome:
        cells = {column_name(heading): cell for heading, cell in row.items()}
        self.found.update(cells)
        given = {key: cells.get(name) for key, name in self._columns.items()}
        truth = {path: cells.get(name) for name, path in self._fields.items()}
        stated = cells.get("truth")
        if guessed := self._guesses and not isinstance(stated, dict):
            others = (h for h in row if column_name(h) not in (*_OWN, *self.used))
            truth = {h.removeprefix("truth."): row[h] for h in others if _is_value(row[h])}
        values = {path: self._value(cell) for path, cell in truth.items()}
        truth = {path: value for path, value in values.items() if not is_empty(value)}
        if self._guesses and isinstance(stated, dict):
            truth = {path: self._value(value) for path, value in stated.items()}
        given |= {
            "truth": truth,
            "correct": self._correct(given.get("correct")),
            "route": self._route or (cells.get("route") if self._guesses else None),
        }
        return read_outcome(line, given, guessed=guessed)

    def _value(self, cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        text = self._words.get(_folded(cell), cell).strip()
        if text.startswith("["):
            with suppress(msgspec.MsgspecError, UnicodeError, RecursionError):
                return msgspec.json.decode(text, type=list[str | int | float | bool])
        return text

    def _correct(self, cell: Any) -> bool | None:
        if is_empty(cell := self._value(cell)):
            return None
        if (truth := TRUTHS.get(str(cell).casefold())) is None:
            raise BadRow(f"`correct` is {quoted(cell)}; write true or false, or map the word")
        return truth


def _is_value(cell: Any) -> bool:
    return isinstance(cell, str | int | float)


def _folded(word: str) -> str:
    return " ".join(word.split()).casefold()
