"""A user's files, for a suite."""

import base64
from collections.abc import Collection
from pathlib import Path

from sentinel.audit.suite import Row
from sentinel.cli.lines import read_lines
from sentinel.cli.sheets import column_name, is_sheet, read_sheet
from sentinel.domain.errors import SentinelError
from sentinel.wire.document import WireError


class UserFiles:
    def rows(self, path: Path, wanted: Collection[str]) -> list[Row]:
        rows = []
        for line, row in (
            read_sheet(path, wanted) if is_sheet(path) else read_lines(path, "Reading")
        ):
            if isinstance(row, WireError):
                raise SentinelError(f"{path}, line {line}: {row}")
            rows.append(Row(path, line, {column_name(key): value for key, value in row.items()}))
        return rows

    def picture(self, path: Path) -> str:
        return "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()
