"""The model's server, with the real 135M model and the real SDK."""

import asyncio
import json
import math

import openai
import pytest
import torch
from aiohttp.test_utils import TestServer
from transformers import AutoModelForCausalLM, AutoTokenizer

from sentinel.demo.server.api import make_app
from sentinel.demo.server.model import ChatModel
from sentinel.domain.errors import SentinelError
from sentinel.models import fetch

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = [{"role": "user", "content": "What is the capital of France?"}]
STORY = [{"role": "user", "content": "Invent a name for a dragon."}]


@pytest.fixture(scope="module")
def model():
    return ChatModel(fetch(NAME))


@pytest.fixture
async def client(model):
    async with TestServer(make_app(model, NAME)) as server:
        url = str(server.make_url("/v1"))
        async with openai.AsyncOpenAI(base_url=url, api_key="unused", max_retries=0) as client:
            yield client


@pytest.fixture
def ask(client):
    def ask(**settings):
        defaults = {"model": NAME, "messages": QUESTION, "temperature": 0, "max_tokens": 8}
        return client.chat.completions.create(**defaults | settings)

    return ask


def texts(reply):
    return [choice.message.content for choice in reply.choices]


def json_schema(schema):
    return {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}


async def test_it_lists_its_model(client):
    assert [model.id async for model in client.models.list()] == [NAME]


async def test_the_answer_and_logprobs_are_those_of_plain_transformers(ask):
    reply = await ask(logprobs=True, top_logprobs=3, max_tokens=7)

    tokenizer = AutoTokenizer.from_pretrained(fetch(NAME))
    network = AutoModelForCausalLM.from_pretrained(fetch(NAME), dtype=torch.float32)
    prompt = tokenizer.apply_chat_template(QUESTION, add_generation_prompt=True, return_dict=False)
    answer = tokenizer.encode(texts(reply)[0])
    with torch.inference_mode():
        logits = network(torch.tensor([prompt + answer])).logits[0, len(prompt) - 1 : -1]
    expected = logits.log_softmax(-1).topk(3)

    entries = reply.choices[0].logprobs.content
    assert "Paris" in texts(reply)[0]
    assert answer == expected.indices[:, 0].tolist()
    assert "".join(entry.token for entry in entries) == texts(reply)[0]
    for entry, top in zip(entries, expected.values.tolist(), strict=True):
        assert entry.logprob == pytest.approx(top[0], abs=1e-3)
        assert [other.logprob for other in entry.top_logprobs] == pytest.approx(top, abs=1e-3)
    assert reply.choices[0].finish_reason == "length"
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens) == (len(prompt), 7)


async def test_a_seed_repeats_its_choices_and_another_seed_does_not(ask):
    first, again, other = await asyncio.gather(
        *(ask(messages=STORY, temperature=1.5, n=3, seed=seed) for seed in (1, 1, -2))
    )
    assert [choice.index for choice in first.choices] == [0, 1, 2]
    assert texts(first) == texts(again) != texts(other)
    assert len(set(texts(first))) == 3


async def test_a_narrow_top_p_leaves_only_the_likeliest_token(ask):
    greedy, narrow = await asyncio.gather(ask(), ask(temperature=2, top_p=0.0001))
    assert texts(narrow) == texts(greedy)


async def test_a_stream_spells_the_plain_reply_and_ends_with_usage(ask):
    async def streamed():
        options = {"stream_options": {"include_usage": True}, "logprobs": True}
        return [chunk async for chunk in await ask(stream=True, max_tokens=12, **options)]

    plain, (*chunks, last) = await asyncio.gather(ask(max_tokens=12), streamed())
    choices = [chunk.choices[0] for chunk in chunks]
    assert choices[0].delta.role == "assistant"
    assert "".join(choice.delta.content for choice in choices) == texts(plain)[0]
    assert choices[-1].finish_reason == plain.choices[0].finish_reason
    assert all(math.isfinite(e.logprob) for choice in choices for e in choice.logprobs.content)
    assert last.usage == plain.usage


