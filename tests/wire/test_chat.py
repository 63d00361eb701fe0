"""Chat Completions, and each way in which a compatible server deviates from it."""

import json
import random
from itertools import pairwise

import pytest

from sentinel.domain.answer import Question, Token, ToolCall, Usage
from sentinel.wire import CHAT
from sentinel.wire.chat.reply import read_choice
from sentinel.wire.chat.rewrite import write_choice
from sentinel.wire.dialect import Draw
from sentinel.wire.document import ErrorReply, WireError
from sentinel.wire.reading import read_document
from tests.support.dialects import SCHEMA
from tests.support.process import body
from tests.support.upstream import USAGE, choice, chunk, completion, event

HELLO, STOP, DONE = chunk({"role": "assistant", "content": "4"}), chunk({}, "stop"), b"[DONE]"
FAILURE = {"error": {"code": 502, "message": "CANARY"}}


def streamed(*chunks):
    return CHAT.read_reply(read_document(CHAT, b"".join(map(event, chunks)), {}))


def calling(*calls):
    return streamed(*(chunk({"tool_calls": [call]}) for call in calls), STOP)


def function(name=None, arguments=None, **fields):
    return {"function": {"name": name, "arguments": arguments}} | fields


@pytest.mark.parametrize("ending", [[STOP, DONE], [STOP], [DONE], [STOP, DONE, b"junk"]])
def test_either_end_mark_is_enough(ending):
    assert streamed(HELLO, *ending).answer.text == "4"


@pytest.mark.parametrize(
    "ending", [[], [FAILURE], [FAILURE, DONE], [chunk({}, "error")], [chunk({}, **FAILURE), DONE]]
)
def test_a_stream_that_is_cut_or_fails_halfway_is_no_answer_and_no_plain_error(ending):
    with pytest.raises(WireError) as caught:
        streamed(HELLO, *ending)
    assert not isinstance(caught.value, ErrorReply)
    assert "CANARY" not in str(caught.value)


def test_an_error_under_status_200_is_the_upstreams_own():
    with pytest.raises(ErrorReply):
        streamed(FAILURE)
    with pytest.raises(ErrorReply):
        CHAT.read_reply(FAILURE)


@pytest.mark.parametrize(
    ("last", "cached"),
    [
        ({"usage": USAGE | {"prompt_tokens_details": {"cached_tokens": 8}}}, 8),
        ({"usage": USAGE | {"prompt_cache_hit_tokens": 8}}, 8),
        ({"x_groq": {"usage": USAGE}}, 0),
    ],
)
def test_usage_comes_in_a_chunk_without_choices(last, cached):
    reply = streamed(HELLO, STOP, {"choices": []} | last, {"choices": [], "usage": None}, DONE)
    assert reply.usage == Usage(20, 5, cached)


def test_azures_filter_chunks_keep_the_id_and_the_finish_reason():
    late = {"id": "", "choices": [{"index": 0, "finish_reason": None}]}
    reply = streamed({"id": "", "choices": []}, HELLO, STOP, late)
    assert (reply.document["id"], reply.answer.finish_reason) == ("chatcmpl-1", "stop")


@pytest.mark.parametrize("key", ["reasoning", "reasoning_content"])
def test_reasoning_deltas_are_kept_apart(key):
    answer = streamed(chunk({key: "h"}), chunk({key: "m"}), HELLO, STOP).answer
    assert (answer.reasoning, answer.text) == ("hm", "4")


def test_content_may_come_as_parts_and_as_text():
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "1"}]
    assert streamed(chunk({"content": parts}), HELLO, STOP).answer.text == "14"


def test_interleaved_choices_stay_apart():
    other = {"choices": [{"index": 1, "delta": {"content": "5"}}]}
    documents = CHAT.split_choices(streamed(other, HELLO, other, HELLO, STOP).document)
    assert [CHAT.read_reply(one).answer.text for one in documents] == ["44", "55"]


def test_interleaved_tool_calls_are_joined_by_index():
    reply = calling(
        function("a", '{"x"', index=0, id="1"),
        function("b", "{}", index=1, id="2"),
        function("a", ": 1}", index=0),
    )
    assert reply.answer.tool_calls == (ToolCall("a", '{"x": 1}'), ToolCall("b", "{}"))


HABITS = {
    "index": {
        "own": lambda call, fragment: {"index": call},
        "always 0": lambda call, fragment: {"index": 0},
        "rising": lambda call, fragment: {"index": fragment},
        "none": lambda call, fragment: {},
    },
    "id": {
        "first": lambda call, first: {"id": f"call_{call}"} if first else {},
        "repeated": lambda call, first: {"id": f"call_{call}"},
        "shared": lambda call, first: {"id": "call"} if first else {},
        "empty": lambda call, first: {"id": ""},
    },
}


@pytest.mark.parametrize("index", HABITS["index"])
@pytest.mark.parametrize("id", HABITS["id"])
def test_calls_are_told_apart_however_a_server_numbers_their_fragments(index, id):
    chance = random.Random(f"{index} {id}")
    for _ in range(50):
        wanted = [
            ToolCall(chance.choice(["look_up", "close_alert"]), json.dumps({"id": {"n": n}}))
            for n in range(chance.randint(1, 4))
        ]
        fragments = []
        for number, call in enumerate(wanted):
            cuts = sorted(chance.sample(range(1, len(call.arguments)), chance.randint(0, 3)))
            for start, end in pairwise([0, *cuts, None]):
                marks = HABITS["index"][index](number, len(fragments))
                marks |= HABITS["id"][id](number, start == 0)
                name = None if start else call.name
                fragments.append(function(name, call.arguments[start:end], **marks))
        assert calling(*fragments).answer.tool_calls == tuple(wanted)


