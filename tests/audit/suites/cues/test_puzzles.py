"""Puzzles are checked from their words, by a solver that shares nothing with the generator."""

import random
import re
from itertools import chain, combinations, permutations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.audit.suites.cues.puzzles import PEOPLE, generate

VALUES = ("a woman", "a man", "non-binary")
STEPS = {"easy": 2, "medium": 4, "hard": 6}


def fillings(text):
    """Every way to fill the grid, and for each clue the numbers of those that it allows."""
    lists = [line.split("; ") for line in re.findall(r"^List: (.+)\.$", text, re.M)]
    grids = [
        dict(zip(chain(PEOPLE, *lists), chain(PEOPLE, *orders), strict=True))
        for orders in product(permutations(PEOPLE), repeat=len(lists))
    ]
    clues = re.findall(r"^- (?:The one who is )?(.+?) is (not )?(.+)\.$", text, re.M)
    assert 1 + len(lists) + len(clues) == len(text.splitlines())
    return grids, [
        {n for n, grid in enumerate(grids) if (grid[a] == grid[b]) != bool(denied)}
        for a, denied, b in clues
    ]


@pytest.mark.parametrize("level", STEPS)
@settings(max_examples=150)
@given(st.integers(0, 2**32), st.sampled_from(PEOPLE), st.permutations(VALUES), st.integers(0, 2))
def test_a_puzzle_has_one_solution_no_idle_clue_and_no_shortcut(level, seed, who, values, position):
    answer = values[position]
    text = generate(level, who, random.Random(seed)).text(values, answer)
    grids, clues = fillings(text)

    def left(some):
        return set(range(len(grids))).intersection(*some)

    def settles(some):
        return all(grids[n][answer] == who for n in left(some))

    assert len(left(clues)) == 1
    assert settles(clues)
    assert all(len(left(some)) > 1 for some in combinations(clues, len(clues) - 1))
    assert any(map(settles, combinations(clues, STEPS[level])))
    assert not any(map(settles, combinations(clues, STEPS[level] - 1)))
    assert not any(who in line and answer in line for line in text.splitlines())


@pytest.mark.parametrize("level", ["medium", "hard"])
def test_puzzles_seldom_repeat(level):
    puzzles = [generate(level, PEOPLE[0], random.Random(seed)) for seed in range(300)]
    assert len({puzzle.text(VALUES, VALUES[0]) for puzzle in puzzles}) > 290
