"""How long a report of outcomes takes, and what it does to cases that open meanwhile.

python -m benchmarks.review.outcomes [DATABASE_URL]
"""

import asyncio
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from sentinel.review.options import ReviewOptions
from sentinel.review.service import Review
from tests.review.support import add, make_record
from tests.review.voting import PASSED, classes, keep, report

SIZES = (5_000, 50_000)


async def case_times(review: Review, done: Callable[[], bool]) -> str:
    times = []
    while not done():
        started = time.perf_counter()
        await add(review)
        times.append(1000 * (time.perf_counter() - started))
        await asyncio.sleep(0.02)
    return f"a case opens in {statistics.median(times):.0f} ms, at most {max(times):.0f} ms"


async def measure(review: Review) -> None:
    first = await review.case_service.record(keep(review, classes("TP", "FP", "TP", "TP", "TP")))
    until = time.monotonic() + 2
    print("idle:", await case_times(review, lambda: time.monotonic() > until))
    for size in SIZES:
        groups = [f"alert-{size}-{number}" for number in range(size)]
        for number, group in enumerate(groups, 1):
            review.keep(record := make_record(**PASSED, group=group, votes=first.record.votes))
            if number % 5_000 == 0:
                await review.case_service.record(record.id)  # It empties the queue.
        given = [{"group": group, "truth": {"classification": "FP"}} for group in groups]
        for name in ("new", "sent again"):
            started = time.perf_counter()
            task = asyncio.create_task(report(review, *given))
            cases = await case_times(review, task.done)
            seconds = time.perf_counter() - started
            print(f"{task.result().labelled:,} {name}: {seconds:.1f} s; {cases}")


async def main(folder: Path, database_url: str | None = None) -> None:
    review = await Review.open(ReviewOptions(), folder, database_url)
    try:
        await measure(review)
    finally:
        await review.close()


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary), *sys.argv[1:]))
