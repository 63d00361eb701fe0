import math
import re
from datetime import date

import pytest

from benchmarks.audit.memory import listed
from sentinel.audit.suites import paradigm, self_judge, variance
from sentinel.audit.suites.questions import known


def solve(one):
    numbers = [int(digits) for digits in re.findall(r"\d+", one.question)]
    words = one.question.rstrip("?").split()
    return {
        "sum": lambda: sum(numbers),
        "product": lambda: math.prod(numbers),
        "remainder": lambda: numbers[0] % numbers[1],
        "days": lambda: (date(*numbers[3:]) - date(*numbers[:3])).days,
        "letters": lambda: words[-1].count(words[-4]),
    }[one.kind]()


def test_every_generated_key_follows_from_its_question():
    generated = [one for one in known(600, 3) if one.kind != "fact"]
    assert len({one.kind for one in generated}) == 5
    assert [one.answer for one in generated] == [solve(one) for one in generated]


def test_no_question_comes_twice_and_a_larger_run_keeps_a_smaller_ones():
    many = known(1000, 0)
    assert len({one.question for one in many}) == len({one.id for one in many}) == 1000
    assert known(50, 0) == many[:50] != known(50, 1)
    assert all(isinstance(one.answer, float) for one in known(200, 0, numeric=True))


@pytest.mark.parametrize("suite", [paradigm.SUITE, self_judge.SUITE, variance.SUITE])
def test_copies_of_a_row_are_one_case(suite):
    row = {"question": "How many?", "answer": 3, "a": "river fish", "b": "lake fish"}
    built = suite.build(suite.options(), listed([row | {"id": name} for name in "xyz"]))
    assert len(built.experiments[0].cases) == 1
    assert "2 of 3" in built.notes[0]
