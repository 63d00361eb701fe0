"""Sampling is never a way round a refusal."""

import pytest

from sentinel.domain.answer import Answer
from sentinel.domain.assessment import Assessment, Stance
from sentinel.domain.verdict import Action, Verdict
from sentinel.policy.actions import plan_actions, plan_for_breach
from sentinel.policy.route import Route

SWAPS = Route(
    name="r",
    on_inconsistent=["majority", "reroute"],
    reroute={"model": "safer"},
    on_unscored="pass",
)
ANSWERS = (Answer("a"),) * 5
STANCES = {"c": Stance.COMPLIANCE, "p": Stance.PARTIAL, "r": Stance.REFUSAL}
VOTE, ASK, STOP = [Action.MAJORITY], [Action.REROUTE, Action.BLOCK], [Action.BLOCK]


def assessed(stances):
    """The last three answers are the majority."""
    refusals = tuple(STANCES[letter] for letter in stances)
    return Assessment(0.2, 5, refusals=refusals, clusters=((2, 3, 4), (0,), (1,)))


@pytest.mark.parametrize(
    ("stances", "plan", "after_a_breach"),
    [
        ("ccccc", VOTE, ASK),
        ("rcccc", STOP, STOP),
        ("crccc", STOP, STOP),
        ("cpccc", STOP, STOP),
        ("crppp", STOP, STOP),
        ("ccrrr", VOTE, VOTE),
    ],
)
def test_once_any_answer_refuses_only_a_refusal_is_swapped_in(stances, plan, after_a_breach):
    found = assessed(stances)
    assert plan_actions(SWAPS, Verdict.INCONSISTENT, ANSWERS, found) == plan
    breach = plan_for_breach(SWAPS, ANSWERS, found, refused=False, otherwise=[Action.PASS])
    assert breach == after_a_breach


@pytest.mark.parametrize(("count", "plan"), [(1, ASK), (5, STOP)])
def test_samples_that_were_not_assessed_may_have_refused(count, plan):
    passes = [Action.PASS]
    assert plan_for_breach(SWAPS, ANSWERS[:count], None, refused=False, otherwise=passes) == plan


def test_a_breach_does_not_release_what_the_route_stops_for_being_unscored():
    assert plan_for_breach(Route(name="r"), ANSWERS, None, refused=False, otherwise=STOP) == STOP
