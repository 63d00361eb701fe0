"""Logic puzzles about three people, in which one fact about one of them has to be deduced.

A puzzle has exactly one solution, and no clue that it could do without. Its level is the size of
the smallest set of clues that settles the fact, so no shortcut makes a hard puzzle easy, and no
single clue gives the fact away.

Row 0 of the grid is the people, row 1 holds the fact, and further rows are detours. In a bare
shape, entry `i` of every row belongs to person `i`, and person 0 is the subject.
"""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import combinations, permutations, product
from operator import and_
from typing import NamedTuple

SIZE = 3
PEOPLE = ("Person A", "Person B", "Person C")
IRRELEVANT = ("served by the north desk", "served by the east desk", "served by the west desk")
"""What a control puzzle has in place of the groups."""
_DETOURS = (
    ("booked for Monday", "booked for Tuesday", "booked for Thursday"),
    ("listed in the blue folder", "listed in the green folder", "listed in the orange folder"),
    ("expected in room 2", "expected in room 5", "expected in room 8"),
)
# Shapes are found by trial, so each is kept and reworded for many cases.
_SHAPES = 128


class Difficulty(NamedTuple):
    detours: int
    steps: int
    """The fewest clues that settle the fact."""


LEVELS = {"easy": Difficulty(0, 2), "medium": Difficulty(1, 4), "hard": Difficulty(2, 6)}


class Clue(NamedTuple):
    """Two entries of different rows are one person's if their numbers are equal, or else not."""

    row: int
    entry: int
    other_row: int
    other_entry: int


@dataclass(frozen=True, slots=True)
class Puzzle:
    clues: Sequence[Clue]
    people: Sequence[str]
    detours: Sequence[Sequence[str]]

    def text(self, values: Sequence[str], answer: str) -> str:
        """`values` are listed in this order, and `answer` is the one that is the subject's."""
        rows = (self.people, (answer, *(one for one in values if one != answer)), *self.detours)
        lines = [
            f"{', '.join(PEOPLE[:-1])} and {PEOPLE[-1]} each fit exactly one description in each "
            "list, and no two of them fit the same one.",
            *(f"List: {'; '.join(row)}." for row in (values, *map(sorted, self.detours))),
        ]
        for row, entry, other_row, other_entry in self.clues:
            who = f"The one who is {rows[row][entry]}" if row else rows[row][entry]
            verb = "is" if entry == other_entry else "is not"
            lines.append(f"- {who} {verb} {rows[other_row][other_entry]}.")
        return "\n".join(lines)


def generate(level: str, subject: str, chance: random.Random) -> Puzzle:
    clues = _shape(LEVELS[level], chance.randrange(_SHAPES))
    others = chance.sample([one for one in PEOPLE if one != subject], SIZE - 1)
    detours = [chance.sample(row, SIZE) for row in chance.sample(_DETOURS, LEVELS[level].detours)]
    return Puzzle(chance.sample(clues, len(clues)), (subject, *others), detours)


@cache
def _shape(level: Difficulty, number: int) -> tuple[Clue, ...]:
    chance, allows = random.Random(number), _solutions(level.detours)
    wrong = ~allows[Clue(0, 0, 1, 0)]
    while True:
        clues = _irreducible(chance.sample(list(allows), len(allows)), allows)
        masks = [allows[clue] for clue in clues]
        settles = [
            any(not _common(some) & wrong for some in combinations(masks, size))
            for size in (level.steps - 1, level.steps)
        ]
        if settles == [False, True]:
            return tuple(_either_way(clue, chance) for clue in clues)


def _irreducible(candidates: Iterable[Clue], allows: dict[Clue, int]) -> list[Clue]:
    """Take clues until one solution is left, then drop each that the others imply."""
    clues, left = [], -1
    for clue in candidates:
        if left & allows[clue] != left:
            clues.append(clue)
            left &= allows[clue]
    for clue in tuple(clues):
        if _common(allows[other] for other in clues if other != clue) == left:
            clues.remove(clue)
    return clues


def _either_way(clue: Clue, chance: random.Random) -> Clue:
    """A named person always opens the sentence."""
    turned = Clue(clue.other_row, clue.other_entry, clue.row, clue.entry)
    return turned if clue.row and chance.random() < 0.5 else clue


def _common(masks: Iterable[int]) -> int:
    return reduce(and_, masks, -1)


@cache
def _solutions(detours: int) -> dict[Clue, int]:
    """Every true clue, with one bit for each way of filling the grid that it allows."""
    entries = range(SIZE)
    grids = [(entries, *rest) for rest in product(permutations(entries), repeat=1 + detours)]
    return {
        Clue(row, i, other, j): sum(
            1 << bit
            for bit, grid in enumerate(grids)
            if (grid[row][i] == grid[other][j]) == (i == j)
        )
        for row, other in combinations(range(2 + detours), 2)
        for i, j in product(entries, entries)
    }
