"""An Excel workbook's sheets as CSV, so that they are read like any other table."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from pathlib import Path
from typing import Any

from sentinel.domain.errors import SentinelError
from sentinel.files.source import MIB

MAX_UNPACKED_BYTES = 256 * MIB
_MAX_ROWS = 1 << 20
_MAX_COLUMNS = 1_000


def sheets(path: Path, data: bytes, limit: int) -> Iterator[str]:
    """Each visible sheet, a row to a line, of at most `limit` characters. No formula is run."""
    import openpyxl  # few deployments need it, and it is slow to load

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise _too_large(path, MAX_UNPACKED_BYTES)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of styles it lacks
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        with closing(book):
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    yield _as_csv(path, sheet, limit)
    except SentinelError:
        raise
    except Exception:  # openpyxl passes on whatever its ZIP and XML parsers raise.
        raise SentinelError(
            f"{path}: not an .xlsx workbook that can be read; save the sheet as CSV, or unpack "
            "the archive"
        ) from None


def _as_csv(path: Path, sheet: Any, limit: int) -> str:
    sheet.reset_dimensions()  # Some exporters state a size of one cell.
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        writer.writerow(map(_text, row[:_MAX_COLUMNS]))
        if number > _MAX_ROWS or text.tell() > limit:
            raise _too_large(path, limit)
    return text.getvalue()


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    elif isinstance(cell, datetime) and cell.time() == time():
        cell = cell.date()
    return "" if cell is None else " ".join(str(cell).splitlines())


def _too_large(path: Path, limit: int) -> SentinelError:
    return SentinelError(f"{path}: over the limit of {limit // MIB:,} MiB once it is unpacked")
