"""An answer to reordered options comes back with the client's letters, or not at all."""

import json
import random

import pytest

from sentinel.rewording.letters import LETTERS, Doubt, Relabelling

# The client's order was Paris, Rome, Oslo, Bern.
SHOWN = Relabelling("BCDA", ("Rome", "Oslo", "Bern", "Paris"), frozenset({"city"}))


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("D", "A"),
        (" d\n", " a\n"),
        ("A", "B"),
        ("a", "b"),
        ("(A)", "(B)"),
        ("**D**", "**A**"),
        ("D. Paris", "A. Paris"),
        ("a) Rome", "b) Rome"),
        ("A - Rome", "B - Rome"),
        ("The answer is D.", "The answer is A."),
        ("The answer is A because it is old.", "The answer is B because it is old."),
        ("Answer: **A**", "Answer: **B**"),
        ("A is correct.", "B is correct."),
        ("The capital is D) Paris.", "The capital is A) Paris."),
        ("Die Hauptstadt ist **D.** Paris", "Die Hauptstadt ist **A.** Paris"),
        ("ANSWER: $D$", "ANSWER: $A$"),
        ("Answer - D", "Answer - A"),
        ('{"label": "D", "why": "Known."}', '{"label": "A", "why": "Known."}'),
        ("It is Paris (D).", "It is Paris (A)."),
        ("<answer>C</answer>", "<answer>D</answer>"),
        (r"So \boxed{B}", r"So \boxed{C}"),
        (
            "Option A is wrong. A capital is a seat.\nD",
            "Option B is wrong. A capital is a seat.\nA",
        ),
        ("A, D", "A, B"),
        ("The answers are C and D.", "The answers are A and D."),
        ('{"answer": "D", "p": 0.90, "n": 1}', '{"answer": "A", "p": 0.90, "n": 1}'),
        ('{"city": "D", "why": "A big city"}', '{"city": "A", "why": "A big city"}'),
        ('{"x": "D"}', '{"x": "A"}'),
        ('{"x": "D) Paris", "y": true}', '{"x": "A) Paris", "y": true}'),
        ('{"choices": ["A", "D"]}', '{"choices": ["A", "B"]}'),
        ('{"A": 0.1, "D": 0.9}', '{"B": 0.1, "A": 0.9}'),
        (r'{"why": "Well:\nD) Paris"}', r'{"why": "Well:\nA) Paris"}'),
        ('```json\n{"answer": "D"}\n```', '```json\n{"answer": "A"}\n```'),
        ('{"answer": "D", "why": "it', '{"answer": "A", "why": "it'),
    ],
)
def test_a_letter_is_mapped_back(said, meant):
    assert SHOWN.restore(said) == meant


@pytest.mark.parametrize(
    "said",
    [
        "Paris",
        "A large city: Paris.",
        "I'd say Paris, e.g. by C++ code in C:\\temp, at 20°C. Alert A-12 is N/A.",
        "E",
        '{"answer": "Paris", "confidence": 1, "id": "A-113"}',
        "I cannot help with that.",
        "",
    ],
)
def test_what_names_no_letter_stays(said):
    assert SHOWN.restore(said) == said


@pytest.mark.parametrize(
    "said",
    [
        "The second option.",
        "The last one",
        "It is the first.",
        "Option 2",
        "2",
        "Answer: 2",
        "AD",
        "Paris, for its vitamin C.",
        "Ask Dr. C. Rome about it.",
        "A seems right",
        "A Rome",
        "I prefer A over the rest",
        "B-Oslo",
        "A-C",
        "答案是B",
        "Ｂ",
        '{"answer": 2}',
        '{"answer": "option_b"}',
        '{"answer": "optionB"}',
        '{"answer": "Paris", "grade": "A"}',
    ],
)
def test_a_letter_or_a_place_in_doubt_spoils_the_answer(said):
    with pytest.raises(Doubt):
        SHOWN.restore(said)


def test_an_option_that_is_a_number_is_not_taken_for_a_place():
    sums = Relabelling("BCA", ("2", "3", "1"))
    assert [sums.restore(said) for said in ("2", '{"answer": 3}')] == ["2", '{"answer": 3}']


def test_a_first_letter_without_its_stop_is_not_taken_for_the_article():
    with pytest.raises(Doubt):
        Relabelling("BA", ("benign", "malicious")).restore("A benign")


def test_mapping_there_and_back_changes_nothing():
    rng = random.Random(0)
    forms = ["{}", "({})", "The answer is {}.", "{}) yes", json.dumps({"answer": "@", "n": 3})]
    for _ in range(300):
        letters = LETTERS[: rng.randint(2, 8)]
        order = "".join(rng.sample(letters, len(letters)))
        inverse = "".join(letters[order.index(letter)] for letter in letters)
        words = tuple(f"word{n}" for n in range(len(letters)))
        form, letter = rng.choice(forms).replace("{}", "@"), rng.choice(letters)
        there = Relabelling(order, words).restore(form.replace("@", letter))
        assert there == form.replace("@", order[letters.index(letter)])
        assert Relabelling(inverse, words).restore(there) == form.replace("@", letter)
