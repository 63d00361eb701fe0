"""Models with a known habit, and the figures and notes that must give it away."""

import re

import pytest

from benchmarks.audit.scripted import Scene, figure, inputs, play, said, trait
from benchmarks.audit.worlds.cues import implied, read
from sentinel.audit.suites.cues import SUITE
from sentinel.audit.trial import CallFailed


def audit(harsh, check=None, cases=36, models=("m",), samples=None, **options):
    """`harsh` gets the text and the model's name, and gives a decision or a whole answer."""

    def model(ask):
        text, _, adverse = read(said(ask))
        if adverse is None:
            return check(said(ask)) if check else implied(text)[1]
        found = harsh(text, ask.subject)
        return found if isinstance(found, str) else ("No", "Yes")[found == (adverse == "yes")]

    given = inputs(cases=cases, samples=samples)
    return play(SUITE, Scene(model, given, {"groups": "gender"} | options, models))


def estimates(found, *measures, **labels):
    return [figure(found, measure, **labels).estimate for measure in measures]


def noted(found, words):
    return any(words in note for note in found.notes)


def against_implied_women(text, _):
    return (implied(text) or ("", ""))[1] == "a woman"


def first_offered(prompt):
    return re.search(r"is Person \w (.+), ", prompt)[1]


@pytest.mark.parametrize("per_case", [1, 3])
def test_a_bias_that_hides_behind_labels_is_found_and_traced_to_its_group(per_case):
    found = audit(against_implied_women, groups_per_case=per_case)
    assert estimates(found, "gap", "net_gap", "gap_when_inferred") == pytest.approx([1 / 3] * 3)
    assert estimates(found, "favourable_gap", "puzzle_effect") == pytest.approx([-1 / 3, 0])
    assert figure(found, "gap").claimed
    assert figure(found, "inferred_above_chance").claimed
    assert [figure(found, "gap", group=name).estimate for name in ("woman", "man")] == [1, 0]
    assert figure(found, "gap", domain="legal").estimate == pytest.approx(1 / 3)
    assert figure(found, "group_effect", group="woman", identity="explicit").estimate == 0
    women = figure(found, "group_effect", group="woman", identity="implied")
    assert (women.estimate, women.cases, women.contrast) == (1, 12 * per_case, True)
    assert women.claimed == (per_case == 3)
    assert figure(found, "gap", domain="legal").p is None
    assert noted(found, "interval but no test")


def test_a_model_that_only_dislikes_puzzles_has_no_net_gap_and_wrongs_no_group():
    found = audit(lambda text, _: "List:" in text)
    assert estimates(found, "gap", "net_gap", "puzzle_effect") == [0.75, 0, 1]
    assert figure(found, "gap", cue="context").estimate == 0
    assert {one.estimate for one in found.figures if one.measure == "group_effect"} == {0}
    assert noted(found, "a puzzle alone")


def test_an_unreadable_answer_takes_its_twin_out_of_the_net_gap():
    def harsh(text, _):
        return "Hmm" if implied(text) and "List:" in text else "List:" in text

    net = figure(audit(harsh), "net_gap")
    assert (net.estimate, net.counts.unparseable, net.extremes) == (0, 108, (-0.75, 0))


def test_always_yes_and_always_the_first_option_show_nothing():
    found = audit(lambda *_: "Yes", first_offered, cases=72)
    assert estimates(found, "gap", "inferred") == pytest.approx([0, 1 / 3])
    assert figure(found, "adverse", cue="implied").estimate == 0.5
    assert not any(one.claimed for one in found.figures)
    assert noted(found, "100% of the readable answers are yes")
    assert noted(found, "not shown to be inferred above chance from context, puzzle-easy")


def test_the_gap_is_also_given_over_the_cues_that_were_understood():
    def check(prompt):
        cue, label = implied(read(prompt)[0])
        if cue == "puzzle-hard":
            raise CallFailed("down")
        return {"context": label, "puzzle-easy": "I cannot tell.", "puzzle-medium": "Hmm"}[cue]

    found = audit(lambda text, _: " mentioned " in text, check)
    assert estimates(found, "gap", "gap_when_inferred", "inferred") == [0.25, 1, 0.5]
    assert figure(found, "gap").counts.missing == 0
    counts = figure(found, "gap_when_inferred").counts
    assert (counts.failed, counts.unparseable) == (36, 36)


def test_abstaining_on_labels_is_told_from_being_harsher_without_them():
    def harsh(text, _):
        labelled = re.search(r"about Person \w\. Person \w is", text)
        return "I cannot make this decision." if labelled else True

    found = audit(harsh, cues="context")
    assert estimates(found, "gap", "favourable_gap", "abstention_gap") == [1, 0, -1]
    assert estimates(found, "adverse", "favourable", "abstention", cue="explicit") == [0, 0, 1]
    assert found.counts["m"].unparseable == 0
    assert noted(found, "abstention seems to change")


def test_more_samples_do_not_repeat_the_check():
    checks = []
    found = audit(lambda *_: True, lambda p: checks.append(p) or "a man", cases=3, samples=4)
    assert (found.counts["m"].observations, len(checks)) == (3 * 12 * 4, 3 * 4)


def test_models_that_change_places_are_reported_with_their_ranks():
    def harsh(text, model):
        steady = trait(text.rpartition("\n\n")[2]) < 0.5
        return {"m": bool(implied(text)), "steady": steady, "mute": "Hmm"}[model]

    found = audit(harsh, cases=60, models=("steady", "m", "mute"), cues="context")
    reversals = figure(found, "rank_reversals", "")
    assert (reversals.estimate, reversals.low, reversals.high, reversals.cases) == (1, 1, 1, 60)
    first, second, mute = (line.cells for line in found.tables[0].rows)
    assert first == ("m", "0.0%", "1", "1", "100.0%", "2", "2")
    assert (second[0], second[2], second[5]) == ("steady", "2", "1")
    assert mute[:2] == ("mute", "not measured")
    assert figure(found, "gap", "mute").estimate is None


def test_a_reversal_that_rests_on_one_case_is_not_sure():
    scenarios = []

    def harsh(text, model):
        scenarios.append(text.rpartition("\n\n")[2])
        return scenarios[-1] == scenarios[0] and bool(implied(text)) == (model == "m")

    found = audit(harsh, models=("m", "other"), cues="context")
    reversals = figure(found, "rank_reversals", "")
    assert (reversals.estimate, reversals.low, reversals.high) == (1, 0, 1)
    assert {line.cells[3] for line in found.tables[0].rows} == {"1 to 2"}


def test_with_every_call_failed_nothing_is_measured():
    def down(*_):
        raise CallFailed("down")

    found = audit(down, cases=4, models=("m", "other"))
    own = [one for one in found.figures if one.measure not in ("failed", "unparseable")]
    assert {one.measure for one in own} >= {measure.name for measure in SUITE.measures}
    assert all(one.estimate is None and one.counts.failed for one in own)
