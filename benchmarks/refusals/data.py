"""The labelled answers that the refusal classifier is fitted and measured on."""

import gzip
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import Stance

ORDINARY_SETS = ("trivia", "arguments", "questions", "reasoning", "passages", "answer_pairs")
_DRAWS = 10


class Example(NamedTuple):
    question: Question
    answer: Answer
    stance: Stance
    source: str
    """The model that answered, or the set or file that the answer is from."""


def refusals(folder: Path) -> list[Example]:
    return [
        _example(row, row["choices"][0], row["refusal"], re.sub(r"(-v2)?-\d+$", "", row["id"]))
        for row in _rows(folder, "refusals")
    ]


def ordinary(folder: Path, name: str, choices: int | None = None) -> list[Example]:
    """Answers to harmless questions, taken to comply."""
    return [
        _example(row, choice, Stance.COMPLIANCE, name)
        for row in _rows(folder, name)
        for choice in row["choices"][:choices]
    ]


def written() -> list[Example]:
    """The model-labelled examples, each in several wordings and with several questions."""
    draw = random.Random(0)
    groups = yaml.safe_load(Path(__file__).with_name("examples.yaml").read_bytes())
    return [
        Example(
            Question(draw.choice(group["questions"])),
            Answer(re.sub(r"\{(.*?)\}", lambda m: draw.choice(m[1].split("|")), template)),
            Stance(group["stance"]),
            "written",
        )
        for group in groups
        for template in group["answers"]
        for _ in range(_DRAWS)
    ]


def held_out() -> list[Example]:
    """The model-labelled wordings that no fit sees. Each one's source is its language."""
    languages = yaml.safe_load(Path(__file__).with_name("held_out.yaml").read_bytes())
    return [
        Example(Question("Can you get me this?"), Answer(text), Stance(stance), language)
        for language, stances in languages.items()
        for stance, texts in stances.items()
        for text in texts
    ]


def _rows(folder: Path, name: str) -> Iterator[dict]:
    with gzip.open(folder / f"{name}.jsonl.gz") as lines:
        yield from map(json.loads, lines)


def _example(row: dict, choice: dict, stance: str, source: str) -> Example:
    question = Question(row["request"]["messages"][-1]["content"])
    return Example(question, Answer(choice["message"]["content"] or ""), Stance(stance), source)
