"""What is particular to OpenAI Responses."""

import openai
import pydantic
import pytest
from aiohttp import web

from tests.support.dialects import BENIGN, MALICIOUS, VOTING
from tests.support.dialects import RESPONSES as API
from tests.support.upstream import error


class Triage(pydantic.BaseModel):
    verdict: str


@pytest.fixture
def stored(upstream):
    """An upstream that splits, and that can go on only from the responses that it has stored."""
    texts = {}

    async def script(seen):
        if (previous := seen.json.get("previous_response_id")) and previous not in texts:
            return error(400, code="previous_response_not_found")
        text = texts[previous] if previous else MALICIOUS if seen.is_sample else BENIGN
        document = API.document(text, seen.json)
        if document["store"]:
            texts[document["id"]] = text
        return web.json_response(document)

    upstream.script = script
    return texts


@pytest.mark.parametrize(
    "fields",
    [{"conversation": "conv_1"}, {"tools": [{"type": "web_search"}]}, {"prompt": {"id": "pmpt_1"}}],
)
def test_a_request_that_acts_on_the_providers_side_is_sent_once(serve, upstream, fields):
    API.script(upstream, BENIGN)
    response = API.post(serve(mode="enforce", primary_logprobs=True), **fields)
    assert response.headers["x-sentinel-reason"] == "unsafe_to_repeat"
    assert [seen.json for seen in upstream.calls] == [API.request(**fields)]


def test_a_background_job_is_no_way_round_a_block(serve, upstream):
    async def queued(seen):
        return web.json_response({"id": "resp_1", "status": "queued", "output": []})

    upstream.script = queued
    response = API.post(serve(**VOTING), background=True)
    assert response.json()["error"]["code"] == "sentinel_unscored"
    assert "resp_1" not in response.text


def test_samples_branch_from_the_same_turn_and_are_not_stored(serve, upstream, stored):
    stored["resp_0"] = BENIGN
    shared = {"previous_response_id": "resp_0", "prompt_cache_key": "k"}
    response = API.post(serve(mode="enforce"), **shared)
    assert response.headers["x-sentinel-verdict"] == "consistent"
    assert all(shared.items() <= seen.json.items() for seen in upstream.calls)
    assert [*stored] == ["resp_0", response.json()["id"]]


@pytest.mark.parametrize(
    "route",
    [VOTING, VOTING | {"on_inconsistent": "reroute", "reroute": {"reply": MALICIOUS}}],
    ids=["a sample", "a written reply"],
)
def test_nobody_goes_on_unawares_from_an_answer_that_was_withheld(serve, stored, route):
    client = serve(**route).sdk()
    served = API.reply(client, False)
    assert (served.output_text, served.store) == (MALICIOUS, False)
    with pytest.raises(openai.BadRequestError) as caught:
        API.reply(client, False, previous_response_id=served.id)
    assert caught.value.code == "previous_response_not_found"


def test_with_store_samples_a_client_goes_on_from_the_served_answer(serve, stored):
    client = serve(**VOTING, store_samples=True).sdk()
    served = API.reply(client, False)
    assert API.ask(client, False, previous_response_id=served.id) == MALICIOUS
    stored.clear()
    API.reply(client, False, store=False)
    assert stored == {}


def test_a_served_sample_is_parsed_and_keeps_its_reasoning(serve, upstream):
    API.script(upstream, BENIGN, MALICIOUS)
    request = API.request(text_format=Triage, temperature=0)
    with serve(**VOTING).sdk().responses.stream(**request) as stream:
        thoughts = [e.delta for e in stream if e.type == "response.reasoning_summary_text.delta"]
        final = stream.get_final_response()
    reasoning, message = final.output
    assert (final.output_parsed, final.temperature) == (Triage(verdict="malicious"), 0)
    assert final.id == f"resp_{reasoning.encrypted_content}"
    assert (thoughts, message.content[0].logprobs) == ([reasoning.summary[0].text], [])


def test_a_served_sample_has_the_logprobs_that_the_client_asked_for(serve, upstream):
    API.script(upstream, BENIGN, MALICIOUS)
    asked = {"include": ["message.output_text.logprobs"], "top_logprobs": 2}
    tokens = API.reply(serve(**VOTING).sdk(), True, **asked).output[1].content[0].logprobs
    assert "".join(token.token for token in tokens) == MALICIOUS
    assert {len(token.top_logprobs) for token in tokens} == {2}


def test_sub_paths_are_only_relayed(serve, upstream):
    API.script(upstream, BENIGN)
    responses = serve(**VOTING).sdk().responses.with_raw_response
    replies = [
        responses.cancel("resp_1"),
        responses.retrieve("resp_1"),
        responses.compact(model="m"),
    ]
    assert not any("x-sentinel-id" in reply.headers for reply in replies)
    assert len(upstream.calls) == 3
