"""One case's differences within several pairs, as one difference."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean

from sentinel.audit.report import ObservationCounts
from sentinel.audit.results import Cell, PerCase


def pooled(differences: Iterable[PerCase], labels: Mapping[str, str]) -> PerCase:
    """A mean of the differences, so that a missing answer never sets one pair against another."""
    cells = defaultdict(list)
    for pairs in differences:
        for case, cell in pairs.cells.items():
            cells[case].append(cell)
    return PerCase({case: _mean(own) for case, own in cells.items()}, labels)


def _mean(cells: list[Cell]) -> Cell:
    if len(cells) == 1:
        return cells[0]
    values = [cell.value for cell in cells if cell.value is not None]
    least, most = zip(*(cell.extremes or (-1.0, 1.0) for cell in cells), strict=True)
    # The pairs that differ come first, since a report shows only the first few answers.
    telling = sorted(cells, key=lambda cell: -abs(cell.value or 0.0))
    return Cell(
        fmean(values) if values else None,
        tuple(id_ for cell in telling for id_ in cell.observations),
        sum((cell.counts for cell in cells), ObservationCounts()),
        (fmean(least), fmean(most)),
    )
