"""How many more samples to draw: all at once, or in waves until the verdict is unlikely to move."""

from math import comb, exp, lgamma

from msgspec import Struct

from sentinel.domain.assessment import Assessment
from sentinel.domain.verdict import Criteria, Reason, Verdict
from sentinel.policy.verdict import QUORUM, judge
from sentinel.scoring.clusters import CONSENSUS

_WAVE = 2
_RISK = 0.1
"""Stop when the chance that the remaining samples would change the verdict is below this."""
_CLOSE = 0.05
"""A score this near to a route's own threshold could still cross it."""
_PRIOR = 0.5, 0.3
"""Beta pseudo-counts for and against. Under 1, because most questions are all one or the other."""


class SecondModelLast(Criteria, frozen=True):
    """Those of a route that asks its second model only when the first one's answers agree."""


class Wave(Struct, frozen=True):
    count: int
    second_model: bool | None = None
    """True for all of its samples, even beyond `count`, and False for none. None: as they fit."""


def next_wave(assessment: Assessment | None, criteria: Criteria, drawn: int) -> Wave | None:
    """None means stop. `drawn` counts the primary and failed samples too."""
    count = samples_wanted(assessment, criteria, drawn)
    if not isinstance(criteria, SecondModelLast) or drawn >= criteria.samples:
        return Wave(count) if count else None
    return Wave(count, second_model=assessment is not None and _needs_witness(assessment, criteria))


def _needs_witness(assessment: Assessment, criteria: Criteria) -> bool:
    """Only answers that already fail their vote go without, so nothing passes unwitnessed."""
    judgement = judge(assessment, criteria)
    if judgement.reason is Reason.LOW_SCORE:
        return bool(assessment.signals.get("consensus", 1.0))
    return judgement.verdict is not Verdict.INCONSISTENT and assessment.primary_usable


def samples_wanted(assessment: Assessment | None, criteria: Criteria, drawn: int) -> int:
    """From whatever source."""
    left = max(criteria.samples - drawn, 0)
    if not criteria.adaptive or not left:
        return left
    if assessment is None:
        return left if criteria.fields.veto else max(_fewest_to_pass(criteria) - drawn, 1)
    judgement = judge(assessment, criteria)
    if judgement.reason in (Reason.VETO, Reason.PRIMARY_FAILED) or assessment.unread:
        return 0
    if criteria.fields.veto:
        return left
    if (usable := assessment.usable - assessment.cut_off) < QUORUM:
        return min(QUORUM - usable, left)

    score, threshold = judgement.score, criteria.threshold
    if score is not None and threshold is not None and abs(score - threshold) < _CLOSE:
        return min(_WAVE, left)

    votes = [
        (f.agreement, f.needs(criteria.min_agreement)) for f in assessment.fields if f.decision
    ]
    passes = min(
        _chance_of_passing(max(round(share * usable), 1), usable, left, needed)
        for share, needed in votes or [(assessment.signals.get("cluster_share", 0.0), CONSENSUS)]
    )
    changes = 1 - passes if judgement.verdict is Verdict.CONSISTENT else passes
    return 0 if changes < _RISK else min(_WAVE, left)


def _fewest_to_pass(criteria: Criteria) -> int:
    """Most sets are unanimous, so the first wave is as large as it takes to settle those."""
    cap = criteria.samples
    needed = max(criteria.min_agreement, CONSENSUS, *criteria.fields.min_agreement.values())
    enough = (
        n for n in range(QUORUM, cap) if _chance_of_passing(n, n, cap - n, needed) > 1 - _RISK
    )
    return next(enough, cap)


def _chance_of_passing(backers: int, usable: int, left: int, needed: float) -> float:
    """The beta-binomial chance that the primary ends with at least the needed share of answers."""
    a, b = _PRIOR[0] + backers - 1, _PRIOR[1] + usable - backers
    return sum(
        comb(left, more) * exp(_log_beta(a + more, b + left - more) - _log_beta(a, b))
        for more in range(left + 1)
        if (backers + more) / (usable + left) >= needed
    )


def _log_beta(a: float, b: float) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)
