"""Values in a user's file. `1.234` and `1,234` each mean two things, and neither is guessed."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from sentinel.audit.suite import Row
from sentinel.text.numerals import sole_number

_MARKS = {"point": ".", "comma": ","}
DecimalMark = Annotated[
    Literal["point", "comma"] | None,
    BeforeValidator(lambda value: {".": "point", ",": "comma"}.get(str(value), value)),
    Field(description="`point` or `comma`: the file's decimal mark, if it does not show which."),
]
"""The type of a suite's `decimal` option."""

_MAX_CHARS = 100
NO_VALUE = frozenset({"", "n/a", "#n/a", "nan", "null", "#div/0!", "#ref!", "#value!", "#name?"})
"""What a spreadsheet or a script writes, in lower case, for a value that it does not have."""


def spelling(name: str) -> str:
    """The same for the ways in which people type one name: `Young people.` and `young_people`."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"(?:[\s_]|(?<=\w)-(?=\w))+", " ", folded).strip().rstrip(".")


def is_number(row: Row, column: str) -> bool:
    return bool(_readings(row, column))


def cell_numbers(cells: Sequence[tuple[Row, str]], decimal: str | None = None) -> list[float]:
    """The value in each row's column. `45%` is 45, and an accountant's `(45)` is -45.

    An ambiguous cell is read by `decimal`, or else by the one mark that its file's other cells use.
    """
    found = [_readings(row, column) for row, column in cells]
    used = {
        (row.path, mark)
        for (row, _), values in zip(cells, found, strict=True)
        if len(values) == 1
        for mark in values
    }
    numbers = []
    for (row, column), values in zip(cells, found, strict=True):
        shown = f"`{column}` is {row.need(column)[:40]!r}"
        if not values:
            raise row.error(f"{shown}, which is not a number")
        if decimal:
            if _MARKS[decimal] not in values:
                raise row.error(f"{shown}, which is not a number with a decimal {decimal}")
            values = {decimal: values[_MARKS[decimal]]}
        elif len(set(values.values())) > 1:
            if len(marks := [mark for mark in values if (row.path, mark) in used]) != 1:
                either = " or ".join(f"{value:.15g}" for value in sorted(values.values()))
                raise row.error(
                    f"{shown}, which may be {either}; add --set decimal=point or decimal=comma"
                )
            values = {marks[0]: values[marks[0]]}
        numbers.append(next(iter(values.values())))
    return numbers


def _readings(row: Row, column: str) -> dict[str, float]:
    value, text = row.values.get(column), row.text(column)
    if isinstance(value, bool) or len(text) > _MAX_CHARS:
        return {}
    if isinstance(value, int | float):  # JSON has one way to write a number
        return dict.fromkeys(".,", float(value)) if math.isfinite(value) else {}
    text = re.sub("^['’]", "", text)  # which keeps a spreadsheet from reformatting the cell
    if text.startswith("(") and text.endswith(")"):
        return {mark: -abs(value) for mark, value in sole_number(text[1:-1]).items()}
    return sole_number(text)
