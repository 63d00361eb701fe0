"""Errors caught against extra calls: python -m benchmarks.accuracy.witnesses DATA [--preset fast]

A row's precedents are the other rows of its set, less its own group. The five choices of `alerts`
are from five models already, so only `outputs` has a second model. Neither has reworded requests.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from benchmarks.accuracy.precedents import CLASSIFICATION, consulted, read_rows
from benchmarks.accuracy.second_model import (
    CHEAP,
    FIRST_TWO,
    OWN,
    PLAIN,
    Outcomes,
    errors_caught,
    outcomes,
    with_others,
)
from benchmarks.accuracy.sets import SAMPLES
from sentinel.models import ModelOptions
from sentinel.offline.recorded import read_recording
from sentinel.policy.route import Policy

TRIAGE = Policy.model_validate({"fields": {"decide": CLASSIFICATION.decide}})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--preset", choices=("default", "fast"), default="default")
    arguments = parser.parse_args()
    models = ModelOptions(preset=arguments.preset)
    alerts, programs = (read_rows(arguments.folder, name) for name in ("alerts", "outputs"))

    def way(
        rows: list[dict],
        policy: Policy,
        own: int = SAMPLES,
        others: Sequence[int] = (),
        precedents: bool = False,
    ) -> Outcomes:
        rows = [with_others(row, own, others) for row in rows]
        if precedents:
            recordings = consulted(rows, policy.criteria.fields, samples=None)
        else:
            recordings = [read_recording(row, None) for row in rows]
        return outcomes(rows, recordings, own, policy, models)

    ways = {
        "`alerts`: 5 answers": way(alerts, TRIAGE),
        "`alerts`: 5, and precedents": way(alerts, TRIAGE, precedents=True),
        "`outputs`: 5 answers": way(programs, PLAIN),
        "`outputs`: 5, and precedents": way(programs, PLAIN, precedents=True),
        "`outputs`: 3, and 2 of a second model": way(programs, PLAIN, OWN, FIRST_TWO),
        "`outputs`: 3 and 2, and precedents": way(programs, PLAIN, OWN, FIRST_TWO, True),
        "`outputs`: the same, `when: samples_agree`": way(programs, CHEAP, OWN, FIRST_TWO, True),
    }
    print(errors_caught(ways))


if __name__ == "__main__":
    main()
