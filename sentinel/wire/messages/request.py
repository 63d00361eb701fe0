"""Read a client's request, and derive the samples' requests from it."""

from collections.abc import Iterator
from typing import Any

from sentinel.domain.answer import Question
from sentinel.wire import chat
from sentinel.wire.chat import building
from sentinel.wire.chat.request import content_text
from sentinel.wire.dialect import Draw
from sentinel.wire.document import Document, as_object, as_objects, as_text
from sentinel.wire.repeating import server_side_part, warmed

_MAX_TEMPERATURE = 1.0

# A type is one of these and a date.
_CLIENT_TOOLS = ("bash_", "text_editor_", "computer_", "memory_")
# A sample must not redeem the primary's credit. Compatible servers take a `seed`.
_NOT_FOR_SAMPLES = frozenset(("stream", "fallback_credit_token", "seed"))

_OWN_KEYS = ("system", "stop_sequences", "output_config", "output_format", "anthropic_version")
_OWN_BLOCKS = ("tool_use", "tool_result", "redacted_thinking")


def is_own(body: Document) -> bool:
    """Whether a body with `messages` has anything that Chat Completions has not."""
    turns = as_objects(body.get("messages"))
    blocks = (block for turn in turns for block in as_objects(turn.get("content")))
    return (
        any(key in body for key in _OWN_KEYS)
        or any("input_schema" in tool for tool in as_objects(body.get("tools")))
        or any(b.get("type") in _OWN_BLOCKS or b.keys() & {"source", "signature"} for b in blocks)
    )


def to_chat(body: Document) -> Document:
    turns = [{"role": "system", "content": body.get("system")}, *as_objects(body.get("messages"))]
    output = as_object(body.get("output_config")).get("format") or body.get("output_format")
    return building.request(
        body,
        [message for turn in turns for message in _messages(turn)],
        as_object(output).get("schema"),
        tools=[
            building.function_tool(tool.get("name"), tool.get("description"), tool["input_schema"])
            for tool in as_objects(body.get("tools"))
            if "input_schema" in tool
        ],
    )


def _messages(turn: Document) -> Iterator[Document]:
    """A tool's result comes in a user's turn here, but it is not the user's question."""
    calls = []
    for block in as_objects(turn.get("content")):
        if block.get("type") == "tool_result":
            yield building.tool_result(block.get("tool_use_id"), _parts(block.get("content")))
        elif block.get("type") == "tool_use":
            calls.append(building.tool_call(block.get("id"), block.get("name"), block.get("input")))
    parts = _parts(turn.get("content"))
    if parts or calls:
        yield building.message(turn.get("role"), parts) | ({"tool_calls": calls} if calls else {})


def _parts(content: Any) -> list[Document]:
    if isinstance(content, str):
        return [building.text_part(content)]
    parts = []
    for block in as_objects(content):
        source = as_object(block.get("source"))
        document = source.get("data") if source.get("type") == "text" else None
        if text := as_text(block.get("text") or document):
            parts.append(building.text_part(text))
        elif block.get("type") == "image" and source.get("type") in ("url", "base64"):
            inline = f"data:{source.get('media_type')};base64,{source.get('data')}"
            parts.append(building.image_part(source.get("url") or inline))
    return parts


def read_question(body: Document) -> Question:
    return chat.read_question(to_chat(body))


def json_opening(body: Document) -> str:
    """The start of a JSON answer that the client wrote for the model to go on from."""
    turns = as_objects(body.get("messages"))
    if not turns or turns[-1].get("role") != "assistant":
        return ""
    text = content_text(turns[-1].get("content"))
    return text if text.lstrip().startswith(("{", "[", "```")) else ""


def unsafe_to_repeat(body: Document) -> str | None:
    if body.get("compaction"):
        return "`compaction`, which gives no answer"
    kinds = (tool.get("type") or "custom" for tool in as_objects(body.get("tools")))
    runs = all(kind == "custom" or as_text(kind).startswith(_CLIENT_TOOLS) for kind in kinds)
    return server_side_part(body, client_runs_tools=runs)


def sample_body(body: Document, draw: Draw) -> Document:
    temperature = draw.temperature and min(draw.temperature, _MAX_TEMPERATURE)
    return warmed(body, temperature, _NOT_FOR_SAMPLES)


def ask_logprobs(body: Document) -> Document | None:
    """The API has none."""
    return None
