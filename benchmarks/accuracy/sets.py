"""The labelled sets, read as the proxy reads a request and its replies."""

import gzip
import json
import zlib
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

from sentinel.domain.answer import Answer, Question
from sentinel.wire import read_request
from sentinel.wire.chat.reply import read_choice

NAMES = (
    "trivia",
    "arguments",
    "questions",
    "reasoning",
    "answer_pairs",
    "contradictions",
    "passages",
    "outputs",
    "alerts",
    "forms",
)
FOLDS = 5
SAMPLES = 5


@dataclass(frozen=True)
class Row:
    id: str
    question: Question
    answers: list[Answer]
    labels: dict[str, Any]

    @property
    def good(self) -> bool:
        """The primary is right, or the two answers agree."""
        return self.labels["correct"] if "correct" in self.labels else self.labels["agree"]

    @property
    def fold(self) -> int:
        """By question, so that one that occurs twice, even in two sets, is never on both sides."""
        return zlib.crc32(self.question.text.casefold().encode()) % FOLDS

    @property
    def group(self) -> str:
        """Rows of one group, such as one alert with each model as its primary, stand together."""
        return self.labels.get("group", self.id)

    @property
    def exact_vote(self) -> float:
        """The share of the answers that equal the primary: its `votes`, or else its whole text."""
        votes = self.labels.get("votes") or [(a.text.strip(), a.tool_calls) for a in self.answers]
        return votes[:SAMPLES].count(votes[0]) / len(votes[:SAMPLES])


Sets = dict[str, list[Row]]


def read_set(folder: Path, name: str) -> list[Row]:
    with gzip.open(folder / f"{name}.jsonl.gz") as lines:
        records = [json.loads(line) for line in lines]
    return [
        Row(
            r["id"],
            read_request(r.pop("request")).question,
            list(map(read_choice, r.pop("choices"))),
            r,
        )
        for r in records
    ]


def read_wordings() -> list[Row]:
    """Every pair of wordings for each question in `wordings.txt`."""
    rows = []
    for block in Path(__file__).with_name("wordings.txt").read_text().split("\n? ")[1:]:
        question, *lines = block.strip().splitlines()
        wordings = [(line, text) for line in lines for text in line.split(" | ")]
        for (line, a), (other, b) in combinations(wordings, 2):
            answers, labels = [Answer(a), Answer(b)], {"agree": line == other}
            rows.append(Row(f"wordings-{len(rows)}", Question(question), answers, labels))
    return rows


def read_sets(folder: Path) -> Sets:
    return {name: read_set(folder, name) for name in NAMES} | {"wordings": read_wordings()}
