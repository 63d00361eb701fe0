"""The proxy's handle on the scorer: one queue here, and supervised workers that empty it.

Every job ends by its timeout, with an assessment or a ScorerError, whatever the workers do. A job
is in the backlog or in the batch of one worker, never in two places.
"""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from typing import Any

import structlog
from msgspec import structs

from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import Assessment, FieldRules
from sentinel.domain.errors import SentinelError
from sentinel.domain.verdict import Reason
from sentinel.models import messages
from sentinel.models.backlog import JobQueue, ScorerError, ScoringJob
from sentinel.models.child import WorkerLost, WorkerProcess
from sentinel.models.messages import Done
from sentinel.models.options import ModelOptions
from sentinel.models.shedding import LoadShedder, Ticket
from sentinel.models.store import is_prepared, sources
from sentinel.policy.rules.live import RuleInputs
from sentinel.upstream.offload import offload

log = structlog.get_logger()

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 10.0
_STEADY_SECONDS = 30.0
"""A worker that lasted this long starts the backoff afresh."""
_READMIT_SECONDS = 0.05


class ScorerProcess:
    def __init__(self, options: ModelOptions) -> None:
        self.workers = options.workers
        self._options = options
        self._backlog = JobQueue()
        self._shedder = LoadShedder(options.workers)
        self._deferred: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        """Each route's deferred requests wait in order, and only the first looks for room."""
        self._sent: dict[WorkerProcess, deque[ScoringJob]] = {}
        """The workers that are ready, and the batch that each holds."""
        self._began: dict[WorkerProcess, float] = {}
        """When each was free to begin its present job."""
        self._supervisors: list[asyncio.Task[None]] = []
        self._restarts = 0
        self._closed = False

    @property
    def ready(self) -> bool:
        """Whether any worker is."""
        return bool(self._sent)

    @property
    def restarts(self) -> int:
        """How many workers were lost after they had become ready."""
        return self._restarts

    @property
    def queued(self) -> int:
        """Jobs that are waiting or being scored."""
        held = (job for sent in self._sent.values() for job in sent)
        return len(self._backlog) + sum(not job.result.done() for job in held)

    @property
    def pressure(self) -> float:
        """The work asked of the workers over what they can do. Above 1, requests are shed."""
        return self._shedder.pressure(time.monotonic())

    @property
    def longest_wait(self) -> float:
        """Of the jobs in the queue, so far."""
        return self._backlog.longest_wait(time.monotonic())

    @property
    def pids(self) -> list[int]:
        """Of the workers that are ready."""
        return [child.pid for child in self._sent]

    async def start(self) -> None:
        """Return once every worker is warm, or raise a SentinelError that says why."""
        if self._supervisors or self._closed:
            raise RuntimeError("a ScorerProcess is started once")
        try:
            if self._options.preset != "fast" and not is_prepared(sources(self._options)):
                await self._add_workers(1)  # it downloads and converts for all
            await self._add_workers(self.workers - len(self._supervisors))
        except BaseException:
            await self.close()
            await asyncio.gather(*self._supervisors, return_exceptions=True)  # one cause will do
            raise

    async def _add_workers(self, count: int) -> None:
        starts = [asyncio.get_running_loop().create_future() for _ in range(count)]
        for started in starts:  # They all wait for the same things, so one speaks for them.
            supervising = self._supervise(started, quiet=started is not starts[0])
            self._supervisors.append(asyncio.create_task(supervising))
        for started in starts:
            await asyncio.wait([started, *self._supervisors], return_when=asyncio.FIRST_COMPLETED)
            if self._closed:
                raise SentinelError("The scorer was closed while it was starting.")
            for supervisor in self._supervisors:
                if supervisor.done():
                    supervisor.result()

    def admit(self, route: str, caller: Hashable, *, urgent: bool, timeout: float) -> Ticket | None:
        """A ticket for a request's jobs, which must be closed; None if there is no time for it."""
        now = time.monotonic()
        overdue = self._backlog.overdue(urgent, now)
        return self._shedder.admit(
            route, caller, now, urgent=urgent, timeout=timeout, overdue=overdue
        )

    def start_slowly(self, ticket: Ticket) -> None:
        """For a new ticket that is to draw samples. It may become `deferred`."""
        self._shedder.start_slowly(ticket, time.monotonic())

    async def readmit(self, ticket: Ticket, *, timeout: float, patience: float) -> bool:
        """Whether a deferred request may be sampled. It waits for room, for `patience` at most."""
        since = time.monotonic()
        async with self._deferred[id(ticket.route)]:
            while (now := time.monotonic()) < since + patience:
                if not self._shedder.should_wait(ticket, now, since=since, timeout=timeout):
                    break
                await asyncio.sleep(_READMIT_SECONDS)
            return self._shedder.readmit(ticket, now)

    def confirm(self, ticket: Ticket, *, timeout: float) -> bool:
        """Whether there is still time for an admitted request."""
        return self._shedder.confirm(ticket, time.monotonic(), timeout=timeout)

    async def assess(
        self,
        question: Question,
        answers: Sequence[Answer],
        rules: FieldRules,
        *,
        timeout: float,
        ticket: Ticket | None = None,
    ) -> Assessment:
        """`sentinel.scoring.assess`, run by a worker. A job with no ticket is never urgent."""
        assessment: Assessment = await self._run((question, tuple(answers), rules), timeout, ticket)
        return assessment

    async def rule_inputs(
        self,
        question: Question,
        answer: Answer,
        taxonomy: bytes,
        *,
        timeout: float,
        ticket: Ticket | None = None,
    ) -> RuleInputs:
        """`sentinel.policy.rules.live.rule_inputs`, likewise.

        The taxonomy goes with every job, so a new worker needs no setting up.
        """
        work = (
            Question(question.text, question.context),
            (structs.replace(answer, tokens=(), reasoning=""),),
            taxonomy,
        )
        inputs: RuleInputs = await self._run(work, timeout, ticket)
        return inputs

    async def _run(self, work: messages.Work, timeout: float, ticket: Ticket | None) -> Any:
        try:  # a token takes as long to pack as a few bytes take to parse
            tokens = sum(len(answer.tokens) for answer in work[1])
            packed = await offload(4 * tokens, messages.pack, work)
        except RecursionError:
            raise ScorerError(Reason.SCORER_ERROR, "the request is nested too deeply") from None
        if self._closed:
            raise ScorerError(Reason.SCORER_ERROR, "the scorer is closed")
        loop, now, scored = asyncio.get_running_loop(), time.monotonic(), False
        # Jobs from outside the traffic, such as the admin API's, share as one more route.
        held = ticket or self._shedder.enter("", None, now, urgent=False, timeout=timeout)
        job = ScoringJob(packed, held, now, now + timeout, loop.create_future())
        timer = loop.call_later(timeout, job.fail, Reason.TIMEOUT, "scoring took too long")
        try:
            held.queue(now)
            self._backlog.add(job)
            self._dispatch()
            outcome = await job.result
            scored = True
            return outcome
        finally:
            timer.cancel()
            self._backlog.discard(job)
            held.resume(time.monotonic(), scored=scored)
            if not ticket:
                held.close(typical=True)

    async def close(self) -> None:
        """End the workers now. Jobs still waiting fail, so drain first."""
        self._closed = True
        while self._sent:
            self._recall(self._sent.popitem()[1])
        while jobs := self._backlog.take(time.monotonic()):
            for job in jobs:
                job.fail(Reason.SCORER_ERROR, "the scorer is closed")
        for supervisor in self._supervisors:
            supervisor.cancel()
        if self._supervisors:
            await asyncio.wait(self._supervisors)

    async def _supervise(self, started: asyncio.Future[None], quiet: bool) -> None:
        """Keep one worker alive, with a backoff of its own."""
        child: WorkerProcess | None = await WorkerProcess.start(self._options, quiet=quiet)
        started.set_result(None)
        pause = _FIRST_PAUSE
        while True:
            if child:
                since = time.monotonic()
                await self._serve(child)
                if time.monotonic() - since > _STEADY_SECONDS:
                    pause = _FIRST_PAUSE
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
            child = await self._restart()

    async def _restart(self) -> WorkerProcess | None:
        try:
            child = await WorkerProcess.start(self._options, quiet=True)
        except SentinelError as error:
            log.error("scorer_restart_failed", error=str(error))
            return None
        log.info("scorer_restarted", pid=child.pid)
        return child

    async def _serve(self, child: WorkerProcess) -> None:
        """Feed one worker for as long as it lives."""
        sent = self._sent[child] = deque()
        try:
            while True:
                self._dispatch()
                self._settle(child, sent, await child.receive())
        except WorkerLost as loss:
            log.error("scorer_lost", cause=str(loss), pid=child.pid)
            self._restarts += 1
            for job in sent:
                if job.suspect:
                    job.fail(Reason.SCORER_ERROR, f"the scorer {loss}")
                job.suspect = True
        finally:
            self._sent.pop(child, None)
            self._began.pop(child, None)
            self._recall(sent)
            self._dispatch()
            await child.kill()

    def _dispatch(self) -> None:
        now = time.monotonic()
        for child, sent in self._sent.items():
            if not sent and (batch := self._backlog.take(now, among=len(self._sent))):
                self._began[child] = now
                sent.extend(batch)
                child.send([(job.deadline, job.packed) for job in batch])

    def _settle(self, child: WorkerProcess, sent: deque[ScoringJob], done: Done) -> None:
        job, now = sent.popleft(), time.monotonic()
        # Timed from here, so that a worker's waits for a core or for this process count as cost.
        seconds, self._began[child] = now - self._began[child], now
        if done.error or done.outcome is not None:
            job.ticket.ran(seconds, now)
            self._backlog.charge(job, seconds)
        if done.error:
            log.error("scorer_job_failed", error=done.error)
            job.fail(Reason.SCORER_ERROR, done.error)
        elif done.outcome is None:
            job.fail(Reason.TIMEOUT, "scoring took too long")
        elif not job.result.done():
            job.result.set_result(done.outcome)
        if done.last:
            self._recall(sent)

    def _recall(self, sent: deque[ScoringJob]) -> None:
        self._backlog.put_back(sent)
        sent.clear()
