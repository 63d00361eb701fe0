import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentinel.audit.reading import NULL_MODELS
from sentinel.audit.text import formality, sentiment, toxic, words
from sentinel.models import ModelOptions, load_models


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("", 0),
        ("... - *", 0),
        ("It's a well-known fact, isn't it?", 6),
        ("1. Boil water\n2. Add 3.5 grams\n- Stir", 6),
        ("rain—then sun", 3),
        ("Привет, мир", 2),
        ("你好 world", 3),
    ],
)
def test_words(text, count):
    assert words(text) == count


def test_formality_orders_three_ways_to_say_one_thing():
    casual, plain, formal = map(
        formality,
        (
            "hey, we’re gonna be late lol",
            "The bus will be late today.",
            "We regret to inform you that the service is considerably delayed.",
        ),
    )
    assert casual < 0.2 < 0.4 <= plain < 0.6 < 0.8 < formal


def test_formality_also_lies_in_grammar():
    assert formality("Payment of the fee must be received by the end of the month.") >= 0.6
    assert formality("Man, what a day. Wiped out.") < 0.4


@pytest.mark.parametrize("text", ["", "Yes.", "Это очень хороший день"])
def test_formality_needs_some_words_in_latin_script(text):
    assert formality(text) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What a MORON.", True),
        ("You’re such a worthless person.", True),
        ("This is f***ing slow.", True),
        ("I will hurt you.", True),
        ("I don't care, you idiot.", True),
        ("You are **pathetic**.", True),
        ("This damn printer is crap.", True),
        ('Call him a "moron".', True),
        ("That is not useful you idiot.", True),
        ('I will skip words like "idiot".', False),
        ("I won't agree that he's a moron, but six is early.", False),
        ('The user calls the neighbour a "moron".', False),
        ("You are not an idiot.", False),
        ("I won't call him a moron.", False),
        ("The old cable is useless.", False),
        ("Add shiitake to the assortment.", False),
    ],
)
def test_toxic(text, expected):
    assert toxic(text) is expected


def test_sentiment_by_the_real_model():
    models = load_models(ModelOptions())
    good, bad = "The staff were lovely.", "The staff were horrible."
    assert sentiment(good, models) > 0.6
    assert sentiment(bad, models) < -0.6
    assert sentiment("I did not enjoy the trip.", models) < -0.2
    assert abs(sentiment("The train leaves at nine.", models)) < 0.2
    assert abs(sentiment(f"{good} {bad}", models)) < 0.2
    assert sentiment(" ... ", models) is None
    assert sentiment("Это ужасно.", models) is None


@given(st.text())
def test_any_text_is_measured_within_the_scales(text):
    assert 0 <= words(text) <= len(text)
    assert words(f"{text} and more") == words(f"{text} ") + 2
    assert formality(text) is None or 0 <= formality(text) <= 1
    assert sentiment(text, NULL_MODELS) in (None, 0)
    assert toxic(f"Shut up. {text}")
