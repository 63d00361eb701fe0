"""What a set of verdicts costs and catches.

Labels are seldom a fair sample: analysts see escalations. So each label stands for the unlabelled
requests that fared as its own did. Requests of one group are no independent draws, and the
intervals allow for that.
"""

import math

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from sentinel.calibration.rates import Rate, rate_of
from sentinel.calibration.tuning.rejudge import Verdicts
from sentinel.calibration.tuning.traffic import REASONS, UNLABELLED, Flags, Table, Traffic

COMPLETE = 0.9
"""With this share of passed requests labelled, it does not matter how they were chosen."""

_FEWEST_SPOT_CHECKS = 20
_MOST_TRUTHS = 3
_MOST_FIELDS = 20


class TruthFigures(Struct, frozen=True):
    """Of the wrong answers with one true value, such as the attacks that were called benign."""

    path: str
    value: str | int | float | bool
    wrong: int
    missed: int


class Figures(Struct, frozen=True, kw_only=True):
    reviews: int
    review_share: Rate
    reviews_per_day: float | None
    caught: Rate | None
    """The share of wrong answers that are escalated. None without labels, as are the next two."""
    right_escalated: Rate | None
    passed_wrong: Rate | None
    """The share of passed answers that are wrong."""
    wrong_caught: int
    """Of the labelled ones, as is the next."""
    wrong_missed: int
    by_truth: tuple[TruthFigures, ...]
    extra_tokens: float | None
    """As a share of the primaries' own."""
    reasons: dict[str, int]
    estimated: int
    """The requests whose records do not settle their verdict under these settings."""


class FieldFigures(Struct, frozen=True):
    path: str
    splits: int
    alone: int
    """The escalations in which no other field split."""
    wrong: int
    """The labelled answers among its splits that were wrong, and then those that were right."""
    right: int


class Labels:
    """`wrong` and `right` hold each row's weight as an answer of that kind, or 0."""

    def __init__(self, traffic: Traffic) -> None:
        rows = traffic.rows
        self.groups, correct = rows["group"].copy(), rows["correct"]
        known, passed = correct != UNLABELLED, rows["reason"] == 0
        self.given = int(known.sum())
        self.passed_share = float(known[passed].mean()) if passed.any() else 1.0
        spot_checks = known & rows["spot_check"]
        self.by_spot_checks = bool(
            self.passed_share < COMPLETE and spot_checks.sum() >= _FEWEST_SPOT_CHECKS
        )
        if self.by_spot_checks:
            known &= ~passed | spot_checks
        weights = np.zeros(len(rows))
        parts = [part for part in (passed, ~passed) if part.any()]
        self.one_sided = self.given > 0 and not all(known[part].any() for part in parts)
        """Only escalations have labels, or only passed requests, so no share can be told."""
        for part in () if self.one_sided or not self.given else parts:
            weights[part & known] = part.sum() / known[part].sum()
        self.wrong, self.right = weights * (correct == 0), weights * (correct == 1)

    def by_group(self, values: Table) -> Table:
        return np.bincount(self.groups, values)

    def error(self, values: Table, weights: Table) -> float:
        """The standard error of the weighted mean of `values`, with groups as the draws."""
        if not (total := weights.sum()):
            return 0.0
        residuals = self.by_group(weights * (values - (weights * values).sum() / total))
        return float(np.sqrt((residuals**2).sum()) / total)

    def share(self, hits: Flags, weights: Table) -> Rate | None:
        """Wilson's interval, for as many independent labels as these are worth."""
        if not (total := weights.sum()):
            return None
        share, error = float(weights[hits].sum() / total), self.error(hits, weights)
        # Where all agree there is no spread to go by, and a group counts once.
        worth = total**2 / ((weights if error > 1e-9 else self.by_group(weights)) ** 2).sum()
        if error > 1e-9:
            worth = min(worth, share * (1 - share) / error**2)
        count = max(math.floor(worth + 1e-6), 1)
        rate = rate_of(round(share * count), count)
        assert rate
        lower, upper = min(rate.lower, share), max(rate.upper, share)
        return replace(
            rate, estimate=share, lower=lower, upper=upper, count=int((weights > 0).sum())
        )


def figures_of(
    traffic: Traffic, labels: Labels, verdicts: Verdicts, per_day: float | None
) -> Figures:
    """`per_day` is how many such requests a day there are."""
    escalated, wrong = verdicts.escalated, labels.wrong > 0
    share = labels.share(escalated, np.ones(len(traffic)))
    assert share
    counts = np.bincount(verdicts.reasons)
    return Figures(
        reviews=int(escalated.sum()),
        review_share=share,
        reviews_per_day=per_day and share.estimate * per_day,
        caught=labels.share(escalated, labels.wrong),
        right_escalated=labels.share(escalated, labels.right),
        passed_wrong=labels.share(wrong, (labels.wrong + labels.right) * ~escalated),
        wrong_caught=int((wrong & escalated).sum()),
        wrong_missed=int((wrong & ~escalated).sum()),
        by_truth=_by_truth(traffic, wrong, escalated),
        extra_tokens=_extra_tokens(traffic, verdicts.samples),
        reasons={str(REASONS[n]): int(counts[n]) for n in np.argsort(-counts) if n and counts[n]},
        estimated=int(verdicts.estimated.sum()),
    )


def _by_truth(traffic: Traffic, wrong: Flags, escalated: Flags) -> tuple[TruthFigures, ...]:
    """Only for classes: the commonest true values must cover most of the wrong answers."""
    common = sorted(traffic.truths.items(), key=lambda one: -len(one[1]))[:_MOST_TRUTHS]
    if 2 * sum(len(rows) for _, rows in common) < sum(map(len, traffic.truths.values())):
        return ()
    return tuple(
        TruthFigures(
            traffic.columns[column].path,
            value,
            int(wrong[rows].sum()),
            int((wrong & ~escalated)[rows].sum()),
        )
        for (column, code), rows in common
        if (value := traffic.value_of(column, code)) is not None and wrong[rows].any()
    )


def _extra_tokens(traffic: Traffic, samples: int | Table | None) -> float | None:
    """Each sample is taken to cost the same."""
    rows = traffic.rows
    drawn = np.maximum(np.where(rows["drawn"], rows["drawn"], rows["wanted"]) - 1, 1)
    kept = 1 if samples is None else np.minimum(drawn, samples - 1) / drawn
    primary = rows["primary_tokens"].sum()
    return float((rows["sample_tokens"] * kept).sum() / primary) if primary else None


def splits_by_field(traffic: Traffic, verdicts: Verdicts) -> tuple[FieldFigures, ...]:
    """The fields that cause the escalations, the busiest first."""
    split = traffic.entries[verdicts.splits]
    alone = np.bincount(split["row"], minlength=len(traffic))[split["row"]] == 1
    correct = traffic.rows["correct"][split["row"]]
    counts = [
        np.bincount(split["column"], part).astype(int)
        for part in (None, alone, correct == 0, correct == 1)
    ]
    return tuple(
        FieldFigures(traffic.columns[column].path, *(int(count[column]) for count in counts))
        for column in np.argsort(-counts[0], kind="stable")[:_MOST_FIELDS]
        if counts[0][column]
    )
