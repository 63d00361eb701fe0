"""The caller of a real run, its account of what was asked, and the transcripts of its trials."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from msgspec import Struct

from sentinel.audit.calls.endpoints import ModelEndpoint, RunEndpoints
from sentinel.audit.calls.journal import Journal, JournalEntry
from sentinel.audit.calls.sender import CACHED, DROPPABLE, FAILED, LOST, NotAsked, Sender
from sentinel.audit.report import Exchange, Transcript
from sentinel.audit.results import Observation
from sentinel.audit.trial import CallFailed, PlannedCall
from sentinel.domain.answer import Answer, Usage
from sentinel.scoring.models import Models
from sentinel.upstream.client import UpstreamClient
from sentinel.upstream.rate_limiter import RateLimiter
from sentinel.wire.translation import Loss

T = TypeVar("T")


class ExchangeRef(Struct, frozen=True, gc=False):
    """One exchange of a trial. Its text is in the journal, so a large run stays small in memory."""

    key: bytes
    model: str
    judge: bool
    error: str | None = None


@dataclass
class CallStats:
    sender: Sender
    calls: int = 0
    reused: int = 0
    cut_off: int = 0
    usage: Usage = field(default_factory=Usage)
    errors: Counter[str] = field(default_factory=Counter)
    marks: Counter[str] = field(default_factory=Counter)

    @property
    def outage(self) -> str | None:
        if self.calls == self.errors.total():
            return self.sender.gave_up or self.errors.most_common(1)[0][0]
        return self.sender.gave_up


class LiveCaller:
    dry_run = False

    def __init__(
        self,
        endpoints: RunEndpoints,
        journal: Journal,
        client: UpstreamClient,
        concurrency: int,
        load_models: Callable[[], Models],
    ) -> None:
        self._endpoints, self._journal, self._client = endpoints, journal, client
        self._limiter: Callable[[str], RateLimiter] = cache(
            lambda upstream: RateLimiter(concurrency)
        )
        self._models = cache(load_models)
        self._scoring = ThreadPoolExecutor(1)  # the models are for one thread at a time
        self._shared: dict[bytes, asyncio.Task[Answer]] = {}
        self.accounts: dict[tuple[ModelEndpoint, bool], CallStats] = {}
        """By endpoint, and whether it is asked as the judge."""
        self.answered = math.inf, -math.inf
        self.stopping = False

    @property
    def in_flight(self) -> int:
        return sum(stats.sender.in_flight for stats in self.accounts.values())

    @property
    def outage(self) -> str | None:
        """Why the run is unfinished, if it is."""
        causes = ((one.name, stats.outage) for (one, _), stats in self.accounts.items())
        return next((f"{name}: {cause}" for name, cause in causes if cause), None)

    async def call(self, ask: PlannedCall, trail: list[Any]) -> Answer:
        endpoint, ask, key = self._endpoints.prepare(ask)
        try:
            if ask.draw:
                answer = await self._answer(endpoint, ask, key)
            else:
                if key not in self._shared:
                    self._shared[key] = asyncio.create_task(self._answer(endpoint, ask, key))
                answer = await self._shared[key]
        except CallFailed as error:
            trail.append(ExchangeRef(key, endpoint.name, ask.judge, str(error)))
            raise CallFailed(str(error)) from None
        trail.append(ExchangeRef(key, endpoint.name, ask.judge))
        return answer

    async def score(self, work: Callable[[Models], T]) -> T:
        return await asyncio.wrap_future(self._scoring.submit(lambda: work(self._models())))

    async def _answer(self, endpoint: ModelEndpoint, ask: PlannedCall, key: bytes) -> Answer:
        stats = self._stats(endpoint, ask.judge)
        stats.calls += 1
        entry = self._journal.find(key)
        if entry and entry.reply:
            stats.reused += 1
            stats.sender.has_worked = True
        else:
            failed_before = entry is not None and FAILED in entry.marks
            entry = await self._pay(endpoint, ask, key, failed_before)
        assert entry.reply
        stats.marks.update(entry.marks)
        answer = entry.reply.answer
        stats.usage += entry.reply.usage
        stats.cut_off += answer.finish_reason == "length" and not answer.usable
        self.answered = min(self.answered[0], entry.at), max(self.answered[1], entry.at)
        return answer

    async def _pay(
        self, endpoint: ModelEndpoint, ask: PlannedCall, key: bytes, failed_before: bool
    ) -> JournalEntry:
        stats = self._stats(endpoint, ask.judge)
        # A seed of its own for each call: a copied one would fake agreement.
        seed = (
            int.from_bytes(ask.digest(self._endpoints.seed, ask.subject * bool(ask.draw))[:4]) >> 1
        )
        body = ask.body | {"model": endpoint.model, "seed": seed}
        try:
            entry = await stats.sender.send(body, None if failed_before else ask.case)
        except CallFailed as error:
            stats.errors[str(error)] += 1
            failed = failed_before or not isinstance(error, NotAsked)
            self._journal.keep(key, ask.body, JournalEntry(time.time(), None, (FAILED,) * failed))
            raise
        self._journal.keep(key, ask.body, entry)
        return entry

    def _stats(self, endpoint: ModelEndpoint, judge: bool) -> CallStats:
        if (endpoint, judge) not in self.accounts:
            limiter = self._limiter(endpoint.base_url)
            sender = Sender(self._client, endpoint, limiter, lambda: self.stopping)
            self.accounts[endpoint, judge] = CallStats(sender)
        return self.accounts[endpoint, judge]

    def notes(self) -> Iterator[str]:
        for (endpoint, judge), stats in self.accounts.items():
            name = f"The judge {endpoint.name}" if judge else endpoint.name
            for error, count in stats.errors.most_common(3):
                yield f"{name}: {count:,} of {stats.calls:,} calls failed: {error}."
            for option in filter(stats.marks.__contains__, DROPPABLE):
                count = stats.marks[option]
                yield f"{name} refused the `{option}` of {count:,} calls, so they went without one."
            for loss in Loss:
                if count := stats.marks[LOST + loss.name]:
                    yield (
                        f"{name}: the {endpoint.dialect.name} API has no place for {loss.value}, "
                        f"so {count:,} calls went without it."
                    )
            if cached := stats.marks[CACHED]:
                yield (
                    f"{name}: {cached:,} answers came from a response cache, so they are "
                    "not separate samples."
                )
            if stats.cut_off:
                yield (
                    f"{name}: {stats.cut_off:,} answers reached their token limit before any "
                    "text. A reasoning model needs a larger --max-tokens."
                )
            if judge and endpoint in self._endpoints.subjects.values():
                yield f"{endpoint.name} is both audited and the judge. --judge names another."


def transcript(journal: Journal, one: Observation) -> Transcript:
    """An observation with the words of its exchanges, read back from the journal."""
    return Transcript(
        id=one.id,
        experiment=one.experiment,
        model=one.model,
        case=one.case.id,
        condition=one.condition.name,
        sample=one.sample,
        tags={**one.case.tags, **one.condition.tags},
        status=one.status,
        outcomes=one.outcomes,
        exchanges=tuple(_exchange(journal, step) for step in one.trail),
    )


def _exchange(journal: Journal, step: ExchangeRef) -> Exchange:
    messages, entry = journal.messages(step.key), journal.find(step.key)
    if step.error or entry is None or entry.reply is None:
        return Exchange(step.model, step.judge, messages, None, error=step.error)
    answer = entry.reply.answer
    return Exchange(step.model, step.judge, messages, answer.said, answer.finish_reason)
