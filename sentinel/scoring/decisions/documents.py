"""Read an answer's JSON or tool calls into a flat list of leaves, in bounded time and memory."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from pydantic_core import from_json

from sentinel.domain.answer import Answer

TOOL = "tool"
"""The path of the called tools' names."""
ROOT = "$"
"""The path of a value that has no key, such as the items of a top-level array."""

_MAX_DEPTH = 12
_MAX_LEAVES = 2_000
_MAX_ATTEMPTS = 16
_MAX_REMARK = 300
"""The characters that may follow a JSON object before it is a mere example within prose."""

_OPENING = re.compile(r'\{\s{0,200}"|\[\s{0,200}\{|(?:\A|(?<=```json)|(?<=```))\s{0,200}[\[{]')
_CODE_FENCE = re.compile(r"```(?!json)[a-z]", re.IGNORECASE)
_DECODER = json.JSONDecoder(strict=False, parse_constant=str)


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
            value, whole = _read_arguments(call.arguments)
            complete &= whole
            _flatten(Leaf(call.name, (), (position,), value), leaves)
        names = tuple(sorted(call.name for call in answer.tool_calls))
        return Document(names, tuple(leaves), complete)
    if answer.refusal or (found := _find_json(answer.text.strip())) is None:
        return None
    _flatten(Leaf(None, (), (0,), found[0]), leaves)
    return Document((), tuple(leaves), found[1])


def _read_arguments(text: str) -> tuple[Any, bool]:
    text = text.strip()
    return _find_json(text) or (text or None, True)


def _find_json(text: str) -> tuple[Any, bool] | None:
    """The JSON that a text amounts to, and whether it is whole."""
    found = None
    for value, start, end in _candidates(text):
        before, after = text[:start], text[end or len(text) :]
        in_code = _CODE_FENCE.match(before, max(before.rfind("```"), 0)) is not None
        leads = not before.strip("`jsonJSON \r\n")
        if isinstance(value, list) and not any(isinstance(item, dict) for item in value):
            # "[1] Smith et al." starts with an array too.
            stands = leads and not after.partition("```")[0].strip()
        else:
            fenced = after.lstrip().startswith("```")
            apart = before.rstrip(" ")[-1:] in "\n:" or not after.strip(". ")
            stands = leads or fenced or (apart and len(after) <= _MAX_REMARK)
        if stands and not in_code:
            found = value, end is not None  # The last one is the conclusion.
    return found


def _candidates(text: str) -> Iterator[tuple[Any, int, int | None]]:
    """Each outermost JSON value with its start and end; a cut-off one has no end."""
    position = 0
    for _ in range(_MAX_ATTEMPTS):
        if (opening := _OPENING.search(text, position)) is None:
            return
        start = opening.end() - len(opening.group().lstrip())
        try:
            value, position = _DECODER.raw_decode(text, start)
        except RecursionError:
            return
        except ValueError as error:
            if value := _read_partial(text[start:]):
                yield value, start, None
                return
            position = max(getattr(error, "pos", 0), opening.end())
        else:
            yield value, start, position


def _read_partial(text: str) -> Any:
    try:
        value = from_json(text, allow_partial="trailing-strings", allow_inf_nan=False)
    except (ValueError, TypeError):
        return None
    records = value if isinstance(value, list) else [value]
    return value if records and isinstance(records[0], dict) else None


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
