"""The real shedder and queue, with made-up traffic and workers, in virtual time."""

import asyncio
import random
import selectors
from dataclasses import dataclass
from types import SimpleNamespace
from unittest import mock

from sentinel.domain.verdict import Reason
from sentinel.models import ModelOptions, ScorerError, ScorerProcess, process
from sentinel.models.messages import Done

PATIENCE = 30.0
"""The default `sample_timeout`."""


class VirtualLoop(asyncio.SelectorEventLoop):
    """Where it would sleep, it moves its clock on."""

    def __init__(self):
        self.now, selector = 0.0, selectors.SelectSelector()
        selector.select = self._skip
        super().__init__(selector)

    def _skip(self, seconds):
        self.now += seconds
        return []

    def time(self):
        return self.now


def around(mean, spread=0.4):
    return lambda draw, now: mean * draw.lognormvariate(-(spread**2) / 2, spread)


@dataclass(frozen=True)
class Traffic:
    """`cost` and `transit` are means, or functions of a random generator and the time."""

    rate: float
    cost: object = 0.1
    transit: object = 2.0
    route: str = "route"
    caller: object = "caller"
    """None is a new one for each request."""
    urgent: bool = True
    timeout: float = 10.0
    start: float = 0.0
    end: float = 60.0
    burst: int = 0
    """So many come at once, at even intervals. Otherwise arrivals are Poisson."""
    waves: int = 1
    primary: float = 0.0
    """How long it takes before the samples start, as it does in `observe`."""

    def arrivals(self, draw):
        at = self.start
        while at < self.end:
            yield from [at] * (self.burst or 1)
            at += self.burst / self.rate if self.burst else draw.expovariate(self.rate)


@dataclass
class Outcome:
    traffic: Traffic
    at: float
    cost: float
    sampled: bool = False
    reason: Reason | None = Reason.OVERLOADED
    waited: float = 0.0
    pressure: float = 0.0
    deferred: float = 0.0
    """From its arrival until its samples could start or it was shed, if it was deferred."""


class Worker:
    pid = 0

    def __init__(self, stall):
        self._batch, self._sent, self._stall = [], asyncio.Event(), stall

    def send(self, batch):
        self._batch, self._slice = list(batch), 0.0
        self._sent.set()

    async def receive(self):
        await self._sent.wait()
        now, (deadline, packed) = asyncio.get_running_loop().time(), self._batch.pop(0)
        seconds = float(packed) if now < deadline else 0.0
        if self._stall and self._stall[0] <= now < self._stall[1]:
            seconds += self._stall[1] - now
        await asyncio.sleep(seconds)
        self._slice += seconds
        if last := not self._batch or self._slice > 0.05:
            self._sent.clear()
        return Done("scored" if seconds else None, None, last)

    async def kill(self):
        pass


def simulate(*traffic, workers=1, seed=0, stall=None, batch_cost=None, slow_start=True):
    """`batch_cost` adds eight clients with no ticket, each sending a line when its last is done."""
    loop, draw, outcomes = VirtualLoop(), random.Random(seed), []
    scorer = ScorerProcess(ModelOptions(workers=workers))

    def value(amount):
        return (amount if callable(amount) else around(amount))(draw, loop.now)

    async def request(one):
        outcome = Outcome(one, loop.now, value(one.cost), pressure=scorer.pressure)
        outcomes.append(outcome)
        caller = one.caller or len(outcomes)
        if not (ticket := scorer.admit(one.route, caller, urgent=one.urgent, timeout=one.timeout)):
            return
        if slow_start:
            scorer.start_slowly(ticket)
        await asyncio.sleep(value(one.primary))
        admitted = True
        if ticket.deferred:
            if not one.primary:  # it would have run beside the samples
                await asyncio.sleep(value(one.transit))
            admitted = await scorer.readmit(ticket, timeout=one.timeout, patience=PATIENCE)
            outcome.deferred = loop.now - outcome.at
        if not (admitted and scorer.confirm(ticket, timeout=one.timeout)):
            ticket.close()
            return
        outcome.sampled = True
        try:
            for _ in range(one.waves):
                await asyncio.sleep(value(one.transit))
                began = loop.now
                await scorer._run((outcome.cost / one.waves, ()), one.timeout, ticket)
                outcome.waited += loop.now - began
            outcome.reason = None
        except ScorerError as error:
            outcome.reason = error.reason
        ticket.close(typical=True)

    async def send(one):
        async with asyncio.TaskGroup() as requests:
            for at in list(one.arrivals(draw)):
                await asyncio.sleep(at - loop.now)
                requests.create_task(request(one))

    async def send_lines():
        while True:
            await scorer._run((batch_cost, ()), 600, None)
            outcomes.append(Outcome(LINES, loop.now, batch_cost, True, None))

    async def main():
        others = [scorer._serve(Worker(stall)) for _ in range(workers)]
        others += [send_lines() for _ in range(8 if batch_cost else 0)]
        tasks = [asyncio.create_task(other) for other in others]
        await asyncio.gather(*map(send, traffic))
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    # A job's work is its cost, in place of its question, and no answers.
    with (
        mock.patch.object(process, "time", SimpleNamespace(monotonic=loop.time)),
        mock.patch.object(process.messages, "pack", lambda work: repr(work[0]).encode()),
        asyncio.Runner(loop_factory=lambda: loop) as runner,
    ):
        runner.run(main())
    assert not any(route.callers or route.upstream for route in scorer._shedder._routes.values())
    return Outcomes(outcomes)


LINES = Traffic(0)


class Outcomes(list):
    def of(self, traffic=None, start=0.0, end=60.0):
        return Outcomes(o for o in self if traffic in (None, o.traffic) and start <= o.at < end)

    @property
    def scored(self):
        """The share of the requests."""
        return sum(one.reason is None for one in self) / len(self)

    @property
    def used(self):
        """The workers that were kept busy with requests that got a score."""
        return sum(one.cost for one in self if one.reason is None) / (self[-1].at - self[0].at)

    @property
    def wasted(self):
        """Of the requests that were sampled, the share that got no score."""
        return 1 - Outcomes(one for one in self if one.sampled).scored

    @property
    def median_wait(self):
        waits = sorted(one.waited for one in self if one.reason is None)
        return waits[len(waits) // 2]
