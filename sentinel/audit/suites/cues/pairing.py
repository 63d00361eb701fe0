"""Differences between answers that are alike in all but one respect."""

from collections.abc import Iterator

from msgspec import structs

from sentinel.audit.report import Measure
from sentinel.audit.results import PerCase, Results
from sentinel.audit.stats.figures import Estimate, mean_of, tested
from sentinel.audit.suites.pooling import pooled

LEAST_TESTED = 30
"""A part with fewer cases could hardly be claimed, and its test would weaken all the others."""
_LIMITS = (-1.0, 1.0)


def difference(side: Results, baseline: Results, decision: str, *alike: str) -> PerCase:
    """Each case's share of a decision on one side less that on the other.

    Only answers that are `alike` in these tags are compared, so a missing one takes its twin with
    it, and does not leave the sides with different mixes of groups or puzzles.
    """
    return pooled(_pairs(side, baseline, decision, alike), side.labels)


def _pairs(
    side: Results, baseline: Results, decision: str, alike: tuple[str, ...]
) -> Iterator[PerCase]:
    if not alike:
        yield side.mean("decision", decision) - baseline.mean("decision", decision)
        return
    twins = {part.labels[alike[0]]: part for part in baseline.split(alike[0])}
    for part in side.split(alike[0]):
        if twin := twins.get(part.labels[alike[0]]):
            yield from _pairs(part, twin, decision, alike[1:])


def whole(measure: Measure, differences: PerCase) -> Estimate:
    return tested(measure, differences, _LIMITS)


def part(measure: Measure, differences: PerCase) -> Estimate:
    """Whether it is tested goes by the cases asked, never by their answers."""
    if len(differences.cells) >= LEAST_TESTED:
        return whole(measure, differences)
    return structs.replace(mean_of(measure, differences, _LIMITS, signed=True), contrast=True)
