"""A live request's check, from its arrival to its record.

However an inquiry ends, `close` cancels its samples, returns what it held of the shared caps, and
leaves exactly one record.
"""

import hmac
import random
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import structlog
from msgspec import structs

from sentinel.calibration.staleness import prompt_fingerprint
from sentinel.domain.answer import Usage
from sentinel.domain.case import Case
from sentinel.domain.hold import Hold
from sentinel.domain.record import Record
from sentinel.domain.rule import RuleResult
from sentinel.domain.verdict import Action, Mode, Reason, Verdict
from sentinel.engine.calibrator import Calibrator
from sentinel.engine.check import Result, begin, check, unscored
from sentinel.engine.rules import LiveRules, with_rule
from sentinel.models import ScorerError, ScorerProcess
from sentinel.policy.actions import calls_tool, passes_unscored, plan_actions, plan_for_breach
from sentinel.policy.route import Route
from sentinel.policy.rules.book import Rulebook
from sentinel.policy.rules.live import RuleCheck
from sentinel.review import Review, StoreUnavailable
from sentinel.sampling.fanout import Fanout
from sentinel.sampling.limits import Lease
from sentinel.sampling.sampler import Sampler
from sentinel.upstream.call import Call, Received, read_primary
from sentinel.wire.dialect import Reply
from sentinel.wire.document import ErrorReply, WireError, as_text, encode

log = structlog.get_logger()

# With this many requests waiting to be scored, more samples would be paid for and never read.
SCORER_BACKLOG = 128

MAX_MODEL_CHARS = 128


@dataclass(frozen=True)
class Engine:
    """The parts that all inquiries share."""

    sampler: Sampler
    scorer: ScorerProcess
    review: Review
    sinks: Sequence[Callable[[Record], None]]
    calibrator: Calibrator
    rules: LiveRules

    def digest(self, *parts: bytes) -> str:
        """A hash that stands for private bytes, the same on every replica."""
        mac = hmac.new(self.review.secret, digestmod="sha256")
        for part in parts:
            mac.update(len(part).to_bytes(8))
            mac.update(part)
        return mac.hexdigest()


