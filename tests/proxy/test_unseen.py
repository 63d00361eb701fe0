"""No request slips past a route: not on another path, in another encoding, or behind a look-up."""

import gzip
import json

import pytest

from tests.support.process import Sentinel, body, eventually, run
from tests.support.upstream import chunk, event, stream

CHAT = "/v1/chat/completions"
COHERE = "/v2/chat"
CLOSED = {"mode": "enforce", "on_inconsistent": "block", "on_unscored": "block"}
SENT = json.dumps(body() | {"model": "gpt-5"})
GZIP = {"content-encoding": "gzip"}
UNREADABLE = {
    "utf-16": (SENT.encode("utf-16"), {}),
    "two members": (gzip.compress(SENT[:9].encode()) + gzip.compress(SENT[9:].encode()), GZIP),
    "too large once inflated": (gzip.compress(SENT.encode() + b" " * 20_000), GZIP),
}


def test_relayed_requests_are_counted_and_scored_ones_are_not(serve, upstream):
    upstream.answers("Paris")
    sentinel = serve()
    assert sentinel.http.post(COHERE, json={}).status_code == 200
    assert sentinel.http.get("/v1/models").status_code == 200
    sentinel.record(sentinel.ask())
    assert sentinel.metric("sentinel_relayed_total", route=sentinel.route) == 2


@pytest.mark.parametrize("match", [{}, {"model": "command*"}])
def test_only_the_listed_paths_are_relayed(serve, upstream, match):
    upstream.answers("Paris")
    sentinel = serve(match=match, relay_paths=["/v1/Models/", "/v1/files/*"], samples=1)
    for path in (COHERE, "/", "/v1/models/more", "/v1/files"):
        denied = sentinel.http.post(path, json={})
        assert denied.status_code == 403
        assert denied.json()["error"]["code"] == "sentinel_path_not_relayed"
    assert sentinel.http.get(CHAT).status_code == 403
    assert upstream.calls == []
    for path in ("/v1/models?limit=1", "/v1//models/", "/v1/files/file-7/content"):
        assert sentinel.http.get(path).status_code == 200
    assert sentinel.ask().status_code == 200


def test_an_empty_list_relays_nothing_and_binds_only_the_routes_own_clients(serve, upstream):
    upstream.answers("Paris")
    sentinel = serve(match={"header": {"x-app": "soc"}}, relay_paths=[])
    assert sentinel.http.get("/v1/models", headers={"x-app": "soc"}).status_code == 403
    assert sentinel.http.get("/v1/models").status_code == 200
    [line] = eventually(
        lambda: [one for one in sentinel.logs("relay_denied") if one["route"] == sentinel.route]
    )
    assert line["path"] == "/v1/models"


@pytest.mark.parametrize("kind", UNREADABLE)
def test_an_unreadable_body_meets_the_strictest_route_that_could_match(serve, upstream, kind):
    upstream.answers("Paris")
    lax = {"name": "lax", "match": {"model": "small"}, "mode": "enforce"}
    elsewhere = {"name": "elsewhere", "match": {"header": {"x-app": "other"}}} | CLOSED
    limits = {"max_request_bytes": 10_000}
    sentinel = serve(limits, [lax, elsewhere], match={"model": "gpt-*"}, **CLOSED)
    content, headers = UNREADABLE[kind]
    response = sentinel.http.post(CHAT, content=content, headers=headers)
    assert (response.status_code, response.json()["error"]["code"]) == (422, "sentinel_unscored")
    line = sentinel.record(response)
    assert (line["route"], line["status"], line["upstream_status"]) == (sentinel.route, 422, 200)


@pytest.mark.parametrize(
    ("model", "route"),
    [
        ('"Model": "gpt-5"', "strict"),
        ('"model": "small", "MODEL": "gpt-5"', "strict"),
        ('"\\u006dodel": "gpt-5", "model": null', "strict"),
        ('"model": null', "usual"),
        ('"model": "small", "metadata": {"Model": "gpt-5"}', "usual"),
    ],
)
def test_a_model_that_only_some_servers_would_find_meets_the_strictest_route(serve, model, route):
    sentinel = serve(routes=[{"name": "strict", "match": {"model": "gpt-*"}} | CLOSED])
    sent = f'{{{model}, "messages": [{{"role": "user", "content": "Why?"}}]}}'
    line = sentinel.record(sentinel.http.post(CHAT, content=sent))
    assert line["route"] == {"usual": sentinel.route}.get(route, route)
    assert line["verdict"] == "consistent"


def test_an_unreadable_body_keeps_the_default_route_where_none_is_stricter(serve, upstream):
    upstream.answers("Paris")
    sentinel = serve(match={"model": "gpt-*"}, on_unscored="block")
    response = sentinel.http.post(CHAT, content=SENT.encode("utf-16"))
    assert response.status_code == 200
    line = eventually(
        lambda: [
            r for r in sentinel.logs("request") if r["id"] == response.headers["x-sentinel-id"]
        ]
    )[0]
    assert (line["route"], line["status"]) == ("default", 200)


def test_an_action_streamed_under_a_look_ups_index_is_sampled(serve, upstream):
    calls = [
        {"index": 0, "id": name, "function": {"name": name, "arguments": "{}"}}
        for name in ("look_up", "close_alert")
    ]

    async def script(seen):
        chunks = [*(chunk({"tool_calls": [call]}) for call in calls), chunk({}, "tool_calls")]
        return await stream(seen, map(event, chunks))

    upstream.script = script
    sentinel = serve(lookup_tools=["look_up"], mode="enforce")
    assert sentinel.record(sentinel.ask(stream=True))["sample_calls"] > 0


def test_mistrals_seed_is_not_copied_to_samples(serve, upstream):
    upstream.answers("Paris")
    serve(mode="enforce").ask(random_seed=7)
    assert sorted("random_seed" in seen.json for seen in upstream.calls)[-2:] == [False, True]


@pytest.mark.parametrize(
    ("settings", "warned"),
    [
        (CLOSED, True),
        (CLOSED | {"relay_paths": []}, False),
        (CLOSED | {"mode": "observe"}, False),
        (CLOSED | {"on_unscored": "pass"}, False),
        # Other paths never reach this route, so its own list stops nothing.
        ({"routes": [{"name": "a", "match": {"path": CHAT}, "relay_paths": []} | CLOSED]}, True),
    ],
)
def test_check_warns_of_a_route_that_fails_closed_and_relays_all(
    tmp_path, upstream, settings, warned
):
    upstream.answers("Paris")
    config = tmp_path / "settings.yaml"
    config.write_text(json.dumps({"upstream": upstream.url} | settings))
    done = run("check", "--config", config, "--settings-only")
    assert done.returncode == 0, done.stderr
    assert ("List the paths that may pass" in done.stdout) is warned


def test_the_start_warns_of_it_too(tmp_path, upstream):
    settings = {"upstream": upstream.url, "models": {"preset": "fast"}} | CLOSED
    sentinel = Sentinel(tmp_path, settings=settings)
    try:
        assert [line["route"] for line in sentinel.logs("relays_every_path")] == ["default"]
    finally:
        sentinel.stop()
