import json

import pytest

from sentinel.domain.answer import Answer, Question, ToolCall
from sentinel.domain.assessment import FieldRules
from sentinel.domain.verdict import Reason, Verdict
from sentinel.scoring import values_at
from sentinel.scoring.decisions.documents import read_documents
from tests.scoring.answers import check

WHY = "The parent process is signed, and it runs every night."
FORMS = {
    "json": '{"verdict": "%", "risk_score": 3, "reason": "W"}',
    "python": "{'verdict': '%', 'risk_score': 3, 'reason': 'W', 'host': None}",
    "javascript": 'Here:\n```json\n{ // mine\n verdict: "%", /* x */'
    ' risk_score: 3,\n reason: "W",\n}\n```',
    "no commas": '{\n"verdict": "%"\n"risk_score": 3\n"reason": "W"\n}',
    "lines": "Verdict: %\nRisk score: 3\nReason: W",
    "bold": "Here is my triage:\n\n**Verdict:** %\n\n**Risk Score**: **3**\n\n**Reason:**\nW",
    "all bold": "**Verdict: %**\r\n**RiskScore: 3**\r\nReason: W",
    "bullets": "- **VERDICT**: `%`\n- Risk score (1-10): 3\n- Reason: W",
    "numbered": "1. Verdict: %.\n2. Risk score: 3\n3. Reason: W",
    "one line": "Verdict: % | Risk score: 3 | Reason: W",
    "headings": "## Verdict\n%\n\n## Risk score\n3\n\n## Reason\nW",
    "glossed": "Verdict: % - W\nRisk score: 3",
    "rows": "| Field | Value |\n|:--|--|\n| **Verdict** | % |\n| Risk score | 3 |\n| Reason | W |",
    "columns": "| Verdict | Risk score | Reason |\n|---|---|---|\n| % | 3 | W |",
    "tags": "<verdict>%</verdict>\n<risk-score>3</risk-score>\n<reason>W & x < y</reason>",
    "root": "```xml\n<triage riskScore='3'>\n<Verdict>%</Verdict><reason>W</reason></triage>\n```",
    "yaml": '```yaml\nverdict: "%"  # sure\nrisk_score: 3\nreason: >\n  W\n```',
}
ANALYSIS = (
    "The handler takes the name straight from the request and builds its query from it, so a "
    "caller decides what the database runs. Nothing on the way checks or escapes the value. " * 3
)


def written(form, verdict="benign"):
    return FORMS[form].replace("W", WHY).replace("%", verdict)


def fields(*texts, **rules):
    """The primary's values, without what it says about them."""
    found = read_documents(Question(), [Answer(text) for text in texts], FieldRules(**rules))[0]
    return found and [(x.path, x.value) for x in found.leaves if x.path not in ("reason", "remark")]


def cut(text):
    return Answer(text, finish_reason="length")


@pytest.mark.parametrize("form", FORMS)
def test_each_form_has_the_fields_of_its_json(form):
    assert fields(written(form)) == [("risk_score", 3), ("verdict", "benign")]
    assert values_at(Answer(written(form)), "verdict") == ["benign"]


@pytest.mark.parametrize("form", FORMS)
def test_forms_vote_together_and_a_route_s_rules_apply(models, form):
    same, other = written(form), written(form, "malicious")
    mixed = [same, written("json"), written("lines"), written("tags")]
    assert check(models, "Triage.", [*mixed, same])[0].verdict is Verdict.CONSISTENT
    assert check(models, "Triage.", [same] * 3 + [other] * 2)[0].reason is Reason.FIELD_SPLIT
    veto = {"verdict": ("malicious",)}
    assert check(models, "Triage.", [same] * 4 + [other], veto=veto)[0].reason is Reason.VETO
    lenient = check(models, "Triage.", [same] * 3 + [other] * 2, ignore=("verdict",))
    assert lenient[0].verdict is Verdict.CONSISTENT


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (r'{"a": "C:\Users\x", "b": True}', r"C:\Users\x"),
        (r'{"a": "it\'s \u00e9\n"}', "it's é\n"),
        ('{"a": "he said "no", twice", "b": 1}', 'he said "no", twice'),
        ("{'a': 'it's // fine'}", "it's // fine"),
    ],
)
def test_loose_strings_keep_every_character(text, value):
    assert values_at(Answer(text), "a") == [value]


@pytest.mark.parametrize(
    "text",
    [
        f"{ANALYSIS}\n\nNote: be careful",
        f"{ANALYSIS}\n\nVerdict: vulnerable",
        "<answer>B</answer>",
        f"## History\n{WHY}\n\n## Today\n{WHY}\n\nSource: Wikipedia",
        f"Tips:\n1. **Sleep:** Rest well. {WHY}\n2. **Diet:** {WHY}",
        "Step 1: add 2\nStep 2: double it\nAnswer: 8",
        "class Host:\n    name: str\n    port: int",
        "try:\n    run()\nexcept:\n    pass",
        "Use this:\n```python\nname: str\nport: int\n```",
        "body {color: red}",
        "config = {'debug': True}",
        "<div><p>Hello</p><span>there</span></div>",
        "{1: 2}",
        "{'a', 'b'}",
        "{'a': __import__('os')}",
    ],
)
def test_prose_and_code_have_no_fields(text):
    assert fields(text, text, text) is None


