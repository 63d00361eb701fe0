import pytest

from sentinel.text.numerals import numerals, small_number, sole_number

UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
UNITS += " fifteen sixteen seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
ORDINALS += " thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"


def test_the_words_that_scores_rest_on_keep_their_values():
    """A new release of text2num must not change a score."""
    assert [small_number(word) for word in UNITS.split()] == list(range(20))
    assert [small_number(word) for word in TENS.upper().split()] == list(range(20, 100, 10))
    assert [small_number(word, True) for word in ORDINALS.split()] == list(range(1, 21))
    assert {small_number(word) for word in ORDINALS.split()} == {None}


@pytest.mark.parametrize(
    "word",
    ["o", "ones", "tens", "thirds", "seconds", "nought", "fourty", "thirtieth", "hundred", "7"],
)
def test_other_words_are_no_small_numbers(word):
    assert small_number(word, True) is None


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("two trillion five hundred billion", [2.5e12]),
        ("eight point two million", [8_200_000]),
        ("twenty-five hundred", [2500]),
        ("one hundred-five", [105]),
        ("zero point zero five", [0.05]),
        ("five and six", [5, 6]),
        ("minus GPT-4, minus two", [-2]),
        ("hundreds of thousands", []),
        ("zero five", [None]),
        ("one thousand, two thousand", [None]),
        ("two million and a half", [None]),
        ("three and a half eight", [None]),
        ("1" + " trillion" * 5000, [None]),
        ("one point" + " one" * 5000, [None]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_words_are_read_only_where_they_make_one_number(text, found):
    assert [one.value for one in numerals(text)] == found


def test_a_sole_number_has_a_value_for_each_decimal_mark_that_it_allows():
    assert sole_number("1,234") == {".": 1234, ",": 1.234}
    assert sole_number("-$1,234.5") == {".": -1234.5}
    assert sole_number("1.2345678901234567e-05") == {".": 1.2345678901234567e-05}
    assert sole_number("3 apples") == sole_number("1,234.5,6") == sole_number("1.234 567") == {}


@pytest.mark.parametrize("text", ["$4", "4 €", "4 million"])
def test_an_amount_can_be_refused(text):
    assert sole_number(text) and not sole_number(text, amounts=False)
