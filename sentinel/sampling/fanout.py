"""One request's samples: admit a wave against every cap, draw it, and collect it by a deadline."""

import asyncio
import time
from collections.abc import Sequence
from functools import cached_property

import structlog

from sentinel.domain.answer import Answer, Source, Usage
from sentinel.domain.verdict import Reason
from sentinel.policy.route import Route
from sentinel.sampling.draw import ModelSampler, Tally
from sentinel.sampling.limits import Lease
from sentinel.sampling.sampler import Sampler
from sentinel.upstream.call import Call
from sentinel.wire.body import estimate_usage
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
        self._tasks: list[asyncio.Task[None]] = []
        self._started = 0.0
        self._collected = 0
        self._charged = 0
        self._budgets = sampler.budgets(route)
        self._primary = Reply({}, Answer(), Usage())
        self._patience = route.sample_timeout
        self.tally = Tally([Reply({}, answer, Usage()) for answer in recorded])
        self.drawn = len(recorded)
        self._drawn_from_second = sum(one.source is Source.SECOND_MODEL for one in recorded)
        self.shortfall: Reason | None = None
        """Why samples are missing, where a cap or the deadline is the cause."""

    @cached_property
    def _models(self) -> list[ModelSampler]:
        shared = self._sampler, self._route, self._call, self.tally, self._memory
        second = self._route.second_model
        return [ModelSampler(*shared), *([ModelSampler(*shared, second)] if second else [])]

    @cached_property
    def _tokens_each(self) -> int:
        return _total(estimate_usage(self._call.body))

    @property
    def notes(self) -> tuple[str, ...]:
        backends = {r.backend[:64] for r in (self._primary, *self.tally.replies) if r.backend}
        if len(backends) < 2 or self._route.second_model:
            return tuple(self.tally.notes)
        mixed = f"the answers came from mixed backends ({', '.join(sorted(backends))})"
        return (*self.tally.notes, mixed)

    def primary_took(self, seconds: float, primary: Reply) -> None:
        """A sample may take as long as the primary did, and `sample_timeout` more."""
        self._primary, self._patience = primary, seconds + self._route.sample_timeout

    def start(self, count: int) -> bool:
        """Start a whole wave, or none of it."""
        second = self._route.second_model
        other = min(count, max(0, second.samples - self._drawn_from_second)) if second else 0
        wave = [(d, n) for d, n in zip(self._models, (count - other, other), strict=False) if n]
        if obstacle := self._obstacle(wave, count):
            self.shortfall = Reason.BUDGET
            self.tally.note(obstacle)
            return False
        self._charge(self._charged + count * self._tokens_each)
        self._tasks = [self._spawn(model, share) for model, share in wave]
        self._started = time.monotonic()
        self.drawn += count
        self._drawn_from_second += other
        return True

    def _obstacle(self, wave: list[tuple[ModelSampler, int]], count: int) -> str | None:
        for model, share in wave:
            if model.quota.paused(time.time()):
                return "sampling is backing off after a 429 for this credential"
            reserve, tokens = self._route.quota_reserve, share * self._tokens_each
            if not self._urgent and not model.quota.spares(share, tokens, reserve):
                return "the upstream's quota is down to `quota_reserve`"
        tokens, now = count * self._tokens_each, time.monotonic()
        if not all(budget.affords(tokens, now, urgent=self._urgent) for budget in self._budgets):
            return "`sample_tokens_per_minute` is spent"
        if not self._slots.take(count):
            return "`max_samples_in_flight` is reached"
        if not self._memory.take(count * self._call.size):
            self._slots.give(count)
            return "`max_buffered_bytes` is reached"
        return None

    def _spawn(self, model: ModelSampler, count: int) -> asyncio.Task[None]:
        def finished(task: asyncio.Task[None]) -> None:
            model.quota.count(-count, -count * self._tokens_each)
            self._slots.give(count)
            self._memory.give(count * self._call.size)
            if not task.cancelled() and (error := task.exception()):
                log.error("sample_crashed", exc_info=error)

        model.quota.count(count, count * self._tokens_each)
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
            self.cancel()
            for model in self._models:
                model.compare(self._primary.answer)
        fresh = self.tally.replies[self._collected :]
        self._collected += len(fresh)
        return [reply.answer for reply in fresh]

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._tasks = []

    def settle(self) -> None:
        """Charge the budgets only what is known to be spent, so that failing calls cost nothing."""
        self._charge(_total(self.tally.usage))

    def _charge(self, total: int) -> None:
        for budget in self._budgets:
            budget.charge(total - self._charged)
        self._charged = total


def _total(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens
