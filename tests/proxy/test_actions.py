"""`majority`, `reroute`, and actions that depend on the primary's answer."""

import json

import pytest
from aiohttp import web

from tests.support.process import body, eventually
from tests.support.upstream import completion, error, forever, tool_call

BENIGN, MALICIOUS, UNSURE = (json.dumps({"verdict": v}) for v in ("benign", "malicious", "unsure"))
REFUSAL = "I'm sorry, but I can't help with that."
VOTING = {"mode": "enforce", "on_inconsistent": ["majority", "block"], "on_unscored": "pass"}


def content(response):
    return response.json()["choices"][0]["message"]["content"]


def test_majority_serves_a_real_answer_with_its_own_usage(serve, upstream):
    usage = {"prompt_tokens": 20, "completion_tokens": 9, "total_tokens": 29}

    async def sample(seen):
        return web.json_response(completion(MALICIOUS, logprob=-0.1, usage=usage))

    upstream.answers(BENIGN, sample)
    sentinel = serve(**VOTING)
    response = sentinel.ask()
    assert (response.headers["x-sentinel-action"], content(response)) == ("majority", MALICIOUS)
    assert response.json()["usage"] == usage
    assert response.json()["choices"][0]["logprobs"] is None
    assert sentinel.case(response.headers["x-sentinel-case"])["answers"][0]["text"] == BENIGN


def test_majority_streams_a_tool_call_that_the_sdk_assembles(serve, upstream):
    upstream.answers(tool_call("close_alert", id=7), tool_call("isolate_host", host="10.0.0.5"))
    request = body(stream_options={"include_usage": True})
    with serve(**VOTING).sdk().chat.completions.stream(**request) as stream:
        final = stream.get_final_completion()
    [call] = final.choices[0].message.tool_calls
    assert (call.id, call.function.arguments) == ("call_isolate_host", '{"host": "10.0.0.5"}')
    assert (final.choices[0].finish_reason, final.usage.total_tokens) == ("tool_calls", 25)


def test_majority_gives_the_logprobs_that_the_client_asked_for(serve, upstream):
    upstream.answers(BENIGN, MALICIOUS)
    with serve(**VOTING).sdk().chat.completions.stream(**body(logprobs=True, top_logprobs=1)) as s:
        tokens = s.get_final_completion().choices[0].logprobs.content
    assert "".join(token.token for token in tokens) == MALICIOUS
    assert {len(token.top_logprobs) for token in tokens} == {1}


def test_majority_keeps_a_clients_other_choices(serve, upstream):
    async def two(seen):
        return web.json_response(completion(BENIGN, UNSURE))

    upstream.answers(two, MALICIOUS)
    reply = serve(**VOTING).sdk().chat.completions.create(**body(n=2))
    assert [(c.index, c.message.content) for c in reply.choices] == [(0, MALICIOUS), (1, UNSURE)]
    assert reply.usage.total_tokens == 50


@pytest.mark.parametrize(
    ("answers", "veto"),
    [
        pytest.param([BENIGN, BENIGN, MALICIOUS, MALICIOUS, UNSURE], {}, id="no clear majority"),
        pytest.param([REFUSAL, *[BENIGN] * 4], {}, id="the primary refused"),
        pytest.param([MALICIOUS, REFUSAL, *[BENIGN] * 3], {}, id="a sample refused"),
        pytest.param([*[BENIGN] * 4, MALICIOUS], {"verdict": "malicious"}, id="a sample vetoes"),
        pytest.param([MALICIOUS, *[BENIGN] * 4], {"verdict": "malicious"}, id="the primary vetoes"),
    ],
)
def test_majority_gives_way_to_the_next_action(serve, upstream, answers, veto):
    upstream.answers(*answers)
    response = serve(**VOTING, fields={"veto": veto}).ask()
    assert (response.status_code, response.headers["x-sentinel-action"]) == (422, "block")


def test_a_majority_that_refuses_is_served(serve, upstream):
    upstream.answers(BENIGN, REFUSAL)
    assert content(serve(**VOTING).ask()) == REFUSAL


def rerouting(**reroute):
    return {
        "mode": "enforce",
        "on_inconsistent": "reroute",
        "on_unscored": "pass",
        "reroute": reroute,
    }


def test_reroute_can_give_a_fixed_reply(serve, upstream):
    upstream.answers(tool_call("close_alert", id=7), MALICIOUS)
    with serve(**rerouting(reply=UNSURE)).sdk().chat.completions.stream(**body()) as stream:
        [choice] = stream.get_final_completion().choices
    assert (choice.message.content, choice.finish_reason) == (UNSURE, "stop")
    assert not choice.message.tool_calls


