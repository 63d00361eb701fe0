"""Read CSV as spreadsheets save it: any usual delimiter, a title above the header, empty rows."""

import csv
import re
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sentinel.domain.errors import SentinelError
from sentinel.files.columns import column_name as column_name
from sentinel.files.lines import open_text

WORKBOOKS = ("PK\x03\x04", "\udcd0\udccf\x11")

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30


class MisplacedQuote(SentinelError):
    pass


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]

    @property
    def width(self) -> int:
        return sum(map(bool, self.names))


def is_sheet(path: Path) -> bool:
    """By its content. Standard input and pipes cannot be read twice, so they are JSON Lines."""
    return path.is_file() and read_text(path, 4096).lstrip()[:1] not in ("{", "[", "")


def read_sheet(path: Path, wanted: Collection[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line and its cells. The header is the first row to name a wanted column."""
    text = read_text(path).replace("\0", "")
    if text.startswith(WORKBOOKS):
        raise SentinelError(f"{path}: this is a workbook; save the sheet as CSV")
    for header in headers(text):
        if header.width > 1 and any(name in wanted for name in header.names):
            yield from rows_under(header, path, text)
            return
    raise SentinelError(
        f"{path}: neither JSON Lines nor a table with headings; a table needs a column `correct`, "
        "and `id` or `score`"
    )


def headers(text: str) -> Iterator[Header]:
    """Each way to read one of the first lines as headings, its commonest delimiter first."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    for number, line in enumerate(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN], 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=delimiter), [])
            yield Header(number, delimiter, [column_name(cell) for cell in cells])


def rows_under(
    header: Header, path: Path, text: str, *, quotes: bool = True, padded: bool = False
) -> Iterator[tuple[int, dict[str, str]]]:
    """`padded` lets spaces stand between a delimiter and a cell's opening quote."""
    line, delimiter, names = header
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise SentinelError(f"{path}, line {line}: two columns are named `{twice[0]}`")
    reader = csv.reader(
        (match[0] for match in islice(re.finditer(r".*\n|.+", text), line, None)),
        delimiter=delimiter,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        skipinitialspace=padded,
    )
    try:
        for cells in reader:
            start, line = line + 1, header.line + reader.line_num
            if not any(map(str.strip, cells)):
                continue
            if any(map(str.strip, cells[len(names) :])):
                raise SentinelError(
                    f"{path}, line {start}: {len(cells)} cells under {len(names)} headings; "
                    f"put quotes round a cell that holds {delimiter!r}"
                )
            cells += [""] * (len(names) - len(cells))
            yield start, {name: cell for name, cell in zip(names, cells, strict=False) if name}
    except csv.Error as error:
        detail = f" ({error})" if delimiter in _DELIMITERS else ""
        raise MisplacedQuote(f"{path}, line {line + 1}: a quote is misplaced{detail}") from None


def read_text(path: Path, size: int = -1) -> str:
    try:
        with ExitStack() as stack:
            return open_text(stack, path, "Reading").read(size)
    except (EOFError, zlib.error, UnicodeError):
        raise SentinelError(f"{path}: the file is cut off or damaged") from None
    except OSError as error:
        raise SentinelError(f"{path}: {error.strerror or error}") from None
