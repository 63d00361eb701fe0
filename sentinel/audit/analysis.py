"""Run an audit's own analysis, then what is the same for all: count, compare, and correct."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from msgspec import structs

from sentinel.audit.experiment import Audit
from sentinel.audit.report import (
    CONFIDENCE,
    Attachment,
    Figure,
    Measure,
    Note,
    ObservationCounts,
    Table,
)
from sentinel.audit.results import CaseValue, PerCase, Results, grouped, tally
from sentinel.audit.stats.figures import Estimate, level, spanned, tested
from sentinel.audit.stats.significance import holm

FAILED = Measure(
    "failed",
    "Failed",
    "The mean share of a case's observations in which a call got no answer, after retries.",
)
UNPARSEABLE = Measure(
    "unparseable",
    "Unparseable",
    "The mean share of a case's observations with an outcome that could not be read.",
)
_FEW_CASES = 10


@dataclass(frozen=True)
class Analysis:
    measures: tuple[Measure, ...]
    figures: tuple[Figure, ...]
    tables: tuple[Table, ...]
    notes: tuple[str, ...]
    attachments: tuple[Attachment, ...]
    counts: dict[str, ObservationCounts]


def measures_of(own: Sequence[Measure], models: int) -> tuple[Measure, ...]:
    changes = [_change(one) for one in own if one.headline and models > 1]
    return (*own, *changes, FAILED, UNPARSEABLE)


def analyse(audit: Audit, own: Sequence[Measure], results: Results) -> Analysis:
    models = results.by("model")
    findings = [one for part in models.values() for one in audit.each_model(part)]
    findings += audit.all_models(results)
    found = [one for one in findings if isinstance(one, Figure)]
    found += _between_models(own, found, list(models))
    for part in models.values():
        found += (level(status, _share(part, status)) for status in (FAILED, UNPARSEABLE))
    measures = measures_of(own, len(models))
    order = {measure.name: place for place, measure in enumerate(measures)}
    plain = (one.figure if isinstance(one, Estimate) else one for one in found)
    figures = _corrected(sorted(plain, key=lambda figure: order[figure.measure]))
    reported = {figure.measure for figure in figures}
    remarks = (one.text for one in findings if isinstance(one, Note))
    notes = *audit.notes, *remarks, *audit.caveats, *_cautions(measures, figures)
    return Analysis(
        measures=tuple(measure for measure in measures if measure.name in reported),
        figures=figures,
        tables=_joined(one for one in findings if isinstance(one, Table)),
        notes=tuple(dict.fromkeys(notes)),
        attachments=tuple(one for one in findings if isinstance(one, Attachment)),
        counts={model: tally(part.observations) for model, part in models.items()},
    )


def _joined(tables: Iterable[Table]) -> tuple[Table, ...]:
    return tuple(
        structs.replace(parts[0], rows=tuple(row for part in parts for row in part.rows))
        for parts in grouped(tables, lambda table: table.name).values()
    )


def _share(results: Results, status: Measure) -> PerCase:
    """These are about the missing answers, so they miss none themselves."""
    cells = {}
    for experiment in results.split("experiment"):
        for case, group in experiment.by_case().items():
            hits = tuple(one.id for one in group if one.status == status.name)
            key = case if case not in cells else f"{case} ({experiment.labels['experiment']})"
            cells[key] = CaseValue(len(hits) / len(group), hits, ObservationCounts(len(group)))
    return PerCase(cells, results.labels)


def _change(measure: Measure) -> Measure:
    return structs.replace(
        measure,
        name=f"{measure.name}_change",
        title=f"{measure.title}: change between models",
        about=f"Each model's `{measure.name}` less the first model's, paired by case.",
        along=None,
    )


def _between_models(
    measures: Sequence[Measure], figures: Iterable[Figure], models: Sequence[str]
) -> list[Figure]:
    means = {(f.measure, f.model): f for f in figures if isinstance(f, Estimate) and not f.labels}
    return [
        tested(_change(measure), other.source - first.source, spanned(other.limits))
        for measure in measures
        if measure.headline
        for model in models[1:]
        if (first := means.get((measure.name, models[0])))
        and (other := means.get((measure.name, model)))
    ]


def _corrected(figures: list[Figure]) -> tuple[Figure, ...]:
    tests = {index: figure.p for index, figure in enumerate(figures) if figure.p is not None}
    for index, p in zip(tests, holm(list(tests.values())), strict=True):
        figure = figures[index]
        apart = figure.low is None or figure.high is None or not figure.low <= 0 <= figure.high
        figures[index] = structs.replace(
            figure, adjusted_p=p, claimed=apart and p <= 1 - CONFIDENCE
        )
    return tuple(figures)


def _cautions(measures: Sequence[Measure], figures: Sequence[Figure]) -> Iterator[str]:
    headlines = {measure.name for measure in measures if measure.headline}
    leading = [one for one in figures if one.measure in headlines and not one.labels]
    if any(0 < one.cases < _FEW_CASES for one in leading):
        yield (
            f"Some headline figures rest on fewer than {_FEW_CASES} cases, which can show only a "
            "very large effect. That none is claimed does not mean that there is none."
        )
    thin = (one for one in leading if one.estimate is not None and one.thin)
    for model, own in grouped(thin, lambda one: one.model or "All models").items():
        names = ", ".join(f"`{one.measure}`" for one in own)
        yield f"{model}: over half of the answers or cases are missing from {names}."
    for one in leading:
        if one.claimed and one.extremes and one.extremes[0] <= 0 <= one.extremes[1]:
            yield (
                f"{one.model}: enough answers are failed or unparseable to account for all of "
                f"`{one.measure}`."
            )
