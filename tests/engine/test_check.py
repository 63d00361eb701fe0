"""The three steps of a request's way."""

from dataclasses import replace
from unittest import mock

import pytest
from multidict import CIMultiDict

from sentinel.domain.answer import Answer, Source, ToolCall
from sentinel.domain.assessment import Assessment, Stance
from sentinel.domain.evidence import Evidence
from sentinel.domain.rule import RuleResult, Violation
from sentinel.domain.verdict import Action, Reason, Verdict
from sentinel.engine.check import Arrival, Check, Gathered, Load, Skip, admit, decide, gather
from sentinel.policy.route import Route
from sentinel.policy.rules.live import RuleCheck
from sentinel.sampling.limits import MIB, Pool
from sentinel.sampling.source import RecordedSamples
from sentinel.upstream.call import Call
from sentinel.upstream.target import Target
from sentinel.wire import CHAT
from tests.support.process import body

IDLE = {"switched_off": False, "memory_full": False}
TARGET = Target("http://127.0.0.1:1", "/", CIMultiDict(), 1)
UNSAFE = body(web_search_options={})
BLOCKS = {"mode": "enforce", "on_inconsistent": "block", "on_unscored": "block"}


def admitted(route=(), request=None, load=(), chance=0.5, recorded=0, dialect=CHAT, book=None):
    call = Call(dialect, TARGET, body() if request is None else request)
    arrival = Arrival(Route(name="r", **dict(route)), call, recorded=(Answer("4"),) * recorded)
    return admit(arrival, Load(**IDLE | dict(load)), book, chance)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({}, None),
        ({"route": {"sample_rate": 0.51}}, None),
        ({"route": {"sample_rate": 0.5}}, Reason.NOT_SAMPLED),
        ({"route": {"sample_rate": 0}, "chance": 0.0}, Reason.NOT_SAMPLED),
        ({"request": {}}, Reason.NOT_SAMPLED),
        ({"request": UNSAFE}, Reason.UNSAFE_TO_REPEAT),
        ({"request": UNSAFE, "route": {"samples": 1}}, None),
        ({"request": UNSAFE, "recorded": 4}, Reason.UNSAFE_TO_REPEAT),
        ({"request": UNSAFE, "recorded": 5, "route": {"sample_rate": 0}}, None),
        ({"load": {"overloaded": True}}, Reason.OVERLOADED),
        ({"load": {"overloaded": True}, "route": BLOCKS}, Reason.OVERLOADED),
        ({"load": {"memory_full": True}, "route": BLOCKS}, Reason.BUDGET),
        ({"load": {"switched_off": True}, "route": BLOCKS}, Reason.SWITCHED_OFF),
    ],
)
def test_a_request_is_sampled_or_has_a_reason(given, reason):
    skip = admitted(**given).skip
    assert (skip and skip.reason) == reason


def test_an_unsampled_primary_is_read_only_where_the_route_might_stop_it():
    never = {"sample_rate": 0, "mode": "enforce"}
    assert not admitted(never).reads_primary
    assert admitted(never | BLOCKS).reads_primary
    assert admitted(never | {"on_inconsistent": "hold", "on_unscored": "pass"}).reads_primary
    off = admitted(BLOCKS, load={"switched_off": True})
    assert (off.enforcing, off.reads_primary) == (False, False)


def test_rules_hold_for_an_unsampled_request_unless_there_is_no_room():
    route, book = {"sample_rate": 0, "rules": ["rules.yaml"]}, object()
    free = admitted(route, book=book)
    assert (free.book, free.reads_primary) == (book, True)
    for load in ("memory_full", "overloaded"):
        busy = admitted(route, load={load: True}, book=book)
        assert (busy.book, busy.reads_primary) == (None, False)
        assert busy.unchecked_rules is RuleResult.FAILED
    assert busy.skip.reason is Reason.OVERLOADED


@pytest.mark.parametrize(
    ("samples", "recorded", "slowly"), [(1, 0, 0), (2, 0, 1), (2, 1, 1), (2, 2, 0)]
)
def test_only_a_request_that_will_draw_a_sample_starts_slowly(samples, recorded, slowly):
    engine = mock.MagicMock()
    engine.review.relay_only, engine.sampler.memory = False, Pool(MIB)
    route, answers = Route(name="r", samples=samples), (Answer("4"),) * recorded
    check = Check(engine, Arrival(route, Call(CHAT, TARGET, body()), recorded=answers))
    assert (check.admission.skip, engine.scorer.start_slowly.call_count) == (None, slowly)


def test_a_request_is_read_once_and_only_if_it_is_drawn():
    reads = []
    counting = replace(CHAT, read_request=lambda b: reads.append(b) or CHAT.read_request(b))
    admitted({"sample_rate": 0}, dialect=counting)
    assert reads == []
    call = Call(counting, TARGET, body())
    assert call.request is call.request
    assert len(reads) == 1