async def test_a_stop_string_that_spans_tokens_is_cut_off(ask):
    whole, cut = await asyncio.gather(ask(), ask(stop="l of Fr"))
    assert texts(cut)[0] == texts(whole)[0].partition("l of Fr")[0] != texts(whole)[0]
    assert cut.choices[0].finish_reason == "stop"


async def test_every_choice_follows_the_schema_even_across_split_characters(ask):
    schema = {
        "type": "object",
        "properties": {"v": {"enum": ["悪意", "良性"]}, "r": {"type": "string", "maxLength": 4}},
        "required": ["v", "r"],
        "additionalProperties": False,
    }
    reply = await ask(response_format=json_schema(schema), temperature=1.5, n=3, max_tokens=60)
    assert len(reply.choices) == 3
    for choice in reply.choices:
        document = json.loads(choice.message.content)
        assert document["v"] in ("悪意", "良性")
        assert len(document["r"]) <= 4
        assert choice.finish_reason == "stop"


async def test_a_client_that_leaves_stops_its_generation(ask, model):
    stream = await ask(messages=STORY, stream=True, max_tokens=2000, temperature=2, seed=1)
    await anext(stream)
    await stream.close()
    await ask(max_tokens=3)

    widths = []
    hook = model.network.register_forward_hook(
        lambda _module, _input, output: widths.append(output.logits.shape[1])
    )
    await ask(max_tokens=2)
    hook.remove()
    assert widths == [1, 1]


async def test_calls_that_arrive_together_share_their_passes(ask, model):
    passes = []
    hook = model.network.register_forward_hook(lambda *_: passes.append(1))
    replies = await asyncio.gather(*(ask(messages=STORY, temperature=1, seed=s) for s in range(5)))
    hook.remove()
    assert len(passes) < sum(reply.usage.completion_tokens for reply in replies) / 2


async def test_a_failed_pass_is_an_error_and_the_next_call_is_served(ask, model):
    def fail(*_):
        raise MemoryError("no room")

    hook = model.network.register_forward_hook(fail)
    with pytest.raises(openai.InternalServerError, match="no room"):
        await ask()
    with pytest.raises(openai.APIError, match="no room"):
        _ = [chunk async for chunk in await ask(stream=True)]
    hook.remove()
    assert "Paris" in texts(await ask())[0]


@pytest.mark.parametrize(
    ("settings", "status", "words"),
    [
        ({"model": "other"}, 404, "other is not served"),
        ({"messages": []}, 400, "$.messages"),
        ({"temperature": 9}, 400, "$.temperature"),
        ({"tools": [{"type": "function", "function": {"name": "f"}}]}, 400, "does not call tools"),
        ({"response_format": json_schema({"type": "nothing"})}, 400, "Invalid schema"),
        ({"messages": [{"role": "user", "content": "word " * 5000}]}, 400, "the context is 4096"),
    ],
)
async def test_a_bad_request_gets_an_error_in_openais_shape(ask, settings, status, words):
    with pytest.raises(openai.APIStatusError) as caught:
        await ask(**settings)
    assert (caught.value.status_code, caught.value.type) == (status, "invalid_request_error")
    assert words in caught.value.body["message"]


async def test_so_do_an_unknown_path_and_broken_json(client):
    with pytest.raises(openai.NotFoundError, match="/v1/embeddings"):
        await client.embeddings.create(model=NAME, input="x")
    with pytest.raises(openai.BadRequestError, match="Invalid request"):
        await client.post("/chat/completions", cast_to=object, content=b'{"messages": [')


def test_a_folder_without_a_chat_model_is_named(tmp_path):
    with pytest.raises(SentinelError, match=f"Cannot serve {tmp_path} as a chat model"):
        ChatModel(tmp_path)
