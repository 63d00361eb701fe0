"""A figure as the page shows it."""

from dataclasses import dataclass

from sentinel.audit.output import wording
from sentinel.audit.report import Figure, Measure, Report
from sentinel.text.formats import short


@dataclass(frozen=True)
class FigureEntry:
    anchor: str
    figure: Figure
    measure: Measure
    marker: int | None
    """The model's number, which gives it a colour and a shape. None for all the models."""

    @property
    def model(self) -> str:
        return self.figure.model or "All models"

    @property
    def estimate(self) -> str:
        return short(wording.estimate(self.figure, self.measure), 40)

    @property
    def interval(self) -> str:
        return wording.interval(self.figure, self.measure)

    @property
    def extremes(self) -> str:
        return wording.span(self.figure.extremes or (None, None), self.figure, self.measure)

    @property
    def leading(self) -> bool:
        return self.measure.headline and not self.figure.labels

    @property
    def mostly_missing(self) -> bool:
        """It rests on under half of its answers."""
        return 2 * self.figure.counts.missing > self.figure.counts.observations

    def value(self, number: float | None) -> str:
        """One case's part in the figure."""
        if number is None:
            return ""
        contrast = self.figure.contrast
        unit = wording.unit(self.measure, contrast)
        return short(wording.number(number, self.measure, contrast) + unit, 40)


def markers(report: Report) -> dict[str, int]:
    names = dict.fromkeys((*report.models, *(one.model for one in report.figures if one.model)))
    return {name: index for index, name in enumerate(names)}


def entries(report: Report) -> list[FigureEntry]:
    measures, models = {measure.name: measure for measure in report.measures}, markers(report)
    return [
        FigureEntry(f"f{index}", figure, measures[figure.measure], models.get(figure.model))
        for index, figure in enumerate(report.figures)
    ]
