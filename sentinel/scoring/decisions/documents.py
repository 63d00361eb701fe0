"""Read an answer's JSON or tool calls into a flat list of leaves, in linear time."""

import hashlib
import json
import re
from collections.abc import Sequence
from functools import cache, partial
from itertools import accumulate
from typing import Any

from msgspec import Struct

from sentinel.domain.answer import Answer
from sentinel.scoring.decisions.paths import Key, may_name_within, names, path_of
from sentinel.scoring.structure.json_text import find_json, read_arguments

TOOL = "tool"
"""The path of the called tools' names."""

_MAX_DEPTH = 12
_MAX_LEAVES = 2_000
"""These two bound only the parts in which the route names no field."""
_MAX_NAMED_DEPTH = 500
"""Not far past this, the JSON parser gives up."""
_MAX_PATH_CHARS = 4_000

_ALL_BUT_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"?|[^][{}"]+', re.DOTALL)

Item = tuple[tuple[tuple[str, ...], int], ...]
"""A call, then each array on the way: its keys, and the position within it."""


class Leaf(Struct, frozen=True):
    tool: str | None
    keys: tuple[str, ...]
    """From the top of the content or the arguments, without array positions."""
    item: Item
    value: Any

    @property
    def path(self) -> str:
        return path_of(self.tool, self.keys)

    @property
    def in_record(self) -> bool:
        """Whether its item is an object, and not this value itself."""
        return self.keys != self.item[-1][0]


class Document(Struct, frozen=True):
    tools: tuple[str, ...]
    """The names called, sorted; empty for JSON content."""
    leaves: tuple[Leaf, ...]
    complete: bool = True
    """False when the JSON was cut off, so that a missing field says nothing."""
    blanks: frozenset[Key] = frozenset()
    """The fields that are null or empty. They leave no leaf, so they equal an absent key."""
    unread: bool = False
    """Whether a part that may hold a named field could not be read."""


def read_document(answer: Answer, named: Sequence[str] = ()) -> Document | None:
    """The answer's tool calls or else its JSON; None for prose.

    The fields that the paths in `named` name are read at any size.
    """
    tools = tuple(sorted(call.name for call in answer.tool_calls))
    if named and any(
        map(_too_deep, [call.arguments for call in answer.tool_calls] or [answer.text])
    ):
        return Document(tools, (), complete=False, unread=True)
    if answer.tool_calls:
        parts = [(call.name, *read_arguments(call.arguments)) for call in answer.tool_calls]
        return _flatten(tools, parts, named)
    if answer.refusal or (found := find_json(answer.text.strip())) is None:
        return None
    return _flatten(tools, [(None, *found)], named)


def values_at(answer: Answer, path: str) -> list[Any]:
    """The answer's values at a path: one for each call and array item that has it."""
    return values_in(read_document(answer, (path,)), path)


def values_in(document: Document | None, path: str) -> list[Any]:
    if document and document.tools and path == TOOL:
        return list(document.tools)
    return [leaf.value for leaf in leaves_at(document, path)]


def leaves_at(document: Document | None, path: str) -> list[Leaf]:
    fits = cache(partial(names, (path,)))
    return [leaf for leaf in document.leaves if fits(leaf.tool, leaf.keys)] if document else []


def _too_deep(text: str) -> bool:
    if text.count("[") + text.count("{") <= _MAX_NAMED_DEPTH:
        return False
    steps = (1 if bracket in "[{" else -1 for bracket in _ALL_BUT_BRACKETS.sub("", text))
    return any(depth > _MAX_NAMED_DEPTH for depth in accumulate(steps))


def _flatten(
    tools: tuple[str, ...], parts: Sequence[tuple[str | None, Any, bool]], named: Sequence[str]
) -> Document:
    """`parts` has each call's tool, its arguments, and whether they are whole."""
    leaves: list[Leaf] = []
    blanks: set[Key] = set()
    unread = False
    wanted = cache(partial(may_name_within, named))
    pending = [Leaf(tool, (), (((), n),), value) for n, (tool, value, _) in enumerate(parts)][::-1]
    while pending:
        node = pending.pop()
        tool, keys, item, value = node.tool, node.keys, node.item, node.value
        if not isinstance(value, dict | list) and value is not None:
            leaves.append(node)
            continue
        if not value:
            blanks.add((tool, keys))
            continue
        fits = len(keys) + len(item) <= _MAX_DEPTH and len(leaves) + len(value) <= _MAX_LEAVES
        # Each value within costs the length of its path, so that has a bound even when named.
        too_long = len(keys) + sum(map(len, keys)) > _MAX_PATH_CHARS
        if not fits and (too_long or not wanted(tool, keys)):
            unread |= wanted(tool, keys)
            leaves.append(Leaf(tool, keys, item, _digest(value)))
        elif isinstance(value, dict):
            pending += [Leaf(tool, (*keys, k), item, value[k]) for k in sorted(value, reverse=True)]
        else:
            outer = item[:_MAX_DEPTH]
            pending += [Leaf(tool, keys, (*outer, (keys, n)), v) for n, v in enumerate(value)][::-1]
    complete = all(whole for *_, whole in parts)
    return Document(tools, tuple(leaves), complete, frozenset(blanks), unread)


def _digest(value: Any) -> str:
    """Stands for a part too deep or too large to compare by field, so a change still shows."""
    try:
        text = json.dumps(value, sort_keys=True)
    except RecursionError:
        return "too-deep"
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()[:16]