class Inquiry:
    def __init__(
        self,
        engine: Engine,
        route: Route,
        call: Call,
        group: str | None,
        prompt_version: str | None = None,
    ) -> None:
        self.id = secrets.token_hex(16)
        self.route, self.call = route, call
        self.enforcing = route.enforces and not engine.review.relay_only
        self.status: int | None = None
        self.primary: Reply | None = None
        self._engine, self._group = engine, group
        self._created_at, self._started = time.time(), time.monotonic()
        self._check_seconds = 0.0
        self._prompt_version, self._drawn = prompt_version, engine.calibrator.draws(route)
        self._memory = Lease(engine.sampler.memory, urgent=self.enforcing)
        self._fanout: Fanout | None = None
        self._exempt = False
        self._filed = self._has_case = False
        self.skipped = self._reason_to_skip()
        """The result, where it is already known that no sample will be drawn."""
        self._book: Rulebook | None = None
        self._unchecked: RuleResult | None = None
        if route.rules and call.body and not self._exempt:
            self._find_rules()

    def _find_rules(self) -> None:
        """The rules need no samples, so they hold also for a request that draws none."""
        book = self._engine.rules.book(self.route, self.call.model)
        self._unchecked = RuleResult.FAILED if book else RuleResult.OTHER_MODEL
        behind = not self.enforcing and self._engine.scorer.queued >= SCORER_BACKLOG
        if book and (self._fanout or (not behind and self._memory.take(self.call.size))):
            self._book = book

    def _reason_to_skip(self) -> Result | None:
        if self._engine.review.relay_only:
            self._exempt = True
            return unscored(Reason.SWITCHED_OFF, "Sentinel is switched to plain relay")
        if not self.call.body:
            return unscored(Reason.NOT_SAMPLED, "the request is not a JSON object")
        if random.random() >= self.route.sample_rate:
            return unscored(Reason.NOT_SAMPLED, "not drawn under `sample_rate`")
        if self.route.samples > 1 and (part := self.call.dialect.unsafe_to_repeat(self.call.body)):
            return unscored(Reason.UNSAFE_TO_REPEAT, f"the request has {part}")
        if not self.enforcing and self._engine.scorer.queued >= SCORER_BACKLOG:
            return unscored(Reason.BUDGET, "the scorer is behind")
        if not self._memory.take(self.call.size):
            return unscored(Reason.BUDGET, "`max_buffered_bytes` is reached")
        self._fanout = Fanout(self._engine.sampler, self.route, self.call, self._memory)
        return None

    @property
    def replies(self) -> list[Reply]:
        """In the order of the result's answers."""
        samples = self._fanout.tally.replies if self._fanout else []
        return [self.primary, *samples] if self.primary else []

    @property
    def wants_primary(self) -> bool:
        """Whether the verdict or the action depends on what the primary says."""
        if self._book:
            return True
        if not self.skipped or self._exempt:
            return not self.skipped
        # On a route that holds, this may be a retry of a held request, which must not slip past.
        return "hold" in self.route.actions or not passes_unscored(self.route)

    def start(self) -> None:
        """Start the first wave, unless the route wants to see the primary's answer first."""
        if self._fanout and not (self.route.lookup_tools or self.route.sample_when):
            begin(self._fanout, self.route.criteria)

    def hear(self, status: int, headers: Mapping[str, str]) -> None:
        self.status = status
        if self._fanout or status == 429:  # a wave goes by its own primary's rate-limit headers
            self._engine.sampler.quota(self.call.target).hear(status, headers, time.time())

    def reserve(self, size: int) -> bool:
        """Count bytes of the primary against the shared cap."""
        return self._memory.take(size)

    def stop_sampling(self) -> None:
        if self._fanout:
            self._fanout.cancel()

    def spend(self, usage: Usage, model: str) -> None:
        """Count an extra call that is not a sample."""
        if self._fanout:
            self._fanout.tally.calls += 1
            self._fanout.tally.spend(usage, model, self.route.prices)

    async def judge(self, received: Received) -> Result:
        """Never raises: whatever goes wrong is a reason for `unscored`."""
        ended = time.monotonic()
        try:
            result = await self._compare(received, ended)
            return await self._hold_to_rules(result, self._book) if self._book else result
        finally:
            self._check_seconds = time.monotonic() - ended
            self.call.trace.step("action")  # it ends with the trace

    async def _hold_to_rules(self, result: Result, book: Rulebook) -> Result:
        if self.status != 200 or not (result.answers and result.answers[0].usable):
            return result
        try:
            rule = await self._engine.rules.check(
                book,
                self.call.body,
                result.answers[0],
                timeout=self.route.score_timeout,
                urgent=self.enforcing,
            )
        except Exception:
            log.exception("check_crashed", id=self.id)
            rule = RuleCheck(RuleResult.FAILED, failure=Reason.SCORER_ERROR)
        if rule.failure:  # the route waived this turn's samples, not its rules
            self._exempt = False
        return with_rule(result, rule)

    async def _compare(self, received: Received, ended: float) -> Result:
        try:
            return await self._judge(received, ended)
        except WireError as error:
            self._exempt |= isinstance(error, ErrorReply)
            return unscored(Reason.PRIMARY_FAILED, f"the primary could not be read: {error}")
        except ScorerError as error:
            return unscored(error.reason, "the scorer failed", *[r.answer for r in self.replies])
        except Exception:
            log.exception("check_crashed", id=self.id)
            return unscored(Reason.SCORER_ERROR, "the check failed")
        finally:
            self.stop_sampling()

    async def _judge(self, received: Received, ended: float) -> Result:
        limit = self._engine.sampler.limits.max_reply_bytes
        self.primary = await read_primary(self.call, received, limit)
        answer, fanout = self.primary.answer, self._fanout
        if received.status != 200:  # more calls would only repeat the violation
            return unscored(Reason.PRIMARY_FAILED, "the provider blocked the request", answer)
        if self.skipped or not fanout:
            assert self.skipped
            return structs.replace(self.skipped, answers=(answer,))
        if not answer.usable:
            return unscored(Reason.PRIMARY_FAILED, "the primary's answer is empty", answer)
        if why := await self._reason_to_exempt(self.primary):
            self._exempt = True
            return unscored(Reason.NOT_SAMPLED, why, answer)
        fanout.primary_took(ended - self._started, answer)
        begin(fanout, self.route.criteria)
        if fanout.shortfall and not fanout.drawn:  # nothing to compare, so spare the scorer
            return unscored(fanout.shortfall, "; ".join(fanout.tally.notes), answer)
        result = await check(
            self.call.dialect.read_question(self.call.body),
            answer,
            fanout,
            self.route.criteria,
            self._engine.scorer,
            timeout=self.route.score_timeout,
            urgent=self.enforcing,
            trace=self.call.trace,
            profile=self._engine.calibrator.profile(self.route),
        )
        notes = [result.judgement.explanation, *fanout.tally.notes, *self._backend_notes()]
        judgement = structs.replace(result.judgement, explanation="; ".join(notes))
        return structs.replace(result, judgement=judgement)

    async def _reason_to_exempt(self, primary: Reply) -> str | None:
        """Why the route's own rules leave this answer unsampled, if they do."""
        answer, when = primary.answer, self.route.sample_when
        if answer.tool_calls and all(calls_tool(answer, self.route.lookup_tools)):
            return "the answer only calls look-up tools"
        if when is None or any(calls_tool(answer, when.tool)):
            return None
        if when.logit_below is not None:
            alone = await self._engine.scorer.assess(
                self.call.dialect.read_question(self.call.body),
                [answer],
                self.route.criteria.fields,
                timeout=self.route.score_timeout,
                urgent=self.enforcing,
            )
            # Unknown confidence is not high confidence.
            if alone.signals.get("logit", -1.0) < when.logit_below:
                return None
        return "the answer does not meet `sample_when`"

    def _backend_notes(self) -> list[str]:
        providers = {str(p)[:64] for r in self.replies if (p := r.document.get("provider"))}
        if len(providers) < 2 or self.route.second_model:
            return []
        return [f"the answers came from mixed backends ({', '.join(sorted(providers))})"]

    def plan(self, result: Result) -> list[Action]:
        # An error is no answer to withhold, and the route itself waived an exempt turn. A redirect
        # is neither: an SDK would follow it to an answer that nobody judges.
        waived = self._exempt or self.status is None or self.status >= 400
        route, answers, assessment = self.route, result.answers, result.assessment
        verdict = result.apart_from_rule or result.judgement.verdict
        plan = [Action.PASS] if waived else plan_actions(route, verdict, answers, assessment)
        if not (result.rule and result.rule.violation):
            return plan
        refused = result.rule.refused
        return plan_for_breach(route, answers, assessment, refused=refused, otherwise=plan)

    async def open_case(self, result: Result, action: Action, hold: Hold | None) -> str | None:
        """The case's id once it is committed, which for a hold may be an earlier request's."""
        case = Case(
            record=structs.replace(self._record(result, action), case=True),
            request=self.call.body,
            answers=result.answers,
            assessment=result.assessment,
            explanation=result.judgement.explanation,
            fingerprint=self._engine.digest(self.route.name.encode(), encode(self.call.body)),
        )
        try:
            admission = await self._engine.review.open_case(
                case, hold=hold, hourly_cap=self.route.max_cases_per_hour
            )
        except StoreUnavailable:
            log.error("case_not_stored", id=self.id, route=self.route.name)
        except Exception:  # the action must apply whatever happened to the case
            log.exception("case_not_stored", id=self.id, route=self.route.name)
        else:
            self._has_case = admission.stored
            return admission.id if admission.stored or admission.id != self.id else None
        return None

    def file(self, result: Result, action: Action) -> None:
        if self._filed:
            return
        self._filed = True
        refused = self.status != 200 and result.judgement.reason is Reason.PRIMARY_FAILED
        if self._fanout and refused:
            self._fanout.settle()  # or callers with a bad key could drain the token budget
        record = self._record(result, action)
        if result.answers:
            self._engine.review.keep(record)
        if record.spot_check:
            self._engine.calibrator.spot_check(lambda: self.open_case(result, action, None))
        for sink in (self._engine.calibrator.observe, *self._engine.sinks, self.call.trace.finish):
            try:
                sink(record)
            except Exception:
                log.exception("sink_failed", id=self.id)

    def withdraw(self) -> None:
        """The request is a retry of one that has its record already."""
        self._filed = True
        self.call.trace.finish(None)

    def close(self) -> None:
        self.stop_sampling()
        self._memory.close()
        if not self._filed:
            cancelled = unscored(Reason.CANCELLED, "the client left, or Sentinel stopped")
            self.file(cancelled, Action.PASS)

    def _record(self, result: Result, action: Action) -> Record:
        tally = self._fanout.tally if self._fanout else None
        scored = result.judgement.score is not None
        served = as_text(self.primary.document.get("model")) if self.primary else ""
        unchecked = self._unchecked if self.status == 200 else None
        return Record(
            id=self.id,
            created_at=self._created_at,
            route=self.route.name,
            model=self.call.model[:MAX_MODEL_CHARS],
            mode=Mode.ENFORCE if self.enforcing else Mode.OBSERVE,
            group=self._group,
            verdict=result.judgement.verdict,
            reason=result.judgement.reason,
            score=result.judgement.score,
            action=action,
            signals=result.assessment.signals if result.assessment else {},
            **structs.asdict(result.calibrated),
            spot_check=self._drawn and result.judgement.verdict is Verdict.CONSISTENT,
            spot_check_rate=self.route.spot_check_rate,
            served_model=served[:MAX_MODEL_CHARS] or None,
            prompt_id=prompt_fingerprint(self.call.body, self._prompt_version) if scored else None,
            scorer=self._engine.calibrator.scorer(self.route) if scored else None,
            refusals=result.refusals,
            split_fields=result.split_fields,
            rule_result=result.rule.result if result.rule else unchecked,
            rule_category=result.rule.category if result.rule else None,
            case=self._has_case,
            trace_id=self.call.trace.id,
            samples=result.usable,
            sample_calls=tally.calls if tally else 0,
            sample_failures=tally.failures if tally else 0,
            sample_usage=tally.usage if tally else Usage(),
            sample_cost=tally.cost if tally else None,
            primary_usage=self.primary.usage if self.primary else Usage(),
            status=self.status,
            check_seconds=self._check_seconds,
        )
