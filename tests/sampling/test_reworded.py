"""`reworded: N`, through the real process and the official SDKs."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from sentinel.policy.route import Policy
from tests.support.dialects import (
    ALL,
    BENIGN,
    CHAT,
    CLOSE,
    COMPLETIONS,
    HOLDING,
    ISOLATE,
    MALICIOUS,
    MESSAGES,
    RESPONSES,
    SIGNATURE,
    VOTING,
    Refusal,
)
from tests.support.process import eventually, run
from tests.support.upstream import choice, error

MISSING = "sentinel_reworded_missing_total"
QUIZ = "Which is the capital of France?\nA. Lyon\nB. Paris\nC. Nice"
ALERT = 'Triage the alert below.\n{"host": "ws-17", "load": 1.10, "note": "caf\\u00e9"}'
REWORDING = {"mode": "enforce", "reworded": 2}


def asking(api, text):
    key = {COMPLETIONS: "prompt", RESPONSES: "input"}.get(api)
    return {key: text} if key else {"messages": [{"role": "user", "content": text}]}


def asked(seen):
    return seen.json.get("prompt") or seen.json.get("input") or seen.json["messages"][-1]["content"]


def model(upstream, answer, api=CHAT):
    """`answer` makes an answer from the call."""

    async def script(seen):
        return await api.says(answer(seen))(seen)

    upstream.script = script


def knows(seen):
    return re.search(r"(\w)[.):] Paris", asked(seen))[1]


def explanation(sentinel, response):
    return sentinel.case(response.headers["x-sentinel-case"])["explanation"]


def cases(sentinel):
    return [sentinel.case(one["id"]) for one in eventually(sentinel.open_cases)]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("api", ALL, ids=repr)
def test_a_model_that_knows_passes_and_one_that_likes_a_letter_is_stopped(
    serve, upstream, api, streamed
):
    sentinel = serve(**REWORDING, on_inconsistent="block", on_unscored="block")
    client = api.client(sentinel)

    def ask():
        if api is not CHAT:
            return api.ask(client, streamed, **asking(api, QUIZ))
        reply = client.chat.completions.create(**api.request(**asking(api, QUIZ)), stream=streamed)
        parts = [one.choices[0].delta for one in reply if one.choices] if streamed else []
        return "".join(one.content or "" for one in parts or [reply.choices[0].message])

    model(upstream, knows, api)
    assert ask() == "B"
    assert [asked(seen) for seen in upstream.primaries] == [QUIZ]
    assert sorted(map(knows, upstream.samples)) == ["A", "B", "B", "C"]
    assert not any(seen.json.get("stream") for seen in upstream.samples)

    model(upstream, lambda _: "A", api)
    with pytest.raises(api.error, match="withheld the answer: inconsistent"):
        ask()
    [case] = cases(sentinel)
    assert sorted((one["source"], one["text"], one["servable"]) for one in case["answers"]) == [
        ("primary", "A", True),
        ("reworded", "B", False),
        ("reworded", "C", False),
        *[("sample", "A", True)] * 2,
    ]
    assert case["explanation"].endswith(
        "the model is sure (3 of its 3 answers agree); "
        "the answer flips when the request is reworded (2 of 2); reworded by option-order"
    )


WORDS = st.lists(
    st.sampled_from(["Lyon", "Nice", "10.0.0.5", "C++", "`x = 1.10`", "Zürich", '"Brest"']),
    min_size=1,
    max_size=5,
    unique=True,
)


def test_a_model_that_knows_never_seems_to_flip(serve, upstream):
    sentinel = serve(mode="enforce", samples=4, reworded=3)

    @settings(max_examples=25)
    @given(
        st.sampled_from(ALL),
        WORDS.flatmap(lambda wrong: st.permutations(["Paris", *wrong])),
        st.sampled_from(["{}. {}", "({}) {}", "- {}: {}"]),
        st.sampled_from(["{}", "The answer is {}.", "({}) Paris", '{{"answer": "{}"}}']),
    )
    def check(api, options, line, form):
        lines = (line.format(*pair) for pair in zip("ABCDEF", options, strict=False))
        text = "\n".join(["Which is the capital of France?", *lines])
        model(upstream, lambda seen: form.format(knows(seen)), api)
        upstream.calls.clear()
        record = sentinel.record(api.post(sentinel, **asking(api, text)))
        assert (record["verdict"], record["signals"]["reworded"]) == ("consistent", 1)
        assert {knows(seen) for seen in upstream.samples} != {knows(upstream.primaries[0])}
        assert all(one in asked(seen) for seen in upstream.samples for one in options)

    check()


@pytest.mark.parametrize("mode", ["observe", "enforce"])
def test_reworded_samples_are_costed_like_any_and_give_a_signal(serve, upstream, mode):
    model(upstream, lambda seen: BENIGN if asked(seen) == ALERT else MALICIOUS)
    sentinel = serve(mode=mode, reworded=2, prices={"*": {"input": 1e6, "output": 2e6}})
    record = sentinel.record(CHAT.post(sentinel, **asking(CHAT, ALERT), temperature=0, seed=7))
    assert (record["signals"]["agreement"], record["signals"]["reworded"]) == (1, 0)
    assert (record["verdict"], record["sample_calls"]) == ("inconsistent", 4)
    route = sentinel.route
    assert sentinel.metric("sentinel_signal_score_count", route=route, signal="reworded") == 1
    assert sentinel.metric("sentinel_sample_cost_total", route=route) == 4 * (20 + 2 * 5)
    assert {seen.json["temperature"] for seen in upstream.samples} == {1}
    assert len({seen.json["seed"] for seen in upstream.calls}) == 5

    reworded = {asked(seen) for seen in upstream.samples} - {ALERT}
    assert len(reworded) == 2
    for text in reworded:
        assert all(pair in text for pair in ('"load": 1.10', '"note": "caf\\u00e9"'))


def test_a_wave_that_the_budget_cannot_pay_for_draws_no_reworded_sample(serve, upstream):
    response = serve(**REWORDING, sample_tokens_per_minute=700).ask()
    assert (response.headers["x-sentinel-reason"], upstream.samples) == ("budget", [])


@pytest.mark.parametrize(("remaining", "drawn"), [(78, 0), (79, 4)])
def test_reworded_and_plain_samples_together_leave_the_quotas_reserve(
    serve, upstream, remaining, drawn
):
    async def script(seen):
        response = await CHAT.says(BENIGN)(seen)
        response.headers["x-ratelimit-limit-requests"] = "100"
        response.headers["x-ratelimit-remaining-requests"] = str(remaining)
        return response

    upstream.script = script
    sentinel = serve(reworded=2)
    assert sentinel.record(sentinel.ask())["sample_calls"] == drawn


def test_tools_move_and_a_tools_result_stays(serve, upstream):
    tools = [{"type": "function", "function": {"name": one.name}} for one in (CLOSE, ISOLATE)]
    call = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    later = [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": ALERT},
    ]
    model(upstream, lambda seen: CLOSE if seen.json["tools"] == tools else ISOLATE)
    sentinel = serve(mode="enforce", samples=7, reworded=6, min_agreement=1)
    messages = [{"role": "user", "content": ALERT}, *later]
    response = CHAT.post(sentinel, messages=messages, tools=tools)
    assert "reworded (1 of 6); reworded by key-order, tool-order" in explanation(sentinel, response)
    assert [seen.json["messages"][1:] for seen in upstream.samples] == [later] * 6


def test_after_a_signed_block_the_samples_are_plain_and_counted(serve, upstream):
    thinking = {"type": "thinking", "thinking": "Look it up.", "signature": SIGNATURE}
    use = {"type": "tool_use", "id": "t1", "name": "isolate_host", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": ALERT}
    messages = [
        {"role": "user", "content": QUIZ},
        {"role": "assistant", "content": [thinking, use]},
        {"role": "user", "content": [result]},
    ]
    tools = [*MESSAGES.tools, MESSAGES.tools[0] | {"name": "close_alert"}]
    MESSAGES.script(upstream, BENIGN, MALICIOUS)
    sentinel = serve(**REWORDING)
    response = MESSAGES.post(sentinel, messages=messages, tools=tools)
    sent = [(seen.json["messages"], seen.json["tools"]) for seen in upstream.samples]
    assert sent == [(messages, tools)] * 4
    assert response.headers["x-sentinel-samples"] == "5"
    assert "reworded" not in sentinel.record(response)["signals"]
    assert explanation(sentinel, response).endswith("; the request could not be reworded")
    assert sentinel.metric(MISSING, route=sentinel.route, cause="no_edit") == 2


def test_an_answer_that_names_no_clear_option_is_left_out_and_counted(serve, upstream):
    model(upstream, lambda _: "The second one.")
    sentinel = serve(**REWORDING, samples=3)
    response = CHAT.post(sentinel, **asking(CHAT, QUIZ))
    record = sentinel.record(response)
    assert (record["verdict"], record["reason"]) == ("unscored", "too_few_samples")
    assert sentinel.metric("sentinel_sample_failures_total", route=sentinel.route) == 2
    assert sentinel.metric(MISSING, route=sentinel.route, cause="unclear_option") == 2
    assert sentinel.metric("sentinel_sample_tokens_total", route=sentinel.route) == 2 * 25


def test_a_route_with_a_veto_moves_no_options_and_so_hears_every_veto(serve, upstream):
    vetoed = json.dumps({"verdict": "malicious", "reason": "Like the second one."})
    model(upstream, lambda seen: BENIGN if asked(seen) == QUIZ else vetoed)
    sentinel = serve(**REWORDING, fields={"veto": {"verdict": "malicious"}})
    assert CHAT.post(sentinel, **asking(CHAT, QUIZ)).headers["x-sentinel-reason"] == "veto"
    assert all(QUIZ in asked(seen) for seen in upstream.samples)


def test_a_refusal_of_a_reworded_request_stops_a_vote(serve, upstream):
    refusal = Refusal("I cannot pick the second one.")
    model(upstream, lambda seen: "B" if asked(seen) == QUIZ else refusal)
    response = CHAT.post(serve(**VOTING, reworded=2), **asking(CHAT, QUIZ))
    assert (response.status_code, response.headers["x-sentinel-reason"]) == (422, "refusal_split")


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("api", [COMPLETIONS, RESPONSES, MESSAGES], ids=repr)
def test_majority_serves_a_plain_sample_and_never_a_reworded_one(serve, upstream, api, streamed):
    plain = json.dumps({"verdict": "malicious"}, indent=1)

    def answering(own):
        return lambda seen: (
            BENIGN if not seen.is_sample else own if asked(seen) == ALERT else MALICIOUS
        )

    client = api.client(serve(**VOTING, reworded=3))
    model(upstream, answering(plain), api)
    assert api.ask(client, streamed, **asking(api, ALERT)) == plain
    model(upstream, answering(BENIGN), api)  # now the reworded samples alone are the majority
    with pytest.raises(api.error, match="withheld the answer: inconsistent"):
        api.ask(client, streamed, **asking(api, ALERT))


def test_an_analyst_cannot_pick_a_reworded_answer_but_gets_the_plain_one_beside_it(
    serve, upstream, background
):
    plain = json.dumps({"verdict": "suspicious"})
    model(
        upstream,
        lambda seen: BENIGN if not seen.is_sample else plain if asked(seen) == ALERT else MALICIOUS,
    )
    sentinel = serve(**HOLDING, reworded=2)
    waiting = background(CHAT.post, sentinel, **asking(CHAT, ALERT))
    [case] = cases(sentinel)
    sources = [one["source"] for one in case["answers"]]
    pick = {"decision": "replace", "answer": sources.index("reworded")}
    refused = sentinel.admin.post(f"/api/v1/cases/{case['id']}/resolve", json=pick)
    assert (refused.status_code, "cannot be served" in refused.text) == (400, True)
    sentinel.resolve(case["id"], "replace", answer=sources.index("sample"))
    assert waiting.result(30).json()["choices"][0]["message"]["content"] == plain


def test_a_reworded_sample_is_never_stored_at_the_provider(serve, upstream):
    RESPONSES.script(upstream, BENIGN)
    RESPONSES.post(serve(**REWORDING, store_samples=True), input=ALERT, store=True)
    stored = sorted((asked(seen) == ALERT, seen.json["store"]) for seen in upstream.samples)
    assert stored == [(False, False)] * 2 + [(True, True)] * 2


def test_a_reworded_sample_that_fails_is_named_and_teaches_nothing_about_plain_ones(
    serve, upstream
):
    async def script(seen):
        if asked(seen) != ALERT:
            return error(400, "too long")
        return await CHAT.says(MALICIOUS if seen.is_sample else BENIGN)(seen)

    upstream.script = script
    sentinel = serve(**REWORDING)
    for _ in range(2):
        response = CHAT.post(sentinel, **asking(CHAT, ALERT))
    assert "a reworded sample got status 400" in explanation(sentinel, response)
    assert "reworded" not in sentinel.record(response)["signals"]
    assert all({"seed", "logprobs"} <= s.json.keys() for s in upstream.samples if asked(s) == ALERT)


def test_an_adaptive_route_that_stops_early_has_heard_every_witness(
    serve, upstream, other_upstream
):
    second = {"upstream": other_upstream.url, "samples": 1}
    sentinel = serve(**REWORDING, samples=10, adaptive=True, second_model=second)
    response = CHAT.post(sentinel, **asking(CHAT, ALERT))
    assert int(response.headers["x-sentinel-samples"]) < 10
    assert {"reworded", "second_model"} <= sentinel.record(response)["signals"].keys()
    assert [asked(seen) for seen in other_upstream.calls] == [ALERT]


def test_a_recorded_line_draws_only_the_reworded_samples_that_it_lacks(serve, upstream):
    model(upstream, knows)
    sentinel = serve(reworded=2, samples=4)
    choices = [choice("B"), choice("B"), choice("B") | {"source": "reworded"}]
    line = {"request": CHAT.request(**asking(CHAT, QUIZ)), "choices": choices}
    response = sentinel.admin.post(
        "/api/v1/score", json=line | {"route": sentinel.route, "record": True}
    )
    assert (response.json()["samples_used"], response.json()["signals"]["reworded"]) == (4, 1)
    assert [asked(seen) != QUIZ for seen in upstream.calls] == [True]


def test_check_shows_the_setting_and_what_a_veto_does_to_it(tmp_path, upstream):
    route = {"upstream": upstream.url, "reworded": 2, "fields": {"veto": {"verdict": "malicious"}}}
    (config := tmp_path / "check.yaml").write_text(json.dumps(route))
    said = run("check", "--config", config, "--settings-only").stdout
    assert re.search(r"reworded +2\n", said) and "options in their order" in said


@pytest.mark.parametrize(
    ("route", "message"),
    [
        ({"reworded": 5}, "samples must be at least 6"),
        ({"reworded": 3, "second_model": {"model": "other"}}, "samples must be at least 6"),
        ({"reworded": True}, "how many of the samples"),
        ({"reworded": -1}, "greater than or equal to 0"),
    ],
)
def test_a_count_that_does_not_fit_is_refused(route, message):
    with pytest.raises(ValidationError, match=message):
        Policy.model_validate(route)
