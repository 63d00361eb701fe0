"""The order of the verdict's rules."""

import pytest

from sentinel.domain.assessment import Assessment, FieldVotes
from sentinel.domain.verdict import Criteria, Reason, Verdict
from sentinel.policy.verdict import DEFAULT_THRESHOLD, judge


def field(agreement: float, decision: bool = True) -> tuple[FieldVotes, ...]:
    return (FieldVotes("verdict", (), agreement, decision),)


@pytest.mark.parametrize(
    ("assessment", "criteria", "reason"),
    [
        (Assessment(0.9, 5), Criteria(), None),
        (Assessment(DEFAULT_THRESHOLD, 5), Criteria(), None),
        (Assessment(0.4, 5), Criteria(), Reason.LOW_SCORE),
        (Assessment(0.4, 5), Criteria(threshold=0), None),
        (Assessment(0.9, 5), Criteria(threshold=0.95), Reason.LOW_SCORE),
        (Assessment(0.9, 5, fields=field(0.8)), Criteria(), None),
        (Assessment(0.9, 4, fields=field(0.75)), Criteria(), None),
        (Assessment(0.9, 5, fields=field(0.6)), Criteria(threshold=0), Reason.FIELD_SPLIT),
        (Assessment(0.9, 5, fields=field(0.2, decision=False)), Criteria(), None),
        (Assessment(0.9, 5, fields=field(0.8)), Criteria(min_agreement=1), Reason.FIELD_SPLIT),
        (Assessment(0.3, 5, fields=field(0.6)), Criteria(min_agreement=0.6), None),
        (Assessment(0.3, 5), Criteria(min_agreement=0.6), Reason.LOW_SCORE),
        (
            Assessment(0.9, 5, fields=field(0.6), refusal_agreement=0.6),
            Criteria(),
            Reason.REFUSAL_SPLIT,
        ),
        (Assessment(0.9, 5, fields=field(0.6), vetoes=("verdict",)), Criteria(), Reason.VETO),
        # With samples lost, a veto or a split still stands, but a score does not.
        (Assessment(0.9, 2, vetoes=("verdict",)), Criteria(), Reason.VETO),
        (Assessment(0.9, 2, fields=field(0.5)), Criteria(), Reason.FIELD_SPLIT),
        (Assessment(0.1, 2), Criteria(), Reason.TOO_FEW_SAMPLES),
        (Assessment(0.9, 1), Criteria(), Reason.TOO_FEW_SAMPLES),
        (Assessment(0.9, 2), Criteria(samples=2), None),
        (Assessment(0.9, 1), Criteria(samples=1), None),
        (Assessment(None, 1), Criteria(samples=1), Reason.TOO_FEW_SAMPLES),
        (Assessment(None, 4, primary_usable=False), Criteria(), Reason.PRIMARY_FAILED),
    ],
)
def test_the_reason_decides_the_verdict_and_whether_there_is_a_score(assessment, criteria, reason):
    judgement = judge(assessment, criteria)
    assert judgement.reason is reason
    assert judgement.explanation
    if reason in (Reason.TOO_FEW_SAMPLES, Reason.PRIMARY_FAILED):
        assert (judgement.verdict, judgement.score) == (Verdict.UNSCORED, None)
    else:
        expected = Verdict.CONSISTENT if reason is None else Verdict.INCONSISTENT
        assert (judgement.verdict, judgement.score) == (expected, assessment.score)


def test_a_veto_names_its_field():
    assessment = Assessment(0.9, 5, "verdict: benign 4, malicious 1", vetoes=("verdict",))
    assert (
        judge(assessment, Criteria()).explanation
        == "veto on verdict; verdict: benign 4, malicious 1"
    )
