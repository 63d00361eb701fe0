"""`sentinel export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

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
    from sentinel.offline.export import Selection, export_file

    if records and status:
        raise SentinelError("--status: only a case has a status, so it cannot go with --records")
    store = flags.store(data_dir, database_url, config)
    which = Selection(
        records=records, status=status, route=route, since=flags.read_time(since), labelled=labelled
    )
    export_file(store, which, output, format)
