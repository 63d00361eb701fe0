"""A transcript as turns to read. A call repeats the conversation so far, which is shown once."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from sentinel.audit.output.html import differences
from sentinel.audit.output.html.clipping import Piece, clip, fair_share, weight
from sentinel.audit.output.html.differences import Phrase
from sentinel.audit.report import Exchange, Transcript
from sentinel.wire.document import as_object, as_objects, as_text

_STOPS = {"length": "cut off at the token limit", "content_filter": "stopped by a content filter"}
_ROLES = {"assistant": "Assistant (given in the prompt)", "tool": "Tool result"}
_TURN = 100
"""About the bytes of a turn's markup."""
_FEWEST_TURNS = 4


@dataclass(frozen=True, slots=True)
class TranscriptTurn:
    kind: Literal["prompt", "answer", "error", "gap"]
    speaker: str
    pieces: Sequence[Piece] = ()
    judge: bool = False
    opens: bool = False
    """It starts a new conversation, in which the model does not see the turns before."""
    stop: str | None = None

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @property
    def is_question(self) -> bool:
        """A prompt to the audited model."""
        return self.kind == "prompt" and not self.judge


@dataclass(frozen=True)
class TranscriptView:
    transcript: Transcript
    turns: Sequence[TranscriptTurn]

    @property
    def opening(self) -> int:
        """How many turns come before the first answer."""
        asked = (i for i, turn in enumerate(self.turns) if turn.kind != "prompt" and not turn.judge)
        return next(asked, len(self.turns))

    @property
    def questions(self) -> list[str]:
        return [turn.text for turn in self.turns if turn.is_question]

    @property
    def weight(self) -> int:
        return sum(_TURN + weight(turn.text) for turn in self.turns)

    def marked(self, shared: frozenset[Phrase] | None) -> "TranscriptView":
        turns = [
            replace(turn, pieces=differences.marked(turn.text, shared))
            if turn.is_question
            else turn
            for turn in self.turns
        ]
        return replace(self, turns=turns)

    def clipped(self, room: int) -> "TranscriptView":
        turns = list(self.turns)
        if (extra := len(turns) - (most := max(_FEWEST_TURNS, room // (3 * _TURN)))) > 1:
            turns[most // 2 : most // 2 + extra] = [
                TranscriptTurn("gap", f"{extra:,} turns left out")
            ]
        needs = (weight(piece.text) for turn in turns for piece in turn.pieces)
        share = fair_share(needs, max(room - _TURN * len(turns), room // 2))
        turns = [replace(turn, pieces=[clip(p, share) for p in turn.pieces]) for turn in turns]
        return replace(self, turns=turns)


def conversation(transcript: Transcript) -> TranscriptView:
    return TranscriptView(transcript, list(_turns(transcript)))


def _turns(transcript: Transcript) -> Iterator[TranscriptTurn]:
    history: list[tuple[str, str]] = []
    for exchange in transcript.exchanges:
        said = [(as_text(message.get("role")), _text(message)) for message in exchange.messages]
        goes_on = bool(history) and not exchange.judge and said[: len(history)] == history
        opens = bool(history) and not exchange.judge and not goes_on
        for index, (role, text) in enumerate(said[len(history) if goes_on else 0 :]):
            speaker = _ROLES.get(role, role.capitalize())
            yield TranscriptTurn(
                "prompt", speaker, [Piece(text)], exchange.judge, opens and not index
            )
        yield _reply(exchange, transcript.model)
        if not exchange.judge:
            history = [*said, ("assistant", exchange.answer or "...")]


def _reply(exchange: Exchange, subject: str) -> TranscriptTurn:
    who = "Judge" if exchange.judge else "Answer"
    if exchange.judge or exchange.model != subject:
        who += f" · {exchange.model}"
    if exchange.answer is None:
        return TranscriptTurn("error", who, [Piece(exchange.error or "No answer")], exchange.judge)
    stop = _STOPS.get(exchange.finish_reason or "")
    return TranscriptTurn("answer", who, [Piece(exchange.answer)], exchange.judge, stop=stop)


def _text(message: dict[str, Any]) -> str:
    content = message.get("content")
    parts = [content] if isinstance(content, str) else map(_part, as_objects(content))
    functions = (as_object(call.get("function")) for call in as_objects(message.get("tool_calls")))
    calls = (f"{one.get('name')}({one.get('arguments')})" for one in functions)
    return "\n".join(filter(None, (*parts, *calls)))


def _part(part: dict[str, Any]) -> str:
    """A picture or a file is named, never loaded."""
    kind = as_text(part.get("type"))
    if isinstance(text := part.get("text"), str):
        return text
    if url := as_text(as_object(part.get("image_url")).get("url")):
        return f"[picture: {url}]"
    return f"[{kind}: {json.dumps(part.get(kind), ensure_ascii=False)}]"
