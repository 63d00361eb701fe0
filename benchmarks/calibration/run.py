"""Print the tables of docs/calibration.md and docs/drift.md.

python -m benchmarks.calibration.run DATA_FOLDER [TABLE...]
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.calibration import drift, recorded
from benchmarks.calibration.promise import promise_table
from benchmarks.calibration.worlds import World


def speed_table(labels=100_000):
    """The whole command, from a file of scored rows with 12 signals to the report."""
    yield ("Labels", "CPU seconds", "Wall seconds")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "labels.jsonl")
        with file.open("w") as out:
            for example in World("Usual").stream(0, labels):
                signals = {f"{k}_{n}": v**n for k, v in example.signals.items() for n in (1, 2, 3)}
                row = {"id": example.id, "score": example.base_score, "signals": signals}
                row |= {"agreement": example.agreement, "correct": example.correct}
                row |= {"probability": 1 if example.escalated else example.spot_check_rate}
                print(json.dumps(row), file=out)
        command = [sys.executable, "-m", "sentinel", "calibrate", file]
        cpu, wall = _cpu_of_children(), time.monotonic()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        yield (f"{labels:,}", f"{_cpu_of_children() - cpu:.1f}", f"{time.monotonic() - wall:.1f}")


def _cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main():
    @cache
    def labelled():
        return {name: recorded.load(arguments.data, name) for name in ("trivia", "questions")}

    def rated():
        keys = {"similarity": "similarity", "answer_pairs": "agree"}
        return {name: recorded.load(arguments.data, name, key) for name, key in keys.items()}

    def pools():
        real = {f"`{k}`": np.array([e.base_score for e in v]) for k, v in labelled().items()}
        return drift.simulated() | real

    tables = {
        "promise": lambda: promise_table(500, 5_000),
        "bound": lambda: recorded.bound_table(labelled()),
        "brier": lambda: recorded.brier_table(labelled()),
        "ratings": lambda: recorded.ratings_table(rated()),
        "drift": lambda: drift.drift_table(pools(), 30),
        "speed": speed_table,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}; all by default")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(tables):
        parser.error(f"no table is named {min(unknown)}")
    for name in arguments.tables or tables:
        print(f"\n## {name}\n")
        for number, row in enumerate(tables[name]()):
            print("|", " | ".join(map(str, row)), "|", flush=True)
            if not number:
                print("|---" * len(row) + "|")


if __name__ == "__main__":
    main()
