import pytest

from sentinel.scoring.prose.terms import read_terms


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Twenty-one", ["number 21"]),
        ("twenty first", ["number 21"]),
        ("forty Million", ["number 40000000"]),
        ("two trillion", ["number 2000000000000"]),
        ("1,200.50 thousand", ["number 1200500"]),
        ("twenty cats", ["number 20", "word cat"]),
        ("five six", ["number 5", "number 6"]),
        ("one's", ["word 1"]),
        ("second", ["word 2"]),
        ("seconds", ["word second"]),
        ("two hundred fifty hosts", ["number 250", "word host"]),
        ("1.5M at 2 p.m.", ["number 1500000", "time 14:00:00"]),
        ("3/4", ["number 0.75"]),
        ("two.txt", ["identifier two.txt"]),
    ],
)
def test_a_number_in_words_has_the_key_of_its_digits(text, terms):
    assert [f"{term.kind} {term.key}" for term in read_terms(text)] == terms
