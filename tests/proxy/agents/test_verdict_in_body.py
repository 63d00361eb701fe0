"""`verdict_in_body`, as the official SDKs see it."""

import gzip
import json

import pytest
from aiohttp import web

from tests.support.agents import BLOCKING, both_ways, events_of, every_api, get
from tests.support.dialects import BENIGN, CHAT, HOLDING, MALICIOUS, VOTING
from tests.support.process import eventually, free_port
from tests.support.upstream import Gate, completion, error, events, stream

ON = {"mode": "enforce", "verdict_in_body": True}


@every_api
@both_ways
def test_every_served_answer_has_it(serve, upstream, api, streamed):
    api.script(upstream, BENIGN)
    sentinel = serve(**ON | VOTING)
    got = get(api, sentinel, streamed)
    [record] = sentinel.records()
    score = pytest.approx(record["score"], abs=1e-4)
    wanted = {"id": record["id"], "verdict": "consistent", "score": score, "reason": None}
    assert (got.text, got.verdict) == (BENIGN, wanted)

    api.script(upstream, BENIGN, MALICIOUS)
    got = get(api, sentinel, streamed)
    assert (got.text, got.verdict["reason"]) == (MALICIOUS, "field_split")


@every_api
@both_ways
def test_an_unsampled_answer_has_it(serve, upstream, api, streamed):
    api.script(upstream, BENIGN)
    got = get(api, serve(**ON, sample_rate=0), streamed)
    assert got.text == BENIGN
    assert list(got.verdict.values())[1:] == ["unscored", None, "not_sampled"]


@every_api
def test_a_block_has_it(serve, upstream, api):
    api.script(upstream, BENIGN, MALICIOUS)
    with pytest.raises(api.error) as caught:
        get(api, serve(**ON | BLOCKING), False)
    verdict, response = caught.value.body["sentinel"], caught.value.response
    assert (api.code(caught.value), verdict["verdict"]) == ("sentinel_inconsistent", "inconsistent")
    assert response.json()["sentinel"] == verdict
    assert verdict["id"] == response.headers["x-sentinel-case"]


@every_api
@both_ways
def test_a_hold_has_it_with_its_decision(serve, upstream, background, api, streamed):
    api.script(upstream, BENIGN, MALICIOUS)
    sentinel = serve(**ON | HOLDING)

    def settled(decision, **fields):
        pending = background(get, api, sentinel, streamed)
        sentinel.resolve(eventually(sentinel.open_cases)[0]["id"], decision, **fields)
        return pending.result()

    got = settled("approve")
    assert (got.text, got.verdict["decision"]) == (BENIGN, "approve")
    got = settled("replace", content="Ask.")
    assert (got.text, got.verdict["decision"]) == ("Ask.", "replace")
    with pytest.raises(api.error) as caught:
        settled("reject")
    assert caught.value.body["sentinel"]["decision"] == "reject"


def test_an_open_hold_has_it(serve, upstream):
    upstream.answers(BENIGN, MALICIOUS)
    sentinel = serve(**ON | HOLDING)
    response = sentinel.ask(headers={"x-sentinel-wait": "0"})
    assert (response.status_code, response.json()["sentinel"]["reason"]) == (202, "field_split")
    sentinel.resolve(response.json()["id"], "approve")


@every_api
@pytest.mark.parametrize("sample_rate", [0, 1])
def test_only_a_streams_ending_changes_and_only_in_enforce(serve, upstream, api, sample_rate):
    sent = api.events(api.document(BENIGN, {}))
    api.script(upstream, lambda seen: stream(seen, sent), BENIGN)
    content = api.post(serve(**ON, sample_rate=sample_rate), stream=True).content
    assert content.startswith(b"".join(sent[:-2]))
    assert len(events_of(content)) == len(events_of(b"".join(sent)))
    assert "sentinel" in events_of(content)[-1]

    watching = serve(verdict_in_body=True, sample_rate=sample_rate)
    assert api.post(watching, stream=True).content == b"".join(sent)
    assert "gzip" in upstream.primaries[-1].headers["accept-encoding"]


def test_an_unsampled_stream_still_flows(serve, upstream):
    gate, sent = Gate(), events("Paris")
    upstream.answers(lambda seen: stream(seen, [*sent[:2], gate, sent[-1]]))
    chunks = serve(**ON, sample_rate=0).sdk().chat.completions.create(**CHAT.request(stream=True))
    assert [next(chunks).choices[0].delta.content for _ in range(2)] == [None, "Paris"]
    gate.open()
    [last] = chunks  # this upstream has no last chunk of its own
    assert (last.choices, last.sentinel["reason"]) == ([], "not_sampled")


def test_a_reply_that_is_compressed_all_the_same_has_it(serve, upstream):
    async def zipped(seen):
        body = gzip.compress(json.dumps(completion("Paris", sentinel="the upstream's")).encode())
        headers = {"content-encoding": "gzip", "etag": "1"}
        return web.Response(body=body, headers=headers, content_type="application/json")

    upstream.script = zipped
    response = serve(**ON).ask()
    assert response.json()["sentinel"]["verdict"] == "consistent"
    assert (response.text.count('"sentinel"'), response.headers.get("etag")) == (1, None)


def test_a_stream_too_large_to_keep_has_it(serve, upstream):
    upstream.answers("word " * 400)
    got = get(CHAT, serve(**ON, limits={"max_reply_bytes": 4096}), True)
    assert (got.text, got.verdict["reason"]) == ("word " * 400, "budget")


@pytest.mark.parametrize("sample_rate", [0, 1])
def test_the_upstreams_errors_lack_it_and_sentinels_have_it(serve, upstream, sample_rate):
    async def failing(seen):
        return error(500)

    upstream.script = failing
    assert serve(**ON, sample_rate=sample_rate).ask().content == error(500).body
    gone = serve(**ON, sample_rate=sample_rate, upstream=f"http://127.0.0.1:{free_port()}/v1")
    assert gone.ask().json()["sentinel"]["reason"] == "primary_failed"
