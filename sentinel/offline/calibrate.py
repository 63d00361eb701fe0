"""The work of `sentinel calibrate`: gather labelled rows, fit a profile, and keep it."""

from dataclasses import dataclass
from pathlib import Path

import uvloop

from sentinel.calibration import wording
from sentinel.calibration.calibrate import calibrate
from sentinel.calibration.findings import findings_of
from sentinel.calibration.options import CalibrationOptions
from sentinel.calibration.profiles import write_profile
from sentinel.calibration.report import profile_report
from sentinel.calibration.rows import join, of_route, read_examples
from sentinel.domain.errors import SentinelError
from sentinel.domain.profile import Profile
from sentinel.files.columns import column_name
from sentinel.files.output import write_file
from sentinel.models import ModelOptions
from sentinel.offline.labels import from_store, has_scores, read_file, scored
from sentinel.offline.precedents import load_precedents
from sentinel.offline.profiles import operator
from sentinel.policy.route import Route
from sentinel.review.cases import profiles
from sentinel.review.direct import DirectStore


@dataclass(frozen=True, kw_only=True)
class CalibrationJob:
    """Where the rows and their labels come from."""

    route: Route
    models: ModelOptions
    store: DirectStore
    file: Path | None
    labels: Path | None
    precedents: Path | None
    rating: str
    samples: int | None
    since: float | None
    needs_labels: bool
    """A goal was asked for, so ratings alone will not do."""


def run(job: CalibrationJob, options: CalibrationOptions, output: Path, activate: bool) -> bool:
    """Whether the goal was met."""
    profile, stored = _fit(job, options)
    report = output.with_suffix(".html")
    page = profile_report(profile)
    write_file(output, [write_profile(profile)])
    write_file(report, [page])
    met = profile.promise is None or profile.promise.met
    _print_summary(profile)
    print(f"\nWrote the profile {profile.id} to {output}, and its report to {report}.")
    if activate and met:
        job.store.change(lambda change: profiles.activate(change, profile, operator()))
        print(f"It is now active on the route {options.route}. To undo: sentinel profiles rollback")
    else:
        if stored:
            job.store.change(lambda change: profiles.save(change, profile))
        hint = f" To use this: sentinel profiles activate {output}" if met else ""
        print(f"The active profile is unchanged.{hint}")
    return met


def _fit(job: CalibrationJob, options: CalibrationOptions) -> tuple[Profile, bool]:
    """The profile, and whether its scores came from the store."""
    route, file, rating = job.route, job.file, column_name(job.rating)
    given, lines = list(read_file(job.labels, job.rating)) if job.labels else [], []
    if file:
        rows = read_file(file, job.rating)
        rules = route.criteria.fields
        known = load_precedents(job.precedents, rules, file) if job.precedents else None
        lines = uvloop.run(scored(rows, job.samples, route.criteria, job.models, known))
    stored = not any(has_scores(line.row) for line in lines)
    if stored:
        if lines and not job.store.exists:
            raise SentinelError(
                f"{file} has neither `choices` nor `score`, and there is no store to look its ids "
                "up in; give --data-dir, or the answers as FILE and this file as --labels"
            )
        lines, options = from_store(job.store, options, job.since, given or lines, rating)
    elif job.since is not None:
        raise SentinelError("--since is for the store's labels; a file is used whole")
    elif given:
        lines = join(lines, given, str(file), rating)

    lines = of_route(lines, options.route)
    examples, notes = read_examples(lines, options.threshold, options.min_agreement, rating)
    if job.needs_labels and all(one.correct is None for one in examples):
        raise SentinelError("no row has a `correct` label, so no risk can be stated")
    drawn = {example.scorer.rpartition("/")[2] for example in examples if example.scorer}
    if drawn - {str(route.samples)}:
        notes.append(
            f"The route compares {route.samples} answers, and not all these rows do, so their "
            "scores may differ from its own. --samples reads as many of a file's choices."
        )
    return calibrate(examples, options, notes), stored


def _print_summary(profile: Profile) -> None:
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
