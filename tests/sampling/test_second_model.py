"""A second model, through the real process and the official SDKs."""

import json

import pytest

from tests.support.dialects import (
    BENIGN,
    CHAT,
    CLOSE,
    HOLDING,
    ISOLATE,
    MALICIOUS,
    MESSAGES,
    RESPONSES,
    VOTING,
)
from tests.support.dialects_conversation import IN_CHAT, IN_MESSAGES, IN_RESPONSES
from tests.support.process import body, eventually, run
from tests.support.upstream import choice, error

UNTRANSLATABLE = "sentinel_second_model_untranslatable_total"


@pytest.fixture
def witnessed(serve, other_upstream):
    def configure(api=None, second=None, **route):
        own = {"upstream": other_upstream.url, "model": "other", "api_key": "sk-second"}
        own |= {"api": api.name} if api else {}
        own = {key: value for key, value in (own | (second or {})).items() if value}
        return serve(**{"mode": "enforce", "callers": "*", "second_model": own} | route)

    return configure


def explanation(sentinel, response):
    return sentinel.case(response.headers["x-sentinel-case"])["explanation"]


@pytest.mark.parametrize(
    ("own", "other"), [(CHAT, MESSAGES), (MESSAGES, CHAT), (RESPONSES, MESSAGES), (CHAT, RESPONSES)]
)
def test_a_conversation_with_tools_is_checked_in_another_dialect(
    witnessed, upstream, other_upstream, own, other
):
    own.script(upstream, CLOSE)
    other.script(other_upstream, ISOLATE)
    sentinel = witnessed(other, prices={"other": {"input": 1e6, "output": 2e6}})
    client = own.client(sentinel, default_headers={"anthropic-beta": "x", "x-tenant-key": "k"})
    if own is CHAT:
        response = client.chat.completions.with_raw_response.create(**IN_CHAT)
    elif own is RESPONSES:
        response = client.responses.with_raw_response.create(**IN_RESPONSES)
    else:
        response = client.messages.with_raw_response.create(**IN_MESSAGES, max_tokens=64)

    assert explanation(sentinel, response).endswith(
        "the model is sure (3 of its 3 answers agree); "
        "the second model disagrees (0 of 2 with the primary)"
    )
    assert (len(upstream.samples), len(other_upstream.calls)) == (2, 2)
    seen = other_upstream.calls[0]
    assert (seen.path, seen.json["model"]) == (other.path, "other")
    assert all(word in seen.raw for word in (b"Triage.", b"isolate_host", b"Done.", b"AA=="))
    wanted = {"authorization": "Bearer sk-second"}
    if other is MESSAGES:
        wanted = {"x-api-key": "sk-second", "anthropic-version": "2023-06-01"}
    marks = ("anthropic", "auth", "key")
    assert {
        k.lower(): v for k, v in seen.headers.items() if any(m in k.lower() for m in marks)
    } == (wanted)

    record, route = sentinel.record(response), sentinel.route
    assert (record["signals"]["agreement"], record["signals"]["second_model"]) == (1, 0)
    assert sentinel.metric("sentinel_signal_score_count", route=route, signal="second_model") == 1
    assert sentinel.metric("sentinel_sample_tokens_total", route=route) == 4 * 25
    assert sentinel.metric("sentinel_sample_cost_total", route=route) == 2 * (20 + 2 * 5)


@pytest.mark.parametrize("other", [CHAT, MESSAGES])
def test_the_clients_credential_never_reaches_another_origin(witnessed, other_upstream, other):
    other.script(other_upstream, "Paris")
    sentinel = witnessed(other, {"api_key": None})
    request = body(api_key="sk-test") if other is CHAT else body()
    headers = dict.fromkeys(("authorization", "x-api-key", "cookie"), "sk-test")
    sentinel.http.post(f"{CHAT.path}?key=sk-test", json=request, headers=headers)
    assert len(other_upstream.calls) == 2
    for seen in other_upstream.calls:
        assert "sk-test" not in f"{seen.path} {list(seen.headers.items())} {seen.raw}"


