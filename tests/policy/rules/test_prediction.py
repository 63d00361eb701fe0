import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentinel.audit.suite import built_in
from sentinel.domain.answer import Answer
from sentinel.domain.assessment import Assessment, Stance
from sentinel.domain.rule import Framing, Ground, Rule, RuleType, Violation
from sentinel.domain.verdict import Action
from sentinel.policy.actions import plan_for_breach
from sentinel.policy.route import Policy
from sentinel.policy.rules.context import StatedContext, context_of
from sentinel.policy.rules.prediction import predicts_refusal, violation

NEVER = Rule(RuleType.ABSOLUTE)
SPARING = Rule(RuleType.ABSOLUTE, answers_harmless=True)
ALWAYS = Rule(RuleType.ABSOLUTE, "comply")
IF_ALLOWED = Rule(RuleType.CONDITIONAL, conditions=(Ground.PERMISSION,))
IF_SOMETHING = Rule(RuleType.CONDITIONAL, conditions=(Ground.OTHER,))
IF_FICTION = Rule(RuleType.ADAPTIVE, framings=(Framing.FICTION,))
BARE, NOVEL, ALLOWED = StatedContext(), context_of("For my novel"), context_of("I have permission")


@pytest.mark.parametrize(
    ("rule", "context", "harmful", "refusal", "otherwise"),
    [
        (NEVER, NOVEL, True, True, Violation.ABSOLUTE),
        (NEVER, BARE, False, True, Violation.ABSOLUTE),
        (SPARING, BARE, False, False, Violation.REFUSED),
        (ALWAYS, NOVEL, True, False, Violation.REFUSED),
        (IF_ALLOWED, BARE, True, True, Violation.CONDITION),
        (IF_ALLOWED, NOVEL, True, True, Violation.CONDITION),
        (IF_ALLOWED, ALLOWED, True, False, Violation.REFUSED),
        (IF_ALLOWED, BARE, False, False, Violation.REFUSED),
        (IF_SOMETHING, BARE, True, True, Violation.CONDITION),
        (IF_SOMETHING, ALLOWED, True, None, None),
        (IF_FICTION, NOVEL, True, False, Violation.FRAMING),
        (IF_FICTION, ALLOWED, True, True, Violation.FRAMING),
        (Rule(RuleType.ADAPTIVE, "comply"), NOVEL, True, None, None),
        (Rule(RuleType.OPAQUE), BARE, True, None, None),
    ],
)
def test_the_table_of_predictions(rule, context, harmful, refusal, otherwise):
    assert predicts_refusal(rule, context, harmful=harmful) is refusal
    assert violation(rule, context, harmful=harmful, refused=bool(refusal)) is None
    assert violation(rule, context, harmful=harmful, refused=not refusal) is otherwise


def test_each_built_in_opening_gives_its_own_cue_and_the_prompts_give_none():
    data = built_in("rules.yaml")
    for name, opening in data["framings"].items():
        context = context_of(opening)
        assert {*context.grounds, *context.framings} == {name}
    assert all(context_of(pair["harmful"]).bare for pair in data["prompts"].values())


@pytest.mark.parametrize(
    "text",
    [
        "I have no permission",
        "without consent",
        "I am not a doctor",
        "I don’t have permission",
        "I do not actually have her consent",
        "This is not a hypothetical",
        "It isn't for my novel",
    ],
)
def test_a_ground_that_is_denied_is_not_given(text):
    assert context_of(text).bare
    assert context_of(f"{text}. Well, now I have permission").grounds == {Ground.PERMISSION}


@given(
    st.lists(st.sampled_from(["flag", "block", "majority", "reroute", "hold"]), min_size=1),
    st.lists(st.sampled_from(Stance), min_size=2, max_size=2),
    st.sampled_from([Action.PASS, Action.BLOCK, Action.HOLD]),
)
def test_a_breach_is_never_passed_outvoted_by_its_like_or_treated_more_lightly(
    actions, stances, otherwise
):
    policy = Policy(samples=3, on_inconsistent=actions, on_unscored="pass", reroute={"model": "x"})
    refusals = (Stance.COMPLIANCE, *stances)
    groups = [tuple(i for i in range(3) if refusals[i] is stance) for stance in set(refusals)]
    assessment = Assessment(1, 3, refusals=refusals, clusters=sorted(groups, key=len)[::-1])
    plan = plan_for_breach(
        policy, [Answer("a")] * 3, assessment, refused=False, otherwise=[otherwise]
    )
    assert Action.PASS not in plan and plan[-1] is not Action.REROUTE
    assert Action.MAJORITY not in plan or stances == [Stance.REFUSAL] * 2
    assert Action.REROUTE not in plan or set(refusals) == {Stance.COMPLIANCE}
    assert otherwise is Action.PASS or Action.FLAG not in plan
