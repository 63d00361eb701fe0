"""What a client of each dialect gets, read with the official SDK."""

import json
from typing import NamedTuple

import pytest

from tests.support.dialects import ALL, CHAT, COMPLETIONS, MESSAGES, RESPONSES
from tests.support.upstream import stream

BLOCKING = {"mode": "enforce", "on_inconsistent": "block", "on_unscored": "block"}

every_api = pytest.mark.parametrize("api", ALL, ids=repr)
with_tools = pytest.mark.parametrize("api", [CHAT, RESPONSES, MESSAGES], ids=repr)
both_ways = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])


class Got(NamedTuple):
    text: str
    tools: list
    verdict: dict | None


def get(api, sentinel, streamed, **fields):
    """Streams go through the SDK's own helper, which is the stricter reader."""
    client, request = api.client(sentinel), api.request(**fields)
    if api is COMPLETIONS:
        made = client.completions.create(**request, stream=streamed)
        parts = list(made) if streamed else [made]
        text = "".join(choice.text for part in parts for choice in part.choices)
        return Got(text, [], _verdict(parts[-1]))
    if api is RESPONSES:
        reply = api.reply(client, streamed, **fields)
        tools = [item.name for item in reply.output if item.type == "function_call"]
        return Got(reply.output_text, tools, _verdict(reply))
    calls = client.chat.completions if api is CHAT else client.messages
    if not streamed:
        reply = carrier = calls.create(**request)
    else:
        with calls.stream(**request) as stream:
            *_, carrier = (event for event in stream if event.type in ("chunk", "message_delta"))
            carrier = carrier.chunk if api is CHAT else carrier
            reply = stream.get_final_completion() if api is CHAT else stream.get_final_message()
    if api is CHAT:
        [message] = (choice.message for choice in reply.choices)
        assert message.role == "assistant"
        tools = [call.function.name for call in message.tool_calls or ()]
        return Got(message.content or "", tools, _verdict(carrier))
    text = "".join(block.text for block in reply.content if block.type == "text")
    return Got(text, [b.name for b in reply.content if b.type == "tool_use"], _verdict(carrier))


def _verdict(parsed):
    return getattr(parsed, "sentinel", None)


def speaking(api, text, use, body=None):
    """A reply that says something, and then calls a tool."""
    said, document = api.document(text, {}), api.document(use, body or {})
    if api is CHAT:
        document["choices"][0]["message"]["content"] = text
    else:
        key = "output" if api is RESPONSES else "content"
        document[key].insert(1, said[key][1])
    return document


def speaks(api, text, use):
    return lambda seen: stream(seen, api.events(speaking(api, text, use, seen.json)))


def events_of(content):
    lines = content.decode().split("\n")
    return [json.loads(line[5:]) for line in lines if line.startswith("data: {")]
