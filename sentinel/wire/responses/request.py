"""Read and write a request, and derive the samples' requests from it."""

from collections.abc import Iterator

from sentinel.domain.request import MediaPart, OtherPart, Part, Request, Tool, Turn
from sentinel.wire.body import fingerprint, given, read_model, read_parameters, without
from sentinel.wire.chat.request import (
    read_function,
    read_output,
    read_tool_choice,
    strictness,
    write_openai_function,
    write_parallel_calls,
)
from sentinel.wire.dialect import Draw
from sentinel.wire.document import Document, as_json, as_list, as_object, as_objects, as_text
from sentinel.wire.logprobs import top_to_ask
from sentinel.wire.repeating import server_side_part, warmed
from sentinel.wire.responses.reply import read_call, tool_name
from sentinel.wire.turns import (
    image_url,
    instructions_turn,
    other_keys,
    read_items,
    read_parts,
    set_apart,
    write_content,
)

_LOGPROBS = "message.output_text.logprobs"
_ANY_JSON = {"type": "json_object"}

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


def recognises(body: Document) -> bool:
    return "input" in body or "instructions" in body or isinstance(body.get("prompt"), dict)


def read_request(body: Document) -> Request:
    output = as_object(body.get("text")).get("format")
    return Request(
        model=read_model(body),
        turns=(*instructions_turn(body.get("instructions")), *_read_turns(body)),
        tools=tuple(tool for tool in map(_read_tool, offered_tools(body)) if tool.name),
        tool_choice=read_tool_choice(body.get("tool_choice")),
        **read_output(output),
        parallel_calls=body.get("parallel_tool_calls") is not False,
        parameters=read_parameters(body),
        unsafe_to_repeat=_unsafe_to_repeat(body),
        continues=bool(body.get("previous_response_id")),
        fingerprint=fingerprint(body, None if output == {"type": "text"} else output),
        options=without(body, "instructions", "input", "prompt"),
    )


def _read_turns(body: Document) -> list[Turn]:
    turns: list[tuple[str, list[Part], str]] = []
    if stored := body.get("prompt"):  # its variables are part of what the model is told
        turns.append(("", [OtherPart("prompt", stored)], ""))
    said: list[Part] | None = None  # the assistant's turn, to which its calls belong
    for item in read_items(body.get("input")):
        kind = as_text(item.get("type"))
        if call := read_call(item):
            if said is None:
                turns.append(("assistant", said := [], ""))
            said.append(call)
        elif kind.endswith("_call_output"):
            turns.append(("tool", read_parts(item.get("output")), as_text(item.get("call_id"))))
            said = None
        elif "role" in item and "content" in item:
            parts = [*read_parts(item["content"]), *other_keys(item)]
            turns.append((as_text(item["role"]), parts, ""))
            said = parts if item["role"] == "assistant" else None
        else:
            turns.append(("", [OtherPart(kind, item)], ""))
    return [Turn(role, set_apart(parts), call_id) for role, parts, call_id in turns]


def _read_tool(tool: Document) -> Tool:
    if tool.get("type") == "function":
        return read_function(tool_name(tool), tool, "parameters")
    return Tool(tool_name(tool) or as_text(tool.get("type")), function=False)


def offered_tools(body: Document) -> Iterator[Document]:
    """Input items can add tools, and a namespace only groups them."""
    for holder in (body, *as_objects(body.get("input"))):
        for tool in as_objects(holder.get("tools")):
            if tool.get("type") == "namespace":
                members = as_objects(tool.get("tools"))
                yield from (member | {"namespace": tool.get("name")} for member in members)
            else:
                yield tool


def _unsafe_to_repeat(body: Document) -> str | None:
    if body.get("prompt"):
        return "a stored `prompt`, which may carry tools"
    if any(item.get("type") == "mcp_approval_response" for item in as_objects(body.get("input"))):
        return "an approval for a tool that the provider runs"
    return server_side_part(body, client_runs_tools=all(map(_client_runs, offered_tools(body))))


def _client_runs(tool: Document) -> bool:
    kind = tool.get("type", "function")
    if kind == "shell":
        return as_object(tool.get("environment")).get("type") == "local"
    if kind in ("tool_search", "video_read"):
        return tool.get("execution") == "client"
    return kind in _CLIENT_TOOLS


def write_request(request: Request) -> Document:
    """The API has no seed and no stop sequences. Nothing is left stored with the provider."""
    parameters, schema, choice = request.parameters, request.schema, request.tool_choice
    output = {"type": "json_schema", "name": "answer", "schema": schema, "strict": False}
    output |= strictness(request.strict, schema)
    forced = choice and choice.name and {"type": "function", "name": choice.name}
    options = {
        "model": request.model,
        "temperature": parameters.temperature,
        "top_p": parameters.top_p,
        "max_output_tokens": parameters.token_limit,
        "tools": [
            {"type": "function", "strict": False} | write_openai_function(tool)
            for tool in request.tools
            if tool.function
        ],
        "tool_choice": forced or (choice and choice.mode),
        "parallel_tool_calls": write_parallel_calls(request),
        "text": None if schema is None else {"format": output if schema else _ANY_JSON},
    }
    items = [item for turn in request.turns if turn.role for item in _write_items(turn)]
    return given(options) | {"input": items, "store": False}


def _write_items(turn: Turn) -> Iterator[Document]:
    content = write_content(turn, "input_text", _write_image)
    if turn.role == "tool":
        yield {"type": "function_call_output", "call_id": turn.call_id, "output": content}
    elif content or not turn.calls:
        yield {"type": "message", "role": turn.role, "content": content}
    for call in turn.calls:
        named = {"call_id": call.id, "name": call.name, "arguments": as_json(call.arguments)}
        yield {"type": "function_call"} | named


def _write_image(image: MediaPart) -> Document:
    return {"type": "input_image", "image_url": image_url(image), "detail": "auto"}


def has_logprobs(body: Document) -> bool:
    return _LOGPROBS in as_list(body.get("include"))


def sample_body(body: Document, draw: Draw) -> Document:
    sample = warmed(body, draw, _NOT_FOR_SAMPLES)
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
