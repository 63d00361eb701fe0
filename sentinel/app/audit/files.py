"""A user's files, for a suite. A file's kind is told from its content, and it is read once."""

import base64
import re
import sys
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

from sentinel.audit.suite import Row
from sentinel.domain.errors import SentinelError
from sentinel.files.columns import column_name
from sentinel.files.records import Record, is_json, json_records, lacking
from sentinel.files.sheets import WORKBOOKS, read_text
from sentinel.files.tables import table_records

MAX_CHARS = 128 * 1024 * 1024
MAX_ROWS = 1_000_000
MAX_PICTURE_BYTES = 20 * 1024 * 1024

_TO_JSON = "to_json('cases.jsonl', orient='records', lines=True)"
# How each starts. A byte that is not UTF-8 reads as a surrogate.
_OTHER_KINDS = {
    WORKBOOKS: "a workbook or a ZIP archive; save the sheet as CSV, or unpack the archive",
    ("PAR1\x15",): f"Parquet; convert it with pandas.read_parquet(FILE).{_TO_JSON}",
    ("ARROW1", "\udcff\udcff\udcff\udcff"): (
        "Arrow; convert it with datasets.Dataset.from_file(FILE).to_json('cases.jsonl')"
    ),
    ("(\udcb5/\udcfd", "\udcfd7zXZ", "BZh91AY"): "compressed, but not with gzip; unpack it first",
    ("version https://git-lfs",): "a Git LFS pointer, not the data; run `git lfs pull`",
    ("<!DOCTYPE html", "<!doctype html", "<html"): "a web page; download the raw file",
    ("%PDF-", "{\\rtf"): "a formatted document; save it as plain text or CSV",
}
_PICTURES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"(?s)RIFF....WEBP",
}
_CONTROL = re.compile("[\1-\b\x0e-\x19]")
_FENCE = re.compile(r"\s*(```[\w-]*)\n")
_KEY = re.compile(r"id|.*_id|category")
_WHOLE = re.compile(r"\d+\.0")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
# Western European text has neither UTF-8 beside its own bytes, nor whole words outside ASCII.
_NOT_WESTERN = re.compile(
    "[^\0-\x7f\udc80-\udcff]|[\udc80-\udcff]{4}|[\udc81\udc8d\udc8f\udc90\udc9d]"
)


class UserFiles:
    def rows(self, path: Path, wanted: Collection[str]) -> list[Row]:
        text = _text(path)
        read = json_records if is_json(path, text) else table_records
        rows = _rows(path, read(path, text, wanted), _bare_column(wanted))
        if not rows:
            raise SentinelError(f"{path}: the file has no rows")
        for row in rows:
            if wanted and not any(name in row.values for name in wanted):
                raise row.error(lacking(row.values, wanted))
        return rows

    def picture(self, path: Path) -> str:
        try:
            with path.open("rb") as file:
                data = file.read(MAX_PICTURE_BYTES + 1)
        except OSError as error:
            raise SentinelError(f"{path}: {error.strerror}") from None
        except ValueError:
            raise SentinelError(f"{str(path)!r}: not a file's name") from None
        if len(data) > MAX_PICTURE_BYTES:
            raise SentinelError(f"{path}: over the limit of 20 MiB for a picture; scale it down")
        for kind, start in _PICTURES.items():
            if re.match(start, data):
                return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
        raise SentinelError(f"{path}: not a PNG, JPEG, GIF or WebP picture; convert it to one")


def _text(path: Path) -> str:
    if path.is_dir():
        raise SentinelError(f"{path}: this is a folder; name a file in it")
    text = read_text(path, MAX_CHARS + 1)
    opening = text[:1000].lstrip()
    for starts, kind in _OTHER_KINDS.items():
        if opening.startswith(starts):
            raise SentinelError(f"{path}: this is {kind}")
    if len(text) > MAX_CHARS:
        raise SentinelError(f"{path}: over the limit of 128 MiB of text; keep fewer rows")
    if len(_CONTROL.findall(opening)) > len(opening) / 20:
        raise SentinelError(f"{path}: not a text file; save it as CSV or JSON Lines")
    # Files that were joined keep their byte-order marks, and some exports pad with NUL.
    text = text.replace("\n\ufeff", "\n").replace("\0", "").lstrip("\ufeff").rstrip("\x1a")
    text = _unfenced(text)
    if not text or text.isspace():
        raise SentinelError(f"{path}: the file is empty")
    return _decoded(path, text)


def _unfenced(text: str) -> str:
    """Without the Markdown fence that comes along when a table is copied from a chat."""
    if (fence := _FENCE.match(text)) and (body := text.rstrip()).endswith("\n```"):
        return body[: fence.start(1)] + body[fence.end(1) : -3]
    return text


def _decoded(path: Path, text: str) -> str:
    """Excel's plain CSV is in the system's code page. That is a guess, so the user is told."""
    if not (stray := _STRAY_BYTE.search(text)):
        return text
    line = text.count("\n", 0, stray.start()) + 1
    problem = f"{path}, line {line}: not UTF-8 text"
    if _NOT_WESTERN.search(text):
        raise SentinelError(f"{problem}; save the file as UTF-8 (in Excel, CSV UTF-8)")
    text = text.encode(errors="surrogateescape").decode("cp1252")
    sample = text[max(0, stray.start() - 15) : stray.end() + 15]
    print(f"{problem}, so it is read as Windows-1252: {sample!r}", file=sys.stderr)
    return text


def _bare_column(wanted: Collection[str]) -> str:
    """The column of a text that stands alone, as in a list of prompts."""
    return "prompt" if "prompt" in wanted else next(iter(wanted), "prompt")


def _rows(path: Path, records: Iterable[Record], bare: str) -> list[Row]:
    rows: list[Row] = []
    name_of, is_key = cache(column_name), cache(_KEY.fullmatch)
    for line, record in records:
        if len(rows) == MAX_ROWS:
            raise SentinelError(f"{path}: over the limit of {MAX_ROWS:,} rows")
        given = {bare: record} if isinstance(record, str) else record
        values = {name_of(key): value for key, value in given.items()}
        for name in filter(is_key, values):
            # One empty cell makes pandas write a whole column of ids as 12.0.
            if isinstance(key := values[name], str | float) and _WHOLE.fullmatch(str(key)):
                values[name] = key[:-2] if isinstance(key, str) else int(key)
        rows.append(Row(path, line, values))
        if len(values) < len(given):
            raise rows[-1].error("two keys differ only in case or spacing; rename one")
    return rows
