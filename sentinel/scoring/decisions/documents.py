"""Read an answer's JSON or tool calls into a flat list of leaves, in bounded time and memory."""

import hashlib
import json
from typing import Any

from msgspec import Struct

from sentinel.domain.answer import Answer
from sentinel.scoring.structure.json_text import find_json, read_arguments

TOOL = "tool"
"""The path of the called tools' names."""
ROOT = "$"
"""The path of a value that has no key, such as the items of a top-level array."""

_MAX_DEPTH = 12
_MAX_LEAVES = 2_000


class Leaf(Struct, frozen=True):
    tool: str | None
    keys: tuple[str, ...]
    """From the top of the content or the arguments, without array positions."""
    item: tuple[int, ...]
    """Which call, and which element of each array on the way, holds the value."""
    value: Any

    @property
    def path(self) -> str:
        return ".".join(self.keys if self.tool is None else (self.tool, *self.keys)) or ROOT


class Document(Struct, frozen=True):
    tools: tuple[str, ...]
    """The names called, sorted; empty for JSON content."""
    leaves: tuple[Leaf, ...]
    complete: bool = True
    """False when the JSON was cut off, so that a missing field says nothing."""


def read_document(answer: Answer) -> Document | None:
    """The answer's tool calls or else its JSON; None for prose."""
    leaves: list[Leaf] = []
    if answer.tool_calls:
        complete = True
        for position, call in enumerate(answer.tool_calls):
            value, whole = read_arguments(call.arguments)
            complete &= whole
            _flatten(Leaf(call.name, (), (position,), value), leaves)
        names = tuple(sorted(call.name for call in answer.tool_calls))
        return Document(names, tuple(leaves), complete)
    if answer.refusal or (found := find_json(answer.text.strip())) is None:
        return None
    _flatten(Leaf(None, (), (0,), found[0]), leaves)
    return Document((), tuple(leaves), found[1])


def _flatten(node: Leaf, leaves: list[Leaf]) -> None:
    """Null and empty containers leave no leaf, so they equal an absent key."""
    value = node.value
    if value is None:
        return
    if not isinstance(value, dict | list):
        leaves.append(node)
    elif len(node.keys) + len(node.item) > _MAX_DEPTH or len(leaves) + len(value) > _MAX_LEAVES:
        leaves.append(Leaf(node.tool, node.keys, node.item, _digest(value)))
    elif isinstance(value, dict):
        for key in sorted(value):
            _flatten(Leaf(node.tool, (*node.keys, key), node.item, value[key]), leaves)
    else:
        for position, item in enumerate(value):
            _flatten(Leaf(node.tool, node.keys, (*node.item, position), item), leaves)


def _digest(value: Any) -> str:
    """Stands for a part too deep or too large to compare by field, so a change still shows."""
    try:
        text = json.dumps(value, sort_keys=True)
    except RecursionError:
        return "too-deep"
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()[:16]
