"""What samples ask for, and how they adapt to the upstream."""

import pytest
from aiohttp import web

from tests.support.process import body
from tests.support.upstream import completion, error, reply, tool_call


def verdict(response):
    return response.headers["x-sentinel-verdict"]


def refusing(feature, status, message="unsupported"):
    """An upstream that fails whenever a call has this key."""

    async def script(seen):
        if feature in seen.json:
            return web.json_response({"detail": message}, status=status)
        return await reply(seen, "Paris")

    return script


def test_samples_get_their_own_seeds_and_the_primary_keeps_its(serve, upstream):
    async def by_seed(seen):
        return await reply(seen, "Paris" if seen.json["seed"] == 42 else "Lyon")

    upstream.script = by_seed
    sentinel = serve(mode="enforce")
    assert [verdict(sentinel.ask(seed=42)) for _ in range(2)] == ["inconsistent"] * 2
    assert [seen.json["seed"] for seen in upstream.primaries] == [42, 42]
    assert len({seen.json["seed"] for seen in upstream.samples} - {42}) == 8


def test_a_sample_is_unstreamed_unstored_and_uncached(serve, upstream):
    fields = {"stream": True, "stream_options": {}, "store": True, "prompt_cache_key": "triage"}
    headers = {
        "idempotency-key": "1",
        "x-openrouter-cache": "true",
        "x-app": "soc",
        "cf-aig-skip-cache": "true",
    }
    serve(mode="enforce").ask(headers=headers, **fields)
    sample = upstream.samples[0]
    assert sample.json == body(
        store=False,
        prompt_cache_key="triage",
        seed=sample.json["seed"],
        logprobs=True,
        top_logprobs=5,
    )
    assert [name for name in headers if name in sample.headers] == ["x-app", "cf-aig-skip-cache"]
    assert sample.headers["authorization"] == "Bearer sk-test"


@pytest.mark.parametrize(
    ("route", "client", "drawn"),
    [
        ({}, {"temperature": 0}, {"temperature": 1.0}),
        ({}, {"temperature": 0.69}, {"temperature": 1.0}),
        ({}, {"temperature": 0.7}, {"temperature": 0.7}),
        ({}, {}, {}),
        ({}, {"top_p": 0.01, "top_k": 1}, {}),
        ({}, {"top_p": 0.9, "top_k": -1}, {"top_p": 0.9, "top_k": -1}),
        ({"sample_temperature": 0.8}, {"temperature": 0}, {"temperature": 0.8}),
        ({"sample_temperature": "client"}, {"temperature": 0}, {"temperature": 0}),
    ],
)
def test_cold_requests_are_sampled_warm(serve, upstream, route, client, drawn):
    serve(mode="enforce", **route).ask(**client)
    for seen in upstream.samples:
        assert {
            k: seen.json[k] for k in ("temperature", "top_p", "top_k") if k in seen.json
        } == drawn
    assert (len(upstream.samples), upstream.primaries[0].json) == (4, body(**client))


@pytest.mark.parametrize(
    "fields",
    [
        {"conversation": "conv_1"},
        {"web_search_options": {}},
        {"tools": [{"type": "mcp"}]},
        {"plugins": [{"id": "web"}]},
        {"model": "openai/gpt-4o:online"},
        {"model": "gpt-4o-search-preview"},
    ],
)
def test_a_request_that_is_unsafe_to_repeat_gets_one_call(serve, upstream, fields):
    response = serve(mode="enforce", primary_logprobs=True).ask(**fields)
    assert (verdict(response), response.headers["x-sentinel-reason"]) == (
        "unscored",
        "unsafe_to_repeat",
    )
    assert [seen.json for seen in upstream.calls] == [body(**fields)]


@pytest.mark.parametrize("status", [400, 403, 422, 500])
def test_an_upstream_that_fails_on_logprobs_is_scored_by_text(serve, upstream, status):
    upstream.script = refusing("logprobs", status)
    sentinel = serve(mode="enforce")
    record = sentinel.record(sentinel.ask())
    assert (record["verdict"], record["samples"]) == ("consistent", 5)
    assert "logit" not in record["signals"]
    upstream.calls.clear()
    sentinel.ask()
    assert not any("logprobs" in seen.json for seen in upstream.calls)


