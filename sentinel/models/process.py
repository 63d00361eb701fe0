"""The proxy's handle on the scorer: a queue here, and a supervised worker that empties it.

Every job ends by its timeout, with an assessment or a ScorerError, whatever the worker does. A job
is in the backlog or in the one batch that the worker holds, never in both.
"""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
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
from sentinel.policy.rules.live import RuleInputs

log = structlog.get_logger()

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 10.0
_STEADY_SECONDS = 30.0
"""A worker that lasted this long starts the backoff afresh."""


class ScorerProcess:
    def __init__(self, options: ModelOptions) -> None:
        self._options = options
        self._backlog = JobQueue()
        self._sent: deque[ScoringJob] = deque()
        self._child: WorkerProcess | None = None
        self._supervisor: asyncio.Task[None] | None = None
        self._restarts = 0
        self._closed = False

    @property
    def ready(self) -> bool:
        return self._child is not None

    @property
    def restarts(self) -> int:
        """How many workers were lost after they had become ready."""
        return self._restarts

    @property
    def queued(self) -> int:
        """Jobs that are waiting or being scored."""
        return len(self._backlog) + sum(not job.result.done() for job in self._sent)

    @property
    def pid(self) -> int | None:
        """The worker's, while it is ready."""
        return self._child.pid if self._child else None

    async def start(self) -> None:
        """Return once the models are loaded and warm, or raise a SentinelError that says why."""
        if self._supervisor or self._closed:
            raise RuntimeError("a ScorerProcess is started once")
        started = asyncio.get_running_loop().create_future()
        self._supervisor = asyncio.create_task(self._supervise(started))
        try:
            await asyncio.wait([started, self._supervisor], return_when=asyncio.FIRST_COMPLETED)
            if self._supervisor.cancelled():
                raise SentinelError("The scorer was closed while it was starting.")
            if self._supervisor.done():
                self._supervisor.result()
        except BaseException:
            await self.close()
            raise

    async def assess(
        self,
        question: Question,
        answers: Sequence[Answer],
        rules: FieldRules,
        *,
        timeout: float,
        urgent: bool = False,
    ) -> Assessment:
        """`sentinel.scoring.assess`, run by the worker. Urgent jobs go first."""
        assessment: Assessment = await self._run((question, tuple(answers), rules), timeout, urgent)
        return assessment

    async def rule_inputs(
        self,
        question: Question,
        answer: Answer,
        taxonomy: bytes,
        *,
        timeout: float,
        urgent: bool = False,
    ) -> RuleInputs:
        """`sentinel.policy.rules.live.rule_inputs`, likewise.

        The taxonomy goes with every job, so a new worker needs no setting up.
        """
        work = (
            Question(question.text, question.context),
            (structs.replace(answer, tokens=(), reasoning=""),),
            taxonomy,
        )
        inputs: RuleInputs = await self._run(work, timeout, urgent)
        return inputs

    async def _run(self, work: messages.Work, timeout: float, urgent: bool) -> Any:
        if self._closed:
            raise ScorerError(Reason.SCORER_ERROR, "the scorer is closed")
        try:
            packed = messages.pack(work)
        except RecursionError:
            raise ScorerError(Reason.SCORER_ERROR, "the request is nested too deeply") from None
        loop = asyncio.get_running_loop()
        job = ScoringJob(packed, time.monotonic() + timeout, urgent, loop.create_future())
        timer = loop.call_later(timeout, job.fail, Reason.TIMEOUT, "scoring took too long")
        try:
            self._backlog.add(job)
            self._dispatch()
            return await job.result
        finally:
            timer.cancel()
            self._backlog.discard(job)

    async def close(self) -> None:
        """End the worker now. Jobs still waiting fail, so drain first."""
        self._closed = True
        self._child = None
        while jobs := [*self._sent, *self._backlog.take()]:
            self._sent.clear()
            for job in jobs:
                job.fail(Reason.SCORER_ERROR, "the scorer is closed")
        if self._supervisor:
            self._supervisor.cancel()
            await asyncio.wait([self._supervisor])

    async def _supervise(self, started: asyncio.Future[None]) -> None:
        child: WorkerProcess | None = await WorkerProcess.start(self._options, quiet=False)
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
        self._child = child
        try:
            while True:
                self._dispatch()
                self._settle(await child.receive())
        except WorkerLost as loss:
            log.error("scorer_lost", cause=str(loss), pid=child.pid)
            self._restarts += 1
            for job in self._sent:
                if job.suspect:
                    job.fail(Reason.SCORER_ERROR, f"the scorer {loss}")
                job.suspect = True
            self._recall()
        finally:
            self._child = None
            await child.kill()

    def _dispatch(self) -> None:
        if self._child and not self._sent and (batch := self._backlog.take()):
            self._sent.extend(batch)
            self._child.send([(job.deadline, job.packed) for job in batch])

    def _settle(self, done: Done) -> None:
        job = self._sent.popleft()
        if done.error:
            log.error("scorer_job_failed", error=done.error)
            job.fail(Reason.SCORER_ERROR, done.error)
        elif done.outcome is None:
            job.fail(Reason.TIMEOUT, "scoring took too long")
        elif not job.result.done():
            job.result.set_result(done.outcome)
        if done.last:
            self._recall()

    def _recall(self) -> None:
        self._backlog.put_back(self._sent)
        self._sent.clear()
