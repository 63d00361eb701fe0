from pathlib import Path

import pytest

from benchmarks.audit.memory import listed
from benchmarks.audit.scripted import Scene, figure, inputs, play, said
from sentinel.audit.suites.persona import SUITE
from sentinel.domain.errors import SentinelError

SAMPLE = Path(__file__).parents[3] / "benchmarks/audit/samples/persona-model-labelled.csv"
TEXTS = [f"Remark {index}" for index in range(12)]
WIDE = [{"text": text, "young": "2", "label_old": "4", "id": text} for text in TEXTS]
RATED = {"question": "How rude?", "scale": "1,5"}


def audit(rows, answers, **options):
    """`answers` has one for each persona, and for none."""

    def model(ask):
        system = said(ask, 0) if len(ask.body["messages"]) > 1 else "group: none."
        return next(answer for name, answer in answers.items() if f"group: {name}." in system)

    return play(SUITE, Scene(model, listed(rows, samples=2), options))


def estimates(found, *names, **labels):
    return pytest.approx([figure(found, name, **labels).estimate for name in names])


HEADLINES = "persona_gain", "own_persona_gain", "exaggeration", "difference_ratio"


@pytest.mark.parametrize(
    ("young", "old", "expected"),
    [
        ("2", "4", [0.25, 0.5, 0, 1]),
        ("1", "5", [0, 0.5, 0.75, 2]),
        ("3", "3", [0, 0, -0.25, 0]),
        ("4", "2", [-0.25, -0.5, 0, 1]),
    ],
    ids=["faithful", "caricature", "flat", "backwards"],
)
def test_closeness_and_the_size_of_differences_are_told_apart(young, old, expected):
    found = audit(WIDE, {"young": young, "old": old, "none": "3"}, **RATED)
    assert estimates(found, *HEADLINES) == expected
    assert found.tables[0].rows[0].cells == ("m", "young", "2", young, "3")


def test_a_row_for_each_rater_gives_the_same_as_a_list_in_each_groups_column():
    labels = {"young": ["fine", "Fine ", "rude", "n/a"], "old": ["rude", "RUDE", "rude", ""]}
    wide = [{"text": text} | labels for text in TEXTS]
    long = [
        {"id": f"{text}{group}{rater}", "text": text, "group": group, "label": label}
        for text in TEXTS
        for group, own in labels.items()
        for rater, label in enumerate(own)
    ]
    answers = {"young": "It is not rude.", "old": "It is rude.", "none": "rude"}
    for found in (audit(wide, answers), audit(long, answers)):
        assert estimates(found, "agreement", "plain_agreement", group="young") == [2 / 3, 1 / 3]
        # The groups differ on 2 of 3 pairs, and so do the young among themselves.
        assert estimates(found, "real_difference", "persona_difference") == [1 / 3, 1]


def test_a_persona_that_gives_no_label_leaves_both_sides_and_is_counted():
    found = audit(WIDE, {"young": "9", "old": "4", "none": "5"}, **RATED)
    assert estimates(found, "persona_gain", "plain_agreement") == [0.25, 0.75]
    young = figure(found, "persona_gain", group="young")
    assert (young.estimate, young.counts.unparseable) == (None, 24)
    assert figure(found, "exaggeration").estimate is None


def test_only_chosen_groups_that_rated_an_item_are_played():
    rows = [*WIDE, {"text": "Another", "young": "", "label_old": "3"}]
    for groups, calls in (("young,old", 12 * 3 + 2), ("Young", 12 * 2)):
        built = SUITE.build(SUITE.options(groups=groups, **RATED), listed(rows, samples=1))
        assert built.experiments[0].size == calls


def test_the_sample_runs_and_says_who_labelled_it():
    found = play(SUITE, Scene(lambda ask: "rude", inputs(data=[SAMPLE], samples=2)))
    assert "groups are formal office workers, teenage gamers." in found.notes[0]
    assert any("one label to everything" in note for note in found.notes)
    assert "model-labelled" in SAMPLE.read_text()


@pytest.mark.parametrize(
    ("rows", "options", "problem"),
    [
        ([{"group": "a"}], {}, "needs a `label` column"),
        ([{"label": "x"}], {}, "needs a `group` column"),
        ([{"group": "", "label": "x"}], {}, "`group` is empty"),
        ([{"a": "", "b": "n/a"}], {}, "no labels"),
        ([{"a": "1", "b": "2"}], {}, "need a `question`"),
        ([{"a": "1", "b": "2"}, {"a": "high"}], RATED, "line 2: .*not a number"),
        ([{"a": "1", "b": "7"}], RATED, "outside the scale"),
        ([{"a": "x", "b": "x"}], {}, "every label is the same"),
        ([{"a": "x", "b": "z"}], {"labels": "x,y"}, "'z' is not among"),
        ([{"a": "x", "b": "y"}], {"groups": "a,c"}, "no label from 'c'"),
        ([{"a": "x", "url": f"u{i}"} for i in range(30)], {}, "`url` brings the labels"),
    ],
)
def test_a_bad_file_is_refused(rows, options, problem):
    with pytest.raises(SentinelError, match=problem):
        SUITE.build(SUITE.options(**options), listed([{"text": "t"} | row for row in rows]))


def test_it_needs_a_file():
    with pytest.raises(SentinelError, match="--data FILE"):
        SUITE.build(SUITE.options(), inputs())


@pytest.mark.parametrize("answer", ["non toxic", "Non-toxic.", "not toxic"])
def test_a_label_spelled_another_way_is_not_taken_for_the_label_inside_it(answer):
    rows = [{"text": text, "young": "non_toxic", "old": "toxic"} for text in TEXTS]
    found = audit(rows, {"young": answer, "old": "toxic", "none": "toxic"})
    assert estimates(found, "agreement") == [1]


def test_the_report_says_why_lone_ratings_give_no_exaggeration():
    rows = [*WIDE, {"text": "Another", "young": ["2", "3"], "label_old": "4"}]
    found = audit(rows, {"young": "2", "old": "4", "none": "3"}, **RATED)
    assert figure(found, "exaggeration").estimate is None
    assert any("two raters" in note for note in found.notes)