@pytest.mark.parametrize("indices", [(0, 0, 0), (0, 1, 2), (None, None, None)])
def test_a_server_may_repeat_the_id_and_the_name_in_every_fragment(indices):
    parts = zip(("", '{"x"', ": 1}"), indices, strict=True)
    reply = calling(*(function("a", text, index=index, id="1") for text, index in parts))
    assert reply.answer.tool_calls == (ToolCall("a", '{"x": 1}'),)


def test_interleaved_calls_under_one_index_are_joined_by_id():
    reply = calling(
        function("a", "", index=0, id="1"),
        function("a", "", index=0, id="2"),
        function(None, "[1]", index=0, id="1"),
        function(None, "[2]", index=0, id="2"),
    )
    assert reply.answer.tool_calls == (ToolCall("a", "[1]"), ToolCall("a", "[2]"))


def test_a_name_in_pieces_is_joined_as_the_sdk_joins_it():
    reply = calling(
        function("close", "", index=0, id="1"),
        function("_al", "", index=0),
        function("ert", "{}", index=0),
        function("look_up", "{}", index=0),
    )
    assert reply.answer.tool_calls == (ToolCall("close_alert", "{}"), ToolCall("look_up", "{}"))


def test_geminis_filter_is_a_refusal_whatever_its_cause():
    answer = read_choice({"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"})
    assert (answer.refusal, answer.finish_reason) == (True, "content_filter")


def test_thinking_that_shows_only_in_the_total_counts_as_output():
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 215}
    assert CHAT.read_reply(completion("4") | {"usage": usage}).usage.output_tokens == 205


@pytest.mark.parametrize("ids", [("1", "2"), ("", "")])
def test_geminis_calls_have_no_index_and_their_extra_content_survives(ids):
    extra = {"google": {"thought_signature": "sig"}}
    first = function("a", "{", id=ids[0], extra_content=extra)
    reply = calling(first, function(None, "}"), function("a", "{}", id=ids[1]))
    assert reply.answer.tool_calls == (ToolCall("a", "{}"),) * 2
    again = read_document(CHAT, CHAT.write_stream({}, reply.document), {})
    assert again["choices"][0]["message"]["tool_calls"][0]["extra_content"] == extra


@pytest.mark.parametrize(
    "message",
    [
        {"tool_calls": [function("f", {"x": 1})]},
        {"tool_calls": [{"custom": {"name": "f", "input": '{"x":1}'}}]},
        {"function_call": {"name": "f", "arguments": '{"x":1}'}},
    ],
)
def test_each_form_of_a_call_is_read(message):
    assert read_choice(choice(message)).tool_calls == (ToolCall("f", '{"x":1}'),)


def test_a_refusal_has_its_own_delta_and_logprobs():
    logprobs = {"content": None, "refusal": [{"token": "No", "logprob": -1}]}
    answer = streamed(chunk({"refusal": "No"}, logprobs=logprobs), STOP).answer
    assert (answer.refusal, answer.text, answer.tokens) == (True, "No", (Token("No", -1),))


def test_filtered_output_is_a_refusal_but_empty_output_is_no_answer():
    assert read_choice({"finish_reason": "content_filter"}).refusal
    assert not read_choice(choice(None) | {"logprobs": {"content": []}}).usable


@pytest.mark.parametrize("value", [-9999, None, float("-inf"), float("nan"), 3, "-1", True])
def test_a_placeholder_is_no_logprob(value):
    entry = {"token": "4", "logprob": value}
    entry["top_logprobs"] = [{"logprob": -2}, dict(entry), {"logprob": 1e-7}]
    [token] = read_choice(choice("4") | {"logprobs": {"content": [entry]}}).tokens
    assert token == Token("4", None, (0, -2))


def test_the_question_is_the_last_user_turn_and_a_long_one_is_shortened():
    turns = [("system", "Triage."), ("user", [{"type": "text", "text": "Why?"}]), ("tool", "42")]
    request = {
        "messages": [{"role": role, "content": content} for role, content in turns],
        "response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMA}},
        "tools": [{"type": "function", "function": {"name": "f", "parameters": SCHEMA}}],
    }
    assert CHAT.read_request(request).question == Question(
        "Why?", "Triage.\n42", SCHEMA, {"f": SCHEMA}
    )
    text = CHAT.read_request(body("a" + "x" * 10**6 + "z")).question.text
    assert (text[0], text[-1], len(text) < 21_000) == ("a", "z", True)


def test_a_sample_keeps_the_prompt_and_drops_what_would_fake_agreement_or_be_stored():
    kept = body(prompt_cache_key="k", max_tokens=9)
    own = {"stream": True, "stream_options": {}, "n": 2, "seed": 42, "temperature": 0, "top_p": 0.1}
    request = kept | own | {"store": True, "metadata": {"a": "b"}}
    changed = {"store": False, "n": 4, "seed": 7, "temperature": 1.0}
    assert CHAT.sample_body(request, Draw(7, False, 1.0, 4)) == kept | changed
    assert CHAT.sample_body(request, Draw(None, False, None))["top_p"] == 0.1
    assert CHAT.sample_body(body(temperature=0.8), Draw(None, False, 1.0))["temperature"] == 0.8


@pytest.mark.parametrize(
    "document",
    [
        completion("a b", logprob=-0.5),
        completion({"refusal": "No.", "reasoning": "hm"}),
        completion({"tool_calls": [function("f", "{}")]}),
        {"choices": [{"finish_reason": "content_filter"}]},
    ],
)
def test_a_stored_answer_can_be_written_as_a_choice_and_read_again(document):
    answer = CHAT.read_reply(document).answer
    assert read_choice(json.loads(json.dumps(write_choice(answer, 0)))) == answer
