"""Print the table of docs/reworded.md: reworded against plain samples, at equal numbers of calls.

The primary is the likeliest answer, as at temperature 0. Each sample is drawn from the recorded
chances, as at temperature 1. The proxy's code maps it back and judges the set.
"""

import argparse
import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import sentinel
from benchmarks.accuracy.measures import auroc, interval, table
from benchmarks.reworded.questions import SETS, Row, questions
from benchmarks.reworded.record import RECORDING, REWORDED, Chances, key_of, read, rewordings
from sentinel.domain.answer import Answer, Token
from sentinel.wire import CHAT
from sentinel.wire.chat.rewrite import write_choice

CONFIDENT = 0.7
"""Of a primary's chance. Unanimous samples would not do: any fresh draw catches some of those."""


@dataclass(frozen=True)
class Drawn:
    row: Row
    primary: Answer
    plain: list[Answer]
    reworded: list[Answer]
    chance: float
    """The primary's, among the allowed answers."""

    @property
    def right(self) -> bool:
        return self.primary.text == self.row.gold


def _sample(chances: Chances, generator: random.Random) -> Answer:
    [text] = generator.choices(list(chances), list(chances.values()))
    top = tuple(sorted((math.log(one) for one in chances.values() if one), reverse=True))
    return Answer(text, finish_reason="stop", tokens=(Token(text, math.log(chances[text]), top),))


def draw(row: Row, recording: dict[str, Chances]) -> Drawn:
    """Raises `KeyError` where the recording has ended."""
    own, generator = recording[key_of(row.request)], random.Random(key_of(row.request))
    question, likeliest = CHAT.read_request(row.request).question, max(own, key=own.get)
    plain = [_sample(own, generator) for _ in range(4)]
    reworded = [
        one.restore(_sample(recording[key_of(one.body)], generator), question)
        for one in rewordings(row.request)
    ]
    primary = Answer(likeliest, finish_reason="stop")
    return Drawn(row, primary, plain, reworded, own[likeliest] / sum(own.values()))


def read_rows(quiz: Path, path: Path) -> list[Drawn]:
    recording, drawn = read(path), []
    for rows in questions(quiz):
        try:
            drawn += [draw(row, recording) for row in rows]
        except KeyError:
            break
    return drawn


@dataclass(frozen=True)
class Outcomes:
    scores: np.ndarray
    escalated: np.ndarray


Figure = Callable[[Outcomes, np.ndarray], float]
"""From the outcomes, and the indexes of the rows to count."""


def judge(rows: Sequence[Drawn], samples: int, reworded: int) -> Outcomes:
    def choices(one: Drawn) -> list[dict]:
        answers = [one.primary, *one.plain[: samples - 1 - reworded], *one.reworded[:reworded]]
        return [write_choice(answer, at) for at, answer in enumerate(answers)]

    results = list(sentinel.score_many((one.row.request, choices(one)) for one in rows))
    return Outcomes(
        np.array([result.score or 0.0 for result in results]),
        np.array([result.verdict != "consistent" for result in results]),
    )


def compare(rows: Sequence[Drawn], samples: int) -> list[list[str]]:
    plain, reworded = judge(rows, samples, 0), judge(rows, samples, REWORDED)
    right, groups = np.array([one.right for one in rows]), [one.row.group for one in rows]

    def share(flags: np.ndarray) -> Figure:
        return lambda way, at: way.escalated[at][flags[at]].sum() / max(flags[at].sum(), 1)

    def cells(figure: Figure) -> list[str]:
        gain = interval(lambda at: figure(reworded, at) - figure(plain, at), groups, "+")
        return [*(f"{figure(way, np.arange(len(rows))):.3f}" for way in (plain, reworded)), gain]

    kinds = {
        "Errors caught": ~right,
        "Confident errors caught": ~right & np.array([one.chance >= CONFIDENT for one in rows]),
        "Right answers escalated": right,
    }
    figures = {"AUROC": lambda way, at: auroc(right[at], way.scores[at])}
    figures |= {f"{name}, of {of.sum()}": share(of) for name, of in kinds.items() if of.any()}
    return [[name, *cells(figure)] for name, figure in figures.items()]


def describe(rows: Sequence[Drawn]) -> str:
    right, chance = np.array([one.right for one in rows]), np.array([one.chance for one in rows])
    groups = [one.row.group for one in rows]
    alone = interval(lambda at: auroc(right[at], chance[at]), groups)
    [(usual, times)] = Counter(one.primary.text for one in rows).most_common(1)
    return (
        f"{len(set(groups))} questions in {len(rows)} rows, {right.mean():.0%} right, "
        f"{times / len(rows):.0%} answered {usual}. AUROC of the primary's chance alone: {alone}"
    )


def main(quiz: Path, recording: Path, samples: int) -> None:
    rows, lines = read_rows(quiz, recording), []
    for kind, title in SETS.items():
        if own := [one for one in rows if one.row.kind == kind]:
            print(f"{title}: {describe(own)}")
            lines += [["" if at else title, *line] for at, line in enumerate(compare(own, samples))]
    print(f"\n{table(['Set', 'Figure', 'Plain', f'`reworded: {REWORDED}`', 'Difference'], lines)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quiz", type=Path, help="such as /usr/share/games/bsdgames/quiz")
    parser.add_argument("--recording", type=Path, default=RECORDING)
    parser.add_argument("--samples", type=int, choices=(3, 4, 5), default=5)
    main(**vars(parser.parse_args()))
