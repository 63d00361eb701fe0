"""`sentinel tune`."""

import time
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from sentinel.cli import flags
from sentinel.cli.flags import setting
from sentinel.domain.errors import SentinelError
from sentinel.startup import LIBRARIES, waiting_for


def tune(
    file: Annotated[
        Path | None,
        typer.Argument(
            help="Recorded answers, with `correct` or `truth`. Without it, the store's records.",
            show_default=False,
        ),
    ] = None,
    route: Annotated[str, typer.Option(metavar="NAME", help="The route to tune.")] = "default",
    output: Annotated[
        Path | None,
        setting("FILE", "The settings; the report goes beside them. [default: tuned.yaml]"),
    ] = None,
    reviews_per_day: Annotated[
        float | None, setting("N", "Catch the most within this budget.")
    ] = None,
    target_misses: Annotated[
        str | None, setting("SHARE", "The most of wrong answers that may get through.")
    ] = None,
    requests_per_day: Annotated[
        float | None, setting("N", "Scored traffic. [default: the store's]")
    ] = None,
    samples: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=32, help="Read only the first N choices.")
    ] = None,
    since: Annotated[
        str | None, setting("TIME", "The store's records from this ISO date. [default: all kept]")
    ] = None,
    data_dir: flags.DataDir = None,
    database_url: flags.DatabaseUrl = None,
    config: flags.Config = None,
) -> None:
    """Recommend a route's fields, vetoes, agreement, threshold and samples.

    It writes the settings of --config with those changed. The exit status is 1 if a budget or a
    target was given and is not met.
    """
    with waiting_for(LIBRARIES):
        from sentinel.calibration.staleness import DAY
        from sentinel.offline import tune as work
        from sentinel.review.direct import DirectStore
        from sentinel.settings import config_path, load_settings
        from sentinel.settings.amending import amended

    config, output = config_path(config), output or Path("tuned.yaml")
    given = {"data_dir": data_dir, "database_url": database_url}
    # Without a file of settings, a route has the defaults and need not be declared.
    new = {} if config or route == "default" else {"routes": [{"name": route}]}
    settings = load_settings(given | new, config)
    _check_goal(file, reviews_per_day, requests_per_day, target_misses)
    _check_files(file, config, output)
    if since if file else samples:
        raise SentinelError("--since is for the store's records, and --samples for a file")
    job = work.TuningJob(
        route=settings.route(route),
        models=settings.models,
        store=DirectStore(settings.data_dir, settings.database),
        file=file,
        samples=samples,
        since=flags.read_time(since) or time.time() - settings.review.retention_days * DAY,
        reviews_per_day=reviews_per_day,
        requests_per_day=requests_per_day,
        target_misses=flags.read_share("--target-misses", target_misses) if target_misses else None,
        amended=partial(amended, config, route),
    )
    raise typer.Exit(0 if work.run(job, output) else 1)


def _check_goal(
    file: Path | None, reviews: float | None, requests: float | None, misses: str | None
) -> None:
    if misses and reviews is not None:
        raise SentinelError("give --target-misses or --reviews-per-day, not both")
    for flag, value in (("--reviews-per-day", reviews), ("--requests-per-day", requests)):
        if value is not None and not 0 < value < 1e12:
            raise SentinelError(f"{flag}: should be a number above 0")
    if file and reviews and not requests:
        raise SentinelError("--reviews-per-day: a file has no times, so give --requests-per-day")


def _check_files(file: Path | None, config: Path | None, output: Path) -> None:
    if output.suffix == ".html" or not output.name or output.is_dir():
        raise SentinelError("--output: name a file for the settings, such as tuned.yaml")
    if not output.resolve().parent.is_dir():
        raise SentinelError(f"--output: there is no folder {output.parent}")
    written = () if output == Path("-") else (output, output.with_suffix(".html"))
    for path in written:
        if any(read and read.resolve() == path.resolve() for read in (file, config)):
            raise SentinelError(f"--output: {path} is read by this command; name another file")
