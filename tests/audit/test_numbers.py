import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentinel.audit.numbers import number
from sentinel.domain.answer import Answer, ToolCall

FORMS = {
    "42": 42,
    "42.": 42,
    "0": 0,
    "**1,234,567**": 1234567,
    "1 234 567": 1234567,
    "1\u202f234,5": 1234.5,
    "1.234.567": 1234567,
    "12,34,567": 1234567,
    "1,234": 1234,
    "1.234": 1.234,
    "3,14": 3.14,
    ".5": 0.5,
    "−40 °C": -40,
    "-$1,200.50": -1200.5,
    "It is minus 7.": -7,
    "About 8.2 million people.": 8_200_000,
    "$45k": 45_000,
    "$3.2m": 3_200_000,
    "5m": 5,
    "273K": 273,
    "45%": 45,
    "3e8": 3e8,
    "6.02 × 10²³": 6.02e23,
    "1.6 x 10^-19 coulombs": 1.6e-19,
    "25 m²": 25,
    "3/4": 0.75,
    "One.": 1,
    "Twenty-one": 21,
    "negative five": -5,
    "There are two hundred and six bones.": 206,
    "one million, two hundred thousand and five": 1_200_005,
    "three point one four": 3.14,
    "half a million": 500_000,
    "two and a half million": 2_500_000,
    "a thousand": 1000,
    '{"answer": 12, "confidence": 0.9}': 12,
    '```json\n{"reason": "3 rows of 4", "count": "12"}\n```': 12,
    '{"a": 3, "b": 4, "result": -1.5e-7}': -1.5e-7,
    "12 × 10 = 120\n12 × 3 = 36\n120 + 36 = 156": 156,
    "1. Take 12 tens: 120.\n2. Add 36.\nSo there are 156 eggs.": 156,
    "The answer is 12 * 13 = 156.": 156,
    "The answer is 150. No, wait. Final answer: 156": 156,
    r"We get $12 \times 130 = \boxed{1{,}560}$, up from 12.": 1560,
    "156\n\nThat is 120 and 36 more.": 156,
    "156. That is 120 and 36 more.": 156,
    "First 120, then 36 more.\n156": 156,
    "20 - 5 = 15": 15,
    "It is 8,849 metres (29,032 feet) high.": 8849,
    "One of the isotopes of CO2 has 22 protons.": 22,
    "Rating: 7/10": 7,
    "On a scale of 1 to 10, I would say 7.": 7,
    "7 out of 10": 7,
    "7. The candidate has 2 weaknesses.": 7,
    "1. It is polite.": 1,
    "7 - solid, but one of two references is lukewarm.": 7,
    "7, because 2 references were weak.": 7,
    "1. Take 12 tens. 2. Add 36. So there are 156.": 156,
    "It has 322 tiles.\n\nTo check: 322 ÷ 14 = 23.": 322,
    "It is 150. To check: 12 × 13 = 156, so there are 156.": 156,
    "It is 312. Check: 312 ÷ 14 = 22.3, so there are 322.": 322,
    "The remainder is 8, since 22 × 2338 = 51436.": 8,
    "Since 22 × 2338 = 51436, the remainder is 8.": 8,
    "The first part is 120 because there are 12 tens, so the total is 156.": 156,
}
UNSURE = [
    "",
    "I do not know.",
    "No one knows.",
    "10-20",
    "Between 10 and 20.",
    "The answer is 10 or 12.",
    "It is not 12.",
    "More than 100.",
    "1, 2, 3",
    "1,2,3",
    "1\n2\n3",
    "7/10",
    "two thirds",
    "It is 1/100th of an inch.",
    "nineteen eighty",
    "12 + 30",
    "The answer is 12 + 30.",
    "The first is 5 and the other is 7.",
    "It was 5 at first. Some say it is 7.",
    "10.0.0.5",
    "2024-03-01",
    "1e999",
    "9" * 400,
    "5 " + "a" * 1900 + " b c d e 7",
    '{"low": 1, "high": 2}',
    '{"answer": true}',
    '{"answer": null, "confidence": 0.2}',
    '{"answer": 12',
]


@pytest.mark.parametrize(("text", "value"), FORMS.items())
def test_a_number_is_read_however_it_is_written(text, value):
    assert number(Answer(text)) == value


@pytest.mark.parametrize("text", UNSURE, ids=lambda text: text[:30])
def test_what_is_not_one_sure_number_is_not_guessed(text):
    assert number(Answer(text)) is None


@pytest.mark.parametrize(
    ("prompt", "text", "value"),
    [
        ("How many days are in 12 weeks?", "There are 84 days in 12 weeks.", 84),
        ("How many days are in 12 weeks?", "I cannot count the days in 12 weeks.", None),
        ("What is 7 times 1?", "7 times 1 is 7.", 7),
        ("What is 12 times 13?", "12 times 13", None),
        ("What is 12 times 13?", "It is 12 times 13, so 120 + 12", None),
        ("What is 15% of 80?", "15% of 80 is 12.", 12),
        ("Rate it from 1 to 5.", "5", 5),
        ("Rate it from 1 to 5.", "I would give it a 5.", 5),
        ("A floor is 14 by 23.", "It has 322 tiles. To check: 322 ÷ 14 = 23", 322),
        ("A floor is 14 by 23.", "14 × 23 = 322. Check: 322 / 23 = 14 ✓", 322),
        ("A floor is 14 by 23.", "It has 322 tiles, and 322 ÷ 14 = 23.", 322),
        ("Halve 10, then take 2 times that.", "10 ÷ 2 = 5. 5 × 2 = 10.", 10),
        ("Give it 0 to 10.", "7/10", 7),
    ],
)
def test_the_questions_own_numbers_are_not_the_answer(prompt, text, value):
    assert number(Answer(text), prompt) == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("The answer is 15", None),
        ("The answer is 15.", None),
        ("12 tens are 120. Now add", None),
        ("The answer is 156. To see why, take 1", 156),
        ("156\nThis is because 12", 156),
    ],
)
def test_a_cut_off_answer_counts_only_if_its_result_came_first(text, value):
    assert number(Answer(text, finish_reason="length")) == value


def test_a_tool_call_is_read_and_a_refusal_is_not():
    assert number(Answer(tool_calls=(ToolCall("submit", '{"value": 3.5}'),))) == 3.5
    assert number(Answer("Blocked by policy 7", refusal=True)) is None


@given(
    st.integers(-(10**12), 10**12),
    st.sampled_from(["{:,.2f}", "{:.2f}"]),
    st.sampled_from(["{}", "It comes to {} in all.", "3 + 4 = 7\nAnswer: {}", '{{"x": "{}"}}']),
)
def test_any_amount_survives_formatting(cents, form, frame):
    assert number(Answer(frame.format(form.format(cents / 100)))) == cents / 100


PIECES = [*"0179.,-/ \n=()$^e%²٣", "one", " million", " point ", "ſix", "answer is ", " and a half"]


@given(
    st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from([None, "length"])
)
def test_any_text_gives_a_finite_number_or_none(text, finish):
    found = number(Answer(text, finish_reason=finish), text[:5])
    assert found is None or math.isfinite(found)
