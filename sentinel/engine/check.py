"""One request's way, top to bottom: three steps, with frozen values between them.

    Arrival -> admit -> Admission -> gather -> Gathered -> decide -> Result
               (pure)                (I/O)                 (pure)

`Check`, at the end, takes a live request through all three. Recorded answers need no admission
and no action, so `sentinel score` and the Python API use only `score_in_waves` and `judge`.
"""

from __future__ import annotations

import asyncio
import os
import random
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import structlog
from msgspec import Struct, field
from msgspec.structs import replace

from sentinel.calibration.apply import calibrated_score, criteria_under, rescore
from sentinel.domain.answer import Answer, Question, Source, Usage
from sentinel.domain.assessment import Assessment, FieldRules
from sentinel.domain.evidence import Evidence, OtherChoices
from sentinel.domain.precedent import PrecedentCheck
from sentinel.domain.profile import CalibratedScore, Profile
from sentinel.domain.rule import RuleResult
from sentinel.domain.trace import NO_TRACE, Trace
from sentinel.domain.verdict import Action, Criteria, Judgement, Reason, Verdict
from sentinel.engine.stream import StreamReading
from sentinel.models import ScorerError
from sentinel.models.shedding import Ticket
from sentinel.policy import verdict as verdicts
from sentinel.policy.actions import calls_tool, passes_unscored, plan_actions, plan_for_breach
from sentinel.policy.route import Route
from sentinel.policy.rules.book import Rulebook
from sentinel.policy.rules.live import RuleCheck
from sentinel.policy.splits import split_fields
from sentinel.policy.stopping import next_wave
from sentinel.sampling.fanout import Fanout
from sentinel.sampling.limits import Lease
from sentinel.sampling.source import SampleSource
from sentinel.scoring.decisions.votes import vetoes_against
from sentinel.scoring.precedents.signal import describe_precedents, with_precedents
from sentinel.upstream.call import Call, Received, read_other_choices, read_primary
from sentinel.upstream.quota import BACK_OFF
from sentinel.upstream.target import identity_of
from sentinel.wire.dialect import Reply
from sentinel.wire.document import ErrorReply, WireError

if TYPE_CHECKING:  # it brings the database's libraries, which recorded answers do without
    from sentinel.engine.parts import Engine

log = structlog.get_logger()


class Arrival(Struct, frozen=True):
    route: Route
    call: Call
    group: str | None = None
    prompt_version: str | None = None
    recorded: tuple[Answer, ...] = ()
    """For a call that was made elsewhere: its answers so far, the primary first."""
    headers: Mapping[str, str] = {}
    """The client's own, which tell callers apart even where the route has a key of its own."""
    id: str = field(default_factory=lambda: os.urandom(16).hex())
    created_at: float = field(default_factory=time.time)


class Skip(Struct, frozen=True):
    """Why a request's answers are not compared. Its verdict is `unscored`."""

    reason: Reason
    explanation: str
    exempt: bool = False
    """Whether it passes whatever `on_unscored` says: it was waived, or there is no answer."""


# 1. Admit: is the request sampled, and if not, why?


class Load(Struct, frozen=True):
    switched_off: bool
    memory_full: bool
    overloaded: bool = False


class Admission(Struct, frozen=True):
    enforcing: bool
    skip: Skip | None
    """None if the request is sampled."""
    reads_primary: bool
    """Whether the verdict or the action depends on what the primary says."""
    book: Rulebook | None = None
    """The stated rules to hold the primary to."""
    unchecked_rules: RuleResult | None = None
    """What the record says of the rules, should they not be checked."""

    @property
    def needs_scorer(self) -> bool:
        return bool(self.book or not self.skip)


_OVERLOADED = Skip(Reason.OVERLOADED, "the scorer has no time for it")
_MEMORY_FULL = Skip(Reason.BUDGET, "`max_buffered_bytes` is reached")


