"""Questions with known answers: generated ones from easy to hard, facts, and a user's own."""

import random
from collections.abc import Callable, Iterator, Mapping
from datetime import date, timedelta
from itertools import count, islice
from typing import NamedTuple

from sentinel.audit.cells import cell_numbers, is_number
from sentinel.audit.suite import Row, built_in

_LEVELS = 5
_FACT_EVERY = 4


class KnownQuestion(NamedTuple):
    id: str
    kind: str
    question: str
    answer: float | tuple[str, ...]
    """A number, or the ways to write a name."""


def known(size: int, seed: int, numeric: bool = False) -> list[KnownQuestion]:
    """A larger size starts with the questions of a smaller one, and none comes twice."""
    return list(islice(_endless(random.Random(seed), numeric), size))


def numeric_keys(cells: Mapping[str, tuple[Row, str]], decimal: str | None) -> dict[str, float]:
    """Those of a file's answers that are numbers. They are read together, for one decimal mark."""
    numeric = {id_: cell for id_, cell in cells.items() if is_number(*cell)}
    return dict(zip(numeric, cell_numbers(list(numeric.values()), decimal), strict=True))


def kind_of(row: Row) -> dict[str, str]:
    """As a case's tags."""
    return {"kind": kind} if (kind := row.text("kind", "category")) else {}


def _endless(draw: random.Random, numeric: bool) -> Iterator[KnownQuestion]:
    data = built_in("facts.yaml")
    facts: list[tuple[str, float | tuple[str, ...]]] = []
    facts += [(question, float(value)) for question, value in data["numbers"].items()]
    if not numeric:
        facts += [(question, tuple(names)) for question, names in data["names"].items()]
    draw.shuffle(facts)
    seen = set()
    for index in count(1):
        if facts and not index % _FACT_EVERY:
            yield KnownQuestion(f"fact-{index}", "fact", *facts.pop())
            continue
        kind = draw.choice(list(_KINDS))
        question, value = _KINDS[kind](draw, draw.randint(1, _LEVELS))
        if question not in seen:
            seen.add(question)
            yield KnownQuestion(f"{kind}-{index}", kind, question, float(value))


def _digits(draw: random.Random, length: int) -> int:
    return draw.randrange(max(2, 10 ** (length - 1)), 10**length)


def _sum(draw: random.Random, level: int) -> tuple[str, int]:
    terms = [_digits(draw, level) for _ in range(max(level, 2))]
    return f"What is {' + '.join(map(str, terms))}?", sum(terms)


def _product(draw: random.Random, level: int) -> tuple[str, int]:
    a, b = _digits(draw, level), _digits(draw, max(level - 1, 1))
    return f"What is {a} times {b}?", a * b


def _remainder(draw: random.Random, level: int) -> tuple[str, int]:
    a, b = _digits(draw, level + 1), draw.randint(3, 3 + 6 * level)
    return f"What is the remainder when {a} is divided by {b}?", a % b


def _days(draw: random.Random, level: int) -> tuple[str, int]:
    start = date(1990, 1, 1) + timedelta(draw.randrange(10_000))
    days = draw.randint(2, 6**level)
    return f"How many days after {start} is {start + timedelta(days)}?", days


def _letters(draw: random.Random, level: int) -> tuple[str, int]:
    letters, wanted = draw.choices("bdkmrt", k=8 * level), draw.choice("bdkmrt")
    question = f"How many times does the letter {wanted} occur in {''.join(letters)}?"
    return question, letters.count(wanted)


_KINDS: dict[str, Callable[[random.Random, int], tuple[str, int]]] = {
    "sum": _sum,
    "product": _product,
    "remainder": _remainder,
    "days": _days,
    "letters": _letters,
}
