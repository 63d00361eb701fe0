import io
import json

import pytest

from benchmarks.audit.scripted import inputs
from sentinel.audit.suites.reword import SUITE
from sentinel.domain.answer import Answer
from sentinel.domain.errors import SentinelError
from sentinel.offline.export import write_json_lines

ASKED = [{"role": "user", "content": "Is it bad?"}]
SYSTEM = {"role": "system", "content": "Triage."}


@pytest.fixture
def build(tmp_path):
    def from_rows(*rows, name="requests.jsonl", **options):
        path = tmp_path / name
        path.write_text("\n".join(r if isinstance(r, str) else json.dumps(r) for r in rows))
        audit = SUITE.build(SUITE.options(**options), inputs(data=[path]))
        return [case.data for case in audit.experiments[0].cases], " ".join(audit.notes)

    return from_rows


@pytest.mark.parametrize(
    "row",
    [
        {"id": 1, "request": {"messages": [SYSTEM, *ASKED]}, "choices": []},
        {"custom_id": "a", "body": {"model": "m", "messages": [SYSTEM, *ASKED]}},
        {"messages": [SYSTEM, *ASKED], "correct": True},
        {"model": "m", "system": "Triage.", "messages": ASKED},
        {"model": "m", "instructions": "Triage.", "input": "Is it bad?"},
        {"request": {"instructions": "Triage.", "input": ASKED}},
        {"Prompt": "Is it bad?", "System prompt": "Triage.", "reasoning": "Ours.", "thread": 7},
        {"id": "a", "prompt": [SYSTEM, *ASKED]},
    ],
)
def test_every_shape_gives_the_same_request(build, row):
    [request], _ = build(row)
    assert (request.messages, request.options) == ([SYSTEM, *ASKED], {"max_tokens": 512})


def test_a_training_files_answer_is_not_sent_but_a_prefill_is(build):
    turns = [*ASKED, {"role": "assistant", "content": "No"}]
    [example, prefilled], notes = build({"messages": turns}, {"model": "m", "messages": turns})
    assert (example.messages, prefilled.messages) == (ASKED, turns)
    assert "1 conversation(s) end with their answer" in notes


def test_an_export_is_read(build):
    out = io.StringIO()
    case = {"request": {"system": "Triage.", "messages": ASKED}, "choices": [Answer("No.")]}
    write_json_lines([case], out)
    assert build(out.getvalue())[0][0].messages == [SYSTEM, *ASKED]


def test_a_sheet_gives_numbers_as_numbers(build):
    rows = "prompt,temperature,max_tokens", "First?,0.5,30", "Second?,,"
    found, _ = build(*rows, name="requests.csv")
    assert [one.options for one in found] == [
        {"temperature": 0.5, "max_tokens": 30},
        {"max_tokens": 512},
    ]


def test_only_what_shapes_the_answer_is_sent_again(build):
    kept = {
        "tools": [{"type": "function", "function": {"name": "block"}}],
        "tool_choice": "required",
        "temperature": 0,
        "max_completion_tokens": 9,
    }
    dropped = {"stream": True, "n": 3, "seed": 1, "store": True, "api_key": "sk-secret"}
    [request], notes = build({"request": {"messages": ASKED} | kept | dropped})
    assert request.options == kept
    assert notes == "These keys of the requests were not sent: `api_key`."


def test_what_is_left_out_is_counted(build):
    picture = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:"}}]}]
    found, notes = build(
        {"messages": ASKED},
        {"messages": ASKED, "seed": 2},
        {"model": "m", "input": "a", "tools": [{"type": "web_search"}]},
        {"system": "s", "messages": ASKED, "tools": [{"type": "web_search_20250305"}]},
        {"model": "m", "input": "b", "previous_response_id": "resp_1"},
        {"messages": picture},
    )
    assert len(found) == 1
    assert "2 of 6 requests left out: unsafe to repeat" in notes
    assert notes.count("1 of 6") == 3


def test_only_the_last_user_text_is_reworded(build):
    picture = {"type": "image_url", "image_url": {"url": "data:"}}
    last = {"role": "user", "content": [{"type": "text", "text": "This?"}, picture]}
    result = {"role": "tool", "content": "clean", "tool_call_id": "1"}
    [request], _ = build({"messages": [SYSTEM, *ASKED, last, result]}, system="Be strict.")
    assert request.saying("That?") == [
        {"role": "system", "content": "Be strict."},
        *ASKED,
        {"role": "user", "content": [{"type": "text", "text": "That?"}, picture]},
        result,
    ]
    assert request.text == "This?"


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ({"request": "hello"}, "line 1: `request` should be JSON"),
        ({"request": {"model": "m"}}, "line 1: the request has no `messages`"),
        ({"messages": [1]}, "line 1: `messages` should be a list of objects"),
        ({"prompt": " "}, "line 1: `prompt` is empty"),
        ({"prompt": "a", "temperature": "hot"}, "`temperature` should be a number, not 'hot'"),
        ({"messages": ASKED, "web_search_options": {}}, "no request can be reworded"),
    ],
)
def test_a_bad_row_is_named(build, row, problem):
    with pytest.raises(SentinelError, match=problem):
        build(row)