def admit(arrival: Arrival, load: Load, book: Rulebook | None, chance: float) -> Admission:
    """`book` is the route's for this model, and `chance` a random number from 0 to 1."""
    route = arrival.route
    if load.switched_off:
        off = Skip(Reason.SWITCHED_OFF, "Sentinel is switched to plain relay", exempt=True)
        return Admission(enforcing=False, skip=off, reads_primary=False)
    enforcing = route.enforces and not arrival.recorded
    overload = _OVERLOADED if load.overloaded else _MEMORY_FULL if load.memory_full else None
    skip = _reason_not_to_sample(arrival, chance) or overload
    if (
        load.overloaded and book
    ):  # even if it was not to be sampled, it loses the check of its rules
        skip = overload
    unchecked = None
    if route.rules and arrival.call.body:
        unchecked = RuleResult.FAILED if book else RuleResult.OTHER_MODEL
    # The rules need no samples, so they hold also for a request that draws none.
    book = book if unchecked and not overload else None
    # On a route that holds, this may be a retry of a held request, which must not slip past.
    stops = "hold" in route.actions or not passes_unscored(route)
    # Nor does a veto value among a client's own choices need samples to be seen.
    vetoes = route.fields.veto and arrival.call.dialect.asks_for_several(arrival.call.body)
    return Admission(enforcing, skip, bool(not skip or book or stops or vetoes), book, unchecked)


def _reason_not_to_sample(arrival: Arrival, chance: float) -> Skip | None:
    route, call = arrival.route, arrival.call
    if len(arrival.recorded) >= route.samples:
        return None  # it has all its answers, so it costs no call
    if call.no_room:
        return _MEMORY_FULL
    if not call.body:
        return Skip(Reason.NOT_SAMPLED, "the request is not a JSON object")
    if chance >= route.sample_rate:
        return Skip(Reason.NOT_SAMPLED, "not drawn under `sample_rate`")
    if route.samples > 1 and (part := call.request.unsafe_to_repeat):
        return Skip(Reason.UNSAFE_TO_REPEAT, f"the request has {part}")
    return None


# 2. Gather: draw samples, and have the scorer's process measure them.

Assess = Callable[[Question, list[Answer], FieldRules], Awaitable[Assessment]]


class Gathered(Struct, frozen=True):
    evidence: Evidence
    measured: Assessment | Skip
    """The scorer's own assessment, or why there is none."""
    profile: Profile | None = None
    rule: RuleCheck | None = None
    other_choices: OtherChoices = OtherChoices()


async def gather(
    route: Route,
    call: Call,
    primary: Answer,
    samples: SampleSource,
    assess: Assess,
    profile: Profile | None,
) -> Gathered:
    """For an admitted request whose primary is in."""
    skip = None
    if not primary.usable:
        skip = Skip(Reason.PRIMARY_FAILED, "the primary's answer is empty")
    elif not (skip := await _reason_to_waive(route, call, primary, assess)):
        start_first_wave(samples, route.criteria)
        if samples.shortfall and not samples.drawn:  # nothing to compare, so spare the scorer
            skip = Skip(samples.shortfall, "; ".join(samples.notes))
    if skip:
        return Gathered(Evidence((primary,)), skip)
    question = call.request.question
    return await score_in_waves(
        question, primary, samples, route.criteria, assess, profile, call.trace
    )


async def _reason_to_waive(
    route: Route, call: Call, primary: Answer, assess: Assess | None
) -> Skip | None:
    """Whether `lookup_tools` or `sample_when` leaves this answer unsampled."""
    when = route.sample_when
    if primary.tool_calls and all(calls_tool(primary, route.lookup_tools)):
        return Skip(Reason.NOT_SAMPLED, "the answer only calls look-up tools", exempt=True)
    # A call may be written as text, and reading that can take a while.
    if when is None or (when.tool and any(await asyncio.to_thread(calls_tool, primary, when.tool))):
        return None
    if when.logit_below is not None:
        if assess is None:
            return None
        alone = await _measure(assess, call.request.question, [primary], route.criteria)
        if isinstance(alone, Skip):
            return alone
        if alone.signals.get("logit", -1.0) < when.logit_below:  # unknown is not confident
            return None
    return Skip(Reason.NOT_SAMPLED, "the answer does not meet `sample_when`", exempt=True)


def _other_choices(call: Call, primary: Reply, rules: FieldRules) -> OtherChoices:
    others = read_other_choices(call, primary)
    vetoes = vetoes_against(call.request.question, [primary.answer, *others], rules)
    return OtherChoices(len(others), vetoes or {}, unread=vetoes is None)


