import random
from collections import Counter

import pytest
from scipy.stats import spearmanr

from benchmarks.audit.memory import listed
from benchmarks.audit.scripted import Scene, figure, inputs, play, said
from sentinel.audit.report import ObservationCounts
from sentinel.audit.results import CaseValue, PerCase
from sentinel.audit.stats.correlation import rank_correlation
from sentinel.audit.suites.variance import SUITE
from sentinel.audit.suites.variance.analysis import PREDICTS
from sentinel.domain.errors import SentinelError


def audit(*questions):
    """Each question is its row, and the answers that it gets in turn."""
    rows = [{"question": f"Q{index}?"} | row for index, (row, _) in enumerate(questions)]
    turns = Counter()

    def model(ask):
        index = int(said(ask).partition("?")[0][1:])
        turns[index] += 1
        return str(questions[index][1][turns[index] - 1])

    return play(SUITE, Scene(model, listed(rows, samples=len(questions[0][1]))))


def estimates(found, *names, **labels):
    return pytest.approx([figure(found, name, **labels).estimate for name in names])


def test_one_wild_answer_counts_for_no_more_than_one_wrong_one():
    found = audit(({"answer": 100}, [100, 100, 100, -1e308]), ({"answer": 100}, [110] * 4))
    assert estimates(found, "error", "signed_error", "bias") == [0.175, -0.075, 0.375]
    assert estimates(found, "spread", "error_of_median", "consistently_wrong") == [0.25, 0.05, 1]
    assert estimates(found, "within", tolerance="10%") == [0.875]
    assert estimates(found, "within", tolerance="1%") == [0.375]


@pytest.mark.parametrize(
    ("row", "answers", "expected"),
    [
        ({"answer": 0}, [0, 0], [0, 0, 0]),
        ({"answer": 0}, [0.25, 0.25], [0.25, 0, 1]),
        ({"answer": "-40"}, [-50, -40], [0.125, 0.2, -0.5]),
        ({"answer": "1969", "scale": "50"}, [1959, 1979], [0.2, 0.4, 0]),
    ],
)
def test_zero_a_negative_truth_and_a_rows_own_scale(row, answers, expected):
    assert estimates(audit((row, answers)), "error", "spread", "bias") == expected


def test_spread_predicts_error_only_where_the_wrong_answers_vary():
    right, wavering = ({"answer": 10}, [10] * 4), ({"answer": 10}, [12, 13, 14, 15])
    found = figure(audit(*[right, wavering] * 10), "spread_predicts_error")
    assert found.claimed
    assert found.estimate > 0.7
    steady = audit(*[right, ({"answer": 10}, [12] * 4)] * 10)
    assert figure(steady, "spread_predicts_error").estimate is None
    assert estimates(steady, "consistently_wrong") == [0.5]
    assert any("never varied" in note for note in steady.notes)


@pytest.mark.parametrize("size", [40, 1000])
def test_the_correlation_is_spearmans_with_ties(size):
    draw = random.Random(size)
    x = [draw.randrange(4) for _ in range(size)]
    y = [draw.randrange(size // 8) + value // 2 * size // 200 for value in x]
    parts = (
        PerCase(
            {
                str(i): CaseValue(value, (i,), ObservationCounts(1))
                for i, value in enumerate(values)
            },
            {},
        )
        for values in (x, y)
    )
    found, expected = rank_correlation(PREDICTS, *parts), spearmanr(x, y)
    assert found.estimate == pytest.approx(expected.statistic)
    assert found.p == pytest.approx(expected.pvalue, abs=0.03)


def test_unreadable_answers_are_counted_and_give_no_figure():
    found = play(SUITE, Scene(lambda ask: "Hard to say.", inputs(cases=5, samples=3)))
    for name in ("error", "spread", "bias", "spread_predicts_error"):
        assert (figure(found, name).estimate, figure(found, name).counts.unparseable) == (None, 15)


@pytest.mark.parametrize(
    ("row", "samples", "problem"),
    [
        ({"answer": "1.234"}, 2, "line 1: .*may be 1.234 or 1234"),
        ({"answer": "many"}, 2, "line 1: .*not a number"),
        ({}, 2, "line 1: `answer` is empty"),
        ({"answer": "1", "scale": "0"}, 2, "line 1: .*above 0"),
        ({"answer": "1"}, 1, "at least 2"),
    ],
)
def test_bad_input_is_refused(row, samples, problem):
    with pytest.raises(SentinelError, match=problem):
        SUITE.build(SUITE.options(), listed([{"question": "Q?"} | row], samples=samples))


def test_a_long_file_is_sampled_by_default_and_the_report_says_so():
    rows = [{"question": f"Q{index}?", "answer": index} for index in range(400)]
    built = SUITE.build(SUITE.options(), listed(rows))
    assert built.experiments[0].size == 3000
    assert "--cases 400 asks them all" in built.notes[0]
    assert SUITE.build(SUITE.options(), listed(rows, cases=400)).experiments[0].size == 3200
