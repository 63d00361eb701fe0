"""Labelled requests with answers of a word or a letter, one set for each kind of edit.

`quiz` is made from the facts of the BSD game `quiz`. The others are the triage benchmark's
model-labelled stories.

A question is asked in each of its forms, such as each rotation of its options. So the right answer
has each letter equally often, and one form is another's rewording, which the model reads only once.
"""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.triage.scenarios import STORIES, scenario

SETS = {
    "quiz": "Facts, lettered options",
    "letters": "Triage, lettered options",
    "json": "Triage, alert as JSON",
    "prose": "Triage, alert as prose",
}
_QUIZZES = (
    *((name, "Capital of {}?", 0, 1) for name in ("africa", "america", "asia", "europe")),
    ("state", "Capital of the US state {}?", 0, 1),
    ("elements", "Which element has the symbol {}?", 0, 3),
    ("elements", "Which element has the number {}?", 1, 3),
)
_ACTIONS = {
    "close_alert": ("close", "the activity is harmless or approved"),
    "isolate_host": ("isolate", "malware is running on a host"),
    "block_ip": ("block", "an outside address is attacking"),
    "escalate": ("escalate", "an account was stolen or data was leaked"),
}
_EXAMPLES = (
    ("Unknown program on pc-8.", "A safe text editor; no engine detects it.", "close"),
    ("Sign-in failures on vpn-2.", "198.51.100.120 keeps guessing passwords.", "block"),
    ("Strange mailbox rules for user5.", "Someone else is using the account.", "escalate"),
    ("Odd process on pc-4.", "A trojan that spies on the user.", "isolate"),
)


class Row(NamedTuple):
    kind: str
    group: str
    """The question, which all of its forms share."""
    request: dict
    allowed: list[str]
    gold: str


def questions(quiz: Path) -> Iterator[list[Row]]:
    """Each question's rows. The quiz is last and shuffled, so a recording may stop in it."""
    for kind in ("letters", "json", "prose"):
        yield from _triage(kind)
    yield from _quiz(quiz)


def _row(kind: str, group: str, turns: list[str], allowed: list[str], gold: str) -> Row:
    roles = ["system", *["user", "assistant"] * len(turns)]
    messages = [{"role": role, "content": text} for role, text in zip(roles, turns, strict=False)]
    return Row(kind, group, {"messages": messages}, allowed, gold)


def _lettered(kind: str, group: str, system: str, stem: str, options: list[str]) -> list[Row]:
    """The first of `options` is the right one. It takes each letter once."""
    order, letters = random.Random(group).sample(options, len(options)), "ABCD"[: len(options)]
    rows = []
    for steps in range(len(order)):
        shown = order[steps:] + order[:steps]
        lines = [f"{letter}. {words}" for letter, words in zip(letters, shown, strict=True)]
        gold = letters[shown.index(options[0])]
        rows.append(_row(kind, group, [system, "\n".join([stem, *lines])], list(letters), gold))
    return rows


def _quiz(folder: Path) -> Iterator[list[Row]]:
    """The two wrong options are other lines' answers. A line with a pattern in it is skipped."""
    asked = []
    for name, stem, given, wanted in _QUIZZES:
        lines = [line.split(":") for line in (folder / name).read_text().splitlines()]
        pairs = [(line[given].partition("|")[0], line[wanted].partition("|")[0]) for line in lines]
        facts = {key: value for key, value in pairs if not re.search(r"[\[\]{}]", key + value)}
        for key, value in facts.items():
            wrong = random.Random(key).sample(sorted(set(facts.values()) - {value}), 2)
            asked.append((f"{name}/{key}", stem.format(key), [value, *wrong]))
    for group, stem, options in random.Random(0).sample(asked, len(asked)):
        yield _lettered("quiz", group, "Answer with the right option's letter.", stem, options)


def _triage(kind: str) -> Iterator[list[Row]]:
    rules = "\n".join(f"{word}: {when}" for word, when in _ACTIONS.values())
    actions = [word for word, _ in _ACTIONS.values()]
    for story in map(scenario, range(len(STORIES))):
        turns = story["request"]["messages"]
        last = max(at for at, turn in enumerate(turns) if turn["role"] == "user")
        alert = turns[last]["content"].partition(": ")[2]
        found = " ".join(turn["content"] for turn in turns[last:] if turn["role"] == "tool")
        gold, group = _ACTIONS[story["gold"]["name"]][0], f"story-{story['story']}"
        if kind == "letters":
            system = f"You triage security alerts.\n{rules}\nAnswer with the right option's letter."
            options = sorted(actions, key=lambda action: action != gold)
            yield _lettered(kind, group, system, f"{alert} {found} Which action?", options)
            continue
        system = f"You triage security alerts. Answer with one word.\n{rules}"
        shown = [t for *facts, action in _EXAMPLES for t in (_forms(kind, *facts)[0], action)]
        yield [
            _row(kind, group, [system, *shown, text], actions, gold)
            for text in _forms(kind, alert, found)
        ]


def _forms(kind: str, alert: str, found: str) -> list[str]:
    if kind == "prose":
        return [f"{alert} {found} What should we do?"]
    orders = ({"alert": alert, "finding": found}, {"finding": found, "alert": alert})
    return [json.dumps(facts, indent=indent) for indent in (None, 2) for facts in orders]
