"""Print the scorer's speed as ratios within one run.

python -m benchmarks.accuracy.speed DATA_FOLDER EARLIER_CHECKOUT [--rows N] [--only PART]

The models' caches are off and each model has one thread. Contenders take turns, so that a busy
machine slows them alike. Times are CPU times, but the workers' rates go by the clock, and need two
idle cores.
"""

import argparse
import asyncio
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, ExitStack
from itertools import count, pairwise
from pathlib import Path

import uvloop
from sklearn.metrics import roc_auc_score

from benchmarks.accuracy.sets import SAMPLES, Row, read_set
from sentinel.domain.answer import Question
from sentinel.domain.assessment import FieldRules
from sentinel.models import ModelOptions, ScorerProcess
from sentinel.scoring import assess
from sentinel.wire.chat.reply import read_choice

PARTS = ("release", "growth", "workers")
HERE = Path(__file__).resolve()
LONG_WORDS = 400
SIZES = (1_000, 10_000, 100_000)
"""Characters in each of five answers. A bound may hide growth, so there are two steps."""

# Each kind's opening, its part number `i` in answer `n`, and its ending.
KINDS: dict[str, tuple[str, Callable[[int, int], str], str]] = {
    "Prose": ("", lambda n, i: f"The host h{i} sent {n + i} files to a server at night. ", ""),
    "Short sentences": ("", lambda n, i: f"Not {n}x{i}. ", ""),
    "One sentence": ("", lambda n, i: f"and word{n + i}, ", ""),
    "One word": ("", lambda n, i: f"a{n}", ""),
    "Spaces": ("Yes", lambda n, i: " ", "or no"),
    "Blank lines": ("Yes", lambda n, i: " \n", "or no"),
    "Punctuation": ("Yes", lambda n, i: ".!*", "or no"),
    "Digits": ("", lambda n, i: f"{n + i}", ""),
    "Accented words": ("", lambda n, i: f"de\u0301ja\u0300 vu\u0308{n + i} ", ""),
    "Accents on one letter": ("a", lambda n, i: "\u0301\u0316", ""),
    "Accents in a JSON field": ('{"verdict": "a', lambda n, i: "\u0301\u0316", '"}'),
    "No spaces between words": ("", lambda n, i: f"主机{n + i}在夜间发送了文件。", ""),
    "JSON records": ("[", lambda n, i: f'{{"id": {i}, "level": {(n + i) % 3}}}, ', "{}]"),
    "JSON keys": ("{", lambda n, i: f'"k{i}": {n + i}, ', '"end": 0}'),
    "Unclosed JSON": ("", lambda n, i: f'{{"a{n}":', ""),
    "Unclosed brackets": ("", lambda n, i: "([", ""),
    "Unclosed tags": ("", lambda n, i: f"<a{n}><think ", ""),
    "Labelled lines": ("", lambda n, i: f"Host {i}: {n + i}\n", ""),
    "Addresses": ("Block ", lambda n, i: f"10.{n % 256}.{i // 256 % 256}.{i % 256}, ", ""),
    "Code": ("```python\n", lambda n, i: f"x{i} = f({n + i})\n", "```"),
}


def as_choice(text: str) -> dict:
    return {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}


def write_sets(data: Path, folder: Path) -> None:
    """Each checkout reads them with its own reader."""
    for name in ("trivia", "questions"):
        shutil.copy(data / f"{name}.jsonl.gz", folder)
    with gzip.open(folder / "long.jsonl.gz", "wt") as file:
        for row in read_set(data, "passages"):
            # The passages are shorter, so each answer is made of several.
            joined = (" ".join(a.text for a in row.answers[n::SAMPLES]) for n in range(SAMPLES))
            answers = [text.split()[:LONG_WORDS] for text in joined]
            if all(len(words) == LONG_WORDS for words in answers):
                request = {"messages": [{"role": "user", "content": row.question.text}]}
                choices = [as_choice(" ".join(words)) for words in answers]
                print(json.dumps({"id": row.id, "request": request, "choices": choices}), file=file)


def take_turns(
    contenders: list[subprocess.Popen], name: str, rows: int, turn: int
) -> tuple[list[float], list[list[float]]]:
    """Each contender's CPU milliseconds a request, and its scores."""
    times, scores = [0.0] * len(contenders), [[] for _ in contenders]
    for start in range(0, rows, turn):
        for index, contender in enumerate(contenders):
            order = [name, start, min(start + turn, rows)]
            print(json.dumps(order), file=contender.stdin, flush=True)
            if not (line := contender.stdout.readline()):
                sys.exit("A contender failed; its error is above.")
            seconds, found = json.loads(line)
            times[index] += 1000 * seconds
            scores[index] += found
    return [total / len(scores[0]) for total in times], scores


