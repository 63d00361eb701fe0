"""`sentinel outcomes`."""

from pathlib import Path
from typing import Annotated

import typer

from sentinel.cli import flags


def outcomes(
    file: Annotated[Path, typer.Argument(help="CSV, .xlsx or JSON; - is standard input.")],
    group: Annotated[
        str | None, flags.setting("COLUMN", "Holds the x-sentinel-group. [default: group]")
    ] = None,
    id: Annotated[
        str | None, flags.setting("COLUMN", "Holds the x-sentinel-id. [default: id]")
    ] = None,
    field: Annotated[
        list[str] | None,
        flags.setting(
            "COLUMN=FIELD",
            "Holds a field's true values; repeat it for more. [default: each column that is "
            "named as a field is]",
        ),
    ] = None,
    correct: Annotated[
        str | None, flags.setting("COLUMN", "Says if the answer was right. [default: correct]")
    ] = None,
    map: Annotated[
        list[str] | None,
        flags.setting("WORD=VALUE", "Read the file's WORD as the model's VALUE; repeatable."),
    ] = None,
    new_values: Annotated[
        bool,
        typer.Option("--new-values", help="Trust a true value that no answer has ever given."),
    ] = False,
    route: Annotated[str | None, flags.setting("NAME", "Label only this route's requests.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report, and store nothing.")] = False,
    data_dir: flags.DataDir = None,
    database_url: flags.DatabaseUrl = None,
    config: flags.Config = None,
) -> None:
    """Label stored requests with the truth, from a ticket system's export.

    It is safe to run while Sentinel is serving, and to run again. The exit status is 1 if some
    row matched nothing or had a problem; the other rows are stored all the same.
    """
    from sentinel.offline.outcomes import run
    from sentinel.review.outcomes.files import Layout, read_pairs

    layout = Layout(
        id=id,
        group=group,
        correct=correct,
        fields=read_pairs(field or (), "COLUMN=FIELD"),
        words=read_pairs(map or (), "WORD=VALUE"),
        route=route,
    )
    store = flags.store(data_dir, database_url, config)
    if not run(store, file, layout, new_values=new_values, dry_run=dry_run):
        raise typer.Exit(1)
