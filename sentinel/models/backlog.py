"""The jobs that wait for a worker: urgent ones first, bounded in count and in bytes."""

import asyncio
import math
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sentinel.domain.verdict import Reason

MOST_JOBS = 1024
MOST_BYTES = 64 * 2**20
_BATCH_JOBS = 8
_BATCH_BYTES = 256 * 2**10


class ScorerError(Exception):
    """A job got no assessment. The message never holds a prompt or an answer."""

    def __init__(self, reason: Reason, detail: str = "") -> None:
        super().__init__(detail or reason.value)
        self.reason = reason


@dataclass(eq=False, slots=True)
class ScoringJob:
    packed: bytes
    deadline: float
    urgent: bool
    result: asyncio.Future[Any]
    suspect: bool = False
    """A worker was lost while it held this job, so the job gets one more try, alone."""

    def fail(self, reason: Reason, detail: str) -> None:
        if not self.result.done():
            self.result.set_exception(ScorerError(reason, detail))


class JobQueue:
    def __init__(self) -> None:
        self._urgent: OrderedDict[ScoringJob, None] = OrderedDict()
        self._patient: OrderedDict[ScoringJob, None] = OrderedDict()
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._urgent) + len(self._patient)

    def add(self, job: ScoringJob) -> None:
        """Queue the job or fail it. An urgent one takes the room of the newest patient ones."""
        while not self._has_room(job):
            can_evict = job.urgent and self._patient and len(job.packed) <= MOST_BYTES
            loser = next(reversed(self._patient)) if can_evict else job
            self.discard(loser)
            loser.fail(Reason.BUDGET, "the scorer's queue is full")
            if loser is job:
                return
        self._append(job)

    def put_back(self, jobs: Iterable[ScoringJob]) -> None:
        """Return taken jobs to the front, in their order."""
        for job in reversed(list(jobs)):
            if not job.result.done():
                self._append(job)
                self._queue(job).move_to_end(job, last=False)

    def discard(self, job: ScoringJob) -> None:
        if job in self._queue(job):
            del self._queue(job)[job]
            self._bytes -= len(job.packed)

    def take(self, among: int = 1) -> list[ScoringJob]:
        """The next batch, all of one urgency. It is empty only if the backlog is.

        It leaves the other workers their share, so that no job waits in a batch while one idles.
        """
        most = min(_BATCH_JOBS, math.ceil(len(self._urgent or self._patient) / among))
        batch: list[ScoringJob] = []
        size = 0
        while len(batch) < most and (queue := self._urgent or self._patient):
            job = next(iter(queue))
            size += len(job.packed)
            if batch and (
                size > _BATCH_BYTES
                or job.urgent != batch[0].urgent
                or job.suspect
                or batch[0].suspect
            ):
                break
            self.discard(job)
            if not job.result.done():
                batch.append(job)
        return batch

    def _has_room(self, job: ScoringJob) -> bool:
        return len(self) < MOST_JOBS and self._bytes + len(job.packed) <= MOST_BYTES

    def _append(self, job: ScoringJob) -> None:
        self._queue(job)[job] = None
        self._bytes += len(job.packed)

    def _queue(self, job: ScoringJob) -> OrderedDict[ScoringJob, None]:
        return self._urgent if job.urgent else self._patient