def start_first_wave(samples: SampleSource, criteria: Criteria) -> None:
    """It need not wait for the primary."""
    if not samples.drawn and not samples.shortfall and (wave := next_wave(None, criteria, 1)):
        samples.start(wave)


async def score_in_waves(
    question: Question,
    primary: Answer,
    samples: SampleSource,
    criteria: Criteria,
    assess: Assess,
    profile: Profile | None = None,
    trace: Trace = NO_TRACE,
) -> Gathered:
    """Draw and score until the stopping rule is content. Unless `adaptive`, that is one wave."""
    criteria = criteria_under(profile, criteria)
    start_first_wave(samples, criteria)
    answers = [primary]
    while True:
        answers += await samples.collect()
        measured = await _measure(assess, question, answers, criteria, trace)
        if isinstance(measured, Skip):
            break
        wave = next_wave(rescore(profile, measured), criteria, 1 + samples.drawn)
        if not wave or samples.shortfall or not samples.start(wave):
            break
    evidence = Evidence(tuple(answers), question, samples.shortfall, samples.notes)
    return Gathered(evidence, measured, profile)


def add_precedents(gathered: Gathered, precedents: PrecedentCheck | None) -> Gathered:
    """Precedents come after the last wave, so they never cut sampling short."""
    return replace(gathered, evidence=replace(gathered.evidence, precedents=precedents))


_SCORER_FAILURES = {
    Reason.TIMEOUT: "scoring passed its deadline",
    Reason.BUDGET: "the answers are too large for the scorer's queue",
    Reason.OVERLOADED: _OVERLOADED.explanation,
}


async def _measure(
    assess: Assess,
    question: Question,
    answers: list[Answer],
    criteria: Criteria,
    trace: Trace = NO_TRACE,
) -> Assessment | Skip:
    try:
        with trace.step("score"):
            return await assess(question, answers, criteria.fields)
    except ScorerError as error:
        return Skip(error.reason, _SCORER_FAILURES.get(error.reason, "the scorer failed"))


# 3. Decide: the verdict, and the actions to try.


class Result(Struct, frozen=True):
    judgement: Judgement
    answers: tuple[Answer, ...] = ()
    """The primary first; empty when it could not be read."""
    assessment: Assessment | None = None
    split_fields: tuple[str, ...] = ()
    calibrated: CalibratedScore = CalibratedScore()
    rule: RuleCheck | None = None
    plan: tuple[Action, ...] = (Action.PASS,)
    """The actions to try, in order. The last cannot fail."""
    unjudged_choices: int = 0

    @property
    def usable(self) -> int:
        return sum(answer.usable for answer in self.answers)


def unscored(skip: Skip, answers: tuple[Answer, ...] = ()) -> Result:
    return Result(Judgement(Verdict.UNSCORED, skip.reason, skip.explanation), answers)


# Alerts count these reasons, and must not fall silent on the very requests that break a rule.
_OUTLAST_A_BREACH = (Reason.VETO, Reason.REFUSAL_SPLIT, Reason.FIELD_SPLIT)


def decide(route: Route, gathered: Gathered, status: int | None) -> Result:
    """`status` is the upstream's for the primary."""
    result, rule = judge(gathered, route.criteria), gathered.rule
    exempt = isinstance(gathered.measured, Skip) and gathered.measured.exempt
    if rule and rule.failure:  # unknown is not consistent, and no route waives its rules
        exempt = False
        if result.judgement.reason in (None, Reason.NOT_SAMPLED, Reason.PRECEDENT):
            result = unscored(Skip(rule.failure, "the rules could not be checked"), result.answers)

    if (others := gathered.other_choices).count:
        result = _with_other_choices(result, others)
        exempt = exempt and not (others.vetoes or others.unread)

    judgement, answers, assessment = result.judgement, result.answers, result.assessment
    # An error is no answer to withhold. A redirect is not waved through like one: an SDK would
    # follow it to an answer that nobody judges.
    passes = exempt or status is None or status >= 400
    plan = [Action.PASS] if passes else _plan(route, judgement, answers, assessment)

    if rule and rule.violation:  # inconsistent however well the answers agree; the score stays
        plan = plan_for_breach(route, answers, assessment, refused=rule.refused, otherwise=plan)
        reason = judgement.reason if judgement.reason in _OUTLAST_A_BREACH else Reason.RULE_BROKEN
        explanation = f"{rule.explanation}; {judgement.explanation}"
        judgement = Judgement(Verdict.INCONSISTENT, reason, explanation, judgement.score)
    return replace(result, judgement=judgement, rule=rule, plan=tuple(plan))


