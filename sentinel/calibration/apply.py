"""Judge by a profile."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from sentinel.domain.assessment import Assessment
from sentinel.domain.precedent import SIGNAL
from sentinel.domain.profile import BASE_SCORE, CalibratedScore, Profile
from sentinel.domain.verdict import Criteria, Verdict
from sentinel.policy.verdict import judge
from sentinel.scoring import combine


def criteria_under(profile: Profile | None, criteria: Criteria) -> Criteria:
    if profile is None:
        return criteria
    return replace(criteria, threshold=profile.threshold, min_agreement=profile.min_agreement)


def rescore(profile: Profile | None, assessment: Assessment) -> Assessment:
    """From the scorer's own score to the verdict's. `ExampleColumns.scores` must do the same.

    A signal that the scorer no longer has drops out, and the base score is the last resort.
    """
    if (base := assessment.score) is None:
        return assessment
    signals, weights = assessment.signals | {BASE_SCORE: base}, profile.weights if profile else {}

    def weighed(weights: Mapping[str, float]) -> float:
        return base if (score := combine(signals, weights)) is None else score

    score = weighed(weights)
    if SIGNAL in signals:  # Whatever weight a profile gives precedents, they raise no score.
        score = min(score, weighed({**weights, SIGNAL: 0})) * signals[SIGNAL]
    return replace(assessment, score=round(score, 6))


def risk_at(profile: Profile, score: float) -> float | None:
    if not profile.risk_curve:
        return None
    scores, risks = zip(*profile.risk_curve, strict=True)
    return round(float(np.interp(score, scores, risks)), 6)


def agreement_of(assessment: Assessment, criteria: Criteria) -> float:
    """A request passes exactly when this is above 0, and it and the score are high enough."""
    lenient = replace(criteria, threshold=0.0, min_agreement=0.0)
    if judge(assessment, lenient).verdict is not Verdict.CONSISTENT:
        return 0.0
    # A field with a `min_agreement` of its own has met it by now, whatever the route's is.
    decisions = (f.agreement for f in assessment.fields if f.decision and f.min_agreement is None)
    return min([assessment.refusal_agreement, *decisions])


def calibrated_score(
    profile: Profile | None, base: Assessment, criteria: Criteria, score: float | None
) -> CalibratedScore:
    """`base` is the scorer's own assessment, and `score` the verdict's: None when unscored."""
    if score is None:
        return CalibratedScore(profile=profile.id if profile else None)
    agreement = agreement_of(base, criteria)
    if profile is None:
        return CalibratedScore(base.score, agreement)
    return CalibratedScore(base.score, agreement, risk_at(profile, score), profile.id)