ANSWERS = (Answer("a"),) * 5
AGREED = Assessment(1.0, 5, refusals=(Stance.COMPLIANCE,) * 5)
VETOED = Assessment(0.5, 5, refusals=(Stance.COMPLIANCE,) * 5, vetoes=("verdict",))
WAIVED = Skip(Reason.NOT_SAMPLED, "look-up", exempt=True)
NO_RULES = RuleCheck(RuleResult.FAILED, failure=Reason.BUDGET)


@pytest.mark.parametrize(
    ("measured", "rule", "status", "wanted"),
    [
        (AGREED, None, 200, (Verdict.CONSISTENT, None, 1.0, Action.PASS)),
        (VETOED, None, 200, (Verdict.INCONSISTENT, Reason.VETO, 0.5, Action.BLOCK)),
        (WAIVED, None, 200, (Verdict.UNSCORED, Reason.NOT_SAMPLED, None, Action.PASS)),
        (Skip(Reason.BUDGET, ""), None, 307, (Verdict.UNSCORED, Reason.BUDGET, None, Action.BLOCK)),
        (Skip(Reason.BUDGET, ""), None, 400, (Verdict.UNSCORED, Reason.BUDGET, None, Action.PASS)),
        # A failed check of the rules undoes a pass and a waiver, but no escalation.
        (AGREED, NO_RULES, 200, (Verdict.UNSCORED, Reason.BUDGET, None, Action.BLOCK)),
        (WAIVED, NO_RULES, 200, (Verdict.UNSCORED, Reason.BUDGET, None, Action.BLOCK)),
        (VETOED, NO_RULES, 200, (Verdict.INCONSISTENT, Reason.VETO, 0.5, Action.BLOCK)),
    ],
)
def test_the_verdict_and_its_action(measured, rule, status, wanted):
    result = decide(
        Route(name="r", **BLOCKS), Gathered(Evidence(ANSWERS), measured, None, rule), status
    )
    judgement = result.judgement
    assert (judgement.verdict, judgement.reason, judgement.score, *result.plan) == wanted


@pytest.mark.parametrize(
    ("measured", "refused", "reason", "action"),
    [
        (AGREED, False, Reason.RULE_BROKEN, Action.BLOCK),
        (AGREED, True, Reason.RULE_BROKEN, Action.FLAG),
        (VETOED, False, Reason.VETO, Action.BLOCK),
    ],
)
def test_a_breach_is_inconsistent_and_hides_no_veto(measured, refused, reason, action):
    rule = RuleCheck(RuleResult.BROKEN, violation=next(iter(Violation)), refused=refused)
    gathered = Gathered(Evidence(ANSWERS), measured, None, rule)
    result = decide(Route(name="r", **BLOCKS), gathered, 200)
    assert result.judgement.verdict is Verdict.INCONSISTENT
    assert (result.judgement.reason, *result.plan) == (reason, action)


def calling(*names):
    return Answer(tool_calls=tuple(ToolCall(name, "{}") for name in names))


LOOKUPS, UNSURE = {"lookup_tools": ["get_*"]}, {"sample_when": {"logit_below": 0.5}}


@pytest.mark.parametrize(
    ("route", "primary", "signals", "skip"),
    [
        (LOOKUPS, calling("get_host"), {}, (Reason.NOT_SAMPLED, True)),
        (LOOKUPS, calling("get_host", "isolate"), {}, None),
        (LOOKUPS, Answer("a"), {}, None),
        (UNSURE, Answer("a"), {"logit": 0.5}, (Reason.NOT_SAMPLED, True)),
        (UNSURE, Answer("a"), {"logit": 0.4}, None),
        (UNSURE, Answer("a"), {}, None),
        (UNSURE, Answer(" "), {"logit": 0.9}, (Reason.PRIMARY_FAILED, False)),
    ],
)
async def test_samples_are_waived_only_where_the_route_says_so(route, primary, signals, skip):
    async def assess(question, answers, fields):
        return Assessment(1.0, len(answers), signals=signals)

    call, samples = Call(CHAT, TARGET, body()), RecordedSamples(ANSWERS[1:])
    found = (await gather(Route(name="r", **route), call, primary, samples, assess, None)).measured
    assert ((found.reason, found.exempt) if isinstance(found, Skip) else None) == skip
    assert samples.drawn == (0 if skip else 4)


def test_missing_samples_are_put_down_to_their_cause():
    evidence = Evidence(ANSWERS[:2], shortfall=Reason.TIMEOUT, notes=("a sample was late",))
    judgement = decide(Route(name="r"), Gathered(evidence, Assessment(1.0, 2)), 200).judgement
    assert judgement.reason is Reason.TIMEOUT
    assert judgement.explanation.endswith("; a sample was late")


@pytest.mark.parametrize(
    ("source", "action"), [(Source.SECOND_MODEL, Action.MAJORITY), (Source.REWORDED, Action.FLAG)]
)
def test_a_majority_of_answers_that_may_not_be_served_serves_nothing(source, action):
    answers = (Answer("a"), *[Answer("b").from_source(source)] * 4)
    split = Assessment(0.2, 5, refusals=AGREED.refusals, clusters=((1, 2, 3, 4), (0,)))
    route = Route(name="r", on_inconsistent="majority")
    assert decide(route, Gathered(Evidence(answers), split), 200).plan == (action,)
