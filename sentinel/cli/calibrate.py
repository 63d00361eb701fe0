"""`sentinel calibrate`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from sentinel.cli import flags
from sentinel.cli.flags import setting
from sentinel.domain.errors import SentinelError
from sentinel.startup import LIBRARIES, waiting_for


def calibrate(
    file: Annotated[
        Path | None,
        typer.Argument(
            help="JSON or CSV with the label `correct`. Without it, the store's labels.",
            show_default=False,
        ),
    ] = None,
    target_risk: Annotated[
        str | None,
        setting("SHARE", "The most of passed answers that may be wrong. [default: 0.05]"),
    ] = None,
    reviews_per_hour: Annotated[
        float | None, setting("N", "Fit to what the analysts can review, in place of a risk.")
    ] = None,
    requests_per_hour: Annotated[
        float | None, setting("N", "Scored traffic, for that budget. [default: the store's]")
    ] = None,
    output: Annotated[
        Path | None,
        setting("FILE", "The profile; its report goes beside it. [default: profile.json]"),
    ] = None,
    activate: Annotated[
        bool, typer.Option("--activate", help="Put it in force, if its goal is met.")
    ] = False,
    labels: Annotated[Path | None, setting("FILE", "Labels for FILE's rows, by id.")] = None,
    precedents: Annotated[
        Path | None, setting("FILE", "Score FILE's answers with these labelled rows as precedents.")
    ] = None,
    rating: Annotated[
        str, typer.Option(metavar="KEY", help="The key that holds ratings of consistency.")
    ] = "consistency",
    fit_to_ratings: Annotated[
        bool, typer.Option("--fit-to-ratings", help="Fit the weights to the ratings.")
    ] = False,
    samples: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Read only the first N choices.")
    ] = None,
    route: Annotated[str, typer.Option(metavar="NAME", help="The route to calibrate.")] = "default",
    since: Annotated[
        str | None, setting("TIME", "The store's labels from this ISO date. [default: 90 days ago]")
    ] = None,
    data_dir: flags.DataDir = None,
    database_url: flags.DatabaseUrl = None,
    config: flags.Config = None,
) -> None:
    """Turn labels into a profile: a threshold with a stated risk, and a report.

    The exit status is 1 if the goal was not met. The profile then states what can be
    promised instead, and is not activated.
    """
    with waiting_for(LIBRARIES):
        from sentinel.calibration.options import CalibrationOptions
        from sentinel.offline import calibrate as work
        from sentinel.review.direct import DirectStore
        from sentinel.settings import load_settings

    settings = load_settings({"data_dir": data_dir, "database_url": database_url}, config)
    policy, output = settings.route(route), output or Path("profile.json")
    _check_flags(
        (file, labels, precedents), output, target_risk, reviews_per_hour, requests_per_hour
    )
    if precedents and not file:
        raise SentinelError("--precedents is for a FILE; the store's records have their own")
    job = work.CalibrationJob(
        route=policy,
        models=settings.models,
        store=DirectStore(settings.data_dir, settings.database),
        file=file,
        labels=labels,
        precedents=precedents,
        rating=rating,
        samples=samples,
        since=flags.read_time(since),
        needs_labels=bool(target_risk or reviews_per_hour),
    )
    goal = CalibrationOptions.for_route(
        policy,
        target_risk=flags.read_share("--target-risk", target_risk or "0.05"),
        reviews_per_hour=reviews_per_hour,
        requests_per_hour=requests_per_hour,
        fit_to_ratings=fit_to_ratings,
        now=time.time(),
    )
    raise typer.Exit(0 if work.run(job, goal, output, activate) else 1)


def _check_flags(
    inputs: tuple[Path | None, ...],
    output: Path,
    target_risk: str | None,
    reviews: float | None,
    requests: float | None,
) -> None:
    if target_risk and reviews is not None:
        raise SentinelError("give --target-risk or --reviews-per-hour, not both")
    for flag, value in (("--reviews-per-hour", reviews), ("--requests-per-hour", requests)):
        if value is not None and not 0 < value < 1e12:
            raise SentinelError(f"{flag}: should be a number above 0")
    if output.suffix == ".html" or output.name in ("", "-") or output.is_dir():
        raise SentinelError("--output: name a file for the profile, such as profile.json")
    if not output.resolve().parent.is_dir():
        raise SentinelError(f"--output: there is no folder {output.parent}")
    if any(path and path.resolve() == output.resolve() for path in inputs):
        raise SentinelError(f"--output: {output} holds the labels")
