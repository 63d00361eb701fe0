"""Read a client's request, and derive the samples' requests from it."""

from collections.abc import Iterator
from typing import Any

from sentinel.domain.answer import Question
from sentinel.wire import chat
from sentinel.wire.chat import building
from sentinel.wire.dialect import Draw
from sentinel.wire.document import Document, as_list, as_object, as_objects, as_text
from sentinel.wire.logprobs import top_to_ask
from sentinel.wire.repeating import server_side_part, warmed
from sentinel.wire.responses.reply import read_tool_call, tool_name

_LOGPROBS = "message.output_text.logprobs"

_CLIENT_TOOLS = (
    "function",
    "custom",
    "computer",
    "computer_use_preview",
    "local_shell",
    "apply_patch",
)
# Responses has no `seed`, but compatible servers take one, and a copy would fake agreement.
_NOT_FOR_SAMPLES = frozenset(("stream", "stream_options", "seed", "top_logprobs", "include"))


def to_chat(body: Document) -> Document:
    """Turns behind `previous_response_id` are on the provider's side, and so are left out."""
    given = body.get("input")
    items = [{"role": "user", "content": given}] if isinstance(given, str) else as_objects(given)
    if instructions := body.get("instructions"):
        items = [{"role": "system", "content": instructions}, *items]
    messages: list[Document] = []
    for item in items:
        if call := read_tool_call(item):
            # Chat wants parallel calls in one message.
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "content": None})
            written = building.tool_call(item.get("call_id"), call.name, call.arguments)
            messages[-1].setdefault("tool_calls", []).append(written)
        elif as_text(item.get("type")).endswith("_call_output"):
            messages.append(building.tool_result(item.get("call_id"), _parts(item.get("output"))))
        elif "role" in item and "content" in item:
            messages.append(building.message(item["role"], _parts(item["content"])))
    return building.request(
        body,
        messages,
        as_object(as_object(body.get("text")).get("format")).get("schema"),
        tools=[
            building.function_tool(tool_name(tool), tool.get("description"), tool.get("parameters"))
            for tool in _tools(body)
            if tool.get("type") == "function"
        ],
        max_completion_tokens=body.get("max_output_tokens"),
    )


def _parts(content: Any) -> list[Document]:
    if isinstance(content, str):
        return [building.text_part(content)]
    parts = []
    for part in as_objects(content):
        if text := as_text(part.get("text") or part.get("refusal")):
            parts.append(building.text_part(text))
        elif part.get("image_url"):
            parts.append(building.image_part(part["image_url"]))
    return parts


def _tools(body: Document) -> Iterator[Document]:
    """Input items can add tools, and a namespace only groups them."""
    for holder in (body, *as_objects(body.get("input"))):
        for tool in as_objects(holder.get("tools")):
            if tool.get("type") == "namespace":
                members = as_objects(tool.get("tools"))
                yield from (member | {"namespace": tool.get("name")} for member in members)
            else:
                yield tool


def read_question(body: Document) -> Question:
    return chat.read_question(to_chat(body))


def unsafe_to_repeat(body: Document) -> str | None:
    if body.get("prompt"):
        return "a stored `prompt`, which may carry tools"
    if any(item.get("type") == "mcp_approval_response" for item in as_objects(body.get("input"))):
        return "an approval for a tool that the provider runs"
    return server_side_part(body, client_runs_tools=all(map(_client_runs, _tools(body))))


def _client_runs(tool: Document) -> bool:
    kind = tool.get("type", "function")
    if kind == "shell":
        return as_object(tool.get("environment")).get("type") == "local"
    if kind in ("tool_search", "video_read"):
        return tool.get("execution") == "client"
    return kind in _CLIENT_TOOLS


def has_logprobs(body: Document) -> bool:
    return _LOGPROBS in as_list(body.get("include"))


def sample_body(body: Document, draw: Draw) -> Document:
    sample = warmed(body, draw.temperature, _NOT_FOR_SAMPLES)
    if not draw.stored:
        sample["store"] = False  # the default is to store
        sample.pop("metadata", None)
    if include := [name for name in as_list(body.get("include")) if name != _LOGPROBS]:
        sample["include"] = include
    return _with_logprobs(sample, body) if draw.logprobs else sample


def ask_logprobs(body: Document) -> Document | None:
    return None if has_logprobs(body) else _with_logprobs(body, body)


def _with_logprobs(request: Document, body: Document) -> Document:
    include = [*as_list(request.get("include")), _LOGPROBS]
    return request | {"include": include, "top_logprobs": top_to_ask(body.get("top_logprobs"))}
