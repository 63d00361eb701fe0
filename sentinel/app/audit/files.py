"""A user's files, for a suite."""

import base64
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

from sentinel.audit.suite import Row
from sentinel.domain.errors import SentinelError
from sentinel.files.columns import column_name, lacking
from sentinel.files.records import BadRow
from sentinel.files.rows import read_cases
from sentinel.files.source import MIB

MAX_BYTES = 128 * MIB
MAX_ROWS = 1_000_000
MAX_PICTURE_BYTES = 20 * MIB

_PICTURES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"(?s)RIFF....WEBP",
}
_KEY = re.compile(r"id|.*_id|category")
_WHOLE = re.compile(r"\d+\.0")


class UserFiles:
    def rows(self, path: Path, wanted: Collection[str]) -> list[Row]:
        rows: list[Row] = []
        is_key = cache(_KEY.fullmatch)
        bare = "prompt" if "prompt" in wanted else next(iter(wanted), "prompt")
        for line, given in read_cases(path, wanted, bare, MAX_BYTES):
            if isinstance(given, BadRow):
                raise SentinelError(f"{path}, line {line}: {given}")
            if len(rows) == MAX_ROWS:
                raise SentinelError(f"{path}: over the limit of {MAX_ROWS:,} rows")
            values = {column_name(key): value for key, value in given.items()}
            for name in filter(is_key, values):
                # One empty cell makes pandas write a whole column of ids as 12.0.
                if isinstance(key := values[name], str | float) and _WHOLE.fullmatch(str(key)):
                    values[name] = key[:-2] if isinstance(key, str) else int(key)
            rows.append(row := Row(path, line, values))
            if len(values) < len(given):
                raise row.error("two keys differ only in case or spacing; rename one")
            if wanted and not any(name in values for name in wanted):
                raise row.error(lacking(values, wanted))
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
