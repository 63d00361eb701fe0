"""Set what other settings would have done against what was done."""

from collections.abc import Iterator

from msgspec import Struct

from sentinel.calibration.tuning.figures import (
    FieldFigures,
    Figures,
    Labels,
    figures_of,
    splits_by_field,
)
from sentinel.calibration.tuning.rejudge import Rejudge
from sentinel.calibration.tuning.traffic import REASONS, UNLABELLED, Flags, Table, Traffic
from sentinel.domain.verdict import Criteria, Reason
from sentinel.text.formats import count, short


class Moved(Struct, frozen=True):
    id: str
    group: str | None
    created_at: float
    reason: Reason | None
    """Why it would be escalated, or why it was."""
    correct: bool | None
    case: bool = False
    """Whether a case is stored under this id."""


class Moves(Struct, frozen=True):
    count: int
    wrong: int
    """Of those with a label, as is the next."""
    right: int
    requests: tuple[Moved, ...]
    """Wrong answers first, and then the latest."""


class WhatIf(Struct, frozen=True, kw_only=True):
    requests: int
    labelled: int
    before: Figures
    after: Figures
    splits_before: tuple[FieldFigures, ...]
    splits_after: tuple[FieldFigures, ...]
    gained: Moves
    lost: Moves
    notes: tuple[str, ...] = ()


def what_if(
    traffic: Traffic,
    labels: Labels,
    present: Criteria,
    criteria: Criteria,
    per_day: float | None,
    limit: int,
) -> WhatIf:
    """It lists at most `limit` requests of each kind."""
    rejudge = Rejudge(traffic, present.fields)
    before, after = rejudge.as_recorded(present), rejudge(criteria)
    return WhatIf(
        requests=len(traffic),
        labelled=labels.given,
        before=figures_of(traffic, labels, before, per_day),
        after=figures_of(traffic, labels, after, per_day),
        splits_before=splits_by_field(traffic, before),
        splits_after=splits_by_field(traffic, after),
        gained=_moves(traffic, after.escalated & ~before.escalated, after.reasons, limit),
        lost=_moves(traffic, before.escalated & ~after.escalated, before.reasons, limit),
        notes=tuple(_notes(rejudge, criteria)),
    )


def _moves(traffic: Traffic, moved: Flags, reasons: Table, limit: int) -> Moves:
    rows, at, correct = moved.nonzero()[0], traffic.rows["at"], traffic.rows["correct"]
    rows = rows[(-at[rows]).argsort(kind="stable")]
    first = rows[(correct[rows] != 0).argsort(kind="stable")][:limit]
    listed = (
        Moved(
            traffic.ids[row],
            traffic.group_names[row],
            float(at[row]),
            REASONS[reasons[row]],
            None if correct[row] == UNLABELLED else bool(correct[row]),
        )
        for row in first
    )
    wrong, right = (int((correct[rows] == label).sum()) for label in (0, 1))
    return Moves(len(rows), wrong, right, tuple(listed))


def _notes(rejudge: Rejudge, criteria: Criteria) -> Iterator[str]:
    """A misspelt path or value would look like a setting that does no harm."""
    for path in criteria.fields.named:
        if not rejudge.named([path]).any():
            yield f"No recorded answer has a field {short(path)!r}."
            continue
        for value in criteria.fields.veto.get(path, ()):
            if not rejudge.casting(path, value).any():
                yield f"No recorded answer gave {short(str(value))!r} for {short(path)!r}."
    if criteria.samples > (most := rejudge.traffic.most_answers):
        yield f"No request had more than {count(most, 'answer')}, so only those were read."
