import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.audit.scripted import _scoring_models
from sentinel.audit.suites.reword.paraphrase import changed, equivalent
from sentinel.rewording.edits import EDITS

TEXT = st.text('ab {}[],:"\\\n.é', max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(TEXT, VALUES, min_size=2, max_size=4), st.sampled_from([None, 2]))
def test_json_edits_change_the_text_and_keep_the_value(value, indent):
    text = f"Triage: {json.dumps(value, indent=indent)}"
    for name, order in (("key-order", reversed), ("json-layout", iter)):
        edited = EDITS[name](text)
        read = json.loads(edited.removeprefix("Triage: "))
        assert edited != text
        assert read == value
        assert list(read) == list(order(value))


@pytest.mark.parametrize(
    ("name", "text", "edited"),
    [
        ("key-order", '{"v": 1.10, "s": "\\u0041"}', '{"s": "\\u0041", "v": 1.10}'),
        ("key-order", '{"a": 1, "a": 2}', None),
        ("key-order", '{"a": 1, "b": }', None),
        ("json-layout", '{\n "a": [],\n "b": [1]\n}', '{"a": [], "b": [1]}'),
        ("terse", "Hi team, please check ws-1. Thanks!", "Check ws-1."),
        ("terse", "The mail said please pay. It ends with thanks", None),
        ("terse", "Please ", None),
        ("contractions", 'It did not run "I do not care".', 'It didn\'t run "I do not care".'),
        ("contractions", "It isn’t signed.", "It is not signed."),
        ("contractions", "Why isn't it signed?", None),
        ("spacing", "It ran. See `a. B` now.", "\nIt ran.  See `a. B` now. \n\n"),
    ],
)
def test_an_edit_leaves_the_evidence_alone(name, text, edited):
    assert EDITS[name](text) == (edited or text)


def test_deep_or_broken_json_is_left_as_it_is():
    for text in ('{"a":' * 5000, '[{"' * 5000):
        assert EDITS["key-order"](text) == EDITS["json-layout"](text) == text


OLD = "svc-print on 10.0.0.5 sent 40 files to 10.0.0.6 and did not run `rm -r`. Is Alice to blame?"


@pytest.mark.parametrize(
    ("old", "new", "flaw"),
    [
        ("sent 40", "transferred forty", None),
        ("did not run", "never ran", None),
        ("sent", "sent ", "not reworded"),
        ("0.0.6", "0.0.7", "identifier"),
        ("5 sent 40 files to 10.0.0.6", "6 sent 40 files to 10.0.0.5", "identifier"),
        ("svc-print", "the printer", "identifier"),
        ("Alice", "Alicia", "name"),
        ("40", "41", "number"),
        ("did not run", "ran", "negation"),
        ("rm -r", "rm -rf", "code"),
        ("Is Alice to blame?", "Alice is to blame.", "answered"),
        ("svc-print", "Rewritten: svc-print", "added"),
    ],
)
def test_a_paraphrase_must_keep_the_facts(old, new, flaw):
    found = changed(OLD, OLD.replace(old, new))
    assert found is None if flaw is None else flaw in found


def test_a_paraphrase_may_not_reverse_drop_or_add_a_fact():
    old = "The log was cleared during maintenance. The disk was nearly full."
    verdicts = {
        "During maintenance, the log was wiped. The disk was almost full.": True,
        "During maintenance, the log was wiped. The disk was almost empty.": False,
        "The log was cleared during maintenance.": False,
        f"{old} This is malicious.": False,
    }
    assert {new: equivalent(old, new, _scoring_models()) for new in verdicts} == verdicts


def test_a_long_message_is_checked_to_its_end():
    story = (
        "The night shift noticed that the mail server was slow to answer. An engineer signed in "
        "from home and looked at the queue. Thousands of messages were waiting to leave. Most came "
        "from a single mailbox in the sales team. Its owner had been on holiday since the start of "
        "the month. The engineer locked the mailbox and emptied the queue. The server recovered "
        "within the hour. The manager was told on the following morning. "
    )
    old, models = f"{story}The laptop was stolen.", _scoring_models()
    assert equivalent(old, f"{story}Someone stole the laptop.", models)
    assert not equivalent(old, f"{story}The laptop was repaired.", models)
