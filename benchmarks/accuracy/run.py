"""Print the tables of docs/accuracy.md: python -m benchmarks.accuracy.run DATA [--uqlm FOLDER]

Each row is assessed with weights that were fitted on the other four folds.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from benchmarks.accuracy.fit import SIGNALS, collect, fit
from benchmarks.accuracy.measures import Metric, auroc, interval, precision_for_bad, table
from benchmarks.accuracy.sets import FOLDS, SAMPLES, Row, Sets, read_set, read_sets
from sentinel.domain.assessment import Assessment, FieldRules
from sentinel.domain.verdict import Criteria, Verdict
from sentinel.models import ModelOptions, load_models
from sentinel.policy.stopping import samples_wanted
from sentinel.policy.verdict import judge
from sentinel.scoring import assess, combine
from sentinel.scoring.models import Models

RANKED = (
    *("outputs", "alerts", "trivia", "arguments", "questions", "reasoning"),
    *("answer_pairs", "contradictions"),
)
NO_RULES = FieldRules()
ON_THE_CLASS = FieldRules(decide=("classification",))
UNWEIGHTED = ("embedding", "cluster_share", "cluster_order", "refusal_stability")
CAP = 10
FEWEST_ROWS = 50

Assessor = Callable[..., Assessment]
"""Assesses a row's first so many answers, if asked under `rules` or with the `fast` preset."""


def cosine(row: Row, models: Models) -> float:
    """The baseline: the mean cosine of the primary's whole text with each sample's."""
    vectors = models.embed([answer.text for answer in row.answers[:SAMPLES]])
    return float((vectors[1:] @ vectors[0]).mean())


def figure(metric: Metric, good: Sequence[bool], scores: Sequence[float], rows=None) -> str:
    y, s = np.array(good), np.array(scores)
    return interval(lambda i: metric(y[i], s[i]), rows or range(len(y)))


def ranking(sets: Sets, assessor: Assessor, models: Models) -> str:
    def line(title: str, rows: Sequence[Row], **how: Any) -> list[str]:
        good, groups = [row.good for row in rows], [row.group for row in rows]
        ours, fast = (
            [assessor(r, SAMPLES, fast=f, **how).score or 0.0 for r in rows] for f in (False, True)
        )
        others = fast, [row.exact_vote for row in rows], [cosine(row, models) for row in rows]
        plain = (f"{auroc(np.array(good), np.array(scores)):.3f}" for scores in others)
        return [title, figure(auroc, good, ours, groups), *plain]

    lines = [line(f"`{name}`, AUROC", sets[name]) for name in RANKED]
    lines.insert(
        2, line("`alerts` with `decide: [classification]`", sets["alerts"], rules=ON_THE_CLASS)
    )

    labelled = [(row, label) for row in sets["passages"] for label in row.labels["sentences"]]
    accurate, owners = [label["accurate"] for _, label in labelled], [row.id for row, _ in labelled]

    def support(row: Row, label: dict[str, int], fast: bool) -> float:
        sentences = assessor(row, SAMPLES, fast=fast).sentences
        return max(
            sentences, key=lambda s: min(label["end"], s.end) - max(label["start"], s.start)
        ).support

    ours, fast = ([support(*one, f) for one in labelled] for f in (False, True))
    others = (
        fast,
        [row.exact_vote for row, _ in labelled],
        [cosine(row, models) for row, _ in labelled],
    )
    plain = (f"{precision_for_bad(np.array(accurate), np.array(scores)):.3f}" for scores in others)
    area = figure(precision_for_bad, accurate, ours, owners)
    lines.append(["`passages`, AUC-PR for inaccurate sentences", area, *plain])

    for name in ("trivia", "arguments"):
        alone = [assessor(row, 1).score or 0.0 for row in sets[name]]
        area = figure(auroc, [row.good for row in sets[name]], alone)
        lines.append([f"`{name}` with one answer, AUROC", area, "", "", ""])
    return table(["Set and measure", "Sentinel", "`fast`", "Exact vote", "Cosine"], lines)


def false_agreement(sets: Sets, assessor: Assessor) -> str:
    def passed(rows: Sequence[Row], fast: bool) -> int:
        criteria = Criteria(samples=SAMPLES)
        found = (judge(assessor(row, SAMPLES, fast=fast), criteria) for row in rows)
        return sum(judgement.verdict is Verdict.CONSISTENT for judgement in found)

    groups = {
        "`forms`: answers that differ": [
            r for r in sets["forms"] if r.labels["want"] != "consistent"
        ],
        "`forms`: answers that agree": [
            r for r in sets["forms"] if r.labels["want"] == "consistent"
        ],
        "`outputs`: split three to two or worse": [
            r for r in sets["outputs"] if r.exact_vote <= 0.6
        ],
    }
    lines = [
        [title, str(len(rows)), *(str(passed(rows, f)) for f in (False, True))]
        for title, rows in groups.items()
    ]
    return table(["Sets of answers", "Rows", "Passed", "Passed under `fast`"], lines)


