"""`sentinel calibrate`."""

import math
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
import uvloop

from sentinel.cli import flags
from sentinel.cli.export import open_output, read_time
from sentinel.cli.flags import setting
from sentinel.cli.profiles import operator
from sentinel.domain.errors import SentinelError

if TYPE_CHECKING:
    from sentinel.domain.profile import Profile


def calibrate(
    file: Annotated[
        Path | None,
        typer.Argument(
            help="JSON Lines or CSV with the label `correct`. Without it, the store's labels.",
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
    # Slow to import, and `--help` does not need them.
    from sentinel.calibration import calibrate as fitting
    from sentinel.calibration.profiles import write_profile
    from sentinel.calibration.report import profile_report
    from sentinel.calibration.rows import join, of_route, read_examples
    from sentinel.files.sheets import column_name, is_sheet
    from sentinel.offline import labels as sources
    from sentinel.review.cases import profiles
    from sentinel.review.store.direct import Store
    from sentinel.settings import load_settings

    settings = load_settings({"data_dir": data_dir, "database_url": database_url}, config)
    policy, store = settings.route(route), Store(settings.data_dir, settings.database)
    output = output or Path("profile.json")
    _check_flags(file, labels, output, target_risk, reviews_per_hour, requests_per_hour)
    options = fitting.CalibrationOptions(
        target_risk=_read_risk(target_risk or "0.05"),
        reviews_per_hour=reviews_per_hour,
        requests_per_hour=requests_per_hour,
        fit_to_ratings=fit_to_ratings,
        route=route,
        threshold=policy.score_threshold,
        min_agreement=policy.min_agreement,
        spot_check_rate=policy.spot_check_rate,
        now=time.time(),
    )
    if (rated := labels or file) and is_sheet(rated):
        rating = column_name(rating)
    given, lines = list(sources.read_file(labels, rating)) if labels else [], []
    if file:
        rows = sources.read_file(file, rating)
        lines = uvloop.run(sources.scored(rows, samples, policy.criteria, settings.models))
    stored = not any(sources.has_scores(line.row) for line in lines)
    if stored:
        if lines and not store.exists:
            raise SentinelError(
                f"{file} has neither `choices` nor `score`, and there is no store to look its ids "
                "up in; give --data-dir, or the answers as FILE and this file as --labels"
            )
        lines, options = sources.from_store(
            store, options, read_time(since), given or lines, rating
        )
    elif since:
        raise SentinelError("--since is for the store's labels; a file is used whole")
    elif given:
        lines = join(lines, given, str(file), rating)

    lines = of_route(lines, route)
    examples, notes = read_examples(lines, options.threshold, policy.min_agreement, rating)
    if (target_risk or reviews_per_hour) and all(one.correct is None for one in examples):
        raise SentinelError("no row has a `correct` label, so no risk can be stated")
    drawn = {example.scorer.rpartition("/")[2] for example in examples if example.scorer}
    if drawn - {str(policy.samples)}:
        notes.append(
            f"The route compares {policy.samples} answers, and not all these rows do, so their "
            "scores may differ from its own. --samples reads as many of a file's choices."
        )
    profile = fitting.calibrate(examples, options, notes)

    report = output.with_suffix(".html")
    for path, content in ((output, write_profile(profile)), (report, profile_report(profile))):
        with open_output(path) as out:
            out.write(content.decode())
    met = profile.promise is None or profile.promise.met
    _print_summary(profile)
    print(f"\nWrote the profile {profile.id} to {output}, and its report to {report}.")
    if activate and met:
        store.change(lambda change: profiles.activate(change, profile, operator()))
        print(f"It is now active on the route {route}. To undo: sentinel profiles rollback")
    else:
        if stored:
            store.change(lambda change: profiles.save(change, profile))
        hint = f" To use this: sentinel profiles activate {output}" if met else ""
        print(f"The active profile is unchanged.{hint}")
    raise typer.Exit(0 if met else 1)


def _check_flags(
    file: Path | None,
    labels: Path | None,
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
    if any(path and path.resolve() == output.resolve() for path in (file, labels)):
        raise SentinelError(f"--output: {output} holds the labels")


def _read_risk(text: str) -> float:
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not 1e-6 <= share < 1:
        raise SentinelError("--target-risk: should be between 0 and 1, such as 0.05 or 5%")
    return share


def _print_summary(profile: "Profile") -> None:
    from sentinel.calibration import wording
    from sentinel.calibration.findings import findings_of

    found = findings_of(profile)
    if why := wording.shortfall(profile):
        print(f"{why}\nWhat these labels do prove:")
    print(wording.headline(profile), end="\n\n")
    for name, text in wording.facts(profile):
        print(f"  {name:<14}{text}")
    for title, measures in (("AUROC", found.auroc), ("Spearman with the ratings", found.spearman)):
        if measures:
            print(f"\n  {title} (95% interval)")
        for one in measures:
            value = one.value
            print(
                f"  {one.signal:<20}{value.estimate:5.2f}  ({value.lower:.2f} to {value.upper:.2f})"
            )
    for note in found.notes:
        print(f"\nNote: {note}")
