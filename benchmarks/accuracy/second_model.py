"""Print the tables of docs/second-model.md: python -m benchmarks.accuracy.second_model DATA

Rows of `outputs` are judged as `sentinel score` judges them, under a route's settings.
"""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from benchmarks.accuracy.measures import auroc, interval, table
from benchmarks.accuracy.precedents import read_rows
from benchmarks.accuracy.sets import FOLDS, SAMPLES
from sentinel.domain.verdict import Verdict
from sentinel.models import ModelOptions
from sentinel.offline.recorded import Recording, read_recording
from sentinel.offline.scoring import judge_here
from sentinel.policy.route import Policy
from sentinel.scoring import combine
from sentinel.scoring.weights import SHIPPED
from sentinel.scoring.witnesses import signal_weights

Line = dict[str, Any]

OWN = 3
FIRST_TWO = (0, 1)
WEIGHTS = (0, 1, 2, 3, 4, 6, 8, 12)
PLAIN = Policy()
CHEAP = Policy.model_validate({"second_model": {"model": "other", "when": "samples_agree"}})


@dataclass(frozen=True)
class Outcomes:
    """What one way of checking made of each row."""

    right: np.ndarray
    unanimous: np.ndarray
    """Whether the first model's five samples are all the same, whichever answers were judged."""
    escalated: np.ndarray
    extra_calls: np.ndarray
    second_calls: np.ndarray
    scores: np.ndarray
    signals: Sequence[Mapping[str, float]] = ()


def with_others(row: Line, own: int, others: Sequence[int], source: str = "second_model") -> Line:
    """With the first model's first `own` choices, and these of the row's `others`."""
    second = [row["others"][index]["choice"] | {"source": source} for index in others]
    return row | {"choices": row["choices"][:own] + second}


def measure(
    rows: Sequence[Line],
    own: int,
    others: Sequence[int] = (),
    policy: Policy = PLAIN,
    source: str = "second_model",
) -> Outcomes:
    recordings = [read_recording(with_others(row, own, others, source), None) for row in rows]
    return outcomes(rows, recordings, own, policy, ModelOptions())


def outcomes(
    rows: Sequence[Line],
    recordings: Sequence[Recording],
    own: int,
    policy: Policy,
    models: ModelOptions,
) -> Outcomes:
    results = [judge_here(one, policy.criteria, models, None) for one in recordings]
    used = np.array([len(result.answers) for result in results])
    return Outcomes(
        right=np.array([row["correct"] for row in rows]),
        unanimous=np.array([len(set(row["votes"][:SAMPLES])) == 1 for row in rows]),
        escalated=np.array([r.judgement.verdict is not Verdict.CONSISTENT for r in results]),
        extra_calls=used - 1,
        second_calls=used - own,
        scores=np.array([result.judgement.score or 0.0 for result in results]),
        signals=[result.assessment.signals if result.assessment else {} for result in results],
    )


def errors_caught(ways: Mapping[str, Outcomes]) -> str:
    def line(name: str, way: Outcomes) -> list[str]:
        groups = (~way.right, ~way.right & way.unanimous, way.right)
        counts = [
            f"{way.escalated[rows].sum()} of {rows.sum()} ({way.escalated[rows].mean():.0%})"
            for rows in groups
        ]
        return [name, *counts, f"{way.extra_calls.mean():.2f}", f"{way.second_calls.mean():.2f}"]

    header = ["Answers", "Errors caught", "Unanimous errors caught", "Right answers escalated"]
    header += ["Extra calls", "Of them to the second model"]
    return table(header, [line(name, way) for name, way in ways.items()])


def out_of_fold(way: Outcomes) -> np.ndarray:
    """Each row's score under the witness's weight that ranks the other folds best."""
    candidates = [
        np.array([combine(s, signal_weights(s, weights)) or 0.0 for s in way.signals]).round(6)
        for weights in (replace(SHIPPED, witness=weight) for weight in WEIGHTS)
    ]
    folds, scores = np.arange(len(way.right)) % FOLDS, np.zeros(len(way.right))
    for fold in range(FOLDS):
        rest = folds != fold
        best = np.argmax([auroc(way.right[rest], one[rest]) for one in candidates])
        scores[~rest] = candidates[best][~rest]
    return scores


def two_shares(row: Line, others: Sequence[int]) -> float:
    """The baseline: the exact votes of the first model's answers and of the second's, added."""
    own, second = row["votes"][:OWN], [row["others"][index]["vote"] for index in others]
    return own.count(own[0]) / len(own) + second.count(own[0]) / len(second)


def ranking(rows: Sequence[Line], seconds: Mapping[tuple[int, ...], Outcomes]) -> str:
    right = next(iter(seconds.values())).right

    def figure(scores: np.ndarray) -> str:
        return interval(lambda at: auroc(right[at], scores[at]), range(len(rows)))

    def gain(scores: np.ndarray, over: np.ndarray) -> str:
        return interval(
            lambda at: auroc(right[at], scores[at]) - auroc(right[at], over[at]),
            range(len(rows)),
            "+",
        )

    columns = []
    for others, way in seconds.items():
        shares = np.array([two_shares(row, others) for row in rows]).round(6)
        pooled = measure(rows, OWN, others, source="sample").scores
        scores = (way.scores, out_of_fold(way), pooled, shares)
        columns.append([*map(figure, scores), gain(way.scores, shares)])
    names = ["Sentinel", "With the signal's weight chosen out of fold"]
    names += ["The same answers as plain samples", "Sum of the two exact shares"]
    names += ["Sentinel less that sum"]
    named = [f"{other['model']} ({at + 1})" for at, other in enumerate(rows[0]["others"])]
    models = [" and ".join(named[at] for at in others) for others in seconds]
    return table(["AUROC", *models], list(zip(names, *columns, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    rows = read_rows(parser.parse_args().data, "outputs")
    pairs = combinations(range(len(rows[0]["others"])), 2)
    seconds: dict[tuple[int, ...], Outcomes] = {pair: measure(rows, OWN, pair) for pair in pairs}
    print(ranking(rows, seconds), flush=True)
    plain = measure(rows, SAMPLES)
    alone = interval(lambda at: auroc(plain.right[at], plain.scores[at]), range(len(rows)))
    print(f"Five answers of the first model alone: {alone}\n")
    ways = {
        "5 of the first model": plain,
        "3, and 2 of a second model": seconds[FIRST_TWO],
        "3 and 2, `when: samples_agree`": measure(rows, OWN, FIRST_TWO, CHEAP),
        "3 and 2, `threshold: 0.9`": measure(rows, OWN, FIRST_TWO, Policy(threshold=0.9)),
        "2, and 1 of a second model": measure(rows, 2, FIRST_TWO[:1]),
        "5 and 2, `when: samples_agree`": measure(rows, SAMPLES, FIRST_TWO, CHEAP),
    }
    print(errors_caught(ways))


if __name__ == "__main__":
    main()
