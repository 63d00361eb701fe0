"""One request's samples: admit a wave against every cap, draw it, and collect it by a deadline."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import structlog

from sentinel.domain.answer import Answer, Source, Usage
from sentinel.domain.verdict import Reason
from sentinel.policy.route import Route, SecondModel
from sentinel.policy.stopping import Wave
from sentinel.sampling.draw import Drawing, ModelSampler, Tally
from sentinel.sampling.limits import SAMPLE_BYTES, TLS_BYTES, Lease
from sentinel.sampling.plan import Allotment, Plan
from sentinel.sampling.reworded import RewordedSampler
from sentinel.sampling.sampler import Sampler
from sentinel.upstream.call import Call
from sentinel.upstream.quota import Demand, Quota, demand
from sentinel.wire.dialect import Reply

log = structlog.get_logger()


class Fanout:
    def __init__(
        self,
        sampler: Sampler,
        route: Route,
        call: Call,
        memory: Lease,
        recorded: Sequence[Answer] = (),
    ) -> None:
        """`recorded` are samples that were drawn elsewhere. They count as a first wave."""
        self._sampler, self._route, self._call, self._memory = sampler, route, call, memory
        self._urgent = memory.urgent
        self._slots = Lease(sampler.slots, urgent=self._urgent)
        self._bytes_each = SAMPLE_BYTES + call.size
        self._tasks: list[asyncio.Task[None]] = []
        self._started = 0.0
        self._collected = 0
        self._charged = 0
        self._budgets = sampler.budgets(route)
        self._primary = Reply({}, Answer(), Usage())
        self._patience = route.sample_timeout
        self.tally = Tally([Reply({}, answer, Usage()) for answer in recorded])
        self.drawn = len(recorded)
        self._recorded = [answer.source for answer in recorded]
        self.shortfall: Reason | None = None
        """Why samples are missing, where a cap or the deadline is the cause."""

    @cached_property
    def _models(self) -> dict[Source, ModelSampler | RewordedSampler]:
        """The sources that this request can draw from."""
        route, call = self._route, self._call
        drawing = Drawing(self._sampler, route, self.tally, self._memory)
        plain = ModelSampler(drawing, Source.SAMPLE, call)
        models: dict[Source, ModelSampler | RewordedSampler] = {Source.SAMPLE: plain}
        if route.reworded:
            models[Source.REWORDED] = RewordedSampler(drawing, call, plain)
        if route.second_model and (other := self._second_call(route.second_model)):
            translated = other.dialect is not call.dialect
            models[Source.SECOND_MODEL] = ModelSampler(
                drawing, Source.SECOND_MODEL, other, translated=translated
            )
        return models

    def _second_call(self, second: SecondModel) -> Call | None:
        if isinstance(other := self._call.to_second(second), Call):
            return other
        self._sampler.untranslatable[self._route.name, other.loss.name.lower()] += 1
        self.tally.note(f"the second model was not asked: its API has no place for {other}")
        return None

    @cached_property
    def _allotment(self) -> Allotment:
        """The share of a witness that cannot be asked goes to plain samples."""
        second = self._route.second_model
        wanted = Counter({Source.SECOND_MODEL: second.samples if second else 0})
        wanted[Source.REWORDED] = self._route.reworded
        wanted.subtract(self._recorded)
        witnesses = {source: wanted[source] for source in self._models}
        return Allotment.of(self._route.samples - 1 - len(self._recorded), witnesses)

    @cached_property
    def _usage_each(self) -> Usage:
        return self._call.likely_usage

    def _demand(self, count: int) -> Demand:
        return demand(count, self._usage_each, self._call.request.parameters.token_limit)

    @property
    def notes(self) -> tuple[str, ...]:
        backends = {r.backend[:64] for r in (self._primary, *self.tally.replies) if r.backend}
        if len(backends) < 2 or self._route.second_model:
            return (*self.tally.notes, *(self._allotment.notes if self._started else ()))
        mixed = f"the answers came from mixed backends ({', '.join(sorted(backends))})"
        return (*self.tally.notes, mixed)

    def primary_took(self, seconds: float, primary: Reply) -> None:
        """A sample may take as long as the primary did, and `sample_timeout` more."""
        self._primary, self._patience = primary, seconds + self._route.sample_timeout
        precedence = self._sampler.precedence(self._call)
        precedence.is_ollama |= primary.from_ollama
        if not self._urgent and precedence.applies(self._route.samples_give_way):
            self._patience += seconds * (self._route.samples - 2)  # they run one after another

    def start(self, wave: Wave) -> bool:
        """Start a whole wave, or none of it."""
        if not (plan := self._allotment.plan(wave)):
            return False
        if obstacle := self._obstacle(plan):
            self.shortfall = Reason.BUDGET
            self.tally.note(obstacle)
            return False
        count = sum(plan.values())
        self._allotment.take(plan, wave)
        self._charge(self._charged + count * _total(self._usage_each))
        self._tasks = [self._spawn(self._models[source], share) for source, share in plan.items()]
        self._slots.on_recall(self._give_up_sockets)
        self._started = time.monotonic()
        self.drawn += count
        return True

    def _obstacle(self, plan: Plan) -> str | None:
        count, shares = sum(plan.values()), Counter[Quota]()
        for source, share in plan.items():  # sources may share a quota
            shares[self._models[source].quota] += share
        for quota, share in shares.items():
            if quota.paused(time.time()):
                return "sampling is backing off after a 429 or 529 for this credential and model"
            if not (self._urgent or quota.spares(self._demand(share), self._route.quota_reserve)):
                return "the upstream's quota is down to `quota_reserve`"
        tokens, now = count * _total(self._usage_each), time.monotonic()
        if not all(budget.affords(tokens, now, urgent=self._urgent) for budget in self._budgets):
            return "`sample_tokens_per_minute` is spent"
        if not self._slots.take(count):
            return "`max_samples_in_flight` is reached, or file descriptors are short"
        if not self._memory.fits(count * self._bytes_each + self._unopened_tls()):
            self._slots.give(count)
            return "`max_buffered_bytes` is reached"
        self._memory.charge(count * self._bytes_each)
        return None

    def _unopened_tls(self) -> int:
        """A connection counts once it is made, which in a burst is after all have been admitted."""
        if not self._call.target.upstream.startswith("https:"):
            return 0
        return TLS_BYTES * max(0, self._sampler.slots.used - len(self._sampler.tls_connections))

    def _spawn(self, model: ModelSampler | RewordedSampler, count: int) -> asyncio.Task[None]:
        def finished(task: asyncio.Task[None]) -> None:
            model.quota.in_flight.subtract(wanted)
            self._slots.give(count)
            self._memory.give(count * self._bytes_each)
            if not task.cancelled() and (error := task.exception()):
                log.error("sample_crashed", exc_info=error)

        wanted = self._demand(count)
        model.quota.in_flight.update(wanted)
        task = asyncio.create_task(model.draw(count))
        task.add_done_callback(finished)
        return task

    async def collect(self) -> list[Answer]:
        """The answers that have come since the last call."""
        if self._tasks:
            timeout = max(0.0, self._started + self._patience - time.monotonic())
            _, late = await asyncio.wait(self._tasks, timeout=timeout)
            if late:
                self.shortfall = Reason.TIMEOUT
                self.tally.note("a sample passed `sample_timeout`")
                self.tally.failures = self.drawn - len(self.tally.replies)
            elif self.tally.usage != Usage() or not self.tally.replies:
                self.settle()  # otherwise the upstream gives no usage, and the estimate stands
            if self.tally.too_large:
                self.shortfall = Reason.BUDGET
            self.cancel()
            for model in self._models.values():
                model.compare(self._primary.answer)
        fresh = self.tally.replies[self._collected :]
        self._collected += len(fresh)
        return [reply.answer for reply in fresh]

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._tasks = []

    def _give_up_sockets(self) -> None:
        self.shortfall = Reason.BUDGET
        self.tally.note("samples were broken off, as file descriptors or memory ran short")
        self.tally.failures = self.drawn - len(self.tally.replies)
        self.cancel()

    def settle(self) -> None:
        """Charge the budgets only what is known to be spent, so that failing calls cost nothing."""
        self._charge(_total(self.tally.usage))

    def _charge(self, total: int) -> None:
        for budget in self._budgets:
            budget.charge(total - self._charged)
        self._charged = total


def _total(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens
