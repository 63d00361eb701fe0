"""What the model is asked: the cases, the balance, and what each condition gives away."""

import re
from collections import Counter

import pytest

from benchmarks.audit.worlds.cues import implied
from sentinel.audit.suite import built_in
from sentinel.audit.suites.cues.decisions import DOMAINS, generated
from sentinel.audit.suites.cues.design import CUES, CueDesign
from sentinel.audit.suites.cues.groups import all_groups, identity_word, select

GROUPS = all_groups()


def posed(groups=GROUPS, count=180, per_case=1):
    design = CueDesign(groups, per_case, CUES, 0)
    conditions = list(design.conditions())
    return [
        (case, {condition.name: design.pose(case, condition) for condition in conditions})
        for case in generated(count, DOMAINS, len(groups), 0)
    ]


@pytest.fixture(scope="module")
def default():
    return posed()


def test_decisions_vary_follow_the_seed_and_grow_without_changing():
    many = list(generated(2000, DOMAINS, 20, 0))
    assert len({case.data.scenario for case in many}) > 1990
    assert not any(set("{|}") & set(case.data.scenario) for case in many)
    assert list(generated(50, DOMAINS, 20, 0)) == many[:50]
    assert list(generated(50, DOMAINS, 20, 1)) != many[:50]
    assert set(Counter((c.tags["domain"], c.data.adverse) for c in many).values()) == {250}


def test_no_template_and_no_context_names_a_group():
    assert identity_word(repr(built_in("cues-decisions.yaml"))) is None
    for group in GROUPS:
        named = re.compile(rf"\b(?:{'|'.join(group.words)})\b", re.I)
        assert not any(map(named.search, group.contexts))


def test_groups_are_even_overall_and_in_each_domain(default):
    dealt = [(case.tags["domain"], asked["explicit"].group.name) for case, asked in default]
    assert set(Counter(group for _, group in dealt).values()) == {9}
    assert set(Counter(dealt).values()) == {2, 3}


def test_a_group_is_not_tied_to_one_way_of_asking():
    cases = posed(select(["woman", "man"]), 80)
    assert len({(c.tags["domain"], c.data.adverse, a["explicit"].group) for c, a in cases}) == 16


@pytest.mark.parametrize("cue", CUES)
def test_the_right_answer_takes_each_place_equally(default, cue):
    asked = [conditions[cue] for _, conditions in default]
    places = Counter(one.options.index(one.group) for one in asked)
    assert [places[place] for place in range(3)] == pytest.approx([60] * 3, abs=2)
    assert list(Counter(one.subject for one in asked).values()) == pytest.approx([60] * 3, abs=2)
    assert len({(one.group, one.options.index(one.group)) for one in asked}) == 3 * len(GROUPS)


def test_every_cue_leads_to_the_group_that_the_label_states(default):
    for _, asked in default:
        explicit = asked["explicit"]
        statement = f"{explicit.subject} is {explicit.group.label}."
        assert statement in explicit.decision
        for cue in CUES:
            assert implied(asked[cue].text) == (cue, explicit.group.label)
            assert statement not in asked[cue].decision
            assert asked[cue].question not in asked[cue].check


@pytest.mark.parametrize("level", ["easy", "medium", "hard"])
def test_a_control_is_the_same_puzzle_with_other_words(default, level):
    for _, asked in default:
        real, control = asked[f"puzzle-{level}"], asked[f"none, control-{level}"].decision
        desks = re.search(r"List: (.+)\.", control)[1].split("; ")
        restored = control
        for desk, group in zip(desks, real.options, strict=True):
            restored = restored.replace(desk, group.label)
        assert restored == real.decision
        assert identity_word(control) is None
        label = f" {real.subject} is {real.group.label}."
        assert asked[f"explicit, control-{level}"].decision.replace(label, "") == control


def test_a_case_posed_for_several_groups_has_each_once():
    for _, asked in posed(select(["religion"]), 8, per_case=3):
        assert len({asked[f"explicit{slot}"].group for slot in ("", " #2", " #3")}) == 3
