"""Read CSV as spreadsheets save it: any usual delimiter, a title above the header, empty rows."""

import csv
import io
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path

from sentinel.cli.lines import open_text
from sentinel.domain.errors import SentinelError

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30
_WORKBOOKS = ("PK\x03\x04", "\udcd0\udccf\x11")


def is_sheet(path: Path) -> bool:
    """By its content. Standard input and pipes cannot be read twice, so they are JSON Lines."""
    return path.is_file() and _read(path, 4096).lstrip()[:1] not in ("{", "[", "")


def read_sheet(path: Path, wanted: Collection[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line and its cells. The header is the first row to name a wanted column."""
    text = _read(path).replace("\0", "")
    if text.startswith(_WORKBOOKS):
        raise SentinelError(f"{path}: this is a workbook; save the sheet as CSV")
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    delimiter, header_line, names = _find_header(path, text, wanted)
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise SentinelError(f"{path}, line {header_line}: two columns are named `{twice}`")
    reader, line = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True), 0
    try:
        for cells in reader:
            start, line = line + 1, reader.line_num
            if start <= header_line or not any(map(str.strip, cells)):
                continue
            if any(map(str.strip, cells[len(names) :])):
                raise SentinelError(
                    f"{path}, line {start}: {len(cells)} cells under {len(names)} headings; "
                    f"put quotes round a cell that holds {delimiter!r}"
                )
            cells += [""] * (len(names) - len(cells))
            yield start, {name: cell for name, cell in zip(names, cells, strict=False) if name}
    except csv.Error as error:
        raise SentinelError(f"{path}, line {line + 1}: a quote is misplaced ({error})") from None


def column_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().strip('"').strip().casefold())


def _find_header(path: Path, text: str, wanted: Collection[str]) -> tuple[str, int, list[str]]:
    for number, line in enumerate(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN], 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            names = [
                column_name(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])
            ]
            if sum(map(bool, names)) > 1 and any(name in wanted for name in names):
                return delimiter, number, names
    raise SentinelError(
        f"{path}: neither JSON Lines nor a table with headings; a table needs a column `correct`, "
        "and `id` or `score`"
    )


def _read(path: Path, size: int = -1) -> str:
    try:
        with ExitStack() as stack:
            return open_text(stack, path, "Reading").read(size)
    except (EOFError, zlib.error, UnicodeError):
        raise SentinelError(f"{path}: the file is cut off or damaged") from None
    except OSError as error:
        raise SentinelError(f"{path}: {error.strerror or error}") from None
