"""A request as a list of turns, cut to a size that a page can hold."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from sentinel.console.pages.views.marks import Passage, passage
from sentinel.domain.request import (
    CallPart,
    MediaPart,
    OtherPart,
    Part,
    ReasoningPart,
    TextPart,
    Turn,
)
from sentinel.wire import read_request
from sentinel.wire.provider_tools import read_step

_MAX_TURNS = 200
_MAX_PARTS = 50
_MAX_NAME_CHARS = 100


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


def conversation(body: dict[str, Any], limit: int | None) -> ConversationView:
    """`limit` is the most characters of one part; None shows everything."""
    request = read_request(body)
    turns = list(_with_tools(request.turns))
    omitted = max(len(turns) - _MAX_TURNS, 0) if limit else 0
    del turns[1 : 1 + omitted]
    # Many long turns share the room of a few, and the last, which was answered, keeps its own.
    earlier = limit and min(limit, 10 * limit // max(len(turns), 1))
    return ConversationView(
        tuple(_turn(*one, limit if one is turns[-1] else earlier) for one in turns),
        omitted,
        tuple(tool.name[:_MAX_NAME_CHARS] for tool in request.tools[:_MAX_PARTS]),
        passage(_text(request.options), limit),
    )


def _with_tools(turns: Iterable[Turn]) -> Iterator[tuple[Turn, str]]:
    """A result names only its call's id, and some models give a later call the same id."""
    called: dict[str, str] = {}
    for turn in turns:
        called |= {call.id: call.name for call in turn.calls}
        yield turn, called.get(turn.call_id, turn.call_id)


def _turn(turn: Turn, tool: str, limit: int | None) -> TurnView:
    parts = [_part(part) for part in turn.parts if part != TextPart("")]
    if turn.role == "tool":
        parts = [one if one[0] == "media" else ("result", tool, one[2]) for one in parts]
        parts = parts or [("result", tool, "")]
    shown = parts[:_MAX_PARTS] if limit else parts
    limit = limit and min(limit, 3 * limit // max(len(shown), 1))
    return TurnView(
        turn.role[:_MAX_NAME_CHARS] or "input",
        tuple(
            PartView(kind, name[:_MAX_NAME_CHARS], passage(text, limit))
            for kind, name, text in shown
        ),
        len(parts) - len(shown),
    )


def _part(part: Part) -> tuple[str, str, str]:
    match part:
        case TextPart():
            return "text", "document" if part.document else "", part.text.removesuffix("\n")
        case ReasoningPart():
            return "text", "reasoning", part.text
        case MediaPart():  # its bytes are never shown, and it is never fetched
            return "media", part.medium, part.description
        case CallPart():
            return "call", part.name, _text(part.arguments)
        case OtherPart():
            return read_step(part) or ("other", part.kind, _text(part.value))


def _text(value: Any) -> str:
    try:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    except (RecursionError, ValueError):
        return "(too deeply nested or too large to show)"
