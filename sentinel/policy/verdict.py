"""From an assessment to a verdict."""

from sentinel.domain.assessment import Assessment
from sentinel.domain.precedent import DOUBTED, SIGNAL
from sentinel.domain.verdict import Criteria, Judgement, Reason, Verdict
from sentinel.scoring.clusters import CONSENSUS

DEFAULT_THRESHOLD = 0.5
QUORUM = 3
"""The usable answers needed for a score to count, unless the route asks for fewer."""
UNREAD = "an answer is nested too deeply to read the route's fields"


def judge(assessment: Assessment, criteria: Criteria) -> Judgement:
    """A veto or a split is `inconsistent` even with samples lost. The score comes last.

    Precedents leave an unscored request unscored, which its route may well treat more strictly.
    """
    summary, score = assessment.summary, assessment.score

    def inconsistent(reason: Reason, *notes: str) -> Judgement:
        explanation = "; ".join(filter(None, (*notes, summary))) or reason.replace("_", " ")
        return Judgement(Verdict.INCONSISTENT, reason, explanation, score)

    if not assessment.primary_usable or not assessment.usable:
        return Judgement(Verdict.UNSCORED, Reason.PRIMARY_FAILED, "the primary gave no answer")
    if assessment.vetoes:
        return inconsistent(Reason.VETO, f"veto on {', '.join(assessment.vetoes)}")
    if assessment.unread:
        return Judgement(Verdict.UNSCORED, Reason.BUDGET, UNREAD)
    # Before the fields, because an answer that refuses also lacks every field.
    if assessment.refusal_agreement < criteria.min_agreement:
        return inconsistent(Reason.REFUSAL_SPLIT)
    if any(field.is_split(criteria.min_agreement) for field in assessment.fields):
        return inconsistent(Reason.FIELD_SPLIT)

    needed = min(QUORUM, criteria.samples)
    if assessment.usable < needed:
        explanation = f"too few usable answers: {assessment.usable} of the {needed} needed"
        return Judgement(Verdict.UNSCORED, Reason.TOO_FEW_SAMPLES, explanation)
    if assessment.cut_off and (votes := assessment.usable - assessment.cut_off) < needed:
        explanation = f"cut off before a decision: {votes} votes of the {needed} needed"
        return Judgement(Verdict.UNSCORED, Reason.TOO_FEW_SAMPLES, explanation)
    if score is None:
        explanation = "one answer without logprobs cannot be scored"
        return Judgement(Verdict.UNSCORED, Reason.TOO_FEW_SAMPLES, explanation)
    if score < (threshold := threshold_of(assessment, criteria)):
        return inconsistent(Reason.LOW_SCORE, f"score {score:.2f} is under {threshold:g}")
    if assessment.signals.get(SIGNAL, 1.0) < DOUBTED:
        return inconsistent(Reason.PRECEDENT)
    return Judgement(Verdict.CONSISTENT, None, summary or f"score {score:.2f}", score)


def threshold_of(assessment: Assessment, criteria: Criteria) -> float:
    if criteria.threshold is not None:
        return criteria.threshold
    # The default stands for three votes in four, and would undo a route's choice of fewer.
    lenient = (
        criteria.min_agreement < CONSENSUS or field.needs(1) <= field.agreement < CONSENSUS
        for field in assessment.fields
        if field.decision
    )
    return 0.0 if any(lenient) else DEFAULT_THRESHOLD
