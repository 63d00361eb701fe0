"""A real Sentinel whose scorer takes a second for each request, until a test lets it go."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import count

import pytest

from tests.support.process import Sentinel, body, eventually
from tests.support.upstream import reply, tool_call

FLOOD, BURST = 40, 200
_numbers = count()


@pytest.fixture(scope="module")
def shared(embeddings_server, tmp_path_factory):
    models = {"remote": {"url": f"{embeddings_server.url}/v1", "model": "mock"}}
    settings = {"upstream": "http://127.0.0.1:1", "models": models}
    sentinel = Sentinel(tmp_path_factory.mktemp("overload"), settings=settings)
    yield sentinel, settings
    sentinel.stop()


@pytest.fixture
def flood(shared, endpoint, upstream, background):
    """Starts a flood on a new route, and gives the process, its replies to come, and a release."""
    (sentinel, settings), quick = shared, threading.Event()

    async def script(seen):
        if seen.json["messages"][0]["content"] == "look":
            return await reply(seen, tool_call("search", query="x"))
        return await reply(seen, f"It was the agent called Smith{next(_numbers)}.")  # not cached

    def start(**route):
        sentinel.route = f"route-{next(_numbers)}"
        mine = {"name": sentinel.route, "score_timeout": 20, "threshold": 0} | route
        other = {"name": "other", "match": {"model": "other"}, "mode": "enforce"}
        sentinel.configure(settings | {"upstream": upstream.url, "routes": [other, mine]})
        upstream.script, endpoint.override = script, lambda inputs: quick.wait(1) and None
        for _ in range(2):  # so that the cost is known
            sentinel.record(sentinel.ask())
        return sentinel, [background(sentinel.ask) for _ in range(FLOOD)], quick.set

    yield start
    quick.set()


def reason(response):
    return response.headers.get("x-sentinel-reason")


def first_shed(replies):
    return next(r for r in (f.result() for f in as_completed(replies)) if reason(r) == "overloaded")


@pytest.mark.parametrize(("on_unscored", "status"), [("pass", 200), ("block", 422)])
def test_a_shed_request_draws_no_sample_and_follows_on_unscored(
    flood, upstream, on_unscored, status
):
    sentinel, replies, release = flood(mode="enforce", on_unscored=on_unscored)
    shed = first_shed(replies)
    assert (shed.status_code, shed.headers["x-sentinel-verdict"]) == (status, "unscored")
    assert sentinel.metric("sentinel_scorer_pressure") > 1
    eventually(lambda: sentinel.metric("sentinel_scorer_wait_seconds") > 0)
    release()
    scored = [one for one in replies if reason(one.result()) != "overloaded"]
    assert scored and all("x-sentinel-score" in one.result().headers for one in scored)
    assert (len(upstream.primaries), len(upstream.samples)) == (2 + FLOOD, 4 * (2 + len(scored)))
    counted = {"route": sentinel.route, "reason": "overloaded"}
    assert sentinel.metric("sentinel_verdict_reasons_total", **counted) == FLOOD - len(scored)
    assert "x-sentinel-score" in sentinel.ask().headers


def test_a_flood_shuts_out_no_other_caller_or_route_and_blocks_no_look_up(flood):
    keys = {"api_key": "sk-own", "callers": ["sk-test", "sk-quiet"]}
    route = {"mode": "enforce", "on_unscored": "block", "lookup_tools": ["search"]}
    sentinel, replies, release = flood(**keys | route)
    first_shed(replies)
    look_up = sentinel.ask("look")
    assert (look_up.status_code, reason(look_up)) == (200, "not_sampled")
    for other in ({"headers": {"authorization": "Bearer sk-quiet"}}, {"model": "other"}):
        assert "x-sentinel-score" in sentinel.ask(**other).headers
    assert not all(one.done() for one in replies), "they went ahead of the flood"
    release()
    assert all(one.result() for one in replies)


def test_observe_is_shed_unnoticed_while_enforce_and_the_admin_api_are_served(flood, upstream):
    sentinel, replies, release = flood()
    assert {one.result().status_code for one in replies} == {200}
    assert "x-sentinel-score" in sentinel.ask(model="other").headers
    choices = [{"message": {"content": text}} for text in ("Eliot", "George Eliot", "Eliot.")]
    line = sentinel.admin.post("/api/v1/score", json={"request": body(), "choices": choices})
    assert line.json()["verdict"] == "consistent"
    release()
    records = sentinel.records(2 + FLOOD)
    unscored = [record for record in records if record["verdict"] == "unscored"]
    assert {record["reason"] for record in unscored} == {"overloaded"}
    assert len(upstream.samples) == 4 * (len(records) - len(unscored) + 1)


@pytest.fixture
def burst(shared, endpoint, upstream):
    """Sends a burst to a new route. The upstream answers none of it until all has arrived."""
    (sentinel, settings), arrived = shared, threading.Event()

    def start(answer, **route):
        async def script(seen):
            while seen.json["model"] != "other" and not arrived.is_set():  # noqa: ASYNC110
                await asyncio.sleep(0.1)
            return await reply(seen, answer())

        sentinel.route, upstream.script = f"route-{next(_numbers)}", script
        other = {"name": "other", "match": {"model": "other"}, "sample_rate": 0}
        mine = {"name": sentinel.route, "mode": "enforce", "threshold": 0} | route
        sentinel.configure(settings | {"upstream": upstream.url, "routes": [other, mine]})
        replies = [clients.submit(sentinel.ask) for _ in range(BURST)]
        eventually(lambda: len(upstream.primaries) == BURST, 120)
        sentinel.record(sentinel.ask(model="other"))  # by now, what was started has been sent
        early = len(upstream.samples)
        arrived.set()
        return replies, early

    with ThreadPoolExecutor(BURST) as clients:
        yield start
        arrived.set()


def test_a_cheap_burst_on_a_new_route_is_sampled_in_part_at_first_and_scored_whole(burst):
    replies, early_samples = burst(lambda: '{"verdict": "benign"}')
    assert 0 < early_samples < 4 * BURST * 0.75
    assert {one.result().headers["x-sentinel-verdict"] for one in replies} == {"consistent"}


def test_what_proves_not_to_fit_on_a_new_route_is_shed_with_no_sample(burst, endpoint, shared):
    quick = threading.Event()
    endpoint.override = lambda inputs: quick.wait(1) and None
    try:
        replies, _ = burst(lambda: f"It was the agent Smith{next(_numbers)}.", sample_timeout=3)
        shed = first_shed(replies)
    finally:
        quick.set()
    assert not shared[0].record(shed).get("sample_calls")
    assert all(one.result().status_code == 200 for one in replies)
