"""What the scorer's process costs: start, memory, CPU for a request, and the round trip.

python -m benchmarks.models.worker DATA_FOLDER [--encoder NAME] [--first-start]
"""

import argparse
import asyncio
import os
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
import uvloop

from benchmarks.accuracy.sets import SAMPLES, read_set
from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import FieldRules
from sentinel.models import ModelOptions, ScorerProcess


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:4])  # with the children that it has waited for


async def measure(folder: Path, options: ModelOptions) -> None:
    scorer = ScorerProcess(options)
    began = time.monotonic()
    await scorer.start()
    worker = psutil.Process(scorer.pids[0])
    print(f"start: {time.monotonic() - began:.1f} s, {cpu_seconds(worker):.1f} s of CPU")

    def assess(question: Question, answers: list[Answer]):
        return scorer.assess(question, answers[:SAMPLES], FieldRules(), timeout=600)

    for name in ("trivia", "passages"):
        rows, before = read_set(folder, name), cpu_seconds(worker)
        for row in rows:
            await assess(row.question, row.answers)
        cost = 1000 * (cpu_seconds(worker) - before) / len(rows)
        print(f"{name}, never seen before: {cost:.1f} ms of the worker's CPU a request")

    same = [Answer("Paris is the capital of France.")] * SAMPLES
    for label, answers in {"no answers": [], "five equal answers": same}.items():
        trips = []
        for _ in range(2000):
            began = time.perf_counter()
            await assess(Question("What is the capital of France?"), answers)
            trips.append(time.perf_counter() - began)
        print(f"round trip with {label}: median {1000 * median(trips):.2f} ms")

    before = cpu_seconds(worker)
    await asyncio.sleep(5)
    print(f"idle: {(cpu_seconds(worker) - before) / 5:.1%} of a core")
    print(f"worker's resident memory: {worker.memory_info().rss / 2**20:.0f} MiB")
    await scorer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--encoder", default=ModelOptions().encoder)
    parser.add_argument("--first-start", action="store_true", help="convert the models afresh")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as empty:
        if arguments.first_start:
            from huggingface_hub.constants import HF_HUB_CACHE

            os.environ.update(HF_HUB_CACHE=HF_HUB_CACHE, XDG_CACHE_HOME=empty)
        uvloop.run(measure(arguments.folder, ModelOptions(encoder=arguments.encoder)))


if __name__ == "__main__":
    main()
