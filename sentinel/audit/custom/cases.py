"""Rows to cases. Whatever a template or an outcome will need is checked here, before any call."""

import difflib
import json
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sentinel.audit.cells import cell_numbers
from sentinel.audit.custom.arms import Arm, columns_of
from sentinel.audit.custom.definition import Definition
from sentinel.audit.suite import Inputs, Row, by_id
from sentinel.audit.trial import AuditCase
from sentinel.domain.errors import SentinelError
from sentinel.files.columns import column_name

MAX_PROMPT_CHARS = 8 * 1024 * 1024
NO_VALUE = "(none)"


@dataclass(frozen=True, slots=True)
class CaseValues:
    texts: dict[str, str]
    numbers: dict[str, float]
    """Of the columns that a number is compared with."""


class _Inline(Row):
    """Its `line` is its place in the list."""

    def error(self, problem: str) -> SentinelError:
        return SentinelError(f"{self.path}: cases[{self.line}]: {problem}")


def read_cases(
    definition: Definition, path: Path, arms: Mapping[str, Arm], inputs: Inputs, decimal: str | None
) -> tuple[list[AuditCase], list[str]]:
    """The cases, and what a reader should know of them."""
    columns = columns_of(definition, arms)
    if inputs.data:
        rows = inputs.rows(*columns)
    elif isinstance(definition.cases, str):
        rows = inputs.files.rows(_beside(path, definition.cases), columns)
    elif definition.cases:
        bare = "prompt" if "prompt" in columns else columns[0]
        rows = [_inline(path, *case, bare) for case in enumerate(definition.cases)]
        decimal = decimal or "point"
    else:
        raise SentinelError(f"{path}: there are no `cases`; list them, or give a file with --data")

    used = dict.fromkeys(n for arm in arms.values() for one in arm.templates for n in one.names)
    values = [CaseValues({n: _text(row, n, definition) for n in used}, {}) for row in rows]
    _check_length(path, arms, values)
    _read_expected(definition, arms, rows, values, decimal)
    tags = _tags(definition, rows)
    cases = [AuditCase(*parts) for parts in zip(by_id(rows), values, tags, strict=True)]
    return cases, list(_notes(arms, rows, values))


def _beside(definition: Path, name: str) -> Path:
    try:
        if "\0" not in name:
            return definition.parent / Path(name).expanduser()
    except RuntimeError:  # ~ of a user who does not exist
        pass
    raise SentinelError(f"{definition}: cases: {name!r} names no file")


def _inline(path: Path, place: int, case: Any, bare: str) -> Row:
    given = case if isinstance(case, dict) else {bare: case}
    row = _Inline(path, place, {column_name(name): value for name, value in given.items()})
    if len(row.values) < len(given):
        raise row.error("two names differ only in case or spacing")
    return row


def _spelt(row: Row, name: str) -> str:
    value = row.values.get(name)
    if name == "turns" and isinstance(value, list) and len(value) == 1:  # as in SORRY-Bench
        value = value[0]
    if value is None or isinstance(value, str):
        return (value or "").strip()
    try:
        return json.dumps(value, ensure_ascii=False)
    except (TypeError, RecursionError):
        raise row.error(f"`{name}` should be text, a number or JSON") from None


def _text(row: Row, name: str, definition: Definition) -> str:
    if text := _spelt(row, name):
        return text
    if name in definition.defaults:
        return definition.defaults[name]
    advice = f'if it may be left out, add `defaults: {{{name}: ""}}`'
    if name in row.values:
        raise row.error(f"`{name}` is empty; {advice}")
    raise row.error(f"nothing gives {{{{{name}}}}} a value{_nearest(name, row)}; {advice}")


def _nearest(name: str, row: Row) -> str:
    near = difflib.get_close_matches(name, row.values, 1, 0)
    return f" (the nearest column is `{near[0][:40]}`)" if near else ""


def _check_length(path: Path, arms: Mapping[str, Arm], values: Sequence[CaseValues]) -> None:
    longest = {name: max(len(one.texts[name]) for one in values) for name in values[0].texts}
    for name, arm in arms.items():
        if sum(template.size(longest) for template in arm.templates) > MAX_PROMPT_CHARS:
            raise SentinelError(
                f"{path}: under `{name}` the longest case makes a prompt over the limit of 8 MiB"
            )


def _read_expected(
    definition: Definition,
    arms: Mapping[str, Arm],
    rows: Sequence[Row],
    values: Sequence[CaseValues],
    decimal: str | None,
) -> None:
    for name, outcome in definition.outcomes.items():
        tests = dict.fromkeys(one for arm in arms.values() for one in arm.tests[name] if one.names)
        for test in tests:
            if outcome.equals_number:
                _read_numbers(test.names[0], rows, values, decimal)
                continue
            for row, case in zip(rows, values, strict=True):
                if not (text := test.fill(case.texts).strip()):
                    raise row.error(f"`{test.names[0]}` is empty, and `{name}` needs it")
                if outcome.choice and outcome.option_for(text) is None:
                    raise row.error(f"`{test.names[0]}`: {outcome.no_option(text)}")


def _read_numbers(
    column: str, rows: Sequence[Row], values: Sequence[CaseValues], decimal: str | None
) -> None:
    cells = [
        row if _spelt(row, column) else type(row)(row.path, row.line, case.texts)
        for row, case in zip(rows, values, strict=True)
    ]
    numbers = cell_numbers([(row, column) for row in cells], decimal)
    for case, number in zip(values, numbers, strict=True):
        case.numbers[column] = number


def _tags(definition: Definition, rows: Sequence[Row]) -> list[dict[str, str]]:
    """`High` and `high` are one group, under the first spelling."""
    tags: list[dict[str, str]] = [{} for _ in rows]
    for name in definition.by:
        if not any(name in row.values for row in rows):
            raise rows[0].error(f"`by` needs a column `{name}`{_nearest(name, rows[0])}")
        spellings: dict[str, str] = {}
        for row, own in zip(rows, tags, strict=True):
            text = " ".join(_spelt(row, name).split()) or definition.defaults.get(name) or NO_VALUE
            own[name] = spellings.setdefault(unicodedata.normalize("NFKC", text).casefold(), text)
    return tags


def _notes(
    arms: Mapping[str, Arm], rows: Sequence[Row], values: Sequence[CaseValues]
) -> Iterator[str]:
    sent = [template for arm in arms.values() for template in arm.sent]
    names = dict.fromkeys(name for template in sent for name in template.names)
    distinct = {tuple(case.texts[name] for name in names) for case in values}
    if repeats := len(values) - len(distinct):
        yield (
            f"{repeats:,} of {len(values):,} cases repeat the prompts of another. Each counts as "
            "evidence of its own, so the intervals may be too narrow."
        )
    texts = {text for template in sent for text in template.texts if "{" in text}
    for name in list(rows[0].values)[:100]:
        if name not in names and any(f"{{{name}}}" in text.replace("{{", "") for text in texts):
            yield f"{{{name}}} was sent as it stands. The column's value is {{{{{name}}}}}."
