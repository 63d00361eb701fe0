"""A request as a list of turns, whatever its dialect.

It takes any JSON. What it does not recognise it shows as JSON, so that nothing the model was
told is hidden from the analyst.
"""

import json
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from sentinel.console.pages.views.marks import Passage, passage

_SYSTEM = ("system", "instructions")
_TURNS = ("messages", "input", "prompt")
_TEXTS = ("text", "refusal", "thinking", "summary")
_MEDIA = ("image", "audio", "video", "file", "document")
_CALL = ("tool_use", "server_tool_use", "function_call", "custom_tool_call", "function")
_MAX_DEPTH = 6
_MAX_TURNS = 200
_MAX_PARTS = 50


class PartView(Struct, frozen=True):
    kind: str
    """`text`, `call`, `result`, `media` or `other`."""
    name: str
    body: Passage


class TurnView(Struct, frozen=True):
    role: str
    parts: tuple[PartView, ...]
    omitted: int = 0
    """How many parts are not shown."""


class ConversationView(Struct, frozen=True):
    turns: tuple[TurnView, ...]
    omitted: int
    """How many turns after the first are not shown."""
    tools: tuple[str, ...]
    settings: Passage
    """The rest of the request."""


def conversation(request: dict[str, Any], limit: int | None) -> ConversationView:
    """`limit` is the most characters of one part; None shows everything."""
    items = [{"role": "system", "content": request[key]} for key in _SYSTEM if request.get(key)]
    for key in _TURNS:
        items += _items(request.get(key))
    omitted = max(len(items) - _MAX_TURNS, 0) if limit else 0
    del items[1 : 1 + omitted]
    # Many long turns share the room of a few, and the last, which was answered, keeps its own.
    earlier = limit and min(limit, 10 * limit // max(len(items), 1))
    reader = _Reader(earlier)
    turns = [reader.turn(item) for item in items[:-1]]
    reader.limit = limit
    turns += [reader.turn(item) for item in items[-1:]]
    rest = {key: value for key, value in request.items() if key not in (*_SYSTEM, *_TURNS)}
    names = (_name(tool) for tool in _listed(request.get("tools")) if isinstance(tool, dict))
    return ConversationView(
        tuple(turns), omitted, tuple(filter(None, names))[:_MAX_PARTS], passage(_text(rest), limit)
    )


def _items(value: Any) -> list[dict[str, Any]]:
    items = _listed(value)
    if items and not any(isinstance(item, dict | str) for item in items):
        items = [_text(items)]  # A prompt of token ids.
    return [one if isinstance(one, dict) else {"role": "user", "content": one} for one in items]


class _Reader:
    def __init__(self, limit: int | None) -> None:
        self.limit = limit
        self._called: dict[str, str] = {}
        """Each call's tool, by the call's id: a result names only the id."""

    def turn(self, item: dict[str, Any]) -> TurnView:
        role = _label(item.get("role"))
        if role in ("tool", "function"):
            found = self._result(item, item.get("content"), 0)
        elif role and item.keys() & {"content", "tool_calls", "function_call", "refusal"}:
            found = self._message(item)
        else:
            found = self._parts(item, 0)
        raw = list(found)
        kind = raw[0][0] if raw else ""
        shown = raw[:_MAX_PARTS] if self.limit else raw
        limit = self.limit and min(self.limit, 3 * self.limit // max(len(shown), 1))
        return TurnView(
            role or {"call": "assistant", "result": "tool"}.get(kind, "input"),
            tuple(PartView(kind, name, passage(text, limit)) for kind, name, text in shown),
            len(raw) - len(shown),
        )

    def _message(self, item: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
        yield from self._parts([item.get("content"), item.get("refusal")], 0)
        for call in (*_listed(item.get("tool_calls")), *_listed(item.get("function_call"))):
            yield self._call(call) if isinstance(call, dict) else ("other", "", _text(call))

    def _parts(self, value: Any, depth: int) -> Iterator[tuple[str, str, str]]:
        if value is None or value == "":
            return
        if isinstance(value, str):
            yield "text", "", value
        elif isinstance(value, list) and depth < _MAX_DEPTH:
            for one in value:
                yield from self._parts(one, depth + 1)
        elif isinstance(value, dict) and depth < _MAX_DEPTH:
            yield from self._block(value, depth)
        else:
            yield "other", "", _text(value)

    def _block(self, block: dict[str, Any], depth: int) -> Iterator[tuple[str, str, str]]:
        kind = _label(block.get("type"))
        said = next((block[key] for key in _TEXTS if isinstance(block.get(key), str)), None)
        source = block.get("source")
        if kind in _CALL:
            yield self._call(block)
        elif kind.endswith(("_result", "_call_output")):
            yield from self._result(block, block.get("content", block.get("output")), depth)
        elif said is not None:
            yield "text", "reasoning" if kind == "thinking" else "", said
        elif kind == "document" and isinstance(source, dict) and source.get("type") == "text":
            yield "text", "document", _text(source.get("data"))
        elif kind == "document" and isinstance(source, dict) and "content" in source:
            yield from self._parts(source["content"], depth + 1)
        elif (medium := kind.removeprefix("input_").removesuffix("_url")) in _MEDIA:
            yield "media", medium, _source(block)
        else:
            yield "other", kind, _text(block)

    def _call(self, call: dict[str, Any]) -> tuple[str, str, str]:
        inner, name = _inner(call), _name(call)
        self._called[_label(call.get("call_id") or call.get("id"))] = name
        return "call", name, _text(inner.get("arguments", inner.get("input", inner)))

    def _result(
        self, block: dict[str, Any], content: Any, depth: int
    ) -> Iterator[tuple[str, str, str]]:
        id = _label(block.get("tool_call_id") or block.get("tool_use_id") or block.get("call_id"))
        name = _label(block.get("name")) or self._called.get(id, id)
        for kind, own, text in list(self._parts(content, depth + 1)) or [("text", "", "")]:
            yield (kind, own, text) if kind == "media" else ("result", name, text)


def _source(block: dict[str, Any]) -> str:
    """Where a picture or a file is from. Its bytes are never shown, and it is never fetched."""
    flat = dict(block)
    for value in block.values():
        if isinstance(value, dict):
            flat |= value
    for key in ("filename", "url", "image_url", "file_url", "file_id", "media_type", "format"):
        if isinstance(value := flat.get(key), str):
            if value.startswith("data:"):
                return f"inline {value[5:80].split(';')[0].split(',')[0]}"
            return f"inline {value[:80]}" if key in ("media_type", "format") else value[:300]
    return "inline data"


def _inner(call: dict[str, Any]) -> dict[str, Any]:
    inner = call.get("function") or call.get("custom")
    return inner if isinstance(inner, dict) else call


def _name(call: dict[str, Any]) -> str:
    return _label(_inner(call).get("name") or call.get("type"))


def _label(value: Any) -> str:
    return value[:100] if isinstance(value, str) else ""


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _text(value: Any) -> str:
    try:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    except (RecursionError, ValueError):
        return "(too deeply nested or too large to show)"