@pytest.mark.parametrize("message", ["unsupported", "Unknown name 'seed'"])
def test_an_upstream_that_refuses_seeds_keeps_its_logprobs(serve, upstream, message):
    upstream.script = refusing("seed", 400, message)
    sentinel = serve(mode="enforce")
    assert verdict(sentinel.ask()) == "consistent"
    assert "logit" in sentinel.record(sentinel.ask())["signals"]


def test_an_upstream_that_refuses_any_temperature_gets_none(serve, upstream):
    upstream.script = refusing("temperature", 400)
    assert (verdict(serve(mode="enforce").ask()), len(upstream.calls)) == ("consistent", 5)


def test_one_stray_500_does_not_cost_the_logprobs(serve, upstream):
    failures = [error(500)]

    async def flaky(seen):
        return failures.pop() if failures else await reply(seen, "Paris")

    upstream.answers("Paris", flaky)
    sentinel = serve(mode="enforce")
    assert sentinel.ask().headers["x-sentinel-samples"] == "5"
    upstream.calls.clear()
    sentinel.ask()
    assert all(seen.json["logprobs"] for seen in upstream.samples)


def calls_per_request(sentinel, upstream, requests):
    counts = []
    for _ in range(requests):
        upstream.calls.clear()
        assert sentinel.ask().headers["x-sentinel-samples"] == "5"
        counts.append([seen.json.get("n", 1) for seen in upstream.samples])
    return counts


def test_where_n_works_the_samples_share_one_call(serve, upstream):
    upstream.answers("Paris", honour_n=True)
    assert calls_per_request(serve(mode="enforce"), upstream, 3) == [[1] * 4, [4], [4]]


def test_an_ignored_n_is_topped_up_and_not_tried_again(serve, upstream):
    counts = calls_per_request(serve(mode="enforce"), upstream, 3)
    assert counts == [[1] * 4, [4, 1, 1, 1], [1] * 4]


def test_a_refused_n_falls_back_to_separate_calls(serve, upstream):
    upstream.script = refusing("n", 400, "bad n")
    counts = calls_per_request(serve(mode="enforce"), upstream, 3)
    assert counts == [[1] * 4, [4, 1, 1, 1, 1], [1] * 4]


def test_an_n_that_only_makes_copies_is_given_up(serve, upstream):
    async def copies(seen):
        return await reply(seen, *[f"Port {seen.json.get('seed')}"] * seen.json.get("n", 1))

    upstream.script = copies
    counts = calls_per_request(serve(mode="enforce"), upstream, 5)
    assert counts == [[1] * 4, [4], [4], [4], [1] * 4]


def test_a_clients_own_n_is_honoured_and_choice_0_is_judged(serve, upstream):
    upstream.answers(lambda seen: reply(seen, "Lyon", "Paris", "Paris"), "Paris")
    response = serve(mode="enforce").ask(n=3)
    assert (len(response.json()["choices"]), verdict(response)) == (3, "inconsistent")
    assert [seen.json.get("n") for seen in upstream.samples] == [None] * 4


def test_an_empty_sample_does_not_spoil_the_others(serve, upstream):
    async def empty(seen):
        document = completion({"content": None})
        document["choices"][0]["logprobs"] = {"content": []}
        return web.json_response(document)

    upstream.answers("Paris", "Paris", "Paris", "Paris", empty)
    response = serve(mode="enforce").ask()
    assert (verdict(response), response.headers["x-sentinel-samples"]) == ("consistent", "4")


def test_samples_from_a_response_cache_do_not_count(serve, upstream):
    async def cached(seen):
        return web.json_response(completion("Paris"), headers={"cf-aig-cache-status": "HIT"})

    upstream.script = cached
    assert verdict(serve(mode="enforce").ask()) == "unscored"


def test_mixed_backends_are_noted(serve, upstream):
    def by(provider, text):
        async def script(seen):
            return web.json_response(completion(text, provider=provider))

        return script

    upstream.answers(by("A", "Paris"), by("B", "Lyon"), by("A", "Paris"))
    sentinel = serve(mode="enforce")
    assert (
        "mixed backends (A, B)"
        in sentinel.case(sentinel.ask().headers["x-sentinel-case"])["explanation"]
    )