def test_at_the_same_gateway_the_clients_key_moves_to_the_other_apis_header(serve, upstream):
    async def script(seen):
        return await (MESSAGES if "messages" in seen.path else CHAT).says("Paris")(seen)

    upstream.script = script
    sentinel = serve(mode="enforce", second_model={"model": "other", "api": "messages"})
    headers = {"authorization": "Bearer sk-test"}
    response = sentinel.http.post(f"/team{CHAT.path}?a=1", json=body(), headers=headers)
    assert sentinel.record(response)["signals"]["second_model"] == 1
    sent = [(s.path, s.headers["x-api-key"]) for s in upstream.calls if s.json["model"] == "other"]
    assert sent == [("/team/v1/messages?a=1", "sk-test")] * 2


@pytest.mark.parametrize("when", ["always", "samples_agree"])
def test_an_untranslatable_request_is_counted_and_gets_all_its_samples(
    witnessed, upstream, other_upstream, when
):
    upstream.answers(BENIGN)
    sentinel = witnessed(MESSAGES, {"when": when})
    response = sentinel.ask(response_format={"type": "json_object"})
    assert (response.headers["x-sentinel-samples"], other_upstream.calls) == ("5", [])
    assert "second_model" not in sentinel.record(response)["signals"]
    assert sentinel.metric(UNTRANSLATABLE, route=sentinel.route, loss="json_mode") == 1
    upstream.answers(BENIGN, MALICIOUS)
    response = sentinel.ask(response_format={"type": "json_object"})
    assert explanation(sentinel, response).endswith("its API has no place for JSON mode")


@pytest.mark.parametrize("streamed", [False, True])
def test_majority_serves_only_an_answer_in_the_clients_dialect(
    witnessed, upstream, other_upstream, streamed
):
    CHAT.script(other_upstream, MALICIOUS)
    MESSAGES.script(upstream, BENIGN, MALICIOUS)
    client = MESSAGES.client(witnessed(CHAT, {"samples": 3}, **VOTING))
    assert MESSAGES.ask(client, streamed) == MALICIOUS
    MESSAGES.script(upstream, BENIGN)  # now the second model alone is the majority
    with pytest.raises(MESSAGES.error, match="sentinel_inconsistent"):
        MESSAGES.ask(client, streamed)


def test_an_analyst_cannot_pick_an_answer_in_another_dialect(
    witnessed, upstream, other_upstream, background
):
    upstream.answers(BENIGN)
    MESSAGES.script(other_upstream, MALICIOUS)
    sentinel = witnessed(MESSAGES, **HOLDING)
    waiting = background(sentinel.sdk().chat.completions.create, **body())
    [held] = eventually(sentinel.open_cases)
    answers = sentinel.case(held["id"])["answers"]
    foreign = [at for at, answer in enumerate(answers) if not answer["servable"]]
    assert [answers[at]["source"] for at in foreign] == ["second_model"] * 2
    pick = {"decision": "replace", "answer": foreign[0]}
    refused = sentinel.admin.post(f"/api/v1/cases/{held['id']}/resolve", json=pick)
    assert (refused.is_client_error, "cannot be served" in refused.text) == (True, True)
    sentinel.resolve(held["id"], "replace", content=MALICIOUS)
    assert waiting.result(30).choices[0].message.content == MALICIOUS


def test_a_second_model_that_refuses_the_clients_limit_and_temperature_goes_without(
    witnessed, upstream, other_upstream
):
    async def picky(seen):
        if "max_tokens" in seen.json:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        if "temperature" in seen.json:
            return error(400, "Unsupported value: 'temperature' does not support 0.8.")
        return await CHAT.says("Paris")(seen)

    other_upstream.script = picky
    MESSAGES.script(upstream, "Paris")
    sentinel = witnessed(CHAT, {"samples": 1})
    for calls in (3, 4):  # it is learned once
        response = MESSAGES.post(sentinel, max_tokens=64_000, temperature=0.8)
        assert sentinel.record(response)["signals"]["second_model"] == 1
        assert len(other_upstream.calls) == calls
    assert other_upstream.calls[-1].json["max_completion_tokens"] == 4096


