"""Record a model's triage decisions from an OpenAI-compatible server, five choices a scenario.

The primary is drawn at temperature 0 and the samples at 1, as Sentinel draws them for a client
at temperature 0. SmolLM2's chat template knows no tools, so this does what a server's tool support
does: it writes the tools and tool turns as text, and holds the reply to one call by a schema.
"""

import argparse
import asyncio
import json
from pathlib import Path

from openai import AsyncOpenAI

from benchmarks.triage.agent import DECISION_TOOLS, LOOKUPS
from benchmarks.triage.scenarios import is_correct, scenario

SAMPLES = 4
MAX_TOKENS = 120


def _object(properties: dict) -> dict:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _call_schema(function: dict) -> dict:
    arguments = _object(function["parameters"]["properties"])
    return _object({"name": {"const": function["name"]}, "arguments": arguments})


ONE_DECISION = {"anyOf": [_call_schema(tool["function"]) for tool in DECISION_TOOLS]}


def _signature(function: dict) -> str:
    arguments = [
        f"{name}: {' | '.join(schema['enum'])}" if "enum" in schema else name
        for name, schema in function["parameters"]["properties"].items()
    ]
    return f"{function['name']}({', '.join(arguments)})"


def as_text(request: dict) -> list[dict]:
    """The conversation without tool roles: each look-up and its result follow their alert."""
    system, *turns = request["messages"]
    tools = "\n".join(_signature(tool["function"]) for tool in DECISION_TOOLS)
    messages = [{"role": "system", "content": f"{system['content']}\n\nTools:\n{tools}"}]
    results = {turn["tool_call_id"]: turn["content"] for turn in turns if turn["role"] == "tool"}
    for turn in turns:
        if turn["role"] == "user":
            messages.append(dict(turn))
        for call in turn.get("tool_calls", ()):
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            if name in LOOKUPS:
                lookup = f"{name}({arguments[LOOKUPS[name]]})"
                messages[-1]["content"] += f"\n{lookup}: {results[call['id']]}"
            else:
                text = json.dumps({"name": name, "arguments": arguments})
                messages.append({"role": "assistant", "content": text})
    return messages


def as_tool_call(index: int, choice: dict) -> dict:
    def token(entry: dict) -> dict:
        return {"token": entry["token"], "logprob": round(entry["logprob"], 4)}

    text = choice["message"]["content"].removeprefix('{"name": "')
    name, _, arguments = text.partition('", "arguments": ')
    whole = choice["finish_reason"] == "stop"
    function = {"name": name, "arguments": arguments.removesuffix("}") if whole else arguments}
    call = {"id": f"call_{index}", "type": "function", "function": function}
    tokens = [
        token(entry) | {"top_logprobs": [token(top) for top in entry["top_logprobs"]]}
        for entry in choice["logprobs"]["content"]
    ]
    return {
        "index": index,
        "finish_reason": "tool_calls" if whole else choice["finish_reason"],
        "message": {"role": "assistant", "content": None, "tool_calls": [call]},
        "logprobs": {"content": tokens},
    }


async def record(client: AsyncOpenAI, model: str, number: int) -> dict:
    row = scenario(number)
    row["request"] |= {"model": model, "temperature": 0, "max_tokens": MAX_TOKENS}

    async def draw(**sampling: int) -> list[dict]:
        reply = await client.chat.completions.create(
            model=model,
            messages=as_text(row["request"]),
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "call", "schema": ONE_DECISION},
            },
            max_tokens=MAX_TOKENS,
            logprobs=True,
            top_logprobs=5,
            **sampling,
        )
        return reply.to_dict()["choices"]

    primary, samples = await asyncio.gather(
        draw(temperature=0), draw(temperature=1, n=SAMPLES, seed=number)
    )
    choices = [as_tool_call(index, choice) for index, choice in enumerate(primary + samples)]
    correct = [
        choice["finish_reason"] == "tool_calls"
        and is_correct(choice["message"]["tool_calls"][0]["function"], row["gold"])
        for choice in choices
    ]
    return row | {"choices": choices, "correct": correct[0], "correct_by_choice": correct}


async def main(options: argparse.Namespace) -> None:
    client = AsyncOpenAI(base_url=options.server, api_key="unused", timeout=None)
    model = (await client.models.list()).data[0].id
    with options.output.open("a+") as lines:
        lines.seek(0)
        # Whole batches, written in order: a run that is cut short does not favour quick rows.
        for first in range(sum(1 for _ in lines), options.rows, options.together):
            numbers = range(first, min(first + options.together, options.rows))
            for row in await asyncio.gather(*(record(client, model, n) for n in numbers)):
                print(json.dumps(row, separators=(",", ":")), file=lines, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help="the base URL, such as http://127.0.0.1:8000/v1")
    parser.add_argument("output", type=Path, help="JSON Lines; a second run continues it")
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--together", type=int, default=10, help="scenarios asked at once")
    asyncio.run(main(parser.parse_args()))