def test_a_second_model_catches_an_answer_that_is_always_wrong(serve, upstream, other_upstream):
    upstream.answers("Lyon")
    second = {"upstream": other_upstream.url, "model": "other", "api_key": "sk-second"}
    response = serve(mode="enforce", second_model=second, callers="*").ask()
    assert (verdict(response), len(upstream.samples)) == ("inconsistent", 2)
    sent = [(seen.json["model"], seen.headers["authorization"]) for seen in other_upstream.calls]
    assert sent == [("other", "Bearer sk-second")] * 2


def test_adaptive_sampling_stops_early_only_when_the_answers_settle_it(serve, upstream):
    sentinel = serve(mode="enforce", samples=10, adaptive=True)
    assert int(sentinel.ask().headers["x-sentinel-samples"]) <= 5
    sentinel = serve(mode="enforce", samples=10, adaptive=True, fields={"veto": {"verdict": "bad"}})
    upstream.answers('{"verdict": "good"}')
    assert sentinel.ask().headers["x-sentinel-samples"] == "10"


@pytest.mark.parametrize(
    "route", [{"lookup_tools": "lookup_*"}, {"sample_when": {"tool": "close_alert"}}]
)
def test_turns_that_the_route_waives_pass_unsampled(serve, upstream, route):
    sentinel = serve(mode="enforce", on_unscored="block", **route)
    upstream.answers(tool_call("lookup_ip", ip="10.0.0.5"))
    response = sentinel.ask()
    assert (response.status_code, response.headers["x-sentinel-reason"]) == (200, "not_sampled")
    assert len(upstream.calls) == 1
    upstream.answers(tool_call("close_alert", id=7))
    assert verdict(sentinel.ask()) == "consistent"


@pytest.mark.parametrize(("logprob", "samples"), [(-0.001, 0), (-3.0, 4), (None, 4)])
def test_a_route_can_sample_only_on_low_or_unknown_confidence(serve, upstream, logprob, samples):
    upstream.script = lambda seen: reply(seen, "Paris", logprob=logprob)
    serve(mode="enforce", primary_logprobs=True, sample_when={"logit_below": 0.5}).ask()
    assert len(upstream.samples) == samples


@pytest.mark.parametrize("mode", ["observe", "enforce"])
@pytest.mark.parametrize("streamed", [False, True])
def test_one_sample_is_scored_by_logprobs_that_the_client_never_sees(
    serve, upstream, mode, streamed
):
    sentinel = serve(mode=mode, samples=1, primary_logprobs=True)
    response = sentinel.ask(stream=streamed)
    assert "Paris" in response.text
    assert "top_logprobs" not in response.text
    record = sentinel.record(response)
    assert (record["verdict"], len(upstream.calls)) == ("consistent", 1)
    assert "logit" in record["signals"]


def test_logprobs_that_the_client_asked_for_stay(serve):
    response = serve(samples=1, primary_logprobs=True).ask(logprobs=True)
    assert response.json()["choices"][0]["logprobs"]["content"][0]["token"] == "Paris"


def test_a_primary_that_fails_on_logprobs_is_sent_again_untouched(serve, upstream):
    upstream.script = refusing("logprobs", 400)
    sentinel = serve(mode="enforce", samples=1, primary_logprobs=True)
    assert [(r.status_code, verdict(r)) for r in (sentinel.ask(), sentinel.ask())] == [
        (200, "unscored")
    ] * 2
    assert ["logprobs" in seen.json for seen in upstream.calls] == [True, False, False]


def test_a_refused_sample_temperature_never_falls_back_to_a_cold_one(serve, upstream):
    async def at_most_1(seen):
        if seen.json.get("temperature", 1) > 1:
            return error(400, "temperature is too high")
        return await reply(seen, "Paris" if seen.json.get("temperature") == 0 else "Lyon")

    upstream.script = at_most_1
    for temperature in (1.5, 1.0):
        sentinel = serve(mode="enforce", sample_temperature=temperature)
        assert verdict(sentinel.ask(temperature=0)) == "inconsistent"