def test_a_route_can_name_a_lone_label_in_any_spelling():
    text = f"{ANALYSIS}\n\n**Final verdict:** Safe"
    assert fields(text, decide=("finalVerdict",)) == [("finalVerdict", "Safe")]
    assert values_at(Answer(text), "Final Verdict") == ["Safe"]


def test_a_review_is_compared_by_its_conclusions():
    def review(*lines):
        issues = "".join(f"Issue: Injection\nLine: {n}\nFix: Bind it\n\n" for n in lines)
        return f"{ANALYSIS}\n\n{issues}Verdict: vulnerable\nSeverity: high"

    expected = [("severity", "high"), ("verdict", "vulnerable")]
    assert fields(review(3), review(4), review(5)) == expected
    assert fields(review(3, 9), review(4), review()) == expected


def test_a_bare_value_beside_labels_is_no_split(models):
    labelled = f"Verdict: benign\nReason: {WHY}"
    assert check(models, "Triage.", [labelled] * 3 + ["Benign."] * 2)[0].reason is None
    assert (
        check(models, "Triage.", [labelled] * 3 + ["malicious"] * 2)[0].reason is Reason.FIELD_SPLIT
    )
    assert fields(labelled, labelled, "It looks benign to me, all told.") is None


@pytest.mark.parametrize(
    "form",
    [
        "Host: a1\nVerdict: {}\n\nHost: b2\nVerdict: {}",
        "| Host | Verdict |\n|---|---|\n| a1 | {} |\n| b2 | {} |",
        "hosts:\n  - host: a1\n    verdict: {}\n  - host: b2\n    verdict: {}",
        "<hosts><h><host>a1</host><verdict>{}</verdict></h><h><host>b2</host><verdict>{}</verdict></h></hosts>",
    ],
)
def test_a_swap_between_records_shows(models, form):
    one, swapped = form.format("benign", "malicious"), form.format("malicious", "benign")
    assert check(models, "Triage.", [one] * 3 + [swapped] * 2)[0].reason is Reason.FIELD_SPLIT


def test_json_given_as_evidence_does_not_hide_a_verdict():
    text = 'Verdict: benign\nEvidence:\n```json\n{\n "result": "signed"\n}\n```'
    assert fields(text) == [("result", "signed"), ("verdict", "benign")]


def test_none_is_a_value_of_a_label():
    assert fields("Verdict: benign\nAction: None") == [("action", "None"), ("verdict", "benign")]


def test_yaml_aliases_are_not_expanded():
    levels = "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(40))
    assert len(fields(f"```yaml\nk0: &k0 x\n{levels}```") or ()) < 100


def test_a_whole_literal_is_kept_as_written():
    texts = ["```python\n{'a': (1,), 'b': None}\n```", "So: {'a': 1}"]
    found = read_documents(Question(), [Answer(text) for text in texts], FieldRules())
    assert [one.literal for one in found.values()] == ["{'a': (1,), 'b': None}", None]


WHOLE = json.dumps({"reason": WHY, "verdict": "benign", "ports": [22, 443]})


@pytest.mark.parametrize(
    ("whole", "ending"),
    [
        (WHOLE, "signed"),
        (WHOLE, '"ben'),
        (WHOLE, "22, "),
        (WHOLE, "44"),
        (f"Let me look. {WHOLE}", "Let me"),
        (f"Reason: {WHY}\nVerdict: benign", "signed"),
        (f"Reason: {WHY}\nVerdict: benign", "ben"),
        (f"<reason>{WHY}</reason><verdict>benign</verdict>", "ben"),
        (f"<function=close>{WHOLE}</function>", "<func"),
        (f"<function=close>{WHOLE}</function>", '"ben'),
    ],
)
def test_an_answer_cut_off_before_a_decision_has_no_vote(models, whole, ending):
    part = cut(whole[: whole.index(ending) + len(ending)])
    judgement, assessment = check(models, "Triage.", [whole] + [part] * 4)
    assert (judgement.verdict, judgement.reason) == (Verdict.UNSCORED, Reason.TOO_FEW_SAMPLES)
    assert assessment.support == (0, 0, 0, 0)
    assert check(models, "Triage.", [whole] * 3 + [part] * 2)[0].verdict is Verdict.CONSISTENT
    assert check(models, "Triage.", [part] + [whole] * 4)[0].verdict is not Verdict.CONSISTENT


def test_answers_that_are_all_cut_off_agree_on_nothing(models):
    assert check(models, "Triage.", [cut(WHOLE[:40])] * 5)[0].verdict is Verdict.UNSCORED
    early = cut('{"host": "a1", "verd')
    assert check(models, "Triage.", [early] * 5, decide=("verdict",))[0].verdict is Verdict.UNSCORED


def test_a_call_cut_off_before_its_arguments_has_no_vote(models):
    whole = Answer(tool_calls=(ToolCall("close", WHOLE),))
    part = Answer(tool_calls=(ToolCall("close", ""),), finish_reason="length")
    assert check(models, "Triage.", [whole] + [part] * 4)[0].verdict is Verdict.UNSCORED
