"""Scores rows on demand for `speed.py`, with the checkout that is on PYTHONPATH.

It uses only what every release has. Each line in is a set's name and a range of its rows; each
line out is their CPU seconds and their scores.
"""

import json
import sys
import time
from functools import cache
from pathlib import Path

from benchmarks.accuracy.sets import SAMPLES, read_set
from sentinel.domain.assessment import FieldRules
from sentinel.models import ModelOptions, load_models
from sentinel.scoring import assess


def main(folder: str, preset: str) -> None:
    models = None if preset == "fast" else load_models(ModelOptions(cache_size=0))
    rows_of = cache(lambda name: read_set(Path(folder), name))
    for name, start, stop in map(json.loads, sys.stdin):
        rows = rows_of(name)[start:stop]
        began = time.process_time()
        scores = [assess(r.question, r.answers[:SAMPLES], FieldRules(), models).score for r in rows]
        print(json.dumps([time.process_time() - began, scores]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
