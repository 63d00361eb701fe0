"""The CPU time of a look-up among many precedents, against scoring five short answers.

    python -m benchmarks.precedents DATA [--precedents 100000]

The precedents are the `alerts` with a third of their terms changed at random, so they are of a
real size and come in dense clusters. With `--longest`, each has as many terms as a vector can.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import psutil

from benchmarks.accuracy.precedents import read_rows
from benchmarks.accuracy.sets import SAMPLES, read_set
from sentinel.domain.assessment import FieldRules
from sentinel.domain.precedent import Precedent, Vector
from sentinel.models import ModelOptions, load_models
from sentinel.offline.recorded import Recording, read_recording
from sentinel.scoring import assess
from sentinel.scoring.precedents.index import PrecedentIndex
from sentinel.scoring.precedents.marks import Marker
from sentinel.scoring.precedents.signal import consult
from sentinel.scoring.precedents.truths import precedent_of
from sentinel.scoring.precedents.vectors import MAX_ENTRIES, entries_of, vector_of

RULES = FieldRules()
RANDOM = np.random.default_rng(0)


def changed(vector: Vector, longest: bool = False) -> Vector:
    entries = entries_of(vector)
    kept = entries[RANDOM.random(len(entries)) > 1 / 3]
    fresh = RANDOM.integers(2**32, size=(MAX_ENTRIES if longest else len(entries)) - len(kept))
    entries = np.sort(np.concatenate([kept, fresh]).astype("<u4"))
    digest, exact = RANDOM.integers(2**56, size=2).tolist()
    return Vector(entries.tobytes(), digest, exact=exact)


def made_up(alerts: Sequence[Recording], count: int, longest: bool) -> Iterator[Precedent]:
    """Each is a corrected answer, which has the most marks, and is read as from the store."""
    real = []
    for one in alerts:
        marker, vector = Marker(b"", one.request.question, RULES), vector_of(b"", one.request)
        wrong, better = marker(one.answers[0]), marker(one.answers[1])
        real.append(precedent_of("", vector, wrong, correct=False, better=better))
    for number in range(count):
        one = real[number % len(real)]
        one = Precedent(f"{number:032x}", changed(one.vector, longest), one.packed)
        yield msgspec.msgpack.decode(msgspec.msgpack.encode(one), type=Precedent)


def milliseconds(work: Callable, items: Sequence) -> float:
    began = time.process_time()
    for item in items:
        work(item)
    return 1000 * (time.process_time() - began) / len(items)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--precedents", type=int, default=100_000)
    parser.add_argument("--longest", action="store_true")
    arguments = parser.parse_args()
    alerts = [read_recording(row, SAMPLES) for row in read_rows(arguments.folder, "alerts")[::5]]

    process = psutil.Process()
    before, began = process.memory_info().rss, time.process_time()
    index = PrecedentIndex(made_up(alerts, arguments.precedents, arguments.longest))
    megabytes = (process.memory_info().rss - before) / 1e6
    print(f"{len(index):,} precedents: {megabytes:.0f} MB, {time.process_time() - began:.0f} s")

    planted = list(made_up(alerts, len(alerts), arguments.longest))
    index.add(msgspec.structs.replace(one, id=f"p{one.id}") for one in planted)
    found = [index.near(changed(one.vector)) for one in planted]
    first = [n[0].precedents[0].id == f"p{p.id}" for n, p in zip(found, planted, strict=True) if n]
    print(f"A precedent is the first found for a changed copy of it: {sum(first)} of {len(found)}")

    def whole(one: Recording, answers: int = SAMPLES) -> None:
        vector = vector_of(b"", one.request)
        marker = Marker(b"", one.request.question, RULES)
        consult(vector, index.near(vector), one.answers[:answers], marker)

    vectors = [vector_of(b"", one.request) for one in alerts]
    times = {
        "The look-up alone": milliseconds(index.near, vectors),
        "With reading an alert and its answer": milliseconds(partial(whole, answers=1), alerts),
        "With reading five answers that all differ": milliseconds(whole, alerts),
    }
    short = read_set(arguments.folder, "trivia")[:100]
    for preset, models in (("fast", None), ("default", load_models(ModelOptions(cache_size=0)))):
        scoring = milliseconds(
            lambda row, models=models: assess(row.question, row.answers[:SAMPLES], RULES, models),
            short,
        )
        print(f"Scoring five short answers, `{preset}` preset: {scoring:.1f} ms")
        for name, spent in times.items():
            print(f"  {name}: {spent:.1f} ms, {spent / scoring:.2f} times that")


if __name__ == "__main__":
    main()
