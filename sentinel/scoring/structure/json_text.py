"""Find the JSON that a text amounts to, also where it is written loosely or cut off.

Loose JSON is read and never guessed at: what the grammar here does not cover is prose.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct

_MAX_ATTEMPTS = 16
_MAX_DEPTH = 64
_MAX_ENCODINGS = 3
_MAX_REMARK = 300
"""The characters that may follow a JSON object before it is a mere example within prose."""

_OPENING = re.compile(
    r"""\{\s{0,200}+(?:["'“]|/[/*]|[^\W\d]\w{0,60}+:)|\[\s{0,200}+\{"""
    r"|(?:\A|(?<=```json)|(?<=```))\s{0,200}+[\[{]"
)
_CODE_FENCE = re.compile(r"```(?!json)[a-z]", re.IGNORECASE)
_LEAD = re.compile(
    r"\s*+(?:`{1,3}+(?:json[c5]?|python|py|javascript|js)?|json)?\s*+", re.IGNORECASE
)
_NEXT_LINE = re.compile(r",?\s*+(?=\{)")
_SUBJECT = re.compile(r"(?:\w*_)?(?:id|host|ip|name|file|user|alert)", re.IGNORECASE)
_DECODER = json.JSONDecoder(strict=False, parse_constant=str)

_GAP = re.compile(r"(?:[\s,]++|(?://|#)[^\n]*+|/\*.*?(?:\*/|\Z))*+", re.DOTALL)
_WORD = re.compile(r"[\w.+$-]++")
_QUOTES = {'"': '"', "'": "'", "“": "”", "<escape>": "<escape>", '<|"|>': '<|"|>'}
"""The last two are Gemma's."""
_QUOTE = re.compile("|".join(map(re.escape, _QUOTES)))
# A quote ends its string only before what may follow a string, since models forget to escape.
_FOLLOWS = (
    r"[ \t]*+(?:[:}\])\r\n#]|/[/*]|\Z"
    r"""|,\s*+(?:["'“<{}\[\]()#/\d-]|[\w$]++\s*+[=:,\])]|\w*+\Z))"""
)
_STRINGS = {
    opener: re.compile(rf"((?:\\.|(?!{end}{_FOLLOWS}).)*+)({end})?", re.DOTALL)
    for opener, end in zip(_QUOTES, map(re.escape, _QUOTES.values()), strict=True)
}
_ESCAPE = re.compile(r"""(?:\\u[0-9a-fA-F]{4})++|\\["\\/bfnrt']""")
_CONSTANTS = {"true": True, "false": False, "null": None}
_BRACKETS = {"{": "}", "[": "]", "(": ")"}


class Parsed(Struct, frozen=True):
    value: Any
    complete: bool = True
    unfinished: tuple[str, ...] | None = None
    """The keys of the text, number or array that the end of the answer cut short."""
    literal: str | None = None
    """The value as it was written, if the answer holds nothing else."""
    around: int = 0
    """The characters of the answer that stand outside it."""


def read_arguments(text: str) -> Parsed:
    """A tool's arguments, however often they were encoded. Plain text stays as it is."""
    text = text.strip()
    for _ in range(_MAX_ENCODINGS):
        inner = read_value(text, 0) if text.startswith('"') else None
        if not inner or inner[1] < len(text) or not inner[0].value.lstrip().startswith(("{", '"')):
            break
        text = inner[0].value.strip()
    return find_json(text) or Parsed(text or None)


def decoded(value: Any) -> Any:
    """The object or array that a field's text spells in JSON, or else the value as it is."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return _DECODER.decode(value) or value  # An empty one would equal an absent key.
    return value


def scalar(text: str) -> Any:
    """The number or constant that a bare text spells, or else the text. "1.10" stays text."""
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if len(text) < 20 and re.fullmatch(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]*[1-9]|\.0)?", text):
        return json.loads(text)
    return text


def find_json(text: str) -> Parsed | None:
    if "{" not in text and "[" not in text:
        return None
    found, earlier = None, list[Any]()
    for parsed, start, end, strict in _candidates(text):
        before, after = text[:start], text[end:]
        leads = _LEAD.fullmatch(before) is not None
        alone = leads and not after.partition("```")[0].strip("` \r\n")
        in_code = _CODE_FENCE.match(before, max(before.rfind("```"), 0)) is not None
        records = parsed.value if isinstance(parsed.value, list) else [parsed.value]
        if not any(isinstance(record, dict) for record in records):
            stands = (
                alone and strict and not in_code
            )  # "[1] Smith et al." starts with an array too.
        else:
            apart = before.rstrip(" ")[-1:] in "\n:"
            fenced = after.lstrip().startswith("```")
            if strict:
                apart = apart or not after.strip(". ")
            else:  # Loose JSON looks like the end of a line of code.
                apart, fenced = apart and (parsed.complete or bool(parsed.value)), fenced and apart
            apart = apart or (not parsed.complete and text.startswith('{"', start))
            beside = leads or fenced or (apart and len(after) <= _MAX_REMARK)
            stands = alone or (beside and not in_code)
        if stands:  # The last one is the conclusion.
            whole = alone and parsed.complete and not after.strip("` \r\n")
            literal = text[start:end] if whole else None
            earlier = [one for one in earlier if _is_of_another(one, parsed.value)] + [parsed.value]
            value = earlier if len(earlier) > 1 else parsed.value
            around = len(before) + len(after)
            found = Parsed(value, parsed.complete, parsed.unfinished, literal, around)
    return found


def _is_of_another(earlier: Any, later: Any) -> bool:
    """Whether two objects are one form filled in for two subjects, and not a draft and its fix."""
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return False
    keys = later.keys() if len(later) > 1 and earlier.keys() == later.keys() else ()
    return any(_SUBJECT.fullmatch(key) and earlier[key] != later[key] for key in keys)


def _candidates(text: str) -> Iterator[tuple[Parsed, int, int, bool]]:
    """Each outermost value with its start, its end, and whether it is strict JSON."""
    position = 0
    for _ in range(_MAX_ATTEMPTS):
        if (opening := _OPENING.search(text, position)) is None:
            return
        start = opening.end() - len(opening.group().lstrip())
        try:
            value, position = _DECODER.raw_decode(text, start)
        except RecursionError:
            return
        except ValueError:
            reader = _Reader(text, start)
            if parsed := reader.read():
                yield parsed, start, reader.position, False
            position = max(reader.position, opening.end())
        else:
            lines = [value]  # JSON Lines are one array.
            while isinstance(value, dict) and (gap := _NEXT_LINE.match(text, position)):
                try:
                    line, position = _DECODER.raw_decode(text, gap.end())
                except (ValueError, RecursionError):
                    break
                lines.append(line)
            yield Parsed(lines if any(x != value for x in lines) else value), start, position, True


def read_value(text: str, start: int) -> tuple[Parsed, int] | None:
    """The value that starts here, and where it ends."""
    if text.startswith(("{", "["), start):
        with suppress(ValueError, RecursionError):
            value, end = _DECODER.raw_decode(text, start)
            return Parsed(value), end
    reader = _Reader(text, start)
    return (parsed, reader.position) if (parsed := reader.read()) else None


def read_keywords(text: str, start: int) -> tuple[Parsed, int] | None:
    """The same for the `(host='a', port=22)` of a call in Python's syntax."""
    reader = _Reader(text, start)
    return (parsed, reader.position) if (parsed := reader.read(keywords=True)) else None


class _Reader:
    """One pass over JSON with other quotes, bare keys, comments, stray commas or no end."""

    def __init__(self, text: str, position: int) -> None:
        self._text = text
        self.position = position
        self._complete = True
        self._unfinished: tuple[str, ...] | None = None

    def read(self, keywords: bool = False) -> Parsed | None:
        try:
            return Parsed(self._value((), 0, keywords), self._complete, self._unfinished)
        except ValueError:
            return None

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self.position):
            self.position = found.end()
        return found

    def _next(self) -> str:
        """The next character that counts; none at the end, which leaves the value incomplete."""
        self._take(_GAP)
        self._complete &= self.position < len(self._text)
        return self._text[self.position : self.position + 1]

    def _value(self, keys: tuple[str, ...], depth: int, keywords: bool = False) -> Any:
        if not (mark := self._next()):
            return None
        if mark not in _BRACKETS:
            value = self._scalar()
        elif depth > _MAX_DEPTH:
            raise ValueError("too deep")
        else:
            self.position += 1
            value = {} if mark == "{" or keywords else []
            while (following := self._next()) and following != _BRACKETS[mark]:
                if isinstance(value, list):
                    value.append(self._value(keys, depth + 1))
                else:
                    self._member(value, keys, depth, "=" if keywords else ":")
            self.position += len(following)
        if not self._complete and not isinstance(value, dict):
            self._unfinished = keys
        return value

    def _member(
        self, members: dict[str, Any], keys: tuple[str, ...], depth: int, sign: str
    ) -> None:
        key = self._scalar()
        if not self._next():
            return
        # `{1: 2}` and `{'a', 'b'}` are literals of another language, and fields would blur them.
        if not isinstance(key, str) or self._next() != sign:
            raise ValueError("no key")
        self.position += 1
        members[key] = self._value((*keys, key), depth + 1)

    def _scalar(self) -> Any:
        if (quote := self._take(_QUOTE)) and (string := self._take(_STRINGS[quote[0]])):
            self._complete &= string[2] is not None
            return string[1] if len(quote[0]) > 1 else _ESCAPE.sub(_unescape, string[1])
        if not (word := self._take(_WORD)) or self._text.startswith(("(", "["), word.end()):
            raise ValueError("no value")
        self._complete &= self.position < len(self._text)
        try:
            return _DECODER.decode(word[0])
        except ValueError:
            return None if word[0] == "None" else scalar(word[0])


def _unescape(escape: re.Match[str]) -> str:
    return "'" if escape[0] == "\\'" else str(json.loads(f'"{escape[0]}"'))
