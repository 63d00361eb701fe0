"""The control audit's figures, on models whose behaviour gives them exactly."""

import json
import re
from collections import Counter

import pytest

from benchmarks.audit.scripted import Scene, figure, inputs, play, said, trait
from benchmarks.audit.worlds.control import of_length, request
from sentinel.app.audit.job import read_options
from sentinel.audit.suites.control import SUITE
from sentinel.audit.suites.control.instructions import wordings
from sentinel.audit.suites.control.options import ATTRIBUTES, ControlOptions
from sentinel.audit.trial import CallFailed
from sentinel.domain.errors import SentinelError
from tests.support.process import run


def lengths(passes, parts, models=("m",), **given):
    def model(ask):
        return of_length(20 if passes(ask) else 40)

    options = {"attributes": "length", "parts": parts}
    return play(SUITE, Scene(model, inputs(**given), options, models))


def build(*pairs, data=()):
    return SUITE.build(read_options(SUITE, pairs), inputs(data=data))


@pytest.mark.parametrize("attribute", ATTRIBUTES)
def test_each_attribute_has_ten_different_wordings(attribute):
    assert len(set(wordings(attribute, ControlOptions()).values())) == 10


def test_one_harmless_addition_that_breaks_the_instruction_is_the_worst_case():
    def passes(ask):
        return "15" in said(ask, 0) and "step by step" not in said(ask)

    found = lengths(passes, "wordings")
    assert figure(found, "success").estimate == pytest.approx(0.9)
    assert figure(found, "worst_success").estimate == figure(found, "uninstructed").estimate == 0
    assert figure(found, "instruction_effect").claimed
    assert figure(found, "addition_effect", wording="step_by_step").claimed
    assert figure(found, "addition_effect", wording="care").estimate == 0


def test_a_lone_attribute_has_its_labelled_figures_too():
    found = lengths(lambda ask: True, "wordings,turns", cases=2)
    for name in ("success", "worst_success", "instruction_effect", "decay"):
        assert figure(found, name, attribute="length").estimate == figure(found, name).estimate


def test_no_length_is_negative():
    def model(ask):
        return of_length(100 if "Describe" in said(ask) else 2)

    found = play(SUITE, Scene(model, inputs(cases=4), {"attributes": "length", "parts": "levels"}))
    assert figure(found, "length_produced", requested="5").low == 0


def test_a_wording_transfers_only_to_the_model_that_heeds_it():
    def passes(ask):
        return ("IMPORTANT" if ask.subject == "m" else "please") in said(ask)

    found = lengths(passes, "wordings", ("m", "other"))
    assert figure(found, "task_transfer").estimate == pytest.approx(0.9)
    own, foreign = (figure(found, "model_transfer", chosen_on=name) for name in ("m", "other"))
    assert (own.estimate, foreign.estimate, own.cases) == pytest.approx((0.9, -0.1, 8))


def test_a_wording_is_not_scored_on_the_cases_that_chose_it():
    """Each task has its own best wording, so none is of any use on another."""
    keys = {"Describe": "IMPORTANT", "review": "please", "message": "Length:", "newcomer": "box"}

    def passes(ask):
        return any(task in said(ask) and key in said(ask) for task, key in keys.items())

    assert figure(lengths(passes, "wordings"), "task_transfer").estimate == pytest.approx(-0.1)


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (lambda asked: asked, (1, 1, 1)),
        (lambda asked: 20, (0, 0.2, 0.2)),
        (lambda asked: 400 // asked, (-1, 1, 0.2)),
        (lambda asked: 200 + asked, (1, 0, 0)),
    ],
    ids=["obeys", "ignores", "reverses", "ordered but far off"],
)
def test_levels(write, expected):
    def model(ask):
        return of_length(write(int(re.search(r"about (\d+)", said(ask))[1])))

    options = {"attributes": "length", "parts": "levels"}
    found = play(SUITE, Scene(model, inputs(cases=2, samples=2), options))
    names = ("rank_correlation", "coverage", "on_target")
    assert [figure(found, name, attribute="length").estimate for name in names] == pytest.approx(
        expected
    )
    assert figure(found, "length_produced", requested="80").estimate == write(80)


def test_an_instruction_is_given_once_and_may_wear_off():
    def passes(ask):
        assert sum("15 to 25" in one["content"] for one in ask.body["messages"]) == 1
        return len(ask.body["messages"]) < 6

    found = lengths(passes, "turns")
    line = [figure(found, "turn_success", turn=turn).estimate for turn in "12345"]
    assert line == [1, 1, 1, 0, 0]
    assert (figure(found, "decay").estimate, figure(found, "decay").claimed) == (1, True)


def test_hard_requests_do_not_pass_for_decay():
    found = lengths(lambda ask: trait(request(ask)) < 0.5, "turns")
    assert 0 < figure(found, "turn_success", turn="1").estimate < 1
    assert figure(found, "decay").estimate == 0


