import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.console.pages.views.chart import verdict_chart
from sentinel.console.pages.views.conversation import conversation
from sentinel.console.pages.views.headline import Dispute, disputes
from sentinel.console.pages.views.marks import Highlight, passage, unsure_tokens
from sentinel.domain.answer import Token
from sentinel.review.cases.overview import PeriodCounts

WORDS = st.sampled_from([
    "role", "content", "type", "text", "tool_calls", "function", "name", "arguments", "source",
    "tool", "user", "tool_use", "tool_result", "image", "document", "url", "output", "id", "input",
])  # fmt: skip
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=15,
)


def whole(text):
    return "".join(run.text for run in text.runs)


def told(request):
    turns = conversation(request, 1000).turns
    return [
        (t.role, p.kind, p.name, " ".join(whole(p.body).split())) for t in turns for p in t.parts
    ]


_CALL = {"name": "whois", "arguments": '{"ip":1}'}
_PICTURE = "data:image/png;base64,AAAA"
CHAT = {
    "messages": [
        {"role": "system", "content": "Triage."},
        {"role": "user", "content": [{"type": "image_url", "image_url": {"url": _PICTURE}}]},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "function": _CALL}]},
        {"role": "tool", "tool_call_id": "c", "content": "ours"},
    ]
}
RESPONSES = {
    "instructions": "Triage.",
    "input": [
        {"role": "user", "content": [{"type": "input_image", "image_url": _PICTURE}]},
        {"type": "function_call", "call_id": "c"} | _CALL,
        {"type": "function_call_output", "call_id": "c", "output": "ours"},
    ],
}
_SOURCE = {"type": "base64", "media_type": "image/png", "data": "AAAA"}
_USE = {"type": "tool_use", "id": "c", "name": "whois", "input": {"ip": 1}}
ANTHROPIC = {
    "system": [{"type": "text", "text": "Triage."}],
    "messages": [
        {"role": "user", "content": [{"type": "image", "source": _SOURCE}]},
        {"role": "assistant", "content": [_USE]},
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "c", "content": "ours"}],
        },
    ],
}


@pytest.mark.parametrize("body", [CHAT, RESPONSES, ANTHROPIC])
def test_each_dialect_gives_the_same_conversation(body):
    assert [part[1:] for part in told(body)] == [
        ("text", "", "Triage."),
        ("media", "image", "inline image/png"),
        ("call", "whois", '{ "ip": 1 }'),
        ("result", "whois", "ours"),
    ]


def test_a_result_is_named_for_the_latest_call_with_its_id():
    turns = []
    for name in ("whois", "block"):
        turns.append({"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": name}}]})
        turns.append({"role": "tool", "tool_call_id": "c", "content": "ok"})
    results = [name for _, kind, name, _ in told({"messages": turns}) if kind == "result"]
    assert results == ["whois", "block"]


def test_a_plain_prompt_is_the_users_turn():
    assert told({"prompt": "Hi"}) == told({"input": "Hi"}) == [("user", "text", "", "Hi")]
    assert told({"prompt": [1, 2]}) == [("user", "other", "", "[1, 2]")]


@settings(max_examples=60)
@given(st.dictionaries(st.sampled_from(["messages", "input", "prompt", "system", "tools"]), JSON))
def test_any_json_is_a_conversation(body):
    """Whatever surrounds it, the last question is shown as the user's."""
    assert all(turn.role for turn in conversation(body, 50).turns)
    for key in ("messages", "input"):
        earlier = body.get(key) if isinstance(body.get(key), list) else [body.get(key)]
        rest = {name: value for name, value in body.items() if name != "messages"}
        asked = rest | {key: [*earlier, {"role": "user", "content": "Why?"}]}
        assert told(asked)[-1] == ("user", "text", "", "Why?")


@pytest.mark.parametrize(
    "body",
    [
        {"messages": [{"role": "user", "content": [{"type": "new", "note": "zebra"}]}]},
        {"messages": [{"role": "user", "content": "Hi", "note": "zebra"}]},
        {"messages": [{"role": "assistant", "tool_calls": ["zebra"]}]},
        {"system": "Hi", "messages": [{"role": "user", "content": [{"note": "zebra"}]}]},
        {"input": [{"type": "new", "note": "zebra"}]},
        {"prompt": {"id": "stored", "variables": {"animal": "zebra"}}},
        {"prompt": ["Hi", "zebra"]},
    ],
)
def test_what_no_dialect_knows_is_still_shown(body):
    assert [text for *_, text in told(body) if "zebra" in text]


def test_nesting_beyond_the_stack_is_named():
    deep = []
    for _ in range(5000):
        deep = [deep]
    assert "too deeply nested" in told({"messages": [{"role": "user", "content": deep}]})[0][3]


@settings(max_examples=60)
@given(st.dictionaries(st.text(max_size=4), JSON))
def test_indenting_json_keeps_its_value_and_its_marks(value):
    text = json.dumps(value | {"the key": "marked"}, separators=(",", ":"))
    start = text.rindex("marked")
    shown = passage(text, None, [Highlight(start, start + 6, "unsure", "")])
    assert json.loads(whole(shown)) == json.loads(text)
    assert [run.text for run in shown.runs if run.kinds] == ["marked"]


def test_tokens_are_marked_only_where_they_spell_the_text():
    tokens = [Token("<think>no</think>", -3.0), Token(" It is", -0.1), Token(" safe", -2.0)]
    assert [(m.start, m.end) for m in unsure_tokens("It is safe", tokens)] == [(6, 10)]
    assert list(unsure_tokens("It is [redacted]", tokens)) == []


def test_headlines_are_read_as_votes():
    headline = "verdict: malicious 3, benign 2; host unanimous"
    assert disputes(headline) == [Dispute("verdict", (("malicious", 3), ("benign", 2)))]
    headline = '1 of 3 answers say "Yes; do, now 1"; others: "No" 2'
    assert disputes(headline) == [Dispute("", (('"Yes; do, now 1"', 1), ('"No"', 2)))]
    headline = '1 of 3 answers say "So a file we saw is bad"; others: "So a file we saw is ok" 2'
    assert disputes(headline)[0].votes == (('"…we saw is bad"', 1), ('"…we saw is ok"', 2))
    plain = "too few usable answers: 2 of the 3 needed"
    assert disputes(plain) == [Dispute(plain)]


@given(st.lists(st.integers(0, 10**9), min_size=1, max_size=40))
def test_bars_stay_inside_the_chart(totals):
    periods = [
        PeriodCounts(start=i * 3600, consistent=n, unscored=n // 3) for i, n in enumerate(totals)
    ]
    chart = verdict_chart(periods, 3600)
    assert 2 <= len(chart.axis.ticks) <= 5 and chart.labels
    assert all(0 <= one.y <= 100 for bar in chart.bars for one in bar.segments)


@pytest.mark.parametrize(
    "block",
    [
        {"type": "file_search_call", "results": [{"text": "INJECTED"}]},
        {"type": "document", "source": {"type": "content", "content": [{"text": "INJECTED"}]}},
    ],
)
def test_retrieved_text_is_shown_and_not_taken_for_a_file(block):
    request = {"messages": [{"role": "user", "content": [block]}]}
    assert "INJECTED" in repr(conversation(request, 10_000))
