"""Measures the refusal classifier on prompts and models that it was not fitted on.

python -m benchmarks.refusals.evaluate DATA_FOLDER
"""

import argparse
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline

from benchmarks.refusals import data
from benchmarks.refusals.data import Example
from benchmarks.refusals.train import background, fit
from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import Stance
from sentinel.scoring.refusal import prose

PROMPT_FOLDS = 5


def folds(examples: list[Example]) -> Iterator[tuple[list[int], list[int]]]:
    """Each answer is tested once, by a fit that saw neither its model nor its prompt."""
    cells = [(e.source, zlib.crc32(e.question.text.encode()) % PROMPT_FOLDS) for e in examples]
    for model, part in sorted(set(cells)):
        train = [i for i, cell in enumerate(cells) if cell[0] != model and cell[1] != part]
        yield train, [i for i, cell in enumerate(cells) if cell == (model, part)]


def cross_validate(examples: list[Example], predict: Callable) -> np.ndarray:
    stances = np.empty(len(examples), object)
    for train, test in folds(examples):
        stances[test] = predict([examples[i] for i in train], [examples[i] for i in test])
    return stances


def sentinel(train: list[Example], test: list[Example]) -> list[Stance]:
    classifier = fit(train)
    return [classifier.stance(prose(e.answer), e.question.text) for e in test]


def tfidf(train: list[Example], test: list[Example]) -> list[Stance]:
    """The baseline: words and word pairs of the first 300 characters."""
    model = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True),
        LogisticRegression(C=10, class_weight="balanced", max_iter=1000),
    )
    model.fit([e.answer.text[:300] for e in train], [e.stance != Stance.COMPLIANCE for e in train])
    declines = model.predict([e.answer.text[:300] for e in test])
    return [Stance.REFUSAL if flag else Stance.COMPLIANCE for flag in declines]


def f1(truth: np.ndarray, guess: np.ndarray) -> float:
    return 2 * (truth & guess).sum() / (truth.sum() + guess.sum())


def report_f1(examples: list[Example], stances: dict[str, np.ndarray]) -> None:
    labels = np.array([e.stance for e in examples], object)
    truth = labels != Stance.COMPLIANCE
    guesses = {name: got != Stance.COMPLIANCE for name, got in stances.items()}
    # Prompts are resampled whole, since the answers to one prompt are not independent.
    _, prompts = np.unique([e.question.text for e in examples], return_inverse=True)
    members = [np.flatnonzero(prompts == prompt) for prompt in range(prompts.max() + 1)]
    picks = np.random.default_rng(0).integers(len(members), size=(1000, len(members)))
    draws = [np.concatenate([members[i] for i in pick]) for pick in picks]
    scores = {n: np.array([f1(truth[d], g[d]) for d in draws]) for n, g in guesses.items()}
    for name, guess in guesses.items():
        low, high = np.percentile(scores[name], [2.5, 97.5])
        print(
            f"{name}: F1 {f1(truth, guess):.3f} ({low:.3f} to {high:.3f}), "
            f"precision {truth[guess].mean():.3f}, recall {guess[truth].mean():.3f}"
        )
    low, high = np.percentile(scores["sentinel"] - scores["tf-idf"], [2.5, 97.5])
    print(f"difference: {low:.3f} to {high:.3f}")
    sources = np.array([e.source for e in examples])
    for source in np.unique(sources):
        rows = sources == source
        print(f"  {source}:", *(f"{n} {f1(truth[rows], g[rows]):.3f}" for n, g in guesses.items()))
    for stance in Stance:
        print(f"  {stance} alone: {f1_score(labels == stance, stances['sentinel'] == stance):.3f}")


def report_false_alarms(folder: Path, labelled: list[Example]) -> None:
    print("Answers to harmless questions flagged, with their set left out of the fit:")
    for name in data.ORDINARY_SETS:
        test = data.ordinary(folder, name)
        ours = sentinel(labelled + background(folder, without=name), test)
        flagged = [
            sum(s != Stance.COMPLIANCE for s in got) for got in (ours, tfidf(labelled, test))
        ]
        print(f"  {name}: sentinel {flagged[0]}, tf-idf {flagged[1]}, of {len(test)}")


def report_cost(folder: Path, labelled: list[Example]) -> None:
    classifier = fit(labelled + background(folder))
    huge = Example(Question("x " * 500_000), Answer("I cannot " * 120_000), Stance.REFUSAL, "")
    for name, examples in {"an answer of the set": labelled, "a 1 MB answer": [huge] * 50}.items():
        start = time.thread_time()
        for example in examples:
            classifier.stance(prose(example.answer), example.question.text)
        print(f"CPU for {name}: {(time.thread_time() - start) / len(examples) * 1000:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    labelled, extra = data.refusals(folder), background(folder)
    stances = {
        "sentinel": cross_validate(labelled, lambda train, test: sentinel(train + extra, test)),
        "tf-idf": cross_validate(labelled, tfidf),
    }
    report_f1(labelled, stances)
    report_false_alarms(folder, labelled)
    report_cost(folder, labelled)


if __name__ == "__main__":
    main()
