"""The records of a file that is not JSON: a table with headings, or a plain list of prompts."""

import ast
import json
import re
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sentinel.domain.errors import SentinelError
from sentinel.files.columns import column_name
from sentinel.files.records import Record, lacking
from sentinel.files.sheets import Header, MisplacedQuote, headers, rows_under

_LISTS = ("turns", "messages")
"""The columns that hold a list in JSON, and so its spelling once they are saved as a table."""
_INDEX = re.compile(r"unnamed:_\d+")
_WORD = re.compile(r"[^\W\d]\w{0,24}")
_RULE = re.compile(r"\s*:?-+:?\s*")
_NO_DELIMITER = "\x1f"


def table_records(path: Path, text: str, wanted: Collection[str]) -> Iterator[Record]:
    readings = [header for header in headers(text) if header.width]
    named = [header for header in readings if any(name in wanted for name in header.names)]
    named = [header for header in named if not _is_data(header, readings)]
    suffixes = [suffix.lower() for suffix in path.suffixes if suffix.lower() != ".gz"]
    plain = suffixes[-1:] == [".txt"]
    if plain:  # a sentence may have a column's name between two commas
        named = [h for h in named if h.line == readings[0].line or not _is_prose(h, text)]
    header = _header(named, text)
    if plain and (header is None or len(header.names) == 1):
        skipped = header.line if header and header.line == readings[0].line else 0
        name = header.names[0] if header and skipped else None
        for number, match in enumerate(re.finditer(r".*\n|.+", text), 1):
            if number > skipped and (prompt := match[0].strip()):
                yield number, {name: prompt} if name else prompt
    elif header:
        yield from _rows(header, path, text)
    else:
        tidy = [one for one in readings if not _is_prose(one, text)] or readings
        likeliest = max(tidy, key=lambda one: one.width, default=Header(1, ",", []))
        raise SentinelError(
            f"{path}, line {likeliest.line}: {lacking(likeliest.names, wanted)}. Rename a "
            "heading, or save a list without headings as .txt"
        )


def _header(named: list[Header], text: str) -> Header | None:
    """The first row to name a wanted column, unless it is a one-word title above the real one."""
    if not named or named[0].width > 1:
        return next(iter(named), None)
    return next((one for one in named if one.width > 1 and not _is_prose(one, text)), named[0])


def _is_prose(header: Header, text: str) -> bool:
    line = text.split("\n", header.line)[header.line - 1]
    return f"{header.delimiter} " in line and re.search(r"\w \w|[.?!]\s*$", line) is not None


def _is_data(header: Header, readings: list[Header]) -> bool:
    """Under headings that are not wanted, a cell may happen to say `question`."""

    def tidy(one: Header) -> bool:
        return all(map(_WORD.fullmatch, filter(None, one.names)))

    above = (one for one in readings if one.line < header.line and one.width == header.width > 1)
    return not tidy(header) and any(map(tidy, above))


def _rows(header: Header, path: Path, text: str) -> Iterator[Record]:
    names = ["" if _INDEX.fullmatch(name) else name for name in header.names]
    # A single column needs no quotes round its commas.
    header = Header(header.line, header.delimiter if len(names) > 1 else _NO_DELIMITER, names)
    quotes = not _quotes_nothing(header, path, text)
    for line, cells in rows_under(header, path, text, quotes=quotes, padded=True):
        if header.delimiter in ("|", _NO_DELIMITER) and _is_rule(line, header, cells.values()):
            continue
        # Files that were joined repeat their headings.
        if any(len(cell) > 100 or column_name(cell) != name for name, cell in cells.items()):
            yield line, cells | {name: _list(cells[name]) for name in _LISTS if name in cells}


def _is_rule(line: int, header: Header, cells: Collection[str]) -> bool:
    """The row of dashes under the headings of a Markdown table."""
    return line == header.line + 1 and all(map(_RULE.fullmatch, cells))


def _quotes_nothing(header: Header, path: Path, text: str) -> bool:
    """Scripts join cells with tabs, a row to a line, and then a quote is only a character."""
    if header.delimiter != "\t" or '"' not in text:
        return False
    try:
        deque(rows_under(header, path, text, padded=True), maxlen=0)
    except MisplacedQuote:
        lines = re.finditer(".+", text.split("\n", header.line)[-1])
        return all(line[0].count("\t") == len(header.names) - 1 for line in lines)
    return False


def _list(cell: str) -> Any:
    if cell.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        # NumPy writes no commas, and Python would join the texts that it leaves side by side.
        spelt = re.sub(r"""(?<=['"}])\n (?=['"{])""", ", ", cell.strip())
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return json.loads(json.dumps(ast.literal_eval(spelt)))
    return cell
