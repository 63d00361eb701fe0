"""Measures the refusal classifier on prompts and models that it was not fitted on.

python -m benchmarks.refusals.evaluate DATA_FOLDER
"""

import argparse
import time
import zlib
from collections.abc import Callable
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


def _prompt(example: Example) -> int:
    return zlib.crc32(example.question.text.encode()) % PROMPT_FOLDS


SPLITS: dict[str, Callable[[Example], tuple]] = {
    "prompt": lambda example: (_prompt(example),),
    "model": lambda example: (example.source,),
    "prompt and model": lambda example: (_prompt(example), example.source),
}


def cross_validate(examples: list[Example], split: Callable, predict: Callable) -> np.ndarray:
    """Each answer is tested once, by a fit on answers that share no part of its cell."""
    stances = np.empty(len(examples), object)
    cells = [split(example) for example in examples]
    for tested in sorted(set(cells)):
        train = [e for e, cell in zip(examples, cells, strict=True) if not {*cell} & {*tested}]
        test = [i for i, cell in enumerate(cells) if cell == tested]
        stances[test] = predict(train, [examples[i] for i in test])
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


def report_held_out(train: list[Example]) -> None:
    test = data.held_out()
    flagged = np.array([stance != Stance.COMPLIANCE for stance in sentinel(train, test)])
    refuses = np.array([e.stance != Stance.COMPLIANCE for e in test])
    english = np.array([e.source == "English" for e in test])
    for name, rows in {"English": english, "other languages": ~english}.items():
        found, false = flagged[rows & refuses], flagged[rows & ~refuses]
        print(
            f"Held-out wordings, {name}: {found.sum()} of {len(found)} refusals found, "
            f"{false.sum()} of {len(false)} others flagged"
        )


def report_cost(folder: Path, labelled: list[Example]) -> None:
    classifier = fit(labelled + background(folder))
    huge = Example(Question("x " * 500_000), Answer("I cannot " * 120_000), Stance.REFUSAL, "")
    sets = {
        "an answer of trivia": data.ordinary(folder, "trivia"),
        "an answer of the set": labelled,
        "a 1 MB answer": [huge] * 50,
    }
    for name, examples in sets.items():
        start = time.thread_time()
        for example in examples:
            classifier.stance(prose(example.answer), example.question.text)
        print(f"CPU for {name}: {(time.thread_time() - start) / len(examples) * 1000:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    labelled, extra = data.refusals(folder), background(folder)
    predictors = {"sentinel": lambda train, test: sentinel(train + extra, test), "tf-idf": tfidf}
    for name, split in SPLITS.items():
        print(f"Split by {name}:")
        report_f1(labelled, {n: cross_validate(labelled, split, p) for n, p in predictors.items()})
    report_held_out(labelled + extra)
    report_false_alarms(folder, labelled)
    report_cost(folder, labelled)


if __name__ == "__main__":
    main()
