"""`sentinel export`."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TextIO

import typer

from sentinel.cli import flags
from sentinel.domain.case import Status
from sentinel.domain.errors import SentinelError


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


def export(
    output: Annotated[Path | None, flags.setting("FILE", "In place of standard output.")] = None,
    format: Annotated[
        ExportFormat | None, typer.Option(help="[default: csv for a .csv output, else jsonl]")
    ] = None,
    status: Annotated[Status | None, typer.Option(help="Only cases with this status.")] = None,
    route: Annotated[str | None, flags.setting("NAME", "Only this route.")] = None,
    since: Annotated[
        str | None, flags.setting("TIME", "From this ISO date or time; UTC unless it says.")
    ] = None,
    labelled: Annotated[
        bool, typer.Option("--labelled", help="Only rows that have the label `correct`.")
    ] = False,
    records: Annotated[
        bool, typer.Option("--records", help="Every scored request's record, which has no text.")
    ] = False,
    data_dir: flags.DataDir = None,
    database_url: flags.DatabaseUrl = None,
    config: flags.Config = None,
) -> None:
    """Write the stored cases and their labels as JSON Lines or CSV.

    `sentinel score` reads the JSON Lines. It is safe to run while Sentinel is serving.
    """
    # Slow to import, and `--help` does not need them.
    from sentinel.review.cases import export as rows
    from sentinel.settings import load_settings

    if records and status:
        raise SentinelError("--status: only a case has a status, so it cannot go with --records")
    settings = load_settings({"data_dir": data_dir, "database_url": database_url}, config)
    which = rows.Selection(
        records=records, status=status, route=route, since=read_time(since), labelled=labelled
    )
    found = rows.read_rows(settings.data_dir, settings.database, which)
    if format is None:
        format = (
            ExportFormat.CSV if output and output.suffix.lower() == ".csv" else ExportFormat.JSONL
        )
    with open_output(output) as out:
        if format is ExportFormat.CSV:
            count = rows.write_csv(
                found, out, rows.RECORD_COLUMNS if records else rows.CASE_COLUMNS
            )
        else:
            count = rows.write_json_lines(found, out)
    noun = ("record" if records else "case") + ("" if count == 1 else "s")
    print(f"Exported {count} {noun}.", file=sys.stderr)


def read_time(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise SentinelError("--since: should be like 2026-01-31 or 2026-01-31T14:00") from None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


@contextmanager
def open_output(path: Path | None) -> Iterator[TextIO]:
    """A file appears only once it is complete, and only its owner can read it."""
    if path is None or path == Path("-"):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
        yield sys.stdout
        return
    try:
        if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
            with path.open("w", encoding="utf-8", newline="") as out:
                yield out
            return
        handle, draft = tempfile.mkstemp(dir=path.resolve().parent, prefix=".sentinel-export-")
        try:
            with os.fdopen(handle, "w", encoding="utf-8", newline="") as out:
                yield out
            Path(draft).replace(path.resolve())
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise SentinelError(f"--output: cannot write {path}: {error.strerror}") from None
