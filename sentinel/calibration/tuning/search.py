"""Choose a route's settings from its labelled traffic, and say what they will do on new traffic.

The best candidate on one set of labels is partly the luckiest. So the choice goes to the fewest
changes that it does not beat with 95% confidence, and a budget or a target must be met with a
standard error to spare. The whole choice is then repeated in five folds of groups, and each fold's
settings are judged on the groups that it did not see.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from sentinel.calibration.tuning.candidates import Candidates, changes
from sentinel.calibration.tuning.figures import (
    FieldFigures,
    Figures,
    Labels,
    figures_of,
    splits_by_field,
)
from sentinel.calibration.tuning.rejudge import Rejudge, Verdicts
from sentinel.calibration.tuning.traffic import Flags, Table, Traffic
from sentinel.domain.verdict import Criteria
from sentinel.policy.verdict import QUORUM

FOLDS = 5
FEWEST_GROUPS = 15
"""With a wrong answer, and as many with a right one."""
PRICE = 2.0
"""With no goal, a point more of right answers escalated must catch this many more of wrong ones."""

_MOST_ESTIMATED = 0.05
"""A setting is recommended only if the records settle its verdict on all but this share."""
_HARMLESS = 0.02
"""Samples are spared only if that surely costs less, in catches and in right answers escalated."""
_MOST_COMPARED = 5
_ONE_SIDED = 1.645
_ALL = FOLDS
"""In place of the fold that is held out: none."""


class Goal(Struct, frozen=True):
    review_share: float | None = None
    """The most of the requests that may be escalated."""
    miss_share: float | None = None
    """The most of the wrong answers that may pass."""


class Option(Struct, frozen=True):
    criteria: Criteria
    figures: Figures


class Point(Struct, frozen=True, order=True):
    review_share: float
    caught: float


class Tuning(Struct, frozen=True, kw_only=True):
    goal: Goal
    requests: int
    groups: int
    wrong_groups: int
    right_groups: int
    recorded: Figures
    causes: tuple[FieldFigures, ...]
    present: Criteria
    chosen: Option
    """The present settings, if the labels are too few."""
    held_out: Figures | None
    """Of the choice itself, on groups that it did not see. None if the labels are too few."""
    agreeing_folds: int
    options: tuple[Option, ...]
    """What one change to the chosen settings would do."""
    tried: tuple[Point, ...]

    @property
    def met(self) -> bool:
        goal, found = self.goal, self.held_out
        if not (found and found.caught):
            return goal == Goal()
        misses = 1 - found.caught.estimate
        return (goal.review_share is None or found.review_share.estimate <= goal.review_share) and (
            goal.miss_share is None or misses <= goal.miss_share + 1e-9
        )


@dataclass(frozen=True)
class _Trial:
    criteria: Criteria
    escalated: Flags
    shares: Table
    """By the fold held out: the shares of requests, of wrong and of right answers escalated."""
    settled: bool


def tune(
    traffic: Traffic,
    labels: Labels,
    present: Criteria,
    goal: Goal,
    per_day: float | None,
    *,
    fewer: bool = True,
) -> Tuning:
    """`fewer` is whether the route could do with fewer samples."""
    rejudge = Rejudge(traffic, present.fields)
    search = _Search(rejudge, labels, present, goal, fewer)
    wrong, right = (int((labels.by_group(w) > 0).sum()) for w in (labels.wrong, labels.right))
    recorded = rejudge.as_recorded(present)

    def option(criteria: Criteria) -> Option:
        return Option(criteria, figures_of(traffic, labels, rejudge(criteria), per_day))

    chosen, held_out, agreeing = present, None, 0
    if min(wrong, right) >= FEWEST_GROUPS:
        chosen, by_fold = search.choose(_ALL), [search.choose(fold) for fold in range(FOLDS)]
        held_out = figures_of(traffic, labels, search.held_out(by_fold), per_day)
        agreeing = by_fold.count(chosen)
    return Tuning(
        goal=goal,
        requests=len(traffic),
        groups=int(labels.groups.max()) + 1,
        wrong_groups=wrong,
        right_groups=right,
        recorded=figures_of(traffic, labels, recorded, per_day),
        causes=splits_by_field(traffic, recorded),
        present=present,
        chosen=option(chosen),
        held_out=held_out,
        agreeing_folds=agreeing,
        options=tuple(map(option, search.neighbours(chosen))),
        tried=search.points() if held_out else (),
    )


class _Search:
    def __init__(
        self, rejudge: Rejudge, labels: Labels, present: Criteria, goal: Goal, fewer: bool
    ) -> None:
        self._rejudge, self._labels, self._present, self._goal = rejudge, labels, present, goal
        self._candidates, self._fewer = Candidates(rejudge, present), fewer
        self._trials: dict[bytes, _Trial] = {}
        self._folds = _folds(labels)
        self._weights = np.array([np.ones(len(self._folds)), labels.wrong, labels.right])
        self._totals = np.maximum(self._sums(np.ones(len(self._folds), bool)), 1e-12)

    def choose(self, held_out: int) -> Criteria:
        """By the labels of all other folds."""
        tried = map(self._try, self._candidates.all(self._ranked(held_out)))
        trials = list(
            {id(t): t for t in tried if t.settled or t.criteria is self._present}.values()
        )
        requests, wrong, right = weights = self._weights * (self._folds != held_out)
        goal, error = self._goal, self._labels.error

        # What to have most of, and what to stay under, by the share of each kind that is escalated.
        if goal.review_share is not None:
            worth, limit = (
                np.array([0, 1, -1e-3]),
                (np.array([1, 0, 0]), goal.review_share, requests),
            )
        elif goal.miss_share is not None:
            worth, limit = (
                np.array([-1, 1e-3, 0]),
                (np.array([0, -1, 0]), goal.miss_share - 1, wrong),
            )
        else:
            worth, limit = np.array([0, 1, -PRICE]), (np.zeros(3), math.inf, right)
        counted, most, among = limit

        def value(trial: _Trial) -> float:
            return float(trial.shares[held_out] @ worth)

        def excess(trial: _Trial) -> float:
            return float(trial.shares[held_out] @ counted - most)

        def fits(trial: _Trial) -> bool:
            if most == math.inf or excess(trial) > 0:
                return most == math.inf
            return excess(trial) + error(trial.escalated, among) <= 0

        trials.sort(key=lambda trial: (-value(trial), changes(self._present, trial.criteria)))
        best = next(filter(fits, trials), None) or min(trials, key=excess)
        for count in range(changes(self._present, best.criteria)):
            simple = (one for one in trials if changes(self._present, one.criteria) == count)
            rival = next(filter(fits, simple), None)
            if rival and value(best) - value(rival) <= self._doubt(best, rival, worth, weights):
                best = rival
                break
        spared = (one for one in self._spared(best, weights, held_out) if fits(one))
        return next(spared, best).criteria

    def held_out(self, by_fold: list[Criteria]) -> Verdicts:
        judged, rows = list(map(self._rejudge, by_fold)), np.arange(len(self._folds))
        return Verdicts(
            reasons=np.array([one.reasons for one in judged])[self._folds, rows],
            estimated=np.array([one.estimated for one in judged])[self._folds, rows],
            splits=np.zeros(0, bool),
            samples=np.array([one.samples for one in by_fold])[self._folds],
        )

    def neighbours(self, chosen: Criteria) -> list[Criteria]:
        """One of each kind of change, as far as it makes a difference."""
        candidates, fields, ranked = self._candidates, chosen.fields, self._ranked(_ALL)
        measured = replace(fields, veto={}) == replace(self._present.fields, veto={})
        thresholds = (0.3, 0.7, 0.8, 0.9) if measured else ()
        near = [
            *candidates.with_other_fields(chosen, ranked)[:_MOST_COMPARED],
            *list(candidates.with_a_lenient_field(chosen))[:_MOST_COMPARED],
            *candidates.with_a_veto(chosen),
            *([replace(chosen, fields=replace(fields, veto={}))] if fields.veto else []),
            *candidates.levels(chosen),
            *(replace(chosen, threshold=threshold) for threshold in thresholds),
        ]
        own = self._try(chosen).escalated
        others = [one for one in near if (self._try(one).escalated != own).any()]
        return others + list(self._with_fewer(chosen))

    def points(self) -> tuple[Point, ...]:
        shares = (trial.shares[_ALL].round(3) for trial in self._trials.values() if trial.settled)
        return tuple(sorted({Point(float(share[0]), float(share[1])) for share in shares}))

    def _with_fewer(self, criteria: Criteria) -> Iterable[Criteria]:
        counts = (n for n in (QUORUM, 4, 5, 7, 10, 15, 20) if n < criteria.samples and self._fewer)
        return (replace(criteria, samples=count) for count in counts)

    def _spared(self, best: _Trial, weights: Table, held_out: int) -> Iterable[_Trial]:
        for trial in map(self._try, self._with_fewer(best.criteria)):
            _, lost, added = (best.shares[held_out] - trial.shares[held_out]) * (1, 1, -1)
            moved = best.escalated.astype(int) - trial.escalated
            # With no difference seen, the next label could still be one.
            doubts = (
                math.hypot(self._labels.error(moved, kind), kind.max() / kind.sum())
                for kind in weights[1:]
            )
            bounds = (harm + 2 * doubt for harm, doubt in zip((lost, added), doubts, strict=True))
            if trial.settled and max(bounds) <= _HARMLESS:
                yield trial

    def _doubt(self, best: _Trial, rival: _Trial, worth: Table, weights: Table) -> float:
        """How far apart chance alone could put their values, which are over the same requests."""
        moved = best.escalated.astype(int) - rival.escalated
        errors = [self._labels.error(moved, kind) for kind in weights]
        return _ONE_SIDED * math.hypot(*(worth * errors)) + 1e-9

    def _ranked(self, held_out: int) -> list[str]:
        """By how much likelier a split is for a wrong answer. With no labels, the rarest first."""

        def ratio(path: str) -> tuple[float, float]:
            share, wrong, right = (self._sums(self._candidates.splits[path]) / self._totals)[
                held_out
            ]
            return -(wrong + 0.01) / (right + 0.01), share

        return sorted(self._candidates.splits, key=ratio)

    def _try(self, criteria: Criteria) -> _Trial:
        if (key := msgspec.json.encode(criteria)) not in self._trials:
            verdicts = self._rejudge(criteria)
            shares = self._sums(escalated := verdicts.escalated) / self._totals
            settled = bool(verdicts.estimated.mean() <= _MOST_ESTIMATED)
            self._trials[key] = _Trial(criteria, escalated, shares, settled)
        return self._trials[key]

    def _sums(self, rows: Flags) -> Table:
        """By the fold held out, and then with none: each kind's weight in these rows."""
        chosen = np.flatnonzero(rows)
        folds = self._folds[chosen]
        sums = np.array([np.bincount(folds, kind[chosen], FOLDS + 1) for kind in self._weights]).T
        rest: Table = sums.sum(0) - sums
        return rest


def _folds(labels: Labels) -> Table:
    """Groups are dealt out in order of their errors, so that each fold has its part of them."""
    order = np.lexsort((labels.by_group(labels.right), labels.by_group(labels.wrong)))
    folds: Table = (np.argsort(order) % FOLDS)[labels.groups]
    return folds
