"""Share a number of bytes among texts: the short stay whole, and the long lose their middles."""

from collections.abc import Iterable
from dataclasses import dataclass

from markupsafe import escape

from sentinel.audit.output.html.text import visible

_WORTH_A_MARK = 60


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
