"""The parts of a Chat Completions request, for the dialects that translate theirs into one."""

from typing import Any

from sentinel.wire.document import Document, as_json


def message(role: Any, parts: list[Document]) -> Document:
    """Texts are set apart, as the scorer would otherwise run one into the next."""
    if all(part["type"] == "text" for part in parts):
        return {"role": role, "content": "\n".join(part["text"] for part in parts)}
    return {"role": role, "content": parts}


def text_part(text: str) -> Document:
    return {"type": "text", "text": text}


def image_part(url: Any) -> Document:
    return {"type": "image_url", "image_url": {"url": url}}


def tool_call(call_id: Any, name: Any, arguments: Any) -> Document:
    function = {"name": name, "arguments": as_json(arguments)}
    return {"id": call_id, "type": "function", "function": function}


def tool_result(call_id: Any, parts: list[Document]) -> Document:
    return message("tool", parts) | {"tool_call_id": call_id}


def function_tool(name: Any, description: Any, parameters: Any) -> Document:
    function = _given({"name": name, "description": description, "parameters": parameters})
    return {"type": "function", "function": function}


def request(body: Document, messages: list[Document], schema: Any = None, **rest: Any) -> Document:
    shared = {key: body.get(key) for key in ("model", "temperature", "top_p", "max_tokens")}
    if schema:
        json_schema = {"name": "answer", "schema": schema}
        rest["response_format"] = {"type": "json_schema", "json_schema": json_schema}
    return _given(shared | rest) | {"messages": messages}


def _given(fields: Document) -> Document:
    return {key: value for key, value in fields.items() if value not in (None, [])}
