import asyncio

from sentinel.domain.verdict import Reason
from sentinel.models.backlog import MOST_BYTES, MOST_JOBS, JobQueue, ScoringJob


def add(backlog: JobQueue, size: int = 1, urgent: bool = False) -> ScoringJob:
    job = ScoringJob(bytes(size), 0.0, urgent, asyncio.get_running_loop().create_future())
    backlog.add(job)
    return job


def shed(job: ScoringJob) -> bool:
    return job.result.done() and job.result.exception().reason is Reason.BUDGET


async def test_the_count_is_bounded_and_patient_jobs_give_way():
    backlog = JobQueue()
    jobs = [add(backlog) for _ in range(MOST_JOBS)]
    assert shed(add(backlog))
    urgent = add(backlog, urgent=True)
    assert [job for job in jobs if shed(job)] == jobs[-1:]
    assert backlog.take() == [urgent]


async def test_the_bytes_are_bounded_and_freed_by_taking():
    backlog = JobQueue()
    large = add(backlog, MOST_BYTES, urgent=True)
    assert shed(add(backlog, urgent=True))
    assert backlog.take() == [large]
    assert not shed(add(backlog))


async def test_a_job_that_can_never_fit_evicts_nothing():
    backlog = JobQueue()
    small = add(backlog)
    assert shed(add(backlog, MOST_BYTES + 1, urgent=True))
    assert backlog.take() == [small]


async def test_jobs_put_back_keep_their_place_behind_urgent_ones():
    backlog = JobQueue()
    first, cancelled, second = add(backlog), add(backlog), add(backlog)
    taken = backlog.take()
    later, urgent = add(backlog), add(backlog, urgent=True)
    cancelled.result.cancel()
    backlog.put_back(taken)
    assert [backlog.take(), backlog.take()] == [[urgent], [first, second, later]]


async def test_a_suspect_goes_alone():
    backlog = JobQueue()
    jobs = [add(backlog) for _ in range(3)]
    jobs[1].suspect = True
    assert [backlog.take() for _ in jobs] == [[job] for job in jobs]


async def test_a_batch_leaves_other_workers_their_share():
    backlog = JobQueue()
    patient = [add(backlog) for _ in range(5)]
    urgent = [add(backlog, urgent=True) for _ in range(2)]
    batches = [backlog.take(among=2) for _ in range(6)]
    assert batches == [urgent[:1], urgent[1:], patient[:3], patient[3:4], patient[4:], []]
