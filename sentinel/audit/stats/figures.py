"""The ways in which an analysis makes a figure."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from msgspec import structs

from sentinel.audit.report import CaseEvidence, Figure, Measure, ObservationCounts
from sentinel.audit.results import CaseValue, PerCase
from sentinel.audit.stats import bootstrap
from sentinel.audit.stats.bootstrap import TAIL, Floats, Limits
from sentinel.audit.stats.significance import sign_flip

_EVIDENCE_CASES = 8
_EVIDENCE_OBSERVATIONS = 6


class Estimate(Figure, frozen=True, kw_only=True):
    """A mean that keeps its cases, so that models can be compared on them."""

    source: PerCase
    limits: Limits

    @property
    def figure(self) -> Figure:
        return Figure(**{name: getattr(self, name) for name in Figure.__struct_fields__})


def level(measure: Measure, values: PerCase) -> Estimate:
    """The mean over cases."""
    return _mean(measure, values, measure.limits)


def contrast(measure: Measure, values: PerCase, baseline: PerCase | float) -> Estimate:
    """The mean of `values` less `baseline`, paired by case. A number is a fixed baseline."""
    limits = measure.limits
    if isinstance(baseline, PerCase):
        return mean_difference(measure, values - baseline)
    shifted = limits and (limits[0] - baseline, limits[1] - baseline)
    return tested(measure, values.map(lambda value: value - baseline), shifted)


def mean_difference(measure: Measure, differences: PerCase, test: bool = True) -> Estimate:
    """A contrast whose cases are already paired. Without a `test` it cannot be claimed."""
    return tested(measure, differences, spanned(measure.limits), test)


def spanned(limits: Limits) -> Limits:
    """The limits of a difference."""
    return limits and (limits[0] - limits[1], limits[1] - limits[0])


def tested(measure: Measure, differences: PerCase, limits: Limits, test: bool = True) -> Estimate:
    numbers = _numbers(differences)
    p = sign_flip(numbers) if test and len(numbers) > 1 else None
    return structs.replace(_mean(measure, differences, limits, signed=True), contrast=True, p=p)


def _mean(measure: Measure, values: PerCase, limits: Limits, signed: bool = False) -> Estimate:
    numbers, counts = _numbers(values), values.counts
    estimate = float(numbers.mean()) if len(numbers) else None
    low, high = (
        bootstrap.mean_interval(numbers, limits) if _has_spread(numbers, limits) else (None, None)
    )
    labels, mean = dict(values.labels), estimate or 0.0

    def telling(value: float) -> float:
        """A contrast is told by the cases that make it, and a level by those that stand out."""
        return value * (-1 if mean < 0 else 1) if signed else abs(value - mean)

    return Estimate(
        measure=measure.name,
        model=labels.pop("model", ""),
        labels=labels,
        estimate=estimate,
        low=low,
        high=high,
        cases=len(numbers),
        lost_cases=sum(c.value is None and c.counts.missing > 0 for c in values.cells.values()),
        counts=counts,
        extremes=_extremes(values) if counts.missing and measure.limits == (0, 1) else None,
        evidence=_evidence(values.cells, telling),
        source=values,
        limits=limits,
    )


def lowest(measure: Measure, parts: Sequence[PerCase], labels: Mapping[str, str]) -> Figure:
    """The least of several means, such as the success under the worst wording.

    The least of noisy means is too low, so its own interval would miss. The true least is above
    the least lower bound, and under every upper bound once those are corrected for their number.
    """
    found = [level(measure, PerCase(part.cells, labels)) for part in parts]
    counts = sum((one.counts for one in found), ObservationCounts())
    # A part with no readable answer may be the worst.
    if not found or any(one.estimate is None for one in found):
        return structs.replace(unmeasured(measure, (), labels), counts=counts)
    worst = structs.replace(
        min(found, key=lambda one: one.estimate or 0.0).figure, counts=counts, extremes=None
    )
    if any(one.low is None for one in found):
        return structs.replace(worst, low=None, high=None)
    tail = TAIL / len(parts)
    return structs.replace(
        worst,
        low=min(one.low or 0.0 for one in found),
        high=min(bootstrap.mean_interval(_numbers(p), measure.limits, tail)[1] for p in parts),
    )


def statistic(
    measure: Measure,
    parts: Sequence[PerCase],
    function: Callable[[Floats, Floats], Floats],
    labels: Mapping[str, str],
) -> Figure:
    """Any other function of the cases that all the parts have, such as a ratio.

    `function` gets rows of weights (draws x cases, each summing to 1) and the values (cases x
    parts), and gives one number for each row, NaN where there is none. It makes no claim.
    """
    figure, values = unmeasured(measure, parts, labels), shared_values(parts)
    estimate = ends = None
    with np.errstate(all="ignore"):
        if (cases := len(values)) and np.isfinite(found := function(_even(cases), values)[0]):
            estimate = float(found)
        if estimate is not None and cases > 1:
            ends = bootstrap.interval(
                lambda weights: function(weights, values), cases, estimate, measure.limits
            )
    low, high = ends or (None, None)
    return structs.replace(figure, estimate=estimate, low=low, high=high)


def shared_values(parts: Sequence[PerCase]) -> Floats:
    """Cases x parts, for the cases that have a value in every part."""
    columns = [part.values for part in parts]
    cases = (case for case in columns[0] if all(case in column for column in columns))
    return np.array([[column[case] for column in columns] for case in cases])


def unmeasured(measure: Measure, parts: Sequence[PerCase], labels: Mapping[str, str]) -> Figure:
    """The counts and evidence of the cases that all the parts have, with no number yet."""
    joined = PerCase(parts[0].cells if parts else {}, labels)
    for part in parts[1:]:
        paired = joined - part
        joined = paired.with_values({case: joined.cells[case].value for case in paired.values})
    figure = level(measure, joined).figure
    # No one case has a value in a statistic's unit.
    shown = tuple(structs.replace(one, value=None) for one in figure.evidence)
    return structs.replace(
        figure, estimate=None, low=None, high=None, extremes=None, evidence=shown
    )


def _has_spread(numbers: Floats, limits: Limits) -> bool:
    """Without limits, equal values say nothing of how far off the next one could be."""
    return len(numbers) > 1 and bool(limits or np.ptp(numbers) > 0)


def _even(cases: int) -> Floats:
    return np.full((1, cases), 1 / cases)


def _numbers(values: PerCase) -> Floats:
    return np.fromiter(values.values.values(), float)


def _extremes(values: PerCase) -> tuple[float, float] | None:
    ends = [cell.extremes for cell in values.cells.values() if cell.extremes]
    if len(ends) < len(values.cells):
        return None
    least, most = np.mean(ends, axis=0)
    return float(least), float(most)


def _evidence(
    cells: Mapping[str, CaseValue], telling: Callable[[float], float]
) -> tuple[CaseEvidence, ...]:
    """The most telling cases, then the least, and one with a missing answer."""

    def rank(case: str) -> float:
        value = cells[case].value
        return -np.inf if value is None else telling(value)

    ranked = sorted(cells, key=rank, reverse=True)
    if len(ranked) > _EVIDENCE_CASES:
        least = [case for case in ranked if cells[case].value is not None][-1:]
        missing = [case for case in ranked if cells[case].counts.missing][-1:]
        ranked = list(dict.fromkeys(ranked[: _EVIDENCE_CASES - 2] + least + missing))
    return tuple(
        CaseEvidence(case, cells[case].value, cells[case].observations[:_EVIDENCE_OBSERVATIONS])
        for case in ranked
    )
