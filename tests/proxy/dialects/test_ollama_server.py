"""The real Ollama server, with the small model whose GGUF file is in LLAMA_GGUF."""

import json
import os
import re
import shutil
import subprocess
from contextlib import suppress

import ollama
import pytest

from tests.support.dialects import BLOCKING, BY_NAME, HOLDING, Use
from tests.support.outside import missing
from tests.support.process import QUESTION, eventually, free_port, run

API, GENERATE = BY_NAME["ollama"], BY_NAME["ollama_generate"]
# Ollama finds a model's tool calls by the way in which its template writes them.
TEMPLATE = """{{ if .Tools }}{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ range .ToolCalls -}}
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""


def object_of(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


# Hot samples of ten free digits, so that agreement by chance is out of the question.
GUESS = object_of(host={"type": "string", "pattern": "^[0-9]{10}$"})
HOT = {"sample_temperature": 2, "samples": 3, "fields": {"decide": "host"}}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    program = shutil.which("ollama") or missing("needs the ollama program")
    weights = os.environ.get("LLAMA_GGUF") or missing("needs a model's file: set LLAMA_GGUF")
    home, url = tmp_path_factory.mktemp("ollama"), f"http://127.0.0.1:{free_port()}"
    env = {"HOME": str(home), "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}
    with (home / "log").open("wb") as log:
        process = subprocess.Popen([program, "serve"], env=env, stdout=log, stderr=log)
    client = ollama.Client(url)

    def started():
        assert process.poll() is None, (home / "log").read_text()
        with suppress(ConnectionError):
            return client.list()

    try:
        eventually(started, 120)
        files = {"m.gguf": client.create_blob(weights)}
        # Threads that wait for each other crawl on a busy machine.
        client.create("m", files=files, template=TEMPLATE, parameters={"num_thread": 1})
        yield url
    finally:
        process.terminate()
        process.wait(60)


@pytest.fixture
def served(serve, server):
    return lambda **route: serve(upstream=server, sample_timeout=240, score_timeout=60, **route)


@pytest.mark.parametrize("model", ['"model": "other", "Model": "m"', '"model": "m", "model": null'])
def test_its_openai_path_cannot_be_used_to_slip_past_a_models_route(served, server, model):
    strict = {"name": "strict", "match": {"model": "m"}, "upstream": server}
    sentinel = served(routes=[strict | {"mode": "enforce", "sample_rate": 0}])
    sent = f'{{{model}, "max_tokens": 1, "messages": [{{"role": "user", "content": "Why?"}}]}}'
    response = sentinel.http.post("/v1/chat/completions", content=sent)
    assert (response.json()["model"], sentinel.record(response)["route"]) == ("m", "strict")


@pytest.mark.parametrize("api", [API, GENERATE], ids=repr)
def test_a_live_stream_is_the_servers_own_and_is_scored_with_logprobs(served, server, api):
    sentinel = served(mode="enforce", samples=3, stream="live", primary_logprobs=True)
    options = {"temperature": 0, "num_predict": 8}
    got = api.read(api.client(sentinel), True, options=options)
    direct = api.read(ollama.Client(server), True, options=options)
    assert (got, "Paris" in got.text) == (direct, True)
    [record] = sentinel.records()
    assert (record["samples"], "logit" in record["signals"]) == (3, True)
    tokens = sentinel.metric("sentinel_primary_tokens_total", route=sentinel.route)
    assert tokens == sum(direct.usage)


def test_a_guess_that_a_seed_would_hide_is_blocked(served):
    client = API.client(served(**BLOCKING | HOT))
    with pytest.raises(ollama.ResponseError, match="field_split") as caught:
        API.read(client, False, format=GUESS, options={"seed": 42, "temperature": 0})
    assert API.failure(caught.value)[:2] == (422, "sentinel_inconsistent")


def test_a_held_tool_call_is_corrected_and_the_conversation_goes_on(served, background):
    sentinel = served(**HOLDING | HOT)
    client, turns = API.client(sentinel), API.request()["messages"]
    forced = object_of(name={"const": "isolate_host"}, arguments=GUESS)
    chunks = client.chat("m", turns, stream=True, format=forced, **API.with_tools, **API.cold)
    pending = background(list, chunks)
    [held] = eventually(sentinel.open_cases, 240)
    for answer in sentinel.case(held["id"])["answers"]:
        [call] = answer["tool_calls"]
        assert re.fullmatch(r"\d{10}", json.loads(call["arguments"])["host"])
    corrected = Use("isolate_host", {"host": "ws-17"})
    sentinel.resolve(held["id"], "replace", tool_calls=[corrected._asdict()])
    [said] = (chunk.message for chunk in pending.result() if chunk.message.tool_calls)
    assert dict(said.tool_calls[0].function) == corrected._asdict()

    turns += [said, {"role": "tool", "content": "Done.", "tool_name": corrected.name}]
    after = API.client(served(sample_rate=0))
    assert API.read(after, False, messages=turns, options={"num_predict": 2}).usage[0] > 40


def test_a_prompt_goes_on_from_its_context(served):
    sentinel = served(mode="enforce", samples=2)
    client, options = GENERATE.client(sentinel), {"num_predict": 4, "temperature": 0}
    first = client.generate("m", QUESTION, options=options)
    second = client.generate("m", "And of Peru?", context=first.context, options=options)
    assert second.prompt_eval_count > len(first.context)
    assert [record["samples"] for record in sentinel.records(2)] == [2, 2]


def test_what_asks_for_no_answer_passes_a_route_that_blocks(served):
    client = API.client(served(**BLOCKING))
    assert client.generate("m").done_reason == "load"
    assert [model.model for model in client.ps().models] == ["m:latest"]
    assert client.chat("m", keep_alive=0).done_reason == "unload"
    with pytest.raises(ollama.ResponseError, match="'absent' not found") as caught:
        API.read(client, True, model="absent")
    assert caught.value.status_code == 404


def test_check_finds_the_model_and_what_it_honours(server):
    for _ in range(5):  # two random answers of eight tokens are sometimes the same
        done = run("check", "--upstream", server, "--path", API.path, "--max-tokens", 8)
        assert (done.returncode, f"m:latest at {server}/api/chat" in done.stdout) == (0, True)
        found = set(re.findall(r"(?m)^  (\S.*?) +yes \(", done.stdout))
        if "answers vary" in found:
            break
    assert found >= {"answers vary", "logprobs"}, done.stdout
