"""The records of a JSON file: one a line, indented, in an array, or as pandas writes a table."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from sentinel.domain.errors import SentinelError
from sentinel.files.columns import column_name
from sentinel.wire.document import encodable

Record = tuple[int, dict[str, Any] | str]
"""A line's number, and the columns or the bare text that start on it."""

_OPENING = re.compile(r'\s*+(?:(?://|#).*+\s*+)*+(?:\{\s*["}]|\[\s*[\[\]{"])')
_BETWEEN = re.compile(r"(?:[\s,]++|(?://|#).*)*+")
_HALF_CHARACTER = re.compile(r"\\u[dD][89a-fA-F]")
# pandas and Python write NaN for an empty cell.
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_NAMED = 12


def is_json(path: Path, text: str) -> bool:
    """A prompt or a title may start with a bracket too."""
    named = {".json", ".jsonl", ".ndjson"} & {suffix.lower() for suffix in path.suffixes}
    return bool(_OPENING.match(text) or (named and re.match(r'\s*[\[{]|\s*".*"\n"', text)))


def json_records(path: Path, text: str, wanted: Collection[str]) -> Iterator[Record]:
    values = _values(path, text)
    first = list(islice(values, 2))
    if len(first) == 1 and isinstance(whole := first[0][1], dict):
        first = [(first[0][0], record) for record in _unwrapped(whole, wanted)]
    for line, value in chain(first, values):
        if not isinstance(value, dict | str):
            raise SentinelError(f"{path}, line {line}: a record should be a JSON object")
        yield line, value


def lacking(found: Iterable[str], wanted: Collection[str]) -> str:
    """What to say of columns among which none is wanted."""

    def listed(names: Iterable[str]) -> str:
        shown = [f"`{repr(name[:40])[1:-1]}`" for name in names if name]
        return ", ".join(shown[:_NAMED]) + ", ..." * (len(shown) > _NAMED)

    needed = "a column named" if len(wanted) == 1 else "one of the columns"
    return f"needs {needed} {listed(wanted)}, but has {listed(found) or 'none'}"


def _values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each value at the top, or in an array at the top, with its line."""
    line, counted, position, in_array = 1, 0, 0, False
    while (position := _skip(text, position)) < len(text):
        if text[position] == "[]"[in_array]:
            position, in_array = position + 1, not in_array
            continue
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = _DECODER.raw_decode(text, position)
            if _HALF_CHARACTER.search(text, counted, position):
                value = json.loads(encodable(json.dumps(value, ensure_ascii=False)))
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, character {error.colno}"
            problem = f"not valid JSON ({error.msg.removesuffix(' at')} at {where})"
            raise SentinelError(f"{path}, line {line}: {problem}") from None
        except (ValueError, RecursionError):
            problem = "the JSON is nested too deeply, or a number in it is too long"
            raise SentinelError(f"{path}, line {line}: {problem}") from None
        yield line, value
    if in_array:
        raise SentinelError(f"{path}: the JSON array never ends; the file is cut off")


def _skip(text: str, position: int) -> int:
    gap = _BETWEEN.match(text, position)
    return gap.end() if gap else position


def _is_conversation(column: tuple[str, list[Any]]) -> bool:
    name, (first, *_) = column
    return name in ("turns", "messages") or (isinstance(first, dict) and "role" in first)


def _unwrapped(whole: dict[str, Any], wanted: Collection[str]) -> list[Any]:
    """A file's only object is a record, unless it holds the records."""

    def is_record(value: Any) -> bool:
        return isinstance(value, dict) and any(column_name(key) in wanted for key in value)

    columns = list(whole.values())
    if is_record(whole):
        if all(isinstance(c, dict) and c and all(map(str.isdigit, c)) for c in columns):
            return [{name: whole[name].get(row) for name in whole} for row in columns[0]]
        texts = all(isinstance(c, list) and len(c) == len(columns[0]) > 1 for c in columns)
        if texts and not any(map(_is_conversation, whole.items())):
            return [dict(zip(whole, row, strict=True)) for row in zip(*columns, strict=True)]
        return [whole]
    if columns and all(map(is_record, columns)) and len(columns) > 1:
        return [{"id": key} | record for key, record in whole.items()]
    lists = [c for c in columns if isinstance(c, list) and c and is_record(c[0])]
    if len(whole) == 1 and isinstance(columns[0], list):
        lists = columns
    return lists[0] if len(lists) == 1 else [whole]
