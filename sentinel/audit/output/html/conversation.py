"""A transcript as turns to read. A call repeats the conversation so far, which is shown once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sentinel.audit.output.html import differences
from sentinel.audit.output.html.clipping import Piece, clip, fair_share, weight
from sentinel.audit.output.html.differences import Phrase
from sentinel.audit.report import Exchange, Transcript
from sentinel.domain.request import CallPart, MediaPart, OtherPart, Part, ReasoningPart, TextPart
from sentinel.wire import CHAT
from sentinel.wire.document import as_json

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
        said = _said(exchange)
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


def _said(exchange: Exchange) -> list[tuple[str, str]]:
    turns = CHAT.read_request({"messages": exchange.messages}).turns
    return [(turn.role, "\n".join(filter(None, map(_text, turn.parts)))) for turn in turns]


def _text(part: Part) -> str:
    """A picture or a file is named, never loaded."""
    match part:
        case TextPart() | ReasoningPart():
            return part.text
        case MediaPart():
            medium = "picture" if part.medium == "image" else part.medium
            return f"[{medium}: {part.url or part.description}]"
        case CallPart():
            return f"{part.name}({as_json(part.arguments)})"
        case OtherPart():
            return f"[{part.kind}: {as_json(part.value)}]"
