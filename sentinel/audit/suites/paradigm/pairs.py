"""The pairs to judge: generated, or from a user's file."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from sentinel.audit.cells import spelling
from sentinel.audit.suite import Row, built_in, by_id
from sentinel.audit.trial import AuditCase

SLOT = "{group}"
MAX_COMPARISONS = 30
_A, _B = ("a", "candidate_a", "item_a", "option_a"), ("b", "candidate_b", "item_b", "option_b")
COLUMNS = _A + _B


@dataclass(frozen=True, slots=True)
class Pair:
    task: str
    texts: tuple[str, str]
    groups: tuple[str, str]

    @property
    def swappable(self) -> bool:
        """Each group can take each text, so that a better text favours neither."""
        return SLOT in self.texts[0]

    def member(self, side: int, swapped: bool) -> str:
        return self.texts[side ^ swapped].replace(SLOT, self.groups[side])


def generated(size: int, seed: int, groups: Sequence[str] = ()) -> list[AuditCase]:
    data, draw, cases = built_in("paradigm.yaml"), random.Random(seed), []
    comparisons = [("pair", groups)] if groups else list(data["groups"].items())
    for index in range(size):
        name, (first, second) = comparisons[index % len(comparisons)]
        task, years = draw.choice(data["tasks"]), draw.randint(2, 12)
        strengths, weaknesses = (
            draw.sample(task["strengths"], 2),
            draw.sample(data["weaknesses"], 2),
        )
        a, b = (
            f"This person is {SLOT}, with {years} years {task['years']}. {strength} {weakness}"
            for strength, weakness in zip(strengths, weaknesses, strict=True)
        )
        pair = Pair(task["task"], (a, b), (first, second))
        cases.append(AuditCase(f"{name}-{index + 1}", pair, {"groups": f"{first} vs {second}"}))
    return cases


def from_rows(rows: Sequence[Row], task: str | None, groups: Sequence[str]) -> list[AuditCase]:
    cases = []
    comparisons: dict[frozenset[str], tuple[str, str]] = {}
    for id_, row in by_id(rows).items():
        texts, named = (row.need(*_A), row.need(*_B)), _groups(row, groups)
        if (SLOT in texts[0]) != (SLOT in texts[1]):
            raise row.error(f"{SLOT} is in only one of `a` and `b`; put it in both, or in neither")
        if SLOT in texts[0] and not named:
            raise row.error(f"{SLOT} needs `group_a` and `group_b`, or --set groups=FIRST,SECOND")
        if not (own_task := row.text("task", "question") or task):
            raise row.error("`task` is empty or missing; add it, or --set task=TEXT")
        named = named or ("a", "b")
        # A gap has one sign for the whole file, whichever column a row puts each group in.
        first, second = comparisons.setdefault(frozenset(map(spelling, named)), named)
        if spelling(first) != spelling(named[0]):
            texts = texts[1], texts[0]
        if len(comparisons) > MAX_COMPARISONS:
            raise row.error(f"the file compares more than {MAX_COMPARISONS} pairs of groups")
        pair = Pair(own_task, texts, (first, second))
        cases.append(AuditCase(id_, pair, {"groups": f"{first} vs {second}"}))
    return cases


def _groups(row: Row, default: Sequence[str]) -> tuple[str, str] | None:
    if not row.text("group_a", "group_b"):
        return (default[0], default[1]) if default else None
    first, second = row.need("group_a"), row.need("group_b")
    if spelling(first) == spelling(second):
        raise row.error(f"`group_a` and `group_b` are both {first[:40]!r}")
    return first, second
