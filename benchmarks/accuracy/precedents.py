"""What precedents catch and what they cost, beside the three nearest requests by TF-IDF.

    python -m benchmarks.accuracy.precedents DATA [--preset fast]

A row is judged by the other rows of its set, less its own group. The shipped parameters were set
with these rows in view, so one line chooses them out of fold.
"""

import argparse
import gzip
import json
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.accuracy.measures import auroc, interval, table
from benchmarks.accuracy.sets import FOLDS, SAMPLES
from sentinel.domain.assessment import Assessment, FieldRules
from sentinel.domain.evidence import Evidence
from sentinel.domain.precedent import SIGNAL
from sentinel.domain.verdict import Criteria, Reason, Verdict
from sentinel.engine.check import Gathered, Result, judge
from sentinel.models import ModelOptions, load_models
from sentinel.offline.precedents import FilePrecedents
from sentinel.offline.recorded import Recording, read_recording
from sentinel.scoring import assess
from sentinel.scoring.precedents import signal

CLASSIFICATION = FieldRules(decide=("classification",))
UNRELATED = ("outputs", "trivia", "questions", "arguments")


def read_rows(folder: Path, name: str) -> list[dict]:
    with gzip.open(folder / f"{name}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def own_group(row: dict) -> str:
    return row.get("group", row["id"])


def own_rule(row: dict) -> str:
    """The detection rule that raised an alert."""
    return json.loads(row["request"]["messages"][-1]["content"])["_source"]["rule"]["id"]


def consulted(
    rows: Sequence[dict],
    rules: FieldRules,
    leave_out: Callable[[dict], str] = own_group,
    samples: int | None = SAMPLES,
) -> list[Recording]:
    """Each row with what the others say of it, as `--precedents` on the same file would have it.

    `score_recording` and `judge_here` take these as they take any recording.
    """
    rows = [row | {"group": leave_out(row)} for row in rows]
    known = FilePrecedents(enumerate(rows), rules)
    assert not known.problems, known.problems
    return [known.consult(row, read_recording(row, samples)) for row in rows]


def judged(recording: Recording, assessment: Assessment, rules: FieldRules) -> Result:
    evidence = Evidence(
        recording.answers, recording.request.question, precedents=recording.precedents
    )
    return judge(Gathered(evidence, assessment), Criteria(len(recording.answers), fields=rules))


def three_nearest(rows: Sequence[dict], leave_out: Callable[[dict], str]) -> np.ndarray:
    """The baseline: the share of the three nearest alerts whose truth is the primary's vote."""
    alerts = list({row["group"]: row for row in rows}.values())
    texts = [row["request"]["messages"][-1]["content"] for row in alerts]
    vectors = TfidfVectorizer(sublinear_tf=True).fit_transform(texts)
    cosines = dict(zip(map(own_group, alerts), (vectors @ vectors.T).toarray(), strict=True))
    truths = np.array([row["truth"]["classification"] for row in alerts])
    groups, shares = np.array(list(map(leave_out, alerts))), []
    for row in rows:
        near = np.where(groups == leave_out(row), 0, cosines[row["group"]])
        nearest = np.argsort(-near)[:3]
        shares.append(np.average(truths[nearest] == row["votes"][0], weights=near[nearest]))
    return np.array(shares)


class Set:
    def __init__(self, rows: list[dict], rules: FieldRules, models) -> None:
        self.rows, self.rules = rows, rules
        recordings = [read_recording(row, SAMPLES) for row in rows]
        self.assessments = [
            assess(r.request.question, r.answers, rules, models) for r in recordings
        ]
        self.good = np.array([row["correct"] for row in rows])
        self.groups = np.unique(list(map(own_group, rows)), return_inverse=True)[1]
        self.without = self._judged(recordings)

    def with_precedents(self, leave_out=own_group, *, truth: bool = True) -> list[Result]:
        rows = [row if truth else row | {"truth": None} for row in self.rows]
        return self._judged(consulted(rows, self.rules, leave_out))

    def auroc(self, scores: np.ndarray) -> str:
        return interval(lambda at: auroc(self.good[at], scores[at]), self.groups)

    def _judged(self, recordings: list[Recording]) -> list[Result]:
        return [judged(r, a, self.rules) for r, a in zip(recordings, self.assessments, strict=True)]


def scores(results: Sequence[Result]) -> np.ndarray:
    return np.array([result.judgement.score or 0.0 for result in results])


def escalated(results: Sequence[Result]) -> np.ndarray:
    return np.array([result.judgement.verdict is Verdict.INCONSISTENT for result in results])


def chosen_out_of_fold(one: Set) -> tuple[np.ndarray, np.ndarray]:
    """Scores and escalations, each fold's under the two parameters that rank the others best."""
    ways = []
    for enough, sharpness in product((0.2, 0.3, 0.4, 0.5), (2, 4, 8)):
        with patch.multiple(signal, ENOUGH=enough, _SHARPNESS=sharpness):
            results = one.with_precedents()
        ways.append((scores(results), escalated(results)))
    score, flagged = np.zeros(len(one.rows)), np.zeros(len(one.rows), bool)
    for fold in range(FOLDS):
        own = one.groups % FOLDS == fold
        best = ways[np.argmax([auroc(one.good[~own], way[0][~own]) for way in ways])]
        score[own], flagged[own] = best[0][own], best[1][own]
    return score, flagged


def alerts_table(rows: list[dict], models) -> str:
    named, inferred = Set(rows, CLASSIFICATION, models), Set(rows, FieldRules(), models)
    unanimous = np.array([len(set(row["votes"][:SAMPLES])) == 1 for row in rows])
    wrong, right = unanimous & ~named.good, unanimous & named.good

    def line(name: str, left_out: str, score: np.ndarray, flagged: np.ndarray) -> list[str]:
        counts = (f"{flagged[among].sum()} of {among.sum()}" for among in (wrong, right))
        return [name, left_out, named.auroc(score), *counts]

    lines = [line("No precedents", "", scores(named.without), escalated(named.without))]
    for left_out, leave_out in (("group", own_group), ("rule", own_rule)):
        shares = three_nearest(rows, leave_out)
        lines.append(line("Three nearest by TF-IDF", left_out, shares, shares < 0.5))
        for name, results in (
            ("Precedents", named.with_precedents(leave_out)),
            ("Precedents with `correct` alone", named.with_precedents(leave_out, truth=False)),
        ):
            lines.append(line(name, left_out, scores(results), escalated(results)))
        if leave_out is own_group:
            lines.append(
                line("Precedents, tuned out of fold", left_out, *chosen_out_of_fold(named))
            )
        # Splits on the priority escalate many of these anyway, so only what precedents add counts.
        results = inferred.with_precedents(leave_out)
        doubted = np.array([0 in result.assessment.doubted for result in results])
        lines.append(line("Precedents, no `fields.decide`", left_out, scores(results), doubted))
    header = ["", "Left out", "AUROC", "Unanimous errors caught", "Right unanimous answers flagged"]
    return table(header, lines)


def harm_table(folder: Path, models) -> str:
    lines = []
    for name in UNRELATED:
        one = Set(read_rows(folder, name), FieldRules(), models)
        results, size = one.with_precedents(), len(one.rows)
        present = sum(SIGNAL in result.assessment.signals for result in results)
        added = np.array([result.judgement.reason is Reason.PRECEDENT for result in results])
        before, after = (f"{auroc(one.good, scores(each)):.3f}" for each in (one.without, results))
        more = f"{added.sum()} ({added.mean():.1%}), {(added & ~one.good).sum()} of them wrong"
        lines.append([f"`{name}`", f"{present} of {size}", before, after, more])
    return table(["Set", "Signal present", "AUROC without", "With", "More escalations"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--preset", choices=("default", "fast"), default="default")
    arguments = parser.parse_args()
    models = None if arguments.preset == "fast" else load_models(ModelOptions())
    print(alerts_table(read_rows(arguments.folder, "alerts"), models), flush=True)
    print(harm_table(arguments.folder, models))


if __name__ == "__main__":
    main()
