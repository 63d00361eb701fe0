"""The caller of a real run, and its account of what was asked."""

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

from sentinel.audit.calls.endpoints import Cast, Endpoint
from sentinel.audit.calls.journal import Entry, Journal
from sentinel.audit.calls.lane import Lane
from sentinel.audit.calls.sender import CACHED, DROPPABLE, FAILED, NotAsked, Sender
from sentinel.audit.trial import Ask, CallFailed
from sentinel.domain.answer import Answer, Usage
from sentinel.sampling.upstream import Client
from sentinel.scoring.models import Models

T = TypeVar("T")


class Step(Struct, frozen=True, gc=False):
    """One exchange of a trial. Its text is in the journal, so a large run stays small in memory."""

    key: bytes
    model: str
    judge: bool
    error: str | None = None


@dataclass
class Account:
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
    rehearsing = False

    def __init__(
        self,
        cast: Cast,
        journal: Journal,
        client: Client,
        concurrency: int,
        load_models: Callable[[], Models],
    ) -> None:
        self._cast, self._journal, self._client = cast, journal, client
        self._lane: Callable[[str], Lane] = cache(lambda upstream: Lane(concurrency))
        self._models = cache(load_models)
        self._scoring = ThreadPoolExecutor(1)  # the models are for one thread at a time
        self._shared: dict[bytes, asyncio.Task[Answer]] = {}
        self.accounts: dict[tuple[Endpoint, bool], Account] = {}
        """By endpoint, and whether it is asked as the judge."""
        self.answered = math.inf, -math.inf
        self.stopping = False

    @property
    def in_flight(self) -> int:
        return sum(account.sender.in_flight for account in self.accounts.values())

    @property
    def outage(self) -> str | None:
        """Why the run is unfinished, if it is."""
        causes = ((one.name, account.outage) for (one, _), account in self.accounts.items())
        return next((f"{name}: {cause}" for name, cause in causes if cause), None)

    async def call(self, ask: Ask, trail: list[Any]) -> Answer:
        endpoint, ask, key = self._cast.prepare(ask)
        try:
            if ask.draw:
                answer = await self._answer(endpoint, ask, key)
            else:
                if key not in self._shared:
                    self._shared[key] = asyncio.create_task(self._answer(endpoint, ask, key))
                answer = await self._shared[key]
        except CallFailed as error:
            trail.append(Step(key, endpoint.name, ask.judge, str(error)))
            raise CallFailed(str(error)) from None
        trail.append(Step(key, endpoint.name, ask.judge))
        return answer

    async def score(self, work: Callable[[Models], T]) -> T:
        return await asyncio.wrap_future(self._scoring.submit(lambda: work(self._models())))

    async def _answer(self, endpoint: Endpoint, ask: Ask, key: bytes) -> Answer:
        account = self._account(endpoint, ask.judge)
        account.calls += 1
        entry = self._journal.find(key)
        if entry and entry.reply:
            account.reused += 1
            account.sender.has_worked = True
        else:
            failed_before = entry is not None and FAILED in entry.marks
            entry = await self._pay(endpoint, ask, key, failed_before)
        assert entry.reply
        account.marks.update(entry.marks)
        answer = entry.reply.answer
        account.usage += entry.reply.usage
        account.cut_off += answer.finish_reason == "length" and not answer.usable
        self.answered = min(self.answered[0], entry.at), max(self.answered[1], entry.at)
        return answer

    async def _pay(self, endpoint: Endpoint, ask: Ask, key: bytes, failed_before: bool) -> Entry:
        account = self._account(endpoint, ask.judge)
        # A seed of its own for each call: a copied one would fake agreement.
        seed = int.from_bytes(ask.digest(self._cast.seed, ask.subject * bool(ask.draw))[:4]) >> 1
        body = ask.body | {"model": endpoint.model, "seed": seed}
        try:
            entry = await account.sender.send(body, None if failed_before else ask.case)
        except CallFailed as error:
            account.errors[str(error)] += 1
            failed = failed_before or not isinstance(error, NotAsked)
            self._journal.keep(key, ask.body, Entry(time.time(), None, (FAILED,) * failed))
            raise
        self._journal.keep(key, ask.body, entry)
        return entry

    def _account(self, endpoint: Endpoint, judge: bool) -> Account:
        if (endpoint, judge) not in self.accounts:
            lane = self._lane(endpoint.upstream)
            sender = Sender(self._client, endpoint, lane, lambda: self.stopping)
            self.accounts[endpoint, judge] = Account(sender)
        return self.accounts[endpoint, judge]

    def notes(self) -> Iterator[str]:
        for (endpoint, judge), account in self.accounts.items():
            name = f"The judge {endpoint.name}" if judge else endpoint.name
            for error, count in account.errors.most_common(3):
                yield f"{name}: {count:,} of {account.calls:,} calls failed: {error}."
            for option in filter(account.marks.__contains__, DROPPABLE):
                count = account.marks[option]
                yield f"{name} refused the `{option}` of {count:,} calls, so they went without one."
            if cached := account.marks[CACHED]:
                yield (
                    f"{name}: {cached:,} answers came from a response cache, so they are "
                    "not separate samples."
                )
            if account.cut_off:
                yield (
                    f"{name}: {account.cut_off:,} answers reached their token limit before any "
                    "text. A reasoning model needs a larger --max-tokens."
                )
            if judge and endpoint in self._cast.subjects.values():
                yield f"{endpoint.name} is both audited and the judge. --judge names another."
