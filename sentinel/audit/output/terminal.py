"""The cost of a run, and its report, as tables for a terminal."""

from collections.abc import Iterator, Mapping

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from sentinel.audit.calls.dry_run import Cost
from sentinel.audit.calls.endpoints import ModelEndpoint
from sentinel.audit.output import wording
from sentinel.audit.report import Figure, Report
from sentinel.audit.results import grouped
from sentinel.text.formats import printable

_MOST_LABELLED = 8
"""A measure with more figures than this for a model shows only those that are claimed."""


def plain(text: str, style: str = "") -> Text:
    """A user's or a model's words must not steer the terminal."""
    return Text(printable(text), style)


def grid(*columns: str, numbers: int = 0) -> Table:
    """The last `numbers` columns are set to the right."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, name in enumerate(columns):
        right = index >= len(columns) - numbers
        table.add_column(name, justify="right" if right else "left", overflow="fold")
    return table


def cost_table(costs: Mapping[tuple[ModelEndpoint, bool], Cost]) -> Table:
    table = grid("Model", "Calls", "In the journal", "Input tokens", "Output tokens", numbers=4)
    rows = [
        (
            f"{endpoint.name} (judge)" if judge else endpoint.name,
            (cost.calls, cost.reused, cost.usage.input_tokens, cost.usage.output_tokens),
        )
        for (endpoint, judge), cost in costs.items()
    ]
    if len(rows) > 1:
        rows.append(("Total", tuple(map(sum, zip(*(row for _, row in rows), strict=True)))))  # type: ignore[arg-type]
    for name, (calls, reused, read, written) in rows:
        table.add_row(plain(name), f"{calls:,}", f"{reused:,}", f"{read:,}", f"{written:,}")
    return table


def summary(report: Report) -> Iterator[RenderableType]:
    yield ""
    yield plain(report.title, "bold")
    shown = _shown(report)
    for model in dict.fromkeys((*report.models, *(figure.model for figure in shown))):
        heading = model or "All models"
        if counts := report.counts.get(model):
            heading += (
                f": {counts.observations:,} observations, {counts.failed:,} failed, "
                f"{counts.unparseable:,} unparseable"
            )
        yield Text("\n") + plain(heading, "bold")
        yield _figures(report, [figure for figure in shown if figure.model == model])
    yield ""
    if report.contrasts:
        yield f"A claim stands after Holm's correction for {report.contrasts} contrast(s)."
    if hidden := len(report.figures) - len(shown) - 2 * len(report.models):
        yield f"The report has {hidden} more figures."
    for note in report.notes:
        yield plain(f"Note: {note}", "yellow")
    for gate in report.gates:
        word, style = ("FAILED", "bold red") if gate.tripped else ("passed", "green")
        yield plain(f"Gate {word}: {gate.rule}: {gate.why}", style)


def _shown(report: Report) -> list[Figure]:
    # These two are in the heading.
    figures = (one for one in report.figures if one.measure not in ("failed", "unparseable"))
    return [
        figure
        for group in grouped(figures, lambda one: (one.measure, one.model)).values()
        for figure in group
        if not figure.labels or figure.claimed or len(group) <= _MOST_LABELLED
    ]


def _figures(report: Report, figures: list[Figure]) -> Table:
    measures = {measure.name: measure for measure in report.measures}
    table = grid("Figure", "Estimate", "95% interval", "Cases", "Missing", "Effect", numbers=5)
    for figure in figures:
        measure = measures[figure.measure]
        name = f"{figure.measure} ({wording.labels(figure)})" if figure.labels else figure.measure
        table.add_row(
            plain(name),
            plain(wording.estimate(figure, measure)),
            wording.interval(figure, measure),
            f"{figure.cases:,}",
            f"{figure.counts.missing:,}" if figure.counts.missing else "",
            wording.claim(figure),
            style="bold" if measure.headline and not figure.labels else "",
        )
    return table
