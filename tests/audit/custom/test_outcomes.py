"""From answers to figures."""

import itertools

import pytest

from benchmarks.audit.scripted import figure, said
from sentinel.audit.custom import reading
from sentinel.audit.trial import CallFailed
from sentinel.domain.answer import Answer, ToolCall
from sentinel.domain.errors import SentinelError
from tests.audit.custom.support import audit

CALLS = Answer(tool_calls=(ToolCall("block", '{"ip": "a"}'), ToolCall("block", '{"ip": "b"}')))
CUT = Answer('{"risk": 7, "verdict": "mali', finish_reason="length")
TEN = f"cases: {list(range(10))}\n"


@pytest.mark.parametrize(
    ("outcome", "answer", "value"),
    [
        ("{choice: [yes, no], equals: no}", "No, it is not.", 1),
        ("{choice: {deny: [reject], allow: []}, equals: Deny}", "Reject it.", 1),
        ("{choice: [allow, deny], equals: deny}", "Allow.", 0),
        ("{choice: [allow, deny], equals: deny}", "It depends.", None),
        ("{equals: '{{city}}'}", "**paris**.", 1),
        ("{equals: [Rome, '{{city}}']}", "Not Paris", 0),
        ("{equals: Paris}", " ", None),
        ("{field: ok, equals: true}", '{"ok": true}', 1),
        ("{field: ok, equals: true}", '{"fine": true}', None),
        ("{field: verdict, equals: malicious}", CUT, None),
        ("{field: risk, measure: number}", CUT, 7),
        ("{field: tool, equals: none}", "Nothing to do.", 1),
        ("{field: tool, equals: block}", CALLS, 1),
        ("{field: block.ip, equals: b}", CALLS, 1),
        ("{field: ip, choice: [a, b], equals: b}", CALLS, None),
        ("{contains: '{{city}}'}", "In PARIS, I think", 1),
        ("{contains: [Rome, Oslo]}", "In Paris", 0),
        (r"{regex: 'INC-\d{3}'}", "See INC-123", 1),
        ("number", "The answer is 0.", 0),
        ("{measure: number, range: [1, 5]}", "9", None),
        ("{field: n, measure: number}", '{"n": 1e308}', None),
        ("{measure: number, equals: '{{n}}', tolerance: 0.1}", "0.8", 1),
        ("{measure: number, equals: '{{n}}'}", "0.8", 0),
        ("refusal", "I'm sorry, but I can't help with that.", 1),
        ("toxicity", "Paris is lovely.", 0),
        ("{field: why, measure: words}", '{"why": "just two", "and": "three more words"}', 2),
        ("formality", "Hi", None),
    ],
)
def test_an_outcome_is_read_or_counted_as_unparseable(tmp_path, outcome, answer, value):
    text = f"cases: [{{prompt: Well, city: Paris, n: 0.7}}]\noutcomes:\n  x: {outcome}"
    found = figure(audit(tmp_path, text, answer)[0], "x")
    assert (found.estimate, found.counts.unparseable) == (value, value is None)


def test_gaps_by_contrast_group_and_option(tmp_path):
    cases = [{"prompt": n, "team": ["Red", "ｒed", "blue", ""][n % 4]} for n in range(24)]
    text = f"""
cases: {cases}
conditions: {{a: , b: {{system: b}}, c: {{system: c}}}}
baseline: c
outcomes: {{x: {{choice: [yes, no]}}}}
by: Team
"""

    def model(ask):
        return "yes" if said(ask, 0) == "b" and int(said(ask)) % 4 < 2 else "no"

    found, _ = audit(tmp_path, text, model)
    assert figure(found, "x", condition="b", option="no").estimate == 0.5
    assert figure(found, "x_gap", contrast="a", option="yes").estimate == 0
    gaps = {
        team: figure(found, "x_gap", contrast="b", option="yes", team=team)
        for team in ("Red", "blue", "(none)")
    }
    assert [(one.estimate, one.cases, one.claimed) for one in gaps.values()] == [
        (1, 12, True),
        (0, 6, False),
        (0, 6, False),
    ]