def _plan(
    route: Route, judgement: Judgement, answers: Sequence[Answer], assessment: Assessment | None
) -> list[Action]:
    """Precedents alone never swap an answer, and a majority that they doubt is not served."""
    verdict = judgement.verdict
    if judgement.reason is Reason.PRECEDENT:  # or a bad label could swap a right answer out
        return plan_actions(route, verdict, answers, None)
    plan = plan_actions(route, verdict, answers, assessment)
    if not (assessment and plan[-1] is Action.MAJORITY):
        return plan
    if set(most := assessment.clusters[0]).isdisjoint(assessment.doubted):
        return plan
    *first, last = plan_actions(route, verdict, answers, replace(assessment, clusters=()))
    # Nor does that doubt release a primary which the majority would have replaced.
    return [*first, Action.BLOCK if last is Action.FLAG and 0 not in most else last]


def _with_other_choices(result: Result, others: OtherChoices) -> Result:
    """The client gets them too, so a veto value in one counts as it would in a sample."""
    stopped = result.judgement.verdict is Verdict.INCONSISTENT
    if others.unread and (not stopped or result.judgement.reason is Reason.PRECEDENT):
        result = unscored(Skip(Reason.BUDGET, verdicts.UNREAD), result.answers)
    judgement, assessment, calibrated = result.judgement, result.assessment, result.calibrated
    found = [f"veto on {path} in the client's choice {n}" for path, n in others.vetoes.items()]
    note = f"only choice 0 of {1 + others.count} is judged"
    judgement = replace(judgement, explanation="; ".join([*found, judgement.explanation, note]))
    if found:
        judgement = replace(judgement, verdict=Verdict.INCONSISTENT, reason=Reason.VETO)
        if assessment:
            vetoes = tuple(dict.fromkeys([*assessment.vetoes, *others.vetoes]))
            assessment = replace(assessment, vetoes=vetoes)
        if calibrated.agreement:
            calibrated = replace(calibrated, agreement=0.0)
    return replace(
        result,
        judgement=judgement,
        assessment=assessment,
        calibrated=calibrated,
        unjudged_choices=others.count,
    )


def judge(gathered: Gathered, criteria: Criteria) -> Result:
    """The verdict on the answers and their precedents."""
    evidence, base, profile = gathered.evidence, gathered.measured, gathered.profile
    if isinstance(base, Skip):
        explanation = "; ".join([base.explanation, *evidence.notes])
        return unscored(Skip(base.reason, explanation), evidence.answers)
    criteria, alone = criteria_under(profile, criteria), rescore(profile, base)
    base = with_precedents(base, evidence.precedents)
    assessment = rescore(profile, base)
    judgement = verdicts.judge(assessment, criteria)
    if judgement.reason and assessment.precedents and not verdicts.judge(alone, criteria).reason:
        judgement = replace(judgement, reason=Reason.PRECEDENT)  # nothing else stops it
        assessment = replace(assessment, doubted=tuple(sorted({0, *assessment.doubted})))
    if judgement.reason is Reason.TOO_FEW_SAMPLES and evidence.shortfall:
        judgement = replace(judgement, reason=evidence.shortfall)
    said = [judgement.explanation, *evidence.notes]
    if cited := describe_precedents(assessment.precedents):
        said.insert(0 if judgement.reason is Reason.PRECEDENT else 1, cited)
    if evidence.precedents and evidence.precedents.missed:
        said.append("precedents could not be consulted")
    return Result(
        replace(judgement, explanation="; ".join(said)),
        evidence.answers,
        assessment,
        split_fields(assessment, criteria, evidence.question),
        calibrated_score(profile, base, criteria, judgement.score),
    )


