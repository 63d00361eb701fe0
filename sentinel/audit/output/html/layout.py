"""Where figures go: in a section for each measure, and the chief ones on the first screen too.

Figures share a panel if they have the same label names.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sentinel.audit.output.html.entry import FigureEntry, markers
from sentinel.audit.output.html.lines import LineChart, chart
from sentinel.audit.report import Figure, GateResult, Measure, ObservationCounts, Report
from sentinel.audit.results import grouped
from sentinel.html.axis import Axis, round_axis

_MOST_ROWS = 24
"""More figures than this, of several models, are drawn with a column for each model."""
_MOST_COLUMNS = 8
_OPEN_ROWS = 6
"""Under a chart, the numbers of more figures than this are folded away."""
_LARGEST, _SMALLEST = 1e300, 1e-9


@dataclass(frozen=True)
class RowGroup:
    """The figures that share every label but the last."""

    title: str
    rows: dict[str, list[FigureEntry]]
    """By the last label's value: one figure for each model."""


@dataclass(frozen=True)
class Panel:
    names: tuple[str, ...]
    entries: Sequence[FigureEntry]
    axis: Axis
    groups: Sequence[RowGroup]
    models: dict[str, int | None]
    """With their markers."""
    charts: Sequence[LineChart]

    @property
    def matrix(self) -> bool:
        large = len(self.entries) > _MOST_ROWS and 1 < len(self.models) <= _MOST_COLUMNS
        return large and not self.charts

    @property
    def folded(self) -> bool:
        return self.matrix or (bool(self.charts) and len(self.entries) > _OPEN_ROWS)


@dataclass(frozen=True)
class Section:
    anchor: str
    measure: Measure
    entries: Sequence[FigureEntry]
    panels: Sequence[Panel]
    several_models: bool

    # These choose the columns for all of a measure's panels at once, so that they line up.

    @property
    def labelled(self) -> bool:
        return not self.named or any(entry.figure.labels for entry in self.entries)

    @property
    def named(self) -> bool:
        return self.several_models or len({entry.model for entry in self.entries}) > 1

    @property
    def tested(self) -> bool:
        return any(entry.figure.contrast for entry in self.entries)

    @property
    def complete(self) -> bool:
        return not any(entry.figure.counts.missing for entry in self.entries)


def change_of(name: str) -> str:
    """The engine's name for a measure's change between models."""
    return f"{name}_change"


def axis_of(measure: Measure, figures: Iterable[Figure], contrast: bool) -> Axis:
    """It holds zero and every interval. A level with limits has all its range, unless it keeps to
    a small part of it."""

    def name(tick: float) -> str:
        share = measure.unit == "share"
        text = f"{100 * tick if share else tick:{'+' if contrast and tick else ''},.6g}"
        return f"{text}%" if share and not contrast else text

    ends = (end for one in figures for end in (one.estimate, one.low, one.high))
    values = [0.0, *(min(max(end, -_LARGEST), _LARGEST) for end in ends if end is not None)]
    low, high = min(values), max(values)
    least, most = measure.limits or (0.0, math.inf)
    if not contrast and math.isfinite(most - least) and high - low > (most - least) / 4:
        low, high = min(low, least), max(high, most)
    if high - low < _SMALLEST:
        low, high = -1.0 if contrast else 0.0, 1.0
    return round_axis(low, high, name, contrast=contrast)


def sections(report: Report, entries: Sequence[FigureEntry]) -> list[Section]:
    """In the report's order, but that a change between models follows its measure."""
    own = grouped(entries, lambda entry: entry.measure.name)
    names = dict.fromkeys(n for one in report.measures for n in (one.name, change_of(one.name)))
    groups = [own[name] for name in names if name in own]
    return [
        Section(f"m{index}", group[0].measure, group, _panels(group), len(report.models) > 1)
        for index, group in enumerate(groups)
    ]


def _panels(entries: Sequence[FigureEntry]) -> list[Panel]:
    measure = entries[0].measure
    axes = {
        contrast: axis_of(measure, [entry.figure for entry in kind], contrast)
        for contrast, kind in grouped(entries, lambda entry: entry.figure.contrast).items()
    }
    shapes = grouped(entries, lambda entry: (frozenset(entry.figure.labels), entry.figure.contrast))
    return [
        _panel(measure, group, axes[contrast])
        for (_, contrast), group in sorted(shapes.items(), key=lambda shape: len(shape[0][0]))
    ]


def _panel(measure: Measure, entries: Sequence[FigureEntry], axis: Axis) -> Panel:
    names = tuple(sorted(entries[0].figure.labels, key=lambda name: name == measure.along))

    def last(entry: FigureEntry) -> str:
        return entry.figure.labels[names[-1]] if names else ""

    parts = grouped(entries, lambda entry: tuple(entry.figure.labels[n] for n in names[:-1]))
    groups = [
        RowGroup(", ".join(map("{}: {}".format, names, values)), grouped(part, last))
        for values, part in parts.items()
    ]
    ordered = measure.along in names and any(len(group.rows) > 1 for group in groups)
    charts = [chart(group.title, group.rows, axis) for group in groups] if ordered else []
    models = {entry.model: entry.marker for entry in entries}
    return Panel(names, entries, axis, groups, models, charts)


@dataclass(frozen=True)
class Headline:
    section: Section
    entries: Sequence[FigureEntry]
    axis: Axis
    changes: dict[str, FigureEntry]
    """Each model's difference from the first model."""


@dataclass(frozen=True)
class ReportOverview:
    """The first screen: what a reader who goes no further must not miss."""

    markers: dict[str, int]
    gates: Sequence[GateResult]
    """Those that failed come first."""
    claims: Sequence[FigureEntry]
    """Headline figures first, then the surest."""
    untested: int
    """Contrasts that had too few cases for a test."""
    total: ObservationCounts
    headlines: Sequence[Headline]


def overview(report: Report, sections: Sequence[Section]) -> ReportOverview:
    entries = [entry for section in sections for entry in section.entries]
    claims = [entry for entry in entries if entry.figure.claimed]
    return ReportOverview(
        markers=markers(report),
        gates=sorted(report.gates, key=lambda gate: not gate.tripped),
        claims=sorted(claims, key=lambda entry: (not entry.leading, entry.figure.adjusted_p or 0)),
        untested=sum(one.contrast and one.adjusted_p is None for one in report.figures),
        total=sum(report.counts.values(), ObservationCounts()),
        headlines=_headlines(sections),
    )


def _headlines(sections: Sequence[Section]) -> list[Headline]:
    leading = {
        section.measure.name: [entry for entry in section.entries if entry.leading]
        for section in sections
    }
    headlines = []
    for section in sections:
        measure = section.measure
        if entries := leading.pop(measure.name, None):
            figures = [entry.figure for entry in entries]
            axis = axis_of(measure, figures, any(one.contrast for one in figures))
            changes = {entry.model: entry for entry in leading.pop(change_of(measure.name), ())}
            headlines.append(Headline(section, entries, axis, changes))
    return headlines
