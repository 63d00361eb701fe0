"""A transcript as turns to read. A call repeats the conversation so far, which is shown once.

The words of a prompt that change with the condition are marked, in time that is in line with their
number. The turns share a number of bytes: the short stay whole, and the long lose their middles.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from markupsafe import escape

from sentinel.audit.output.html.text import visible
from sentinel.audit.report import Exchange, Transcript
from sentinel.domain.request import CallPart, MediaPart, OtherPart, Part, ReasoningPart, TextPart
from sentinel.wire.composing import read_composed
from sentinel.wire.document import as_json

_WORTH_A_MARK = 60

Phrase = tuple[str, ...]

_WORD = re.compile(r"\s*(?:\w+|\S)")
_PHRASE = 3
_LONGEST = 20_000
_MOST_MARKS = 10
_MOST_MARKED = 0.9

_STOPS = {"length": "cut off at the token limit", "content_filter": "stopped by a content filter"}
_ROLES = {"assistant": "Assistant (given in the prompt)", "tool": "Tool result"}
_TURN = 100
"""About the bytes of a turn's markup."""
_FEWEST_TURNS = 4


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    differs: bool = False
    left_out: int = 0
    """How many characters were between `text` and `tail`."""
    tail: str = ""


def weight(text: str) -> int:
    """In bytes of the page."""
    return len(visible(str(escape(text))).encode())


def fair_share(needs: Iterable[int], room: int) -> int:
    """The highest limit under which all the needs fit the room together."""
    ranked = sorted(needs)
    left = room
    for index, need in enumerate(ranked):
        if need > (share := left // (len(ranked) - index)):
            return share
        left -= need
    return room


def clip(piece: Piece, room: int) -> Piece:
    """The end is kept too, since that is where an answer often gives its decision."""
    text = piece.text
    if weight(text) <= room + _WORTH_A_MARK:
        return piece
    head = _fitting(text, room - room // 3)
    tail = _fitting(text[: -room - 1 : -1], room // 3)[::-1]
    return Piece(head, piece.differs, len(text) - len(head) - len(tail), tail)


def _fitting(text: str, room: int) -> str:
    text = text[:room]
    while (size := weight(text)) > room:
        text = text[: len(text) * room // size]
    return text


def common(variants: Iterable[Sequence[str]]) -> frozenset[Phrase] | None:
    """The phrases that every variant has in one of its texts. None if there is no comparing."""
    distinct = {tuple(texts) for texts in variants}
    if len(distinct) < 2 or any(sum(map(len, texts)) > _LONGEST for texts in distinct):
        return None
    return frozenset.intersection(
        *(
            frozenset(phrase for text in texts for phrase in _phrases(_WORD.findall(text)))
            for texts in distinct
        )
    )


def marked(text: str, shared: frozenset[Phrase] | None) -> list[Piece]:
    """A text that differs nearly everywhere, or in many places, is clearer without marks."""
    if shared is None:
        return [Piece(text)]
    words = _WORD.findall(text)
    same = {
        index - back
        for index, phrase in enumerate(_phrases(words))
        if phrase in shared
        for back in range(_PHRASE)
    }
    spans, start = [], 0
    for differs, run in groupby(enumerate(words), lambda word: word[0] not in same):
        part = "".join(word for _, word in run)
        end = start + len(part)
        if differs:
            spans.append((end - len(part.lstrip()), end))
        start = end
    if len(spans) > _MOST_MARKS or sum(b - a for a, b in spans) > _MOST_MARKED * len(text):
        return [Piece(text)]
    cuts = [0, *(cut for span in spans for cut in span), len(text)]
    parts = (text[cuts[index] : cuts[index + 1]] for index in range(len(cuts) - 1))
    return [Piece(part, index % 2 == 1) for index, part in enumerate(parts) if part]


def _phrases(words: Sequence[str]) -> list[Phrase]:
    """The phrase that ends at each word, and those that run over the text's end."""
    edge = [""] * (_PHRASE - 1)
    padded = [*edge, *(word.lstrip() for word in words), *edge]
    return list(zip(*(padded[start:] for start in range(_PHRASE)), strict=False))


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
            replace(turn, pieces=marked(turn.text, shared)) if turn.is_question else turn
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
    turns = read_composed(exchange.messages).turns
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
