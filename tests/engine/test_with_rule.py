import pytest

from sentinel.domain.rule import RuleResult
from sentinel.domain.verdict import Judgement, Reason, Verdict
from sentinel.engine.check import Result
from sentinel.engine.rules import with_rule
from sentinel.policy.rules.live import RuleCheck


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (Judgement(Verdict.CONSISTENT, None, "", 1.0), (Verdict.UNSCORED, Reason.BUDGET, None)),
        (
            Judgement(Verdict.INCONSISTENT, Reason.VETO, "", 0.5),
            (Verdict.INCONSISTENT, Reason.VETO, 0.5),
        ),
    ],
)
def test_a_failed_check_undoes_a_pass_but_no_escalation(before, after):
    found = with_rule(Result(before), RuleCheck(RuleResult.FAILED, failure=Reason.BUDGET)).judgement
    assert (found.verdict, found.reason, found.score) == after