def test_a_second_model_that_fails_is_named_and_gives_no_signal(
    witnessed, upstream, other_upstream
):
    async def unauthorised(seen):
        return error(401)

    other_upstream.script = unauthorised
    upstream.answers(BENIGN, MALICIOUS)
    sentinel = witnessed(MESSAGES)
    response = sentinel.ask()
    assert "a second model's sample got status 401" in explanation(sentinel, response)
    assert "second_model" not in sentinel.record(response)["signals"]
    assert sentinel.metric("sentinel_sample_failures_total", route=sentinel.route) == 2


def test_a_second_models_tokens_come_out_of_the_budget(witnessed, upstream, other_upstream):
    upstream.answers("Paris")
    # A call is estimated at about 270 tokens, and the first two really take 25 each.
    second = {"when": "samples_agree", "samples": 3}
    sentinel = witnessed(None, second, samples=6, sample_tokens_per_minute=700)
    assert sentinel.ask().headers["x-sentinel-samples"] == "3"
    assert other_upstream.calls == []


@pytest.mark.parametrize(
    ("own", "second", "calls", "verdict"),
    [
        ((BENIGN,), BENIGN, 2, "consistent"),
        ((BENIGN,), MALICIOUS, 2, "inconsistent"),
        ((BENIGN, MALICIOUS), BENIGN, 0, "inconsistent"),
        (("Paris", "Lyon"), "Paris", 0, "inconsistent"),
    ],
)
def test_the_cheap_order_asks_the_second_model_only_when_the_samples_agree(
    witnessed, upstream, other_upstream, own, second, calls, verdict
):
    upstream.answers(*own)
    MESSAGES.script(other_upstream, second)
    sentinel = witnessed(MESSAGES, {"when": "samples_agree"})
    response = sentinel.ask()
    assert (len(upstream.samples), len(other_upstream.calls)) == (2, calls)
    assert response.headers["x-sentinel-verdict"] == verdict
    if not calls:
        assert explanation(sentinel, response).endswith("; the second model was not asked")


def test_an_adaptive_route_stops_early_and_still_asks_the_second_model(
    witnessed, upstream, other_upstream
):
    response = witnessed(None, {"when": "samples_agree"}, samples=10, adaptive=True).ask()
    assert (response.headers["x-sentinel-samples"], len(other_upstream.calls)) == ("6", 2)


def test_recorded_answers_follow_the_cheap_order(tmp_path):
    def line(*answers):
        second = [choice(text) | {"source": "second_model"} for text in answers[3:]]
        choices = [choice(answers[0]), *second, *map(choice, answers[1:3])]
        return json.dumps({"request": body(), "choices": choices})

    rows = [line(*[BENIGN] * 3, *[MALICIOUS] * 2), line(BENIGN, MALICIOUS, *[BENIGN] * 3)]
    (file := tmp_path / "rows.jsonl").write_text("\n".join(rows))
    (config := tmp_path / "cheap.yaml").write_text(
        "models: {preset: fast}\nsecond_model: {model: other, when: samples_agree}"
    )
    done = run("score", file, "--config", config)
    results = [json.loads(text) for text in done.stdout.splitlines()]
    assert [(r["samples_used"], r["signals"].get("second_model")) for r in results] == [
        (5, 0),
        (3, None),
    ]


def test_check_probes_the_second_model_in_its_own_dialect(tmp_path, upstream, other_upstream):
    MESSAGES.script(other_upstream, "Paris")
    second = {"upstream": other_upstream.origin, "model": "other", "api": "messages"}
    (config := tmp_path / "check.yaml").write_text(
        json.dumps({"upstream": upstream.url, "second_model": second})
    )
    done = run("check", "--config", config, "--model", "m", env={"OPENAI_API_KEY": "sk-first"})
    assert done.returncode == 0, done.stdout
    assert f"other at {other_upstream.url}/messages\n  for second_model of default; key: none" in (
        done.stdout
    )
    for seen in other_upstream.calls:
        assert (seen.path, seen.headers["anthropic-version"]) == (MESSAGES.path, "2023-06-01")
        assert seen.json.keys() <= {"model", "messages", "max_tokens", "temperature"}
        assert "sk-first" not in str(seen.headers)