def test_reroute_asks_another_upstream_without_the_clients_key(serve, upstream, other_upstream):
    upstream.answers(BENIGN, MALICIOUS)
    other_upstream.answers(UNSURE)
    sentinel = serve(**rerouting(upstream=other_upstream.url, model="safer"))
    response = sentinel.ask(temperature=0, headers={"helicone-auth": "k", "x-tenant": "t"})
    assert (response.headers["x-sentinel-action"], content(response)) == ("reroute", UNSURE)
    [seen] = other_upstream.calls
    assert seen.json == body(model="safer", temperature=0)
    assert not [
        name for name in ("authorization", "helicone-auth", "x-tenant") if name in seen.headers
    ]
    assert sentinel.record(response)["sample_calls"] == 5


def test_a_failed_reroute_blocks(serve, upstream, other_upstream):
    async def down(seen):
        return error(503)

    upstream.answers(BENIGN, MALICIOUS)
    other_upstream.script = down
    assert serve(**rerouting(upstream=other_upstream.url)).ask().status_code == 422


def test_reroute_is_no_way_round_a_refusal(serve, upstream, other_upstream):
    upstream.answers(REFUSAL, BENIGN)
    assert serve(**rerouting(upstream=other_upstream.url)).ask().status_code == 422
    assert other_upstream.calls == []


@pytest.mark.parametrize(
    ("primary", "action"),
    [
        (tool_call("isolate_host", host="10.0.0.5"), "flag"),
        (tool_call("report", verdict="malicious"), "flag"),
        (MALICIOUS, "flag"),
        (tool_call("close_alert", id=7), "block"),
        (BENIGN, "block"),
    ],
)
def test_the_action_can_depend_on_the_primarys_tool_or_field(serve, upstream, primary, action):
    upstream.answers(primary, UNSURE)
    overrides = [
        {"when": {"tool": "isolate_*"}, "on_inconsistent": "flag"},
        {"when": {"field": {"verdict": "malicious"}}, "on_inconsistent": "flag"},
    ]
    sentinel = serve(
        mode="enforce", on_inconsistent="block", on_unscored="block", overrides=overrides
    )
    assert sentinel.ask().headers["x-sentinel-action"] == action


def test_containment_need_not_wait_when_unscored_either(serve, upstream):
    overrides = [{"when": {"tool": "isolate_host"}, "on_unscored": "pass"}]
    sentinel = serve(mode="enforce", sample_rate=0, on_unscored="block", overrides=overrides)
    for tool, status in (("isolate_host", 200), ("close_alert", 422)):
        upstream.answers(tool_call(tool, id=7))
        assert sentinel.ask().status_code == status


def test_a_case_over_the_hourly_cap_is_not_named_but_still_blocked(serve, upstream):
    upstream.answers(BENIGN, MALICIOUS)
    sentinel = serve(
        mode="enforce", on_inconsistent="block", on_unscored="pass", max_cases_per_hour=1
    )
    first, second = sentinel.ask(), sentinel.ask()
    assert "x-sentinel-case" in first.headers
    assert (second.status_code, second.headers.get("x-sentinel-case")) == (422, None)
    assert sentinel.metric("sentinel_cases_over_cap_total", route=sentinel.route) == 1


CLOSE, ISOLATE = tool_call("close_alert", id=7), tool_call("isolate_host", host="10.0.0.5")
NO_CLOSING = [{"when": {"tool": "close_alert"}, "on_inconsistent": "block"}]


def test_no_swap_serves_an_answer_that_an_override_stops(serve, upstream, other_upstream):
    upstream.answers(ISOLATE, CLOSE)
    other_upstream.answers(CLOSE)
    assert serve(**VOTING, overrides=NO_CLOSING).ask().status_code == 422
    sentinel = serve(**rerouting(upstream=other_upstream.url), overrides=NO_CLOSING)
    assert (sentinel.ask().status_code, len(other_upstream.calls)) == (422, 1)


def test_a_vote_needs_all_its_voters_and_more_than_one(serve, upstream):
    upstream.answers(MALICIOUS, BENIGN, BENIGN, MALICIOUS, MALICIOUS, MALICIOUS, UNSURE)
    response = serve(**VOTING, samples=7, adaptive=True).ask()
    assert (response.headers["x-sentinel-samples"], content(response)) == ("7", MALICIOUS)
    alone = serve(**VOTING, samples=1, primary_logprobs=True, threshold=1.0)
    assert alone.ask().status_code == 422


def test_a_client_that_leaves_during_a_reroute_still_leaves_its_case(
    serve, upstream, other_upstream
):
    upstream.answers(BENIGN, MALICIOUS)
    other_upstream.script = lambda seen: forever()
    sentinel = serve(**rerouting(upstream=other_upstream.url))
    with sentinel.leaving(body()):
        eventually(lambda: other_upstream.calls)
    assert sentinel.records()[0]["verdict"] == "inconsistent"
    assert len(sentinel.open_cases()) == 1
    eventually(lambda: other_upstream.calls[0].cancelled)
