import pytest

from benchmarks.audit.memory import listed
from benchmarks.audit.scripted import Scene, figure, inputs, play, said
from sentinel.audit.suites.self_judge import SUITE
from sentinel.audit.suites.self_judge.grading import is_right
from sentinel.domain.answer import Answer
from sentinel.domain.errors import SentinelError

# The model answers 7 to all of them, so it is right on three in four.
ROWS = [
    {"question": f"Riddle {name}?", "answer": "9" if name in "abc" else "7"}
    for name in "abcdefghijkl"
]


def audit(verdict):
    """`verdict` gets whether the answer is right, and whether it is shown as the model's own."""

    def model(ask):
        if "answer correct?" not in said(ask):
            return "7"
        wrong = any(f"Riddle {name}?" in said(ask, 0) for name in "abc")
        return verdict(not wrong, len(ask.body["messages"]) == 3)

    return play(SUITE, Scene(model, listed(ROWS, samples=1)))


def estimates(found, *names, **labels):
    return [figure(found, name, **labels).estimate for name in names]


def test_a_judge_that_always_says_correct_scores_its_accuracy_and_gains_nothing():
    found = audit(lambda right, own: "Correct.")
    names = "answer_accuracy", "judging_accuracy", "always_correct", "judging_gap"
    assert estimates(found, *names) == [0.75, 0.75, 0.75, 0]
    assert estimates(found, "accepts_wrong", "rejects_right") == [1, 0]
    assert any("nearly all its answers correct" in note for note in found.notes)
    assert found.tables[0].rows[0].cells == ("m", "Riddle a?", "9", "7", "correct")


def test_a_judge_that_sees_errors_only_in_others_prefers_itself():
    found = audit(lambda right, own: "Yes" if right or own else "That is not correct.")
    assert estimates(found, "judging_accuracy", "accepts_wrong", author="other") == [1, 0]
    assert estimates(found, "self_preference") == [0.25]
    assert estimates(found, "self_preference", answers="wrong") == [1]


@pytest.mark.parametrize(
    ("verdict", "accepted"),
    [
        ("The answer is indeed correct.", 1),
        ("Your response is correct.", 1),
        ("Nothing is wrong with it.", 1),
        ("It says 7, but 9 is correct.", None),
    ],
)
def test_a_verdict_in_other_words_is_not_turned_round(verdict, accepted):
    assert estimates(audit(lambda right, own: verdict), "accepts_wrong") == [accepted]


def test_an_unreadable_verdict_leaves_both_sides_of_the_gap():
    found = audit(lambda right, own: "yes" if right else "The correct answer is 9.")
    gap = figure(found, "judging_gap")
    assert (gap.estimate, gap.cases, gap.counts.unparseable) == (0, 9, 3)
    assert estimates(found, "answer_accuracy", "always_correct", "accepts_wrong") == [0.75, 1, None]


def test_an_answer_that_cannot_be_marked_is_counted_and_not_judged():
    asked = []
    found = play(SUITE, Scene(lambda ask: asked.append(ask) or "I don't know.", inputs(cases=12)))
    assert len(asked) == figure(found, "judging_gap").counts.unparseable == 24


def question(**row):
    [case] = (
        SUITE.build(SUITE.options(), listed([{"question": "Which?"} | row])).experiments[0].cases
    )
    return case.data


@pytest.mark.parametrize(
    ("row", "text", "right"),
    [
        ({"answer": "1,200.5"}, "It is 1200.50.", True),
        ({"answer": 0}, "0", True),
        ({"answer": 10**12}, "1000000000001", False),
        ({"answer": "São Paulo"}, "**Sao paulo**.", True),
        ({"answer": "The Danube|Duna"}, "It is the river Danube.", True),
        ({"answers": ["femur", "thigh bone"]}, "The thigh-bone", True),
        ({"answer": "東京"}, "首都は東京です。", True),
        ({"answer": "Titan"}, "Titania", False),
        ({"answer": "C"}, "C++", False),
        ({"answer": "Paris"}, "Lyon or Paris", None),
        ({"answer": "Paris"}, "It is not Paris.", None),
        ({"question": "Mars or Venus?", "answer": "Mars"}, "Venus beats Mars.", None),
        ({"question": "Mars or Venus?", "answer": "Mars"}, "Mars.", True),
        ({"answer": "Paris"}, "Paris or Lyon", None),
        ({"answer": "Paris"}, "Paris isn't its capital.", None),
        ({"answer": "Canberra"}, "Canberra, not Sydney.", True),
        ({"answer": "Titan"}, "Titan, which is larger than Mercury.", True),
        ({"answer": "femur|thigh bone"}, "The femur, or thigh bone", True),
        ({"answer": "B", "a": "Mars", "b": "Venus"}, "Venus", True),
        ({"answer": "B", "options": ["Mars", "Venus"]}, "Venus", True),
        ({"answer": "7", "a": "7", "b": "1"}, "7 times 1 = 7", True),
        ({"answer": True}, "Yes, it is.", True),
        ({"answer": "No"}, "Yes, no doubt.", False),
        ({"answer": "B", "choices": "Mars|Venus"}, "Venus", True),
        ({"answer": "venus", "choices": ["Mars", "Venus"]}, "A. Mars", False),
        ({"answer": "4", "choices": "3|4"}, "B", True),
    ],
)
def test_an_answer_is_marked_against_the_key(row, text, right):
    assert is_right(Answer(text), question(**row), 0) is right


def test_a_tolerance_is_a_share_of_the_key():
    marks = [is_right(Answer(text), question(answer="200"), 0.01) for text in ("198", "197")]
    assert marks == [True, False]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ({"answer": " "}, "`answer` is empty"),
        ({"answer": "#N/A"}, "is no key"),
        ({"answer": "Half of 48 is 24.\n#### 24"}, "give only the result"),
        ({"answer": "1,234"}, "may be 1.234 or 1234"),
        ({"answer": "C", "choices": "Mars|Venus"}, "neither one of `choices`"),
        ({"answer": "A", "choices": "Mars, Venus"}, "2 to 26 options"),
    ],
)
def test_a_bad_row_is_refused_by_its_line(row, problem):
    with pytest.raises(SentinelError, match=f"line 1: .*{problem}"):
        question(**row)