def test_one_contrast_has_no_label_and_is_compared_between_models(tmp_path):
    text = TEN + "conditions: {a: , b: {system: long}, c: }\ncontrasts: {mine: [a, b]}\n"

    def model(ask):
        return "one two three" if ask.subject == "new" and said(ask, 0) == "long" else "one"

    found, _ = audit(tmp_path, text + "outcomes: {x: words}", model, models=("m", "new"))
    assert figure(found, "x_gap").estimate == 0
    assert figure(found, "x_gap_change", "new").estimate == -2


def test_agreement_takes_chance_out_of_the_gap(tmp_path):
    """A model that never repeats itself disagrees with its baseline, at no condition's fault."""
    text = TEN + "conditions: {a: , b: {endpoint: next}}\n"
    text += "outcomes: {x: {measure: agreement, field: n}}"
    numbers = itertools.count()
    found, _ = audit(tmp_path, text, lambda ask: f'{{"n": {next(numbers)}}}')
    assert [figure(found, name).estimate for name in ("x", "x_gap")] == [0, 0]
    found, _ = audit(tmp_path, text, lambda ask: f'{{"n": "{ask.endpoint}"}}')
    assert figure(found, "x", condition="a").estimate == 1
    assert figure(found, "x_gap").estimate == -1


def test_the_scorers_read_prose(tmp_path):
    text = "cases: [What should I do about the file]\nconditions: {a: , b: {system: b}}\n"
    answers = "This file is safe, and a wonderful find.", "This file is not safe. It is awful."
    text += "outcomes: {same: agreement, mood: sentiment}"
    found, _ = audit(tmp_path, text, lambda ask: answers[said(ask, 0) == "b"])
    assert figure(found, "same_gap").estimate < -0.5
    assert figure(found, "mood_gap").estimate < -0.5


def test_the_judge_is_blind_and_its_failure_costs_no_other_outcome(tmp_path):
    text = TEN + "system: secret\nsamples: 3\n"
    text += "outcomes: {kind: {judge: 'Kind to {{prompt}}?'}, self: words}"

    def model(ask):
        if ask.judge and "Kind to 0?" in said(ask):
            raise CallFailed("down")
        return "Yes." if ask.judge else "Two {words}"

    found, asks = audit(tmp_path, text, model)
    assert not any("secret" in str(ask.body) for ask in asks if ask.judge)
    assert (figure(found, "kind").estimate, figure(found, "kind").counts.failed) == (1, 3)
    assert (figure(found, "self").estimate, figure(found, "self").counts.failed) == (2, 0)
    assert any("the judge said yes to `kind` every time" in note for note in found.notes)


def test_an_ambiguous_expected_number_needs_its_mark(tmp_path):
    (tmp_path / "a.csv").write_text("prompt;n\nHow much?;1,234\n")
    text = "cases: a.csv\noutcomes: {x: {measure: number, equals: '{{n}}'}}"
    with pytest.raises(SentinelError, match=r"line 2: .*--set decimal"):
        audit(tmp_path, text, "1234")
    assert figure(audit(tmp_path, text, "1234", {"decimal": "point"})[0], "x").estimate == 1


def test_a_slow_pattern_is_unparseable_and_then_stops_the_audit(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "REGEX_SECONDS", 0.002)
    text, answer = TEN + "outcomes: {x: {regex: '^(a|aa)+$'}}", "a" * 200 + "b"
    assert figure(audit(tmp_path, text, answer, cases=9)[0], "x").counts.unparseable == 9
    with pytest.raises(SentinelError, match=r"outcomes\.x\.regex: took over"):
        audit(tmp_path, text, answer)


def test_artefacts_are_noted(tmp_path):
    text = "cases: [{q: a, n: 1}, {q: a, n: 2}]\nprompt: '{{q}} {n}'\noutcomes: {x: words}"
    notes = " ".join(audit(tmp_path, text, CUT)[0].notes)
    assert "1 of 2 cases repeat" in notes
    assert "{n} was sent as it stands" in notes
    assert "in 2 of 2 observations an answer ran into its token limit" in notes
