"""Labelled requests, and their division into a random sample and the rest.

Escalations are all reviewed and passed requests only by lot, so labels are no sample of the
traffic. Each example is therefore *held out* with a chance inverse to its chance of review. The
held-out ones are then a plain random sample, for which an exact binomial bound is valid; all the
others, most escalations among them, are for fitting.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sentinel.domain.errors import SentinelError
from sentinel.domain.precedent import SIGNAL
from sentinel.domain.profile import BASE_SCORE

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

HELD_OUT = 0.75
"""The share of the most rarely reviewed kind of request that is held out."""
_OR = (
    "or report the outcomes of at least nine in ten of the requests that passed in some stretch "
    "of time, since fewer may be the ones that went wrong, or right"
)


class CannotCalibrate(SentinelError):
    """The labels are unfit, and the message says why."""


class Example(Struct, frozen=True, kw_only=True, gc=False):
    id: str
    base_score: float
    signals: dict[str, float] = {}
    agreement: float = 1.0
    escalated: bool = False
    """Under the policy of the time."""
    correct: bool | None = None
    ratings: dict[str, float] = {}
    """How consistent each rater found the answers."""
    probability: float = 1.0
    """The chance that such a request was put before a person."""
    spot_check_rate: float | None = None
    """Of its route at the time; None if it did not come through Sentinel's queue."""
    period: str = ""
    """Examples of one period were judged by one policy, and reviewed about as diligently."""
    refused: bool | None = None
    model: str | None = None
    prompt: str | None = None
    scorer: str | None = None


@dataclass(frozen=True)
class ExampleColumns:
    """Examples as columns."""

    names: tuple[str, ...]
    """Of the columns of `signals`. The base score is the first."""
    index: NDArray[np.intp]
    """Each row's place among the examples."""
    signals: Floats
    """NaN where a signal is absent."""
    agreement: Floats
    escalated: Mask
    labelled: Mask
    wrong: Mask
    """True also where nobody reviewed it: the bound assumes the worst of those."""
    weight: Floats
    """How much of the traffic it stands for, in any unit."""
    held: Mask

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, rows: Mask) -> Self:
        columns = {field.name: getattr(self, field.name)[rows] for field in fields(self)[1:]}
        return type(self)(self.names, **columns)

    def scores(self, weights: Mapping[str, float]) -> Floats:
        """`apply.rescore`, for every row at once."""
        scores = self._weighed(weights)
        if SIGNAL in self.names:
            backing = np.nan_to_num(self.signals[:, self.names.index(SIGNAL)], nan=1.0)
            scores = np.minimum(scores, self._weighed({**weights, SIGNAL: 0})) * backing
        return np.asarray(np.round(scores, 6))

    def _weighed(self, weights: Mapping[str, float]) -> Floats:
        vector = np.array([weights.get(name, 0.0) for name in self.names])
        total, mass = np.nan_to_num(self.signals) @ vector, ~np.isnan(self.signals) @ vector
        return np.asarray(np.divide(total, mass, out=self.signals[:, 0].copy(), where=mass > 0))

    def admitted(self, min_agreement: float) -> Mask:
        """Those that no split or veto stops."""
        return (self.agreement > 0) & (self.agreement >= min_agreement)


def effective_weights(weight: Floats) -> Floats:
    """Scaled to sum to Kish's effective count, so that a prior counts for what it should."""
    return weight * weight.sum() / (weight @ weight) if len(weight) else weight


def tabulate(
    examples: Sequence[Example], labelled: Sequence[bool]
) -> tuple[ExampleColumns, ExampleColumns]:
    """All the rows that stand for traffic, and those of them that may be fitted on."""
    names = (BASE_SCORE, *sorted({name for e in examples for name in e.signals} - {BASE_SCORE}))
    signals = [[e.base_score, *(e.signals.get(n, np.nan) for n in names[1:])] for e in examples]
    known = np.array(labelled)
    escalated = np.array([e.escalated for e in examples])
    chance, weight = _chances(examples, escalated, known)
    chance *= HELD_OUT
    table = ExampleColumns(
        names=names,
        index=np.arange(len(examples)),
        signals=np.array(signals),
        agreement=np.array([e.agreement for e in examples]),
        escalated=escalated,
        labelled=known,
        wrong=np.array([not e.correct for e in examples]),
        weight=weight,
        held=np.array([_lot(e.id) for e in examples]) < chance,
    )
    rest = replace(table, weight=weight / (1 - chance))
    return table[weight > 0], rest[(weight > 0) & ~table.held]


def _chances(examples: Sequence[Example], escalated: Mask, known: Mask) -> tuple[Floats, Floats]:
    """Each example's chance of being in the largest possible random sample, and its weight."""
    queued = [e.spot_check_rate is not None for e in examples]
    if not any(queued):
        probability = np.array([e.probability for e in examples])
        chance = probability.min() / probability
        return chance, chance.copy()
    if not all(queued):
        raise CannotCalibrate(
            "some rows have `spot_check_rate` and some do not; calibrate on one kind at a time"
        )
    answered = ~escalated & known
    if not answered.any():
        raise CannotCalibrate(_no_spot_checks(int(known.sum()), int((~escalated).sum())))
    # Spot checks are shown blind and in order of arrival, so those left over are left by chance.
    # How many are left changes with time and policy, so each period has its own rate.
    _, period = np.unique([e.period for e in examples], return_inverse=True)
    drawn, done = np.bincount(period, ~escalated), np.bincount(period, answered)
    overall = np.full(len(drawn), done.sum() / drawn.sum())
    response = np.divide(done, drawn, out=overall, where=drawn > 0)[period]
    rate = np.array([e.spot_check_rate for e in examples])
    chance = np.where(escalated, rate * response, answered)
    # Escalations from before spot checks were on are of use for fitting, though not for the bound.
    share = chance[escalated].mean() if escalated.any() else 0.0
    return chance, np.where(escalated, share, answered)


def _no_spot_checks(labels: int, waiting: int) -> str:
    if waiting:
        return f"none of the {waiting:,} spot checks is reviewed, so misses cannot be seen; {_OR}"
    return (
        f"all {labels:,} labels that can be used are of escalations, which say nothing of the "
        "answers that passed; set `spot_check_rate` on the route, and review the spot checks; "
        f"{_OR}"
    )


def _lot(id: str) -> float:
    """By id, so that running again, or with more labels, does not throw the dice again."""
    digest = hashlib.blake2b(id.encode(errors="replace"), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48
