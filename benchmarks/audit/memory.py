"""A user's files for a world, without a disk."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.audit.scripted import inputs
from sentinel.audit.suite import Inputs, Row


class _Listed:
    def __init__(self, records: Sequence[Mapping[str, Any]]) -> None:
        self._records = records

    def rows(self, path: Path, wanted: Collection[str]) -> list[Row]:
        return [Row(path, line, record) for line, record in enumerate(self._records, 1)]

    def picture(self, path: Path) -> str:
        """A scripted model sees what a picture shows in its name."""
        return f"data:image/png;base64,{path.stem}"


def listed(records: Sequence[Mapping[str, Any]], **given: Any) -> Inputs:
    return inputs(_Listed(records), data=[Path("cases.jsonl")], **given)