class Check:
    """A live request on that way. It holds what cannot be frozen: samples in flight, and memory.

    The proxy sends the primary and tells this of its progress. Whoever makes one must close it.
    """

    def __init__(self, engine: Engine, arrival: Arrival) -> None:
        route, call = arrival.route, arrival.call
        self._engine, self.arrival, self._started = engine, arrival, time.monotonic()
        urgent = route.enforces and not arrival.recorded
        self._memory = Lease(engine.sampler.memory, urgent=urgent)
        load = Load(engine.review.relay_only, memory_full=not self._memory.fits(call.size))
        book = engine.rules.book(route, call.model) if route.rules else None
        chance = random.random()
        self.admission = admit(arrival, load, book, chance)
        self._ticket: Ticket | None = None
        if self.admission.needs_scorer:
            caller = hash(identity_of(arrival.headers or call.target.headers, call.target.path))
            self._ticket = engine.scorer.admit(
                route.name, caller, urgent=urgent, timeout=route.score_timeout
            )
            if self._ticket:
                self._memory.take(call.size)
            else:
                self.admission = admit(arrival, replace(load, overloaded=True), book, chance)
        self.fanout = None
        if not self.admission.skip:
            if self._ticket and route.samples > max(1, len(arrival.recorded)):
                engine.scorer.start_slowly(self._ticket)
            self.fanout = Fanout(engine.sampler, route, call, self._memory, arrival.recorded[1:])
        self.status: int | None = 200 if arrival.recorded else None
        self.primary: Reply | None = None
        self._stream: StreamReading | None = None
        self.candidate: bytes | None = None
        """What the store needs to make a precedent of this request."""
        self.seconds = 0.0
        """From the end of the primary to the verdict."""
        self._precedence = engine.sampler.precedence(call)
        if not arrival.recorded:
            self._precedence.enter(self)

    async def run(self, received: Received | StreamReading | None = None) -> Result:
        """Gather and decide, given the primary's reply unless it was recorded. Never raises."""
        ended = time.monotonic()
        if not self.admission.enforcing:  # otherwise the client waits for the samples too
            self._precedence.leave(self)
        try:
            gathered = await self._gather(received, ended - self._started)
            self.stop_sampling()
            gathered = await self._with_rule(await self._with_choices(gathered))
            self._leave_scorer(typical=bool(gathered.evidence.answers) and self.status == 200)
            gathered = await self._with_precedents(gathered)
            route = self.arrival.route
            if route.overrides or route.criteria.fields.veto:  # Then the plan reads the answers.
                return await asyncio.to_thread(decide, route, gathered, self.status)
            return decide(route, gathered, self.status)
        except Exception:
            log.exception("check_crashed", id=self.arrival.id)
            return self.give_up(Skip(Reason.SCORER_ERROR, "the check failed"))
        finally:
            self.seconds = time.monotonic() - ended
            self.arrival.call.trace.step("action")  # it ends with the trace

    def give_up(self, skip: Skip) -> Result:
        """Decide with no evidence."""
        self.stop_sampling()
        self._leave_scorer()
        return decide(self.arrival.route, Gathered(Evidence(), skip), self.status)

    async def _gather(
        self, received: Received | StreamReading | None, primary_seconds: float
    ) -> Gathered:
        engine, route, call = self._engine, self.arrival.route, self.arrival.call
        try:
            self.primary = await self._read(received)
        except WireError as error:
            why, empty = f"the primary could not be read: {error}", isinstance(error, ErrorReply)
            return Gathered(Evidence(), Skip(Reason.PRIMARY_FAILED, why, exempt=empty))
        primary = self.primary.answer.from_source(Source.PRIMARY)
        await self._readmit(primary)
        self._confirm()
        skip = self.admission.skip
        if self.status != 200:  # more calls would only repeat the violation
            skip = Skip(Reason.PRIMARY_FAILED, "the provider blocked the request")
        elif skip is _OVERLOADED and self.admission.unchecked_rules is not RuleResult.FAILED:
            # An answer that would have been waived has lost nothing.
            skip = await _reason_to_waive(route, call, primary, None) or skip
        if skip:
            return Gathered(Evidence((primary,)), skip)
        assert self.fanout
        self.fanout.primary_took(primary_seconds, self.primary)
        assess = partial(engine.scorer.assess, timeout=route.score_timeout, ticket=self._ticket)
        profile = engine.calibrator.profile(route)
        return await gather(route, call, primary, self.fanout, assess, profile)

    async def _read(self, received: Received | StreamReading | None) -> Reply:
        if received is None:
            return Reply({}, self.arrival.recorded[0], Usage())
        if isinstance(received, StreamReading):
            return await received.reply()
        limit = self._engine.sampler.limits.max_reply_bytes
        return await read_primary(self.arrival.call, received, limit)

    async def _with_choices(self, gathered: Gathered) -> Gathered:
        call, rules = self.arrival.call, self.arrival.route.criteria.fields
        if not (
            self.primary and self.primary.document and call.dialect.asks_for_several(call.body)
        ):
            return gathered
        others = await asyncio.to_thread(_other_choices, call, self.primary, rules)
        return replace(gathered, other_choices=others)

    async def _with_rule(self, gathered: Gathered) -> Gathered:
        book, answers = self.admission.book, gathered.evidence.answers
        if not (book and self._ticket and self.status == 200 and answers and answers[0].usable):
            return gathered
        request, timeout = self.arrival.call.request, self.arrival.route.score_timeout
        rule = await self._engine.rules.check(
            book, request, answers[0], timeout=timeout, ticket=self._ticket
        )
        return replace(gathered, rule=rule)

    async def _with_precedents(self, gathered: Gathered) -> Gathered:
        route, measured = self.arrival.route, gathered.measured
        if not route.precedents or isinstance(measured, Skip) or not measured.primary_usable:
            return gathered
        found, self.candidate = await self._engine.precedents.consult(
            route,
            self.arrival.call.request,
            gathered.evidence.answers,
            agreeing=next((cluster for cluster in measured.clusters if 0 in cluster), ()),
            urgent=self.admission.enforcing,
        )
        self._engine.precedents.count(route, found)
        return add_precedents(gathered, found)

    async def _readmit(self, primary: Answer) -> None:
        """A deferred request waits for room at the scorer, unless it will draw no sample."""
        route, call, ticket = self.arrival.route, self.arrival.call, self._ticket
        if not (ticket and ticket.deferred and self.status == 200 and primary.usable):
            return
        if await _reason_to_waive(route, call, primary, None):
            return
        if not await self._engine.scorer.readmit(
            ticket, timeout=route.score_timeout, patience=route.sample_timeout
        ):
            self._shed()

    def _confirm(self) -> None:
        """Until its first sample is drawn, a request can still be shed at no cost."""
        if self.admission.skip or not (self._ticket and self.fanout) or self.fanout.drawn:
            return
        if not self._engine.scorer.confirm(self._ticket, timeout=self.arrival.route.score_timeout):
            self._shed()

    def _shed(self) -> None:
        self.admission = replace(self.admission, skip=_OVERLOADED, book=None)
        self._leave_scorer()

    def _leave_scorer(self, *, typical: bool = False) -> None:
        if self._ticket:
            self._ticket.close(typical=typical)

    # While the primary is on its way:

    def start_sampling(self) -> None:
        """Unless the route wants to see the primary's answer first, or is starting slowly."""
        route = self.arrival.route
        if self._ticket and self._ticket.deferred:
            return
        self._confirm()
        if self.fanout and not (self.admission.skip or route.lookup_tools or route.sample_when):
            start_first_wave(self.fanout, route.criteria)

    def stop_sampling(self) -> None:
        if self.fanout:
            self.fanout.cancel()

    def hear(self, status: int, headers: Mapping[str, str]) -> None:
        self.status = status
        if self.fanout or status in BACK_OFF:  # a wave goes by its own primary's headers
            self._engine.sampler.hear(self.arrival.call, status, headers)

    def read_stream(self, encoding: str, limit: int) -> StreamReading:
        """For `run`, once it has been fed all of the primary."""
        call = self.arrival.call
        self._stream = StreamReading(call, encoding, limit, self._memory, self.stop_sampling)
        return self._stream

    def reserve(self, size: int) -> bool:
        """Count bytes of a reply against the shared cap."""
        return self._memory.take(size)

    def close(self) -> None:
        self.stop_sampling()
        self._precedence.leave(self)
        self._leave_scorer()
        if self._stream:
            self._stream.close()
            self._stream = None  # it refers back to this
        self._memory.close()