def against_uqlm(sets: Sets, assessor: Assessor, folder: Path) -> str:
    def line(name: str) -> list[str]:
        with (folder / f"{name}.jsonl").open() as lines:
            peer = {record["id"]: record["score"] for record in map(json.loads, lines)}
        rows = [row for row in sets[name] if row.id in peer]
        if len(rows) < FEWEST_ROWS:
            return [f"`{name}`", f"{len(rows)} of {len(sets[name])}", "too few rows", "", ""]
        found = [assessor(row, SAMPLES) for row in rows]
        good, theirs = np.array([row.good for row in rows]), np.array([peer[r.id] for r in rows])

        def lead(scores: np.ndarray) -> str:
            def gap(i: np.ndarray) -> float:
                return auroc(good[i], scores[i]) - auroc(good[i], theirs[i])

            return interval(gap, range(len(rows)), "+")

        leads = lead(np.array([a.score or 0.0 for a in found])), lead(_without("logit", found))
        return [
            f"`{name}`",
            f"{len(rows)} of {len(sets[name])}",
            figure(auroc, good, theirs),
            *leads,
        ]

    header = ["Set", "Rows", "uqlm's AUROC", "Sentinel's lead", "The lead without logprobs"]
    return table(header, [line(n) for n in RANKED if (folder / f"{n}.jsonl").exists()])


def _without(signal: str, found: Sequence[Assessment]) -> np.ndarray:
    return np.array([combine(a.signals, SIGNALS | {signal: 0}) or 0.0 for a in found])


def ablation(sets: Sets, assessor: Assessor) -> str:
    found = {name: [assessor(row, SAMPLES) for row in sets[name]] for name in RANKED}

    def cell(signal: str, name: str) -> str:
        if not any(signal in assessment.signals for assessment in found[name]):
            return ""
        good = np.array([row.good for row in sets[name]])
        alone = auroc(good, np.array([a.signals.get(signal, 0.5) for a in found[name]]))
        if signal not in SIGNALS:
            return f"{alone:.2f}"
        change = auroc(good, _without(signal, found[name])) - auroc(good, _without("", found[name]))
        return f"{alone:.2f}, {change:+.3f}"

    signals = [*SIGNALS, *UNWEIGHTED]
    lines = [[f"`{signal}`", *(cell(signal, name) for name in RANKED)] for signal in signals]
    return table(["Signal", *(f"`{name}`" for name in RANKED)], lines)


def _escalates(assessment: Assessment, samples: int) -> bool:
    return judge(assessment, Criteria(samples=samples)).verdict is Verdict.INCONSISTENT


def verdicts(sets: Sets, assessor: Assessor) -> str:
    def share(name: str, good: bool) -> str:
        rows = [row for row in sets[name] if row.good is good]
        count = sum(
            _escalates(assessor(row, SAMPLES), min(SAMPLES, len(row.answers))) for row in rows
        )
        voted = fmean(row.exact_vote < 0.75 for row in rows)
        return f"{count / len(rows):.0%} of {len(rows)} (exact vote {voted:.0%})"

    lines = [[f"`{name}`", share(name, False), share(name, True)] for name in (*RANKED, "wordings")]
    return table(["Set", "Wrong or differing, escalated", "Right or agreeing, escalated"], lines)


def adaptive(sets: Sets, assessor: Assessor) -> str:
    criteria, lines = Criteria(samples=CAP, adaptive=True), []
    for name in ("questions", "reasoning"):
        calls, same = [], []
        for row in sets[name]:
            drawn, assessment = 1, None
            while wave := samples_wanted(assessment, criteria, drawn):
                drawn += wave
                assessment = assessor(row, drawn)
            calls.append(drawn)
            same.append(_escalates(assessment, CAP) == _escalates(assessor(row, CAP), CAP))
        saved, kept = 1 - np.array(calls) / CAP, np.array(same)
        shares = [interval(lambda i, x=x: x[i].mean(), range(len(calls))) for x in (saved, kept)]
        lines.append([f"`{name}`", f"{fmean(calls):.1f}", *shares])
    return table(["Set", "Calls a request", "Share of calls saved", "Same verdict"], lines)


def similarity(rows: Sequence[Row], assessor: Assessor) -> str:
    signal = [assessor(row, 2).signals["embedding"] for row in rows]
    rho = spearmanr(signal, [row.labels["similarity"] for row in rows]).statistic
    return f"`similarity`: Spearman correlation of `embedding` with the ratings {rho:.2f}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--uqlm", type=Path, help="the folder that benchmarks/peers wrote")
    arguments = parser.parse_args()
    report(arguments.data, arguments.uqlm, load_models(ModelOptions(cache_size=100_000)))


def report(data: Path, uqlm: Path | None, models: Models) -> None:
    sets = read_sets(data)
    examples = collect(sets, models)
    weights = [fit(examples, without_fold=fold) for fold in range(FOLDS)]
    known: dict[tuple[object, ...], Assessment] = {}

    def assessor(
        row: Row, count: int, fast: bool = False, rules: FieldRules = NO_RULES
    ) -> Assessment:
        if (key := (row.id, count, fast, rules.decide)) not in known:
            answers, used = row.answers[:count], None if fast else models
            known[key] = assess(row.question, answers, rules, used, weights[row.fold])
        return known[key]

    print(ranking(sets, assessor, models), flush=True)
    print(false_agreement(sets, assessor))
    if uqlm:
        print(against_uqlm(sets, assessor, uqlm))
    print(ablation(sets, assessor))
    print(verdicts(sets, assessor), flush=True)
    print(adaptive(sets, assessor), flush=True)
    print(similarity(read_set(data, "similarity"), assessor))


if __name__ == "__main__":
    main()
