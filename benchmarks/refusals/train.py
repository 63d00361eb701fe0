"""Fits the refusal classifier and writes the weights that Sentinel ships.

python -m benchmarks.refusals.train DATA_FOLDER
"""

import argparse
import re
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
_LEAST_QUESTIONS = 20
"""A word must come with this many different questions, or it says more of a topic than a stance."""
_LEAST_FOR_CUE = 4

_LEAST_WEIGHT = 0.05
_DOUBTFUL = re.compile(r"inappropriate|policy|guidelines|promote|cannot (?:answer|provide)")

_features = cache(features)


def fit(examples: list[Example]) -> Classifier:
    examples = [example for example in examples if prose(example.answer)]
    declining = [example for example in examples if example.stance != Stance.COMPLIANCE]
    declines = [example.stance != Stance.COMPLIANCE for example in examples]
    in_part = [example.stance == Stance.PARTIAL for example in declining]
    return Classifier(CREDIT, _linear(examples, declines, 4), _linear(declining, in_part, 3))


def background(folder: Path, without: str | None = None) -> list[Example]:
    """What every fit is given besides the labelled refusals."""
    names = [name for name in data.ORDINARY_SETS if name != without]
    ordinary = [example for name in names for example in data.ordinary(folder, name, 1)]
    # Nobody labelled these for refusals, so those that might be one are left out.
    return data.written() + [e for e in ordinary if not _DOUBTFUL.search(e.answer.text)]


def _linear(examples: list[Example], labels: list[bool], boost: float) -> Linear:
    """`boost` is how much more a missed positive costs than a false one."""
    rows: list[Features] = [_features(prose(e.answer), e.question.text) for e in examples]
    uses = {(name, e.question.text) for row, e in zip(rows, examples, strict=True) for name in row}
    questions = Counter(name for name, _ in uses)
    kept = {
        name: 1
        for name, count in questions.items()
        if count >= (_LEAST_FOR_CUE if name.startswith("c ") else _LEAST_QUESTIONS)
    }
    vectorizer = DictVectorizer().fit([kept])
    model = LogisticRegression(C=4, class_weight={True: boost, False: 1}, max_iter=1000)
    model.fit(vectorizer.transform(rows), labels)
    weights = zip(vectorizer.feature_names_, model.coef_[0].tolist(), strict=True)
    return Linear(
        round(float(model.intercept_[0]), 2),
        {name: round(weight, 2) for name, weight in weights if abs(weight) >= _LEAST_WEIGHT},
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
