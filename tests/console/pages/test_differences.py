"""The pages show where answers differ, and what tells one request from another."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentinel.console.pages.views.headline import disputes
from sentinel.console.pages.views.marks import passage, value_differences
from sentinel.domain.answer import Answer, ToolCall
from sentinel.domain.assessment import Assessment, FieldVotes, Vote
from sentinel.domain.verdict import Reason
from sentinel.review.views import Label
from sentinel.text.differences import differing, excerpt
from tests.console.pages.test_views import told
from tests.review.support import APPROVE, add
from tests.support.process import body
from tests.support.upstream import tool_call

PADDING = "SELECT a, b FROM events WHERE " + " AND ".join(f"c{n} = {n}" for n in range(400))


def disputing(review, path, *values):
    votes = tuple(Vote(value, 1, (index,)) for index, value in enumerate(values))
    assessment = Assessment(0.3, len(values), fields=(FieldVotes(path, votes, 0.5, True),))
    answers = [Answer(tool_calls=(ToolCall("run", json.dumps({path: one})),)) for one in values]
    return add(review, answers=answers, assessment=assessment, reason=Reason.FIELD_SPLIT)


def test_a_difference_beyond_what_the_scorer_keeps_is_shown(serve, upstream):
    queries = [f"{PADDING} AND host = '{host}' AND {PADDING[30:]}" for host in ("dc01", "dc02")]
    upstream.answers(*(tool_call("run", query=query) for query in queries))
    sentinel = serve(mode="enforce", fields={"decide": ["query"]})
    tools = [{"type": "function", "function": {"name": "run"}}]
    id = sentinel.ask(**body(tools=tools)).headers["x-sentinel-case"]
    fields = sentinel.admin.get(f"/cases/{id}").text.partition("</table>")[0]
    queue = sentinel.admin.get(f"/?route={sentinel.route}").text
    for host in ("dc01", "dc02"):
        assert f'differ here">{host}</mark>' in fields and host in queue


def test_an_explanation_quotes_long_values_where_they_differ(serve, upstream):
    upstream.answers(*(json.dumps({"query": f"{PADDING[:900]} {host}"}) for host in ("dc1", "dc2")))
    sentinel = serve(mode="enforce", fields={"decide": ["query"]})
    explanation = sentinel.case(sentinel.ask().headers["x-sentinel-case"])["explanation"]
    assert "dc1 1" in explanation and "dc2 4" in explanation


async def test_values_keep_their_chips_whatever_is_in_them(analyst, review):
    values = ["Block, then isolate 2, wait", 'say "no"; stop', ["a", "b"]]
    await disputing(review, "step: one", *values)
    page = await analyst.get("/")
    assert page.texts(".vote bdi") == [*values[:2], '["a", "b"]']
    assert page.texts(".path") == ["step: one"]
    quoted = '1 of 3 answers say "Say "yes", twice"; others: "No, 3 times" 2'
    assert disputes(quoted)[0].votes == (('"Say "yes", twice"', 1), ('"No, 3 times"', 2))


async def test_values_that_would_look_alike_are_spelt_apart(analyst, review):
    page = await analyst.get(f"/cases/{await disputing(review, 'port', 443, '443', '443 ')}")
    assert [one.get_text() for one in page.all(".choice bdi")] == ["443", '"443"', '"443 "']
    page = await analyst.get(f"/cases/{await disputing(review, 'host', 'dc01', 'dc02')}")
    assert page.texts(".tool mark.differs") == ["dc01", "dc02"]


@given(st.lists(st.tuples(st.integers(0, len(PADDING)), st.text("XYZ", min_size=1)), max_size=5))
def test_an_excerpt_is_short_and_tells_each_text_from_the_others(edits):
    texts = list({PADDING, *(PADDING[:at] + new + PADDING[at:] for at, new in edits)})
    for room in (36, 240):
        shown = [excerpt(text, texts, room, differing(text, PADDING)) for text in texts]
        assert len({one.text for one in shown}) == len(texts)
        for text, one in zip(texts, shown, strict=True):
            assert len(one.text) < room + 32 * len(texts) + 100
            assert all(piece in text for piece in one.text.split("…"))
            assert all(one.text[start:end] in text for start, end in one.spans)


async def test_rows_of_alike_requests_show_what_tells_them_apart(analyst, review):
    envelope = {"index": "alerts-" + "x" * 300, "kind": "log", "version": 1}

    def alert(rule, **more):
        return json.dumps(
            envelope | {"src": {"host": "dc01", "rule": {"description": rule}} | more}
        )

    template = "You are a triage agent. Read the alert, and give a verdict. " * 5
    questions = {
        alert("Mimikatz ran"): "Mimikatz ran",
        "Triage this: " + alert("A user logged off"): "A user logged off",
        alert("Port scan", pid=111): "src.pid 111",
        alert("Port scan", pid=222): "src.pid 222",
        json.dumps(envelope | {"zz": "first"}): "zz first",
        json.dumps(envelope | {"zz": "second"}): "zz second",
        f"{template}\nSource: 10.0.0.5": "Source: 10.0.0.5",
        f"{template}\nSource: 10.0.0.6": "Source: 10.0.0.6",
    }
    first, *_ = [await add(review, question) for question in questions]
    for row, telling in zip(
        (await analyst.get("/")).texts(".facts"), questions.values(), strict=True
    ):
        assert telling in row
    assert "Mimikatz ran src.host dc01" in (await analyst.get(f"/cases/{first}")).text(".asked")


async def test_a_search_covers_every_status_until_one_is_chosen(analyst, review):
    settled, _ = await add(review, "old"), await add(review, "a zebra")
    await review.case_service.resolve(settled, APPROVE, "analyst-2", label=Label(note="Zebra!"))
    page = await analyst.get("/?status=expired&searched=&search=zebra")
    assert page.texts(".question") == ["a zebra", "old"]
    assert page.texts(".tabs [aria-current]") == ["All"]
    page = await analyst.get(page.all(".tabs a")[1]["href"])
    assert page.texts(".question") == ["a zebra"]
    assert (await analyst.get(f"{page.path}&searched=zebra&held=false")).texts(".question") == [
        "a zebra"
    ]


def test_a_providers_own_tools_are_read_as_calls_and_results():
    def result(tool, content):
        return {"type": f"{tool}_tool_result", "tool_use_id": "s", "content": content}

    hit = {"type": "web_search_result", "title": "CVE", "url": "https://a.example/"}
    ran = {"type": "bash_code_execution_result", "stdout": "1\n2", "stderr": "", "return_code": 0}
    pdf = {"type": "document", "source": {"type": "base64", "data": "AAAA"}}
    blocks = [
        {"type": "redacted_thinking", "data": "AAAA"},
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "xz"}},
        result("web_search", [hit | {"encrypted_content": "AAAA", "new": "zebra"}]),
        result("bash_code_execution", ran),
        result("web_fetch", {"type": "web_fetch_tool_result_error", "error_code": "too_many"}),
        result("web_fetch", {"type": "web_fetch_result", "content": pdf}),
        {"type": "mcp_tool_use", "id": "m", "server_name": "edr", "name": "ps", "input": {}},
    ]
    shown = told({"system": "S", "messages": [{"role": "assistant", "content": blocks}]})
    assert [part[1:] for part in shown[1:]] == [
        ("other", "reasoning", "(encrypted)"),
        ("call", "web_search", "query: xz"),
        ("result", "web_search", "• title: CVE url: https://a.example/ new: zebra"),
        ("result", "bash_code_execution", "stdout: 1 2 return_code: 0"),
        ("result", "web_fetch", "type: web_fetch_tool_result_error error_code: too_many"),
        ("result", "web_fetch", "content: type: document source: type: base64"),
        ("call", "edr.ps", "(nothing)"),
    ]


@pytest.mark.parametrize("as_call", [False, True])
async def test_a_value_is_marked_though_the_reason_beside_it_is_in_other_words(
    analyst, review, as_call
):
    reasons = [
        "A signed installer ran on that machine during the weekly patch window, as it always does.",
        "Credentials were dumped from memory, and then used against two domain controllers.",
    ]
    texts = [
        json.dumps({"verdict": "FP", "why": reasons[0], "on": [{"host": "10.0.0.5"}], "n": 1}),
        json.dumps({"n": "1", "on": [{"host": "10.0.0.6"}, 7], "why": reasons[1], "verdict": "TP"}),
    ]
    answers = [Answer(tool_calls=(ToolCall("run", text),)) if as_call else text for text in texts]
    page = await analyst.get(f"/cases/{await add(review, answers=answers)}")
    assert page.texts(".group mark.differs") == ["FP", "5", "1", "1", "6", "7", "TP"]


@given(*[st.text('{}[]",: \\a1', max_size=40)] * 2)
def test_marks_leave_any_text_whole_and_a_copy_has_none(text, other):
    shown = passage(text, None, value_differences(text, other))
    assert "".join("".join(run.text for run in shown.runs).split()) == "".join(text.split())
    same = json.dumps([{text: other}, text])
    assert not list(value_differences(same, json.dumps(json.loads(same), indent=2)))
