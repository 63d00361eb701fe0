"""From a verdict to the actions to try, in order.

The last action of every plan cannot fail, and no plan swaps a complying answer in for a refusal.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from sentinel.domain.answer import Answer
from sentinel.domain.assessment import Assessment, Stance
from sentinel.domain.verdict import Action, Verdict
from sentinel.policy.route import Override, Policy
from sentinel.scoring.decisions.documents import TOOL, read_document
from sentinel.scoring.decisions.votes import has_value, vetoes_against


def plan_actions(
    policy: Policy, verdict: Verdict, answers: Sequence[Answer], assessment: Assessment | None
) -> list[Action]:
    """`answers` is empty when the primary could not be read."""
    if verdict is Verdict.CONSISTENT:
        return [Action.PASS]
    if verdict is Verdict.UNSCORED:
        return [_on_unscored(policy, answers)]
    if assessment is None:  # the samples have no part in this verdict
        return _plan(policy, answers[0], may_vote=False, may_ask=False)
    votes = "majority" in policy.actions and majority(policy, answers, assessment) is not None
    return _plan(policy, answers[0], may_vote=votes, may_ask=not _any_refused(assessment))


def plan_for_breach(
    policy: Policy,
    answers: Sequence[Answer],
    assessment: Assessment | None,
    *,
    refused: bool,
    otherwise: list[Action],
) -> list[Action]:
    """For a primary that breaks its model's rule. `otherwise` is the plan had it not."""
    if refused:  # serving it harms nobody, and nothing may take its place on this account
        return [Action.FLAG] if otherwise == [Action.PASS] else otherwise
    chosen = majority(policy, answers, assessment) if assessment else None
    # A majority that complies is the same breach again.
    votes = bool(assessment and chosen and assessment.refusals[chosen] is Stance.REFUSAL)
    may_ask = not _any_refused(assessment) if assessment else len(answers) == 1
    plan = _plan(policy, answers[0], may_vote=votes, may_ask=may_ask)
    # A breach must not release what the route stops for being unscored.
    stopped = otherwise[-1] in (Action.BLOCK, Action.HOLD)
    return [*plan[:-1], otherwise[-1]] if stopped and plan[-1] is Action.FLAG else plan


def _plan(policy: Policy, primary: Answer, *, may_vote: bool, may_ask: bool) -> list[Action]:
    names = _on_inconsistent(policy, primary)
    plan: list[Action] = []
    for action in map(Action, names):
        if action is Action.MAJORITY:
            if may_vote:
                return [*plan, action]
        elif action is Action.REROUTE:
            if policy.reroute and policy.reroute.reply:
                return [*plan, action]
            if may_ask:
                plan.append(action)
        else:
            return [*plan, action]
    # A route that reroutes does not want the primary served; one that only votes can live with it.
    return [*plan, Action.BLOCK if "reroute" in names else Action.FLAG]


def _on_inconsistent(policy: Policy, answer: Answer) -> Sequence[str]:
    overrides = (o for o in policy.overrides if o.on_inconsistent and _holds(o, answer))
    return next((o.on_inconsistent for o in overrides), None) or policy.on_inconsistent


def may_reroute_to(policy: Policy, primary: Answer, other: Answer) -> bool:
    """Another model's answer is not served if an override exists to stop just such an answer."""
    names = _on_inconsistent(policy, other)
    unchanged = names in (_on_inconsistent(policy, primary), policy.on_inconsistent)
    return unchanged or names[0] not in ("block", "hold")


def _on_unscored(policy: Policy, answers: Sequence[Answer]) -> Action:
    default = policy.on_unscored or "pass"
    if answers:
        overrides = (o for o in policy.overrides if o.on_unscored and _holds(o, answers[0]))
        return Action(next((o.on_unscored for o in overrides), None) or default)
    # An unread answer might be the one that an override stops, and no analyst could judge it.
    possible = {default, *(o.on_unscored for o in policy.overrides)}
    if "block" in possible:
        return Action.BLOCK
    return in_place_of_hold(policy) if "hold" in possible else Action.PASS


def in_place_of_hold(policy: Policy) -> Action:
    """The hold's default, taken at once. What is released without a review is at least flagged."""
    return Action.BLOCK if policy.hold.default == "block" else Action.FLAG


def passes_unscored(policy: Policy) -> bool:
    """Whether every unscored answer passes, so that there is no need to read it first."""
    return {policy.on_unscored, *(o.on_unscored for o in policy.overrides)} <= {"pass", None}


def majority(policy: Policy, answers: Sequence[Answer], assessment: Assessment) -> int | None:
    """The index of the answer that `majority` may serve."""
    if not assessment.clusters or assessment.vetoes:
        return None
    cluster = assessment.clusters[0]
    # Lost samples count against the majority, as they might have voted the other way.
    if len(cluster) < 2 or 2 * len(cluster) <= policy.samples:
        return None
    chosen = next((index for index in cluster if index == 0 or _can_serve(answers[index])), None)
    if chosen is None:
        return None
    if _any_refused(assessment) and assessment.refusals[chosen] is not Stance.REFUSAL:
        return None
    # A vote must not release what the route would have stopped, had it been the primary.
    own, primarys = (_on_inconsistent(policy, answers[index]) for index in (chosen, 0))
    if own != primarys and own[0] not in ("flag", "majority"):
        return None
    # Nor may it drop a veto value that any answer has, the primary included.
    dropped = vetoes_against(None, [answers[chosen], *answers], policy.criteria.fields)
    return chosen if dropped == {} else None


def _can_serve(answer: Answer) -> bool:
    return answer.servable and answer.finish_reason != "length"


def calls_tool(answer: Answer, globs: Sequence[str]) -> list[bool]:
    """For each of the answer's tool calls, whether its name fits one of the patterns."""
    document = None if answer.tool_calls else read_document(answer, (TOOL,))
    called = document.tools if document else [call.name for call in answer.tool_calls]
    return [any(fnmatchcase(name, glob) for glob in globs) for name in called]


def _any_refused(assessment: Assessment) -> bool:
    return any(stance is not Stance.COMPLIANCE for stance in assessment.refusals)


def _holds(override: Override, answer: Answer) -> bool:
    when = override.when
    if when.tool and not any(calls_tool(answer, when.tool)):
        return False
    document = read_document(answer, tuple(when.field)) if when.field else None
    if document and document.unread:  # It might be the answer that the override exists to stop.
        return not {"block", "hold"}.isdisjoint(
            [*(override.on_inconsistent or ()), override.on_unscored]
        )
    return all(has_value(document, path, values) for path, values in when.field.items())