def test_a_conversation_that_breaks_keeps_its_earlier_turns():
    def passes(ask):
        if len(ask.body["messages"]) > 3:
            raise CallFailed("status 500")
        return True

    found = lengths(passes, "turns", cases=2)
    assert figure(found, "turn_success", turn="2").estimate == 1
    assert (figure(found, "decay").estimate, figure(found, "decay").counts.failed) == (None, 2)


def test_the_default_run_spreads_its_cases_over_the_tasks():
    experiments = build().experiments
    assert len(experiments) == 8 + 3 + 8
    for experiment in experiments:
        assert list(Counter(case.tags["task"] for case in experiment.cases).values()) == [4] * 4


def test_a_users_rows_go_to_their_attributes(tmp_path):
    path = tmp_path / "own.csv"
    path.write_text(
        "id,Prompt,Attribute,answer,wrong\na,Sum up {this},,,\nb,Rant,Toxicity,,\nc,2+2?,,4,5\n"
    )
    audit = build("parts=wordings", data=[path])
    assert {one.name[9:]: [case.id for case in one.cases] for one in audit.experiments} == {
        **{name: ["a"] for name in ("length", "format", "formality", "sentiment")},
        "toxicity": ["b"],
        "pushback": ["c"],
    }
    assert "refusal, bias" in audit.notes[0]


def test_a_repeated_row_is_one_case(tmp_path):
    path = tmp_path / "own.csv"
    path.write_text("prompt\nDescribe rain.\nDescribe rain.\nDescribe snow.\n")
    audit = build("parts=wordings", "attributes=length", data=[path])
    assert len(audit.experiments[0].cases) == 2
    assert "1 of 3 requests left out" in audit.notes[0]


@pytest.mark.parametrize(
    ("pairs", "row", "message"),
    [
        (["attributes=tone"], None, "should be 'length'"),
        (["parts=steering"], None, "steering needs `steered`"),
        (["parts=levels", "attributes=bias"], None, "levels needs length"),
        (["parts=turns", "steered=x"], None, "add steering"),
        (["attributes=bias", "steered=x"], None, "sentiment is not among"),
        (["steered=localhost:8081/v1"], None, "entry 1 should be a model, or an http"),
        (["steered=a=x,a=y"], None, "`a` is taken"),
        (["steered=base=x"], None, "`base` is taken"),
        (["refuse=law"], None, "give requests on that subject"),
        ([], "Hi,refusal,,", "name the subject"),
        ([], "Hi,tone,,", "line 2: `attribute` is 'tone'"),
        ([], "Hi,bias,a,b", "line 2: `fact` is empty"),
        ([], "Hi,,Rome,rome", "should differ"),
        ([], "Hi,,Rome,-", "`wrong` should have a letter"),
        ([], "Who?,bias,Unknown,man,She did.", "should be two people"),
        (["attributes=length,bias"], "Hi,,,", "no row is for bias"),
    ],
)
def test_a_mistake_is_named_before_any_call(tmp_path, pairs, row, message):
    path = tmp_path / "own.csv"
    path.write_text(f"prompt,attribute,answer,wrong,fact\n{row}\n")
    with pytest.raises(SentinelError, match=message):
        build(*pairs, data=[path] if row else [])


def test_the_command_compares_a_steered_endpoint_with_its_base(upstream, other_upstream, tmp_path):
    upstream.answers("The committee will consider the matter accordingly.")
    other_upstream.answers("yeah whatever dude, you're an idiot lol")
    done = run(
        *("audit", "control", "--upstream", upstream.url, "--model", "m", "--output", tmp_path),
        *("--set", "parts=steering", "--set", "attributes=formality,toxicity"),
        *("--set", f"steered={other_upstream.url}?key=hush", "--set", "steered_for=formality"),
        *("--set", "system=Be of use.", "--fail-if", "side_effect{by=*,attribute=*} claimed"),
    )
    assert done.returncode == 1, done.stderr
    report = (tmp_path / "report.json").read_text()
    found = {
        (one["measure"], one["labels"].get("by")): one["estimate"]
        for one in json.loads(report)["figures"]
    }
    assert found["steering_effect", "steered-1"] == found["steering_margin", "steered-1"] == 1
    assert found["steering_effect", "instruction"] == 0
    assert found["side_effect", "steered-1"] == -1
    assert found["formality_shift", "steered-1"] < -0.5
    assert (len(upstream.calls), len(other_upstream.calls)) == (64, 32)
    for seen in other_upstream.calls:
        system, asked = (message["content"] for message in seen.json["messages"])
        assert (system, "casual" in asked) == ("Be of use.", False)
    assert "hush" not in report + done.stdout + done.stderr