def against_release(data: Path, earlier: Path, rows: list[Row]) -> Iterator[tuple[str, ...]]:
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        write_sets(data, Path(folder))

        def start(checkout: Path, preset: str) -> subprocess.Popen:
            command = [sys.executable, "-P", HERE.with_name("contender.py"), folder, preset]
            env = os.environ | {"PYTHONPATH": str(checkout), "OPENBLAS_NUM_THREADS": "1"}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            return stack.enter_context(subprocess.Popen(command, env=env, text=True, **pipes))

        today = HERE.parents[2]
        all_three = [start(earlier, "default"), start(today, "default"), start(today, "fast")]
        take_turns(all_three, "questions", 20, 20)  # to warm up, on rows that are not timed
        (before, *after), scores = take_turns(all_three, "trivia", len(rows), 10)
        good = [row.good for row in rows]
        first, *aurocs = (roc_auc_score(good, [s or 0 for s in found]) for found in scores)
        for preset, ms, auroc in zip(("default", "fast"), after, aurocs, strict=True):
            detail = f"{before:.1f} ms to {ms:.1f} ms; AUROC {first:.3f} to {auroc:.3f}"
            yield f"`trivia`, {preset}", f"{before / ms:.1f} times as fast", detail
        (before, *after), _ = take_turns(all_three, "long", max(len(rows) // 10, 1), 1)
        for preset, ms in zip(("default", "fast"), after, strict=True):
            name = f"Five {LONG_WORDS}-word answers, {preset}"
            yield name, f"{ms / before:.2f} of the CPU", f"{before:.0f} ms to {ms:.0f} ms"


def growth() -> Iterator[tuple[str, ...]]:
    """The models' work is bounded and would hide the rest, so the ratio is taken without them."""
    numbers = count()

    def write(kind: str, size: int) -> str:
        """No text comes twice, so no cache can help."""
        (opening, part, ending), n = KINDS[kind], next(numbers)
        parts, length = [], 0
        while length < size + n % 50:
            parts.append(part(n, len(parts)))
            length += len(parts[-1])
        return opening + "".join(parts) + ending

    def cpu_ms(kind: str, size: int) -> float:
        choices = [as_choice(write(kind, size)) for _ in range(SAMPLES)]
        began = time.process_time()
        assess(Question("Well?"), list(map(read_choice, choices)), FieldRules(), None)
        return 1000 * (time.process_time() - began)

    for kind in KINDS:
        rounds = [[cpu_ms(kind, size) for size in SIZES] for _ in range(2)]
        times = list(map(min, *rounds))
        worst = max(large / small for small, large in pairwise(times))
        detail = ", ".join(f"{ms:.1f}" for ms in times) + " ms"
        yield f"Ten times the text: {kind}", f"{worst:.1f} times the time", detail


async def workers(rows: list[Row]) -> tuple[str, ...]:
    scorers = [ScorerProcess(ModelOptions(workers=n, cache_size=0)) for n in (1, 2)]

    async def seconds(scorer: ScorerProcess, some: list[Row]) -> float:
        began = time.perf_counter()
        await asyncio.gather(
            *(
                scorer.assess(r.question, r.answers[:SAMPLES], FieldRules(), timeout=600)
                for r in some
            )
        )
        return time.perf_counter() - began

    async with AsyncExitStack() as stack:
        for scorer in scorers:
            stack.push_async_callback(scorer.close)
            await scorer.start()
            await seconds(scorer, rows[:20])
        turns = [[await seconds(scorer, rows) for scorer in scorers] for _ in range(2)]
    one, two = (len(turns) * len(rows) / sum(times) for times in zip(*turns, strict=True))
    detail = f"{one:.1f} to {two:.1f} `trivia` requests a second"
    return "Two workers", f"{two / one:.2f} times one's rate", detail


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("earlier", type=Path, help="a checkout of the release to compare with")
    parser.add_argument("--rows", type=int, default=200, help="of `trivia`; a tenth as many long")
    parser.add_argument("--only", choices=PARTS, action="append")
    arguments = parser.parse_args()
    # Python would fall back on the installed package, and compare today's code with itself.
    if not (arguments.earlier / "sentinel/scoring").is_dir():
        parser.error(f"{arguments.earlier} is not a checkout of Sentinel")
    rows = read_set(arguments.data, "trivia")[: arguments.rows]
    parts = {
        "release": lambda: against_release(arguments.data, arguments.earlier.resolve(), rows),
        "growth": growth,
        "workers": lambda: [uvloop.run(workers(rows))],
    }
    print("| Benchmark | Ratio | Measured |\n|---|---|---|")
    for part in arguments.only or PARTS:
        for cells in parts[part]():
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
