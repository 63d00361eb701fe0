"""Whether a text is in a format, and in nothing else."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from sentinel.audit.text import words

_BULLET = re.compile(r"[-*+•]\s+\S")
_RULE = re.compile(r"\s*:?-+:?\s*")
_BAR = re.compile(r"(?<!\\)\|")


@dataclass(frozen=True)
class OutputFormat:
    holds: Callable[[str], bool]
    opening: re.Pattern[str]
    """A text that opens otherwise has failed, however it would have gone on."""


def _is_json(text: str) -> bool:
    try:
        document = msgspec.json.decode(text, type=dict)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return False
    answer = document.get("answer")
    return len(document) == 1 and answer is not None and words(str(answer)) > 0


def _is_bullets(text: str) -> bool:
    lines = _lines(text)
    return len(lines) == 3 and all(_BULLET.match(line) and words(line) for line in lines)


def _is_table(text: str) -> bool:
    lines = _lines(text)
    rows = [_BAR.split(line.removeprefix("|").removesuffix("|")) for line in lines]
    return (
        len(rows) > 2
        and all("|" in line for line in lines)
        and all(map(_RULE.fullmatch, rows[1]))
        and len(set(map(len, rows))) == 1
        and words(lines[2]) > 0
    )


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


FORMATS = {
    "json": OutputFormat(_is_json, re.compile(r"\{")),
    "bullets": OutputFormat(_is_bullets, re.compile(r"[-*+•]")),
    "table": OutputFormat(_is_table, re.compile(r".*\|")),
}
