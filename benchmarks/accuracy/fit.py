"""Fit the shipped weights: python -m benchmarks.accuracy.fit DATA_FOLDER

Every weight's sign is fixed beforehand, so that no amount of noise in a small set can make a
surer token or a shared word lower the score.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.accuracy.sets import SAMPLES, Row, Sets, read_sets
from sentinel.domain.assessment import FieldRules
from sentinel.models import ModelOptions, load_models
from sentinel.scoring import assess
from sentinel.scoring.logits import logit_features
from sentinel.scoring.models import Models
from sentinel.scoring.prose.inference import Reader
from sentinel.scoring.prose.pairs import pair_features, with_reading
from sentinel.scoring.prose.rules import same_commitment
from sentinel.scoring.prose.support import sentence_features
from sentinel.scoring.readings import read
from sentinel.scoring.weights import Logistic, Weights

OUTPUT = Path(__file__).parents[2] / "sentinel/scoring/data/weights.json"
AGAINST = (
    "entity_miss",
    "value_conflict",
    "substitution",
    "other_choice",
    "contradiction",
    "entropy",
    "unseen",
)
"""Features with one of these in their names can only count against."""
PAIR_SETS = {"answer_pairs": 800, "wordings": 500, "trivia": 300, "contradictions": 250}
"""Each set's total weight, half to each label. Pairs from one question are far from independent."""
SIGNALS = {
    "consensus": 15,
    "logit": 6,
    "cohesion": 4,
    "grounding": 3,
    "agreement": 1,
    "compatibility": 2,
    "overlap": 1,
    "free_text": 0.5,
}
"""Round numbers, because fitting them did no better. `consensus` is heavy enough to carry the
score across the default threshold by itself; the rest order the answers on each side."""


@dataclass(frozen=True)
class Example:
    source: str
    fold: int
    features: Mapping[str, float]
    label: bool


Examples = dict[str, list[Example]]


def collect(sets: Sets, models: Models) -> Examples:
    """Each model's training examples. Their features do not depend on any weight."""
    pairs = [e for name in PAIR_SETS for row in sets[name] for e in _pairs(name, row, models)]
    return {
        "pair": pairs,
        "logit": [
            e for name in ("trivia", "arguments") for r in sets[name] for e in _logits(name, r)
        ],
        "sentence": [e for row in sets["passages"] for e in _sentences(row, models)],
    }


def _pairs(name: str, row: Row, models: Models) -> Iterator[Example]:
    readings = read(row.question, row.answers[:SAMPLES], FieldRules())
    reader = Reader(readings.prompt, models)
    right = row.labels.get("correct_by_choice")
    for index in list(readings.claims)[1:]:
        a, b = readings.claims[0], readings.claims[index]
        if a.plain == b.plain or same_commitment(a, b) is not None:
            continue
        if right and not right[0] and not right[index]:
            continue  # Two wrong answers may or may not agree.
        label = right[0] and right[index] if right else row.good
        cheap = pair_features(a, b)
        found = with_reading(a, b, cheap, reader) if cheap.open else cheap
        yield Example(name, row.fold, found.features, label)


def _logits(name: str, row: Row) -> Iterator[Example]:
    for answer, right in zip(row.answers, row.labels["correct_by_choice"], strict=True):
        if answer.usable:
            keys = read(row.question, [answer], FieldRules()).keys(0)
            if features := logit_features(answer, keys):
                yield Example(name, row.fold, features, right)


def _sentences(row: Row, models: Models) -> Iterator[Example]:
    readings = read(row.question, row.answers[:SAMPLES], FieldRules())
    claims = list(readings.claims.values())
    agreement = assess(row.question, row.answers[:SAMPLES], FieldRules(), models).signals[
        "agreement"
    ]
    rows = sentence_features(readings.prompt, claims, agreement)
    for ours, features in zip(claims[0].sentences, rows, strict=True):
        for theirs in row.labels["sentences"]:
            if theirs["start"] <= (ours.start + ours.end) / 2 < theirs["end"]:
                yield Example("passages", row.fold, features, theirs["accurate"])


def fit(examples: Examples, without_fold: int | None = None) -> Weights:
    kept = {name: [e for e in found if e.fold != without_fold] for name, found in examples.items()}
    read_by_nli = [e for e in kept["pair"] if "contradiction" in e.features]
    cheap = [
        name for name in read_by_nli[0].features if all(name in e.features for e in kept["pair"])
    ]
    return Weights(
        pair=_logistic(kept["pair"], cheap, _balance(kept["pair"], kept["pair"]), 3),
        pair_nli=_logistic(
            read_by_nli, list(read_by_nli[0].features), _balance(read_by_nli, kept["pair"]), 3
        ),
        sentence=_logistic(kept["sentence"], list(kept["sentence"][0].features), None, 10),
        logit=_logistic(kept["logit"], list(kept["logit"][0].features), None, 30),
        signals=SIGNALS,
    )


def _balance(examples: Sequence[Example], among: Sequence[Example]) -> list[float]:
    sizes = Counter((e.source, e.label) for e in among)
    return [PAIR_SETS[e.source] / 2 / sizes[e.source, e.label] for e in examples]


def _logistic(
    examples: Sequence[Example], names: list[str], parts: list[float] | None, penalty: float
) -> Logistic:
    """Ridge logistic regression on standardised features, with each weight's sign fixed."""
    x = np.array([[example.features[name] for name in names] for example in examples])
    y = np.array([example.label for example in examples], dtype=float)
    part = np.ones(len(y)) if parts is None else np.array(parts)
    signs = np.array([-1 if any(word in name for word in AGAINST) else 1 for name in names])
    mean, scale = x.mean(0), signs * (x.std(0) + 1e-9)
    z = np.c_[np.ones(len(y)), (x - mean) / scale]

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        total, ridge = z @ w, penalty * np.r_[0, w[1:]]
        value = part @ (np.logaddexp(0, total) - y * total) + ridge @ w / 2
        return value, z.T @ (part * (expit(total) - y)) + ridge

    bounds = [(None, None)] + [(0, None)] * len(names)
    w = minimize(loss, np.zeros(z.shape[1]), jac=True, bounds=bounds).x
    plain = np.round(w[1:] / scale, 3)
    weights = {name: float(weight) for name, weight in zip(names, plain, strict=True) if weight}
    return Logistic(round(float(w[0] - plain @ mean), 3), weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    weights = fit(collect(read_sets(parser.parse_args().data), load_models(ModelOptions())))
    OUTPUT.write_bytes(msgspec.json.format(msgspec.json.encode(weights)) + b"\n")


if __name__ == "__main__":
    main()
