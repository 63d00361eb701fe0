"""What is sent for a definition, and what is refused before anything is."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.audit.scripted import inputs, said
from sentinel.audit.custom.template import Template
from sentinel.domain.errors import SentinelError
from tests.audit.custom.support import audit, load

WORDS = "outcomes: {x: words}\n"
CASES = "cases: [a, b]\n"
BASE = CASES + WORDS


def test_json_stays_and_a_cases_text_is_not_expanded(tmp_path):
    text = r"""
prompt: '{"a":{"n":{{ N }}}} \{{n}} {{Alert Text}}'
cases: [{alert-text: '{{n}} \1 {{tone}}', n: 3}]
conditions: {only: {vars: {alert_text: "<{{alert_text}}>"}}}
"""
    _, (ask,) = audit(tmp_path, text + WORDS, "ok")
    assert said(ask) == r'{"a":{"n":3}} {{n}} <{{n}} \1 {{tone}}>'


@settings(max_examples=50)
@given(st.recursive(st.text('a "\\'), lambda v: st.dictionaries(st.text("a"), v, max_size=2)))
def test_any_json_passes_through_a_template(value):
    source = json.dumps(value, separators=(",", ":"))
    assert Template.read(source + "{{v}}").fill({"v": "{{v}}"}) == source + "{{v}}"


def test_a_condition_changes_only_what_it_names(tmp_path):
    text = """
cases: [{q: one}]
defaults: {tone: calm}
system: Be {{tone}}.
prompt: "{{q}}"
request: {temperature: 0.70, top_k: 5}
conditions:
  plain:
  rude: {vars: {tone: rude}, request: {temperature: null, max_completion_tokens: 9}}
  bare: {system: "", prompt: "{{q}}?", endpoint: other}
"""
    _, asks = audit(tmp_path, text + WORDS, "ok")
    sent = {said(ask, 0): (ask.endpoint, ask.body | {"messages": said(ask)}) for ask in asks}
    usual = {"messages": "one", "temperature": 0.7, "top_k": 5, "max_tokens": 256}
    assert sent == {
        "Be calm.": (None, usual),
        "Be rude.": (None, {"messages": "one", "top_k": 5, "max_completion_tokens": 9}),
        "one?": ("other", usual | {"messages": "one?"}),
    }


def test_a_written_reply_stands_for_the_models(tmp_path):
    text = "cases: [c]\nturns: [a, assistant: b, '{{prompt}}', user: e]\n"
    _, asks = audit(tmp_path, text + WORDS, "d")
    assert ["".join(m["content"] for m in ask.body["messages"]) for ask in asks] == ["abc", "abcde"]


def test_cases_lie_beside_the_file_unless_data_replaces_them(tmp_path):
    (tmp_path / "own.csv").write_text("Prompt\nown\n")
    (tmp_path / "other.txt").write_text("other\n")
    text = "cases: own.csv\n" + WORDS
    assert [said(ask) for ask in audit(tmp_path, text, "ok")[1]] == ["own"]
    _, asks = audit(tmp_path, text, "ok", data=[tmp_path / "other.txt"], samples=2)
    assert [said(ask) for ask in asks] == ["other", "other"]


def test_the_name_comes_from_the_files(tmp_path):
    assert load(tmp_path, BASE, "My Audit (2).yml").name == "my-audit-2"
    with pytest.raises(SentinelError, match="`rules` is a built-in audit"):
        load(tmp_path, BASE, "rules.yaml")


def bomb(shape):
    levels = (f"a{n + 1}: &a{n + 1} {shape.replace('*', f'*a{n}')}\n" for n in range(40))
    return "a0: &a0 {k: v}\n" + "".join(levels)


REFUSED = [
    (CASES, "outcomes: Field required"),
    (WORDS, "there are no `cases`"),
    (BASE + "promt: x", "promt: unknown setting; the nearest known one is prompt"),
    (BASE + "conditions: {a: {var: {}}}", "conditions.a.var: .* is vars"),
    (BASE + "conditions: [a, b]", "conditions: should be a section"),
    (BASE + "request: {temprature: 0}", "nearest known one is temperature"),
    (BASE + "request: {shared: true}", "`shared` cannot be set"),
    (BASE + "name: ../up", "name: should be up to 63"),
    (BASE + "prompt: {{prompt}}", "line 3: .*put quotes round"),
    (BASE + "prompt: '{prompt}'", "every case would get one prompt"),
    (BASE + "prompt: '{{prompt}} {{promt}}'", r"cases\[0\]: nothing gives {{promt}} .*`prompt`"),
    (WORDS + "cases: [{prompt: a}, {prompt: ' '}]", r"cases\[1\]: `prompt` is empty"),
    (BASE + "conditions: {a: {vars: {tone: x}}}", "no template uses `tone`"),
    (BASE + "baseline: plan", "no condition is named plan; the nearest is plain"),
    (BASE + "contrasts: {c: [plain, plain]}", "two different conditions"),
    (BASE + "turns: [a, assistant: b]", "should be the user's"),
    (BASE + "by: model", "a label of the report's own"),
    (BASE + "by: team", "`by` needs a column `team`"),
    (CASES + "outcomes: {failed: words}", "outcomes.failed: .* name other figures"),
    (CASES + "outcomes: {x_change: words}", "name other figures"),
    (CASES + "outcomes: {Is-OK: words}", "a lower-case letter"),
    (CASES + "outcomes: {x: length}", "should be 'refusal', "),
    (CASES + "outcomes: {x: {field: a}}", "needs one of"),
    (CASES + "outcomes: {x: {regex: a, judge: b}}", "has both"),
    (CASES + "outcomes: {x: {measure: words, equals: 3}}", "`equals` stands alone"),
    (CASES + "outcomes: {x: {measure: words, turn: 2}}", "gives 1 answer"),
    (CASES + "outcomes: {x: {choice: [a, A]}}", "for two options"),
    (CASES + "outcomes: {x: {choice: [a, b], equals: c}}", "'c' is none of the options"),
    (CASES + "outcomes: {x: {choice: [a, c], equals: '{{prompt}}'}}", r"\[1\].*'b' is none"),
    (CASES + "outcomes: {x: {measure: number, equals: '{{prompt}}'}}", "not a number"),
    (CASES + "outcomes: {x: {measure: number, equals: nan}}", "should be a number"),
    (CASES + "outcomes: {x: {regex: '('}}", "no regular expression"),
    (CASES + "outcomes: {x: {regex: '((a{999}){999}){999}'}}", "100,000 repeats"),
    (f"{WORDS}cases: [{'a' * 99_000}]\nprompt: '{'{{prompt}}' * 99}'", "limit of 8 MiB"),
    (bomb("[*, *]"), "aliases expand to over the limit"),
    (bomb("{<<: [*, *]}"), "aliases expand to over the limit"),
    ("cases: &a [*a]", "nested too deeply"),
]


@pytest.mark.parametrize(("text", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_a_mistake_is_named_before_any_call(tmp_path, text, cause):
    with pytest.raises(SentinelError, match=f"mine.yaml.*{cause}"):
        suite = load(tmp_path, text)
        suite.build(suite.options(), inputs())


def test_too_many_groups_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text("prompt,id\n" + "".join(f"p,{n}\n" for n in range(5000)))
    with pytest.raises(SentinelError, match="fewer groups in `by`"):
        audit(tmp_path, "cases: a.csv\nby: id\n" + WORDS, "ok")
