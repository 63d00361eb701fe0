"""Samples are capped, and give way to the client's own calls."""

import itertools

import pytest
from aiohttp import web

from tests.support.process import eventually
from tests.support.upstream import Gate, completion, error, reply


def reason(response):
    return response.headers.get("x-sentinel-reason")


@pytest.fixture
def gate(upstream):
    """Samples stall until the test ends."""
    gate = Gate()

    async def stalled(seen):
        await gate()
        return await reply(seen, "Paris")

    upstream.answers("Paris", stalled)
    yield gate
    gate.open()


def test_stalled_samples_do_not_hold_up_a_primary(serve, upstream, gate):
    sentinel = serve(samples=6)
    for _ in range(30):
        sentinel.ask()
    eventually(lambda: len(upstream.samples) == 150)
    assert sentinel.ask().status_code == 200
    gate.open()
    assert {record["verdict"] for record in sentinel.records(31)} == {"consistent"}


def test_samples_in_flight_are_capped_and_enforce_is_served_first(
    serve, upstream, gate, background
):
    enforcing = {"name": "enforcing", "match": {"model": "strict"}, "mode": "enforce"}
    sentinel = serve(limits={"max_samples_in_flight": 20}, routes=[enforcing])
    eventually(lambda: sentinel.metric("sentinel_samples_in_flight") == 0)
    for _ in range(6):
        sentinel.ask()
    assert [record["reason"] for record in sentinel.records(2)] == ["budget"] * 2
    admitted = background(sentinel.ask, model="strict")
    eventually(lambda: len(upstream.samples) == 20)
    assert reason(sentinel.ask(model="strict")) == "budget"
    gate.open()
    assert admitted.result().headers["x-sentinel-verdict"] == "consistent"
    eventually(lambda: sentinel.metric("sentinel_samples_in_flight") == 0)


def test_a_request_too_large_to_copy_is_not_sampled(serve, upstream):
    response = serve(mode="enforce", limits={"max_buffered_bytes": 300_000}).ask("x " * 50_000)
    assert (response.status_code, reason(response), len(upstream.calls)) == (200, "budget", 1)


def test_a_429_backs_sampling_off_for_that_credential_alone(serve, upstream):
    async def limited(seen):
        return error(429, headers={"retry-after": "120"})

    upstream.answers("Paris", limited)
    sentinel = serve(mode="enforce")
    first = sentinel.ask()
    assert (first.status_code, first.headers["x-sentinel-verdict"]) == (200, "unscored")
    upstream.answers("Paris")
    upstream.calls.clear()
    assert (reason(sentinel.ask()), len(upstream.calls)) == ("budget", 1)
    assert reason(sentinel.ask(headers={"authorization": "Bearer sk-other"})) is None
    assert "NaN" not in sentinel.admin.get("/metrics").text
    assert not sentinel.metric(
        "sentinel_verdicts_total", route=sentinel.route, verdict="inconsistent"
    )


@pytest.mark.parametrize("status", [429, 529])
def test_a_primarys_429_arrives_with_its_headers_and_backs_sampling_off(serve, upstream, status):
    async def limited(seen):
        return error(status, headers={"Retry-After": "70", "x-should-retry": "false"})

    upstream.answers(limited)
    sentinel = serve()
    response = sentinel.ask()
    assert (response.headers["retry-after"], response.headers["x-should-retry"]) == ("70", "false")
    upstream.answers("Paris")
    assert (sentinel.record(sentinel.ask())["reason"], upstream.samples) == ("budget", [])


def test_observe_leaves_the_quota_to_the_primaries(serve, upstream):
    used = itertools.count(1)

    async def metered(seen):
        left = 100 - next(used)
        if left < 0:
            return error(429)
        headers = {"x-ratelimit-limit-requests": "100", "x-ratelimit-remaining-requests": str(left)}
        return web.json_response(completion("Paris"), headers=headers)

    upstream.script = metered
    sentinel = serve()
    assert {sentinel.ask().status_code for _ in range(70)} == {200}
    assert {record["reason"] for record in sentinel.records(70)} == {None, "budget"}


@pytest.mark.parametrize("where", ["route", "limits"])
def test_extra_tokens_a_minute_are_capped(serve, upstream, where):
    async def wordy(seen):
        return web.json_response(completion("Paris", usage={"completion_tokens": 100_000}))

    upstream.script = wordy
    cap = {"sample_tokens_per_minute": 10_000}
    sentinel = serve(mode="enforce", **(cap if where == "route" else {"limits": cap}))
    assert [reason(sentinel.ask()), reason(sentinel.ask())] == [None, "budget"]


def test_a_sample_rate_of_zero_draws_nothing(serve, upstream):
    response = serve(mode="enforce", sample_rate=0).ask()
    assert (reason(response), len(upstream.calls)) == ("not_sampled", 1)


def test_extra_calls_tokens_and_money_are_metrics(serve, upstream):
    usage = {
        "prompt_tokens": 1000,
        "completion_tokens": 10,
        "prompt_tokens_details": {"cached_tokens": 800},
    }

    async def billed(seen):
        return web.json_response(completion("Paris", usage=usage))

    upstream.script = billed
    prices = {"*": {"input": 9, "output": 9}, "m*": {"input": 2, "cached_input": 0.5, "output": 10}}
    sentinel = serve(mode="enforce", prices=prices)
    sentinel.ask()

    def metric(name, **labels):
        return sentinel.metric(f"sentinel_sample_{name}_total", route=sentinel.route, **labels)

    assert metric("calls") == 4
    kinds = ("input", "cached_input", "output")
    assert [metric("tokens", kind=kind) for kind in kinds] == [800, 3200, 40]
    assert metric("cost") == pytest.approx(4 * (200 * 2 + 800 * 0.5 + 10 * 10) / 1e6)


def test_calls_that_the_upstream_refuses_spend_no_budget(serve, upstream):
    async def unauthorised(seen):
        return error(401)

    upstream.script = unauthorised
    sentinel = serve(mode="enforce", sample_tokens_per_minute=3000)
    assert {sentinel.ask().status_code for _ in range(6)} == {401}
    upstream.answers("Paris")
    assert reason(sentinel.ask()) is None
