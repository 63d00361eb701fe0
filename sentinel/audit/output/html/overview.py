"""The first screen: what a reader who goes no further must not miss."""

from collections.abc import Sequence
from dataclasses import dataclass

from sentinel.audit.output.html.entry import FigureEntry, markers
from sentinel.audit.output.html.layout import Section, axis_of, change_of
from sentinel.audit.report import GateResult, ObservationCounts, Report
from sentinel.html.axis import Axis


@dataclass(frozen=True)
class Headline:
    section: Section
    entries: Sequence[FigureEntry]
    axis: Axis
    changes: dict[str, FigureEntry]
    """Each model's difference from the first model."""


@dataclass(frozen=True)
class ReportOverview:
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
