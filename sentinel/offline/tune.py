"""The work of `sentinel tune`: gather the traffic, search, and write the settings and a report."""

import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import uvloop
from msgspec.structs import replace

from sentinel.calibration.report import render
from sentinel.calibration.tuning import wording
from sentinel.calibration.tuning.figures import Labels
from sentinel.calibration.tuning.search import Goal, Tuning, tune
from sentinel.engine.provenance import scorer_id
from sentinel.files.output import write_file
from sentinel.files.yaml_text import as_yaml
from sentinel.models import ModelOptions
from sentinel.offline.traffic import LoadedTraffic, from_file, from_store, nothing_stored
from sentinel.policy.route import Route
from sentinel.review.direct import DirectStore
from sentinel.text.formats import columns, count

_WIDTH = 100


@dataclass(frozen=True, kw_only=True)
class TuningJob:
    route: Route
    models: ModelOptions
    store: DirectStore
    file: Path | None
    samples: int | None
    since: float
    reviews_per_day: float | None
    requests_per_day: float | None
    target_misses: float | None
    amended: Callable[[Mapping[str, Any]], str]
    """The whole settings file, with these of the route's changed."""


def run(job: TuningJob, output: Path) -> bool:
    """Whether the goal was met. With `-` for `output`, the summary goes to standard error."""
    route, source = job.route, _gather(job)
    traffic, per_day = source.traffic, job.requests_per_day or source.per_day
    # The share of a second model, or of reworded requests, would change with the number.
    fixed = bool(route.second_model or route.reworded or traffic.rows["witnessed"].any())
    samples = route.samples if fixed or not job.file else max(traffic.most_answers, 1)
    if not (job.file or route.adaptive or fixed):
        samples = min(samples, max(traffic.most_answers, 1))
    present = replace(route.criteria, samples=samples)
    budget = job.reviews_per_day / per_day if job.reviews_per_day and per_day else None
    labels, goal = Labels(traffic), Goal(budget, job.target_misses)
    tuning = tune(traffic, labels, present, goal, per_day, fewer=not fixed)

    chosen = wording.settings_of(tuning.chosen.criteria if tuning.held_out else route.criteria)
    stated = wording.settings_of(route.criteria)
    settings = {
        key: chosen[key] for key in chosen if key == "samples" or chosen[key] != stated[key]
    }
    notes = [*source.notes, *wording.label_notes(labels), *wording.tuning_notes(tuning)]
    notes += _route_notes(job, tuning)
    write_file(output, [job.amended(settings).encode()])
    summary = list(_summary(route.name, tuning, labels, notes))
    if output != Path("-"):
        report = output.with_suffix(".html")
        shown = {"route": route.name, "settings": as_yaml(settings), "words": wording}
        write_file(report, [render("tuning.html", tuning=tuning, notes=notes, **shown)])
        what = "the settings" if tuning.held_out else "the settings, unchanged,"
        summary.append(f"Wrote {what} to {output}, and the report to {report}.")
    print(*summary, sep="\n\n", file=sys.stderr if output == Path("-") else sys.stdout)
    return tuning.met


def _gather(job: TuningJob) -> LoadedTraffic:
    route, criteria = job.route.name, job.route.criteria
    if job.file:
        return uvloop.run(from_file(job.file, route, job.samples, criteria, job.models))
    with job.store.session() as session:
        scorer = scorer_id(job.models, criteria)
        source = from_store(
            session, route, job.since, scorer, criteria.fields.named, job.requests_per_day
        )
        if not len(source.traffic):
            raise nothing_stored(session, route, job.since)
    return source


def _route_notes(job: TuningJob, tuning: Tuning) -> Iterator[str]:
    samples = tuning.chosen.criteria.samples
    if job.file and (job.samples or samples < tuning.present.samples):
        yield f"`sentinel score` reads every choice, so give it --samples {samples} as well."
    if (recorded := tuning.present.samples) != (own := job.route.samples):
        yield (
            f"The route has `samples: {own}`, but these figures are for the "
            f"{count(recorded, 'answer')} recorded"
            + (", so the settings state those." if tuning.held_out else ".")
            + f" For its own, give --samples {own}." * (recorded > own and not job.samples)
        )
    if job.file and job.route.precedents:
        yield "The route has `precedents`, but a file's rows are judged without them."
    if job.route.adaptive:
        yield "The route is `adaptive`, so under other settings it may draw other samples."


def _summary(route: str, tuning: Tuning, labels: Labels, notes: list[str]) -> Iterator[str]:
    def table(cells: wording.Cells) -> str:
        """The names go last, since they may be long."""
        return columns([[*row[1:], row[0]] for row in cells])

    def paragraph(text: str) -> str:
        return textwrap.fill(text, _WIDTH, break_on_hyphens=False)

    rows, options = wording.main_rows(tuning), wording.option_rows(tuning)
    yield (
        f"Route {route}: {count(tuning.requests, 'request')} in {count(tuning.groups, 'group')}, "
        f"{labels.given:,} with a label."
    )
    if tuning.recorded.reasons:
        yield f"Escalated as recorded: {wording.reasons(tuning.recorded.reasons)}."
    if tuning.causes:
        yield table(wording.field_table(tuning.causes))
    yield wording.headline(tuning)
    yield paragraph(f"{wording.promise(tuning)} {wording.goal(tuning) * bool(tuning.held_out)}")
    yield table(wording.figure_table(rows))
    yield from map(paragraph, wording.veto_advice(tuning))
    if options:
        yield "With one thing changed:"
        yield table(wording.figure_table(options))
    if estimates := wording.estimates(rows + options):
        yield paragraph(estimates)
    yield from (paragraph(f"Note: {note}") for note in notes)
