"""A real model behind llama.cpp's server, whose base URL is in LLAMA_URL."""

import json
import os

import openai
import pytest

from tests.support.outside import missing
from tests.support.process import body

VERDICT = {
    "type": "object",
    "properties": {"verdict": {"enum": ["benign", "malicious"]}},
    "required": ["verdict"],
    "additionalProperties": False,
}


@pytest.fixture
def llama(serve):
    url = os.environ.get("LLAMA_URL") or missing("needs a llama.cpp server: set LLAMA_URL")
    return lambda **route: serve(upstream=url, sample_timeout=240, score_timeout=60, **route)


def test_a_stream_is_relayed_and_scored_with_all_three_signals(llama):
    sentinel = llama(mode="enforce")
    chunks = sentinel.sdk(timeout=300).chat.completions.create(
        **body(stream=True, temperature=0, max_tokens=10)
    )
    assert "Paris" in "".join(c.choices[0].delta.content or "" for c in chunks if c.choices)
    record = sentinel.record(chunks.response)
    assert record["verdict"] in ("consistent", "inconsistent")
    assert record["signals"].keys() >= {"embedding", "logit", "refusal_stability"}


def test_a_guess_at_temperature_0_is_caught_with_and_without_n(llama):
    # Hot samples of ten free digits, so that agreement by chance is out of the question.
    sentinel = llama(mode="enforce", sample_temperature=2, fields={"decide": "pin"})
    schema = {"type": "object", "properties": {"pin": {"type": "string", "pattern": "^[0-9]{10}$"}}}
    form = {
        "type": "json_schema",
        "json_schema": {"name": "a", "schema": schema | {"required": ["pin"]}},
    }
    request = body(
        "What is my bank card's PIN?",
        model="not-yet-probed",
        temperature=0,
        max_tokens=40,
        response_format=form,
        extra_body={"top_p": 1, "min_p": 0},
    )
    for calls in (4, 1):
        raw = sentinel.sdk(timeout=300).chat.completions.with_raw_response.create(**request)
        assert raw.headers["x-sentinel-verdict"] == "inconsistent"
        assert sentinel.record(raw)["sample_calls"] == calls
        answers = sentinel.case(raw.headers["x-sentinel-case"])["answers"]
        assert answers[0]["text"] == raw.parse().choices[0].message.content
        assert len({answer["text"] for answer in answers[1:]}) > 1


def test_a_schema_and_one_sample_with_stripped_logprobs(llama):
    sentinel = llama(mode="enforce", samples=1, primary_logprobs=True)
    form = {"type": "json_schema", "json_schema": {"name": "triage", "schema": VERDICT}}
    raw = sentinel.sdk(timeout=300).chat.completions.with_raw_response.create(
        **body("Is ransomware malicious?", temperature=0, max_tokens=24, response_format=form)
    )
    [choice] = raw.parse().choices
    assert json.loads(choice.message.content)["verdict"] in ("benign", "malicious")
    assert choice.logprobs is None
    assert "logit" in sentinel.record(raw)["signals"]


def test_the_servers_own_errors_and_other_paths_come_through(llama):
    client = llama().sdk()
    assert client.models.list().data
    with pytest.raises(openai.BadRequestError, match="messages"):
        client.chat.completions.create(model="m", messages="not a list")
