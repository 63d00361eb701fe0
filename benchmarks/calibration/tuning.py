"""How the time of `sentinel tune` grows with the records, from a database and from a file.

python -m benchmarks.calibration.tuning [store|file] [SMALLER LARGER]
"""

import asyncio
import resource
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from sentinel.domain.verdict import Criteria
from sentinel.engine.provenance import scorer_id
from sentinel.review.options import ReviewOptions
from sentinel.review.service import Review
from sentinel.scoring.decisions.recorded import record_votes
from tests.calibration.tuning.support import FAST, judged, scored
from tests.review.support import make_case
from tests.review.voting import report
from tests.support import alerts
from tests.support.process import run

DISTINCT = 500
"""Scored rows. The records repeat them under new ids and groups, and none is remembered."""


async def fill(folder: Path, size: int) -> None:
    review, rows = await Review.open(ReviewOptions(), folder, None), alerts.generated(DISTINCT)
    criteria, templates, outcomes = Criteria(), [], []
    for row, one in zip(rows, judged(rows, criteria)[0], strict=True):
        recording, result = scored(row, criteria)
        question, answers = recording.request.question, result.answers
        votes = record_votes(review.secret, question, answers, result.assessment, criteria.fields)
        record = replace(one.record, route="default", scorer=scorer_id(FAST, criteria), votes=votes)
        templates.append((record, row["truth"]))
        if len(templates) < 20:
            case = make_case(answers=answers, assessment=result.assessment, route="default")
            await review.open_case(case)
    for number, (record, truth) in enumerate(islice(cycle(templates), size), 1):
        name, at = f"alert-{number}", time.time() - 5 * number
        review.keep(replace(record, id=name, group=name, created_at=at))
        outcomes.append({"group": name, "truth": truth})
        if number % 10_000 == 0 or number == size:
            await report(review, *outcomes)
            outcomes.clear()
    await review.close()


def measure(folder: Path, source: str, size: int) -> float:
    if source == "store":
        asyncio.run(fill(folder, size))
        where = ["--data-dir", folder]
    else:
        where = [alerts.write(folder / "answers.jsonl", alerts.generated(size))]
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    env = {"SENTINEL_MODELS__PRESET": "fast"}
    done = run("tune", *where, "--output", folder / "tuned.yaml", env=env, timeout=None)
    assert f"{size:,} r" in done.stdout, done.stderr
    assert "Out of fold" in done.stdout
    after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - started
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{size:,}: {cpu:.1f} s of CPU, {wall:.1f} s in all, {after.ru_maxrss >> 10} MiB")
    return cpu


def main(source: str = "store", smaller: str = "10000", larger: str = "100000") -> None:
    seconds = []
    for size in (smaller, larger):
        with TemporaryDirectory() as folder:
            seconds.append(measure(Path(folder), source, int(size)))
    print(f"{seconds[1] / seconds[0]:.1f} times the CPU")


if __name__ == "__main__":
    main(*sys.argv[1:])
