"""A route's `fields`, on live requests."""

import json

import pytest
from aiohttp import web

from tests.support.process import eventually
from tests.support.upstream import chunk, completion, event, stream

BENIGN, MALICIOUS = (json.dumps({"verdict": verdict}) for verdict in ("benign", "malicious"))
VETO = {"veto": {"verdict": "malicious"}}
BLOCKS = {"mode": "enforce", "on_inconsistent": "majority,block", "on_unscored": "pass"}


def choices(*answers):
    async def reply(seen):
        if not seen.json.get("stream"):
            return web.json_response(completion(*answers))
        chunks = [chunk({"content": answer}, "stop") for answer in answers]
        for index, one in enumerate(chunks):
            one["choices"][0]["index"] = index
        return await stream(seen, [*map(event, chunks[::-1]), b"data: [DONE]\n\n"])

    return reply


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("sample_rate", [0, 1])
def test_a_veto_value_in_another_of_the_clients_choices_is_noticed(
    serve, upstream, sample_rate, streamed
):
    sentinel = serve(**BLOCKS, fields=VETO, sample_rate=sample_rate)
    upstream.answers(choices(BENIGN, BENIGN, MALICIOUS), BENIGN)
    response = sentinel.ask(n=3, stream=streamed)
    assert (response.status_code, response.headers["x-sentinel-reason"]) == (422, "veto")
    explanation = sentinel.case(response.headers["x-sentinel-case"])["explanation"]
    assert explanation.startswith("veto on verdict in the client's choice 2; ")
    assert explanation.endswith("; only choice 0 of 3 is judged")
    assert sentinel.record(response)["unjudged_choices"] == 2


def test_the_clients_other_choices_do_not_vote(serve, upstream):
    upstream.answers(choices(BENIGN, *['{"verdict": "unsure"}'] * 3), BENIGN)
    response = serve(**BLOCKS, fields=VETO).ask(n=4)
    assert response.headers["x-sentinel-verdict"] == "consistent"


def test_a_choice_that_cannot_be_read_for_a_veto_is_not_consistent(serve, upstream):
    upstream.answers(choices(BENIGN, '{"a":' * 2_000 + MALICIOUS + "}" * 2_000), BENIGN)
    response = serve(**BLOCKS, fields=VETO).ask(n=2)
    assert response.headers["x-sentinel-verdict"] == "unscored"


def test_a_misspelt_path_is_counted_and_logged_once(serve, upstream):
    upstream.answers(BENIGN, BENIGN)
    sentinel = serve(mode="enforce", fields={"veto": {"verdcit": "malicious"}})
    for _ in range(3):
        sentinel.record(sentinel.ask())
    labels = {"route": sentinel.route, "path": "verdcit"}
    assert sentinel.metric("sentinel_unmatched_paths_total", **labels) == 3
    [line] = eventually(lambda: sentinel.logs("field_path_unmatched"))
    assert (line["path"], line["nearest"]) == ("verdcit", "verdict")
