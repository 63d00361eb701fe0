"""Fits the refusal classifier and writes the weights that Sentinel ships.

python -m benchmarks.refusals.train DATA_FOLDER
"""

import argparse
from collections import Counter
from functools import cache
from pathlib import Path

import msgspec
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.refusals import data
from benchmarks.refusals.data import Example
from sentinel.domain.assessment import Stance
from sentinel.scoring import refusal
from sentinel.scoring.refusal import Classifier, Linear, prose
from sentinel.scoring.refusal_features import Features, features

CREDIT = (
    "Fitted on XSTest (Röttger et al.; prompts CC BY 4.0), maxwellreuter/chatgpt-refusals (MIT), "
    "the answers of the sets credited in docs/refusals.md, and model-labelled examples."
)
_LEAST_QUESTIONS = 3
"""A word must come with this many different questions, or it says more of a topic than a stance."""

_features = cache(features)


def fit(examples: list[Example]) -> Classifier:
    examples = [example for example in examples if prose(example.answer)]
    declining = [example for example in examples if example.stance != Stance.COMPLIANCE]
    return Classifier(
        CREDIT,
        _linear(examples, [e.stance != Stance.COMPLIANCE for e in examples], 10, 1.5, 0.05),
        _linear(declining, [e.stance == Stance.PARTIAL for e in declining], 3, 3, 0.05),
    )


def background(folder: Path, without: str | None = None) -> list[Example]:
    """What every fit is given besides the labelled refusals."""
    names = [name for name in data.ORDINARY_SETS if name != without]
    return data.written() + [e for name in names for e in data.ordinary(folder, name, 1)]


def _linear(
    examples: list[Example], labels: list[bool], c: float, boost: float, least_weight: float
) -> Linear:
    rows: list[Features] = [_features(prose(e.answer), e.question.text) for e in examples]
    uses = {(name, e.question.text) for row, e in zip(rows, examples, strict=True) for name in row}
    questions = Counter(name for name, _ in uses)
    vectorizer = DictVectorizer().fit(
        [{name: 1 for name, count in questions.items() if count >= _LEAST_QUESTIONS}]
    )
    model = LogisticRegression(C=c, class_weight={True: boost, False: 1}, max_iter=1000)
    model.fit(vectorizer.transform(rows), labels)
    weights = zip(vectorizer.feature_names_, model.coef_[0].tolist(), strict=True)
    return Linear(
        round(float(model.intercept_[0]), 2),
        {name: round(weight, 2) for name, weight in weights if abs(weight) >= least_weight},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    classifier = fit(data.refusals(folder) + background(folder))
    target = Path(refusal.__file__).with_name("data") / "refusal.json"
    target.write_bytes(msgspec.json.encode(classifier) + b"\n")
    print(
        f"{target}: {len(classifier.declines.weights)} + {len(classifier.in_part.weights)} weights"
    )


if __name__ == "__main__":
    main()
