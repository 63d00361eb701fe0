"""Numbers, times and strangers' text, in the form that people read."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

_HIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069"
    r"\ud800-\udfff\ufeff\U000e0000-\U000e007f]"
)


def visible(text: str) -> str:
    """Spells out the characters that could reorder text or hide in it.

    Joiners stay, since emoji and several scripts need them.
    """
    return _HIDDEN.sub(lambda found: f"‹U+{ord(found[0]):04X}›", text)


def printable(text: str, mark: str = "?") -> str:
    """With the mark for each character that a terminal would obey or a line would break at."""
    return "".join(character if character.isprintable() else mark for character in text)


def short(text: str, most: int = 80) -> str:
    """The end is kept, since long names often differ only there."""
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"


def sentence(message: str) -> str:
    """An error's message as a sentence. One that opens with a name keeps its case."""
    plain = message.partition(" ")[0].isalpha()
    return (message[:1].upper() + message[1:] if plain else message).rstrip(".") + "."


def count(number: float, noun: str = "") -> str:
    text = f"{number:,.0f}"
    return f"{text} {noun}{'' if text == '1' else 's'}" if noun else text


def compact(number: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= max(size * 0.9995, 10_000):
            return f"{number / size:.3g}{suffix}"
    return count(number)


def percent(part: float, whole: float) -> str:
    """Some is never rounded to none, nor most to all."""
    if not whole:
        return "–"
    if 0.999 < (share := part / whole) < 1:
        return ">99.9%"
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}".replace(".0%", "%")


def columns(rows: Sequence[Sequence[str]]) -> str:
    """A table for a terminal: numbers to the right, and last a name of any length."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ([*map(str.rjust, row[:-1], widths), row[-1]] for row in rows)
    return "\n".join("  " + "  ".join(line) for line in lines)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    for size, unit, start in ((86_400, "d", 2), (3600, "h", 2), (60, "min", 1)):
        if seconds >= size * start:
            return f"{seconds // size:.0f} {unit}"
    return f"{max(int(seconds), 0)} s"


def clock(seconds: float) -> str:
    """A countdown."""
    minutes, rest = divmod(max(int(seconds), 0), 60)
    return f"{minutes}:{rest:02}" if minutes < 120 else duration(seconds)


def utc(at: float, form: str = "%Y-%m-%d %H:%M:%S UTC") -> str:
    return datetime.fromtimestamp(at, UTC).strftime(form)
