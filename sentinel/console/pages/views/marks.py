"""Text cut into runs that carry marks: weak sentences, unsure tokens, words that differ."""

import json
import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from msgspec import Struct

from sentinel.domain.answer import Token
from sentinel.domain.assessment import Sentence
from sentinel.text.differences import Span, differing, excerpt

WEAK = 0.7
"""A sentence with less support is marked."""
UNSURE = 0.5
"""A token with a lower probability is marked."""
_MAX_MARKS = 300
_MAX_DIFF_WORDS = 400
_MAX_INDENT = 12
_PROSE_WORDS = 8
"""A value with this many is not marked whole, as two answers never word it alike."""
_JSON_PART = re.compile(r'"(?:[^"\\]|\\.)*+"?|\{\s*\}|\[\s*\]|[{}\[\],:]|[^\s"{}\[\],:]+', re.S)
_WORD = re.compile(r"\w+(?:[.'’:/@-]\w+)*")


class Highlight(Struct, frozen=True):
    start: int
    end: int
    kind: str
    note: str


class Run(Struct, frozen=True):
    text: str
    kinds: tuple[str, ...] = ()
    note: str = ""


class Passage(Struct, frozen=True):
    runs: tuple[Run, ...]
    code: bool
    omitted: int
    """How many characters are not shown."""
    long: bool
    """Whether it is folded at first."""


def passage(text: str, limit: int | None, marks: Iterable[Highlight] = ()) -> Passage:
    shown, omitted = text[:limit], len(text) - len(text[:limit])
    within = [mark for mark in marks if mark.start < len(shown)][:_MAX_MARKS]
    if code := is_json(text):
        shown, within = _indent(shown, within)
    long = len(shown) > 1200 or shown.count("\n") > 16
    return Passage(_runs(shown, within), code, omitted, long)


def indented(text: str) -> str:
    """Only what is surely JSON, since elsewhere the spacing may matter."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return text
    return _indent(text, [])[0] if is_json(text) else text


def value_passage(text: str, rivals: Sequence[str], others: Sequence[str], room: int) -> Passage:
    """A value, cut down to where it departs from the `others`, with marks against the `rivals`."""
    spans = sorted({span for rival in rivals for span in differing(text, rival)})
    shown = excerpt(text, others, room, spans)
    return Passage(_runs(shown.text, list(_differs(shown.spans))[:_MAX_MARKS]), False, 0, False)


def value_differences(text: str, other: str) -> Iterator[Highlight]:
    """JSON is compared value by value, or a reason in other words would drown the one verdict."""
    if not text.lstrip().startswith(("{", "[")):
        yield from _differs(differing(text, other))
        return
    theirs = {path: found[0] for path, found in _values(other)}
    for path, found in _values(text):
        if (rival := theirs.get(path)) == found[0]:
            continue
        own = found[0].strip('"') or found[0]
        start = found.start() + found[0].index(own)
        within = differing(own, (rival or "").strip('"'))
        spans = [(start + a, start + b) for a, b in within if a < b]
        is_prose = rival and own.count(" ") >= _PROSE_WORDS
        yield from _differs(spans if spans or is_prose else [(start, start + len(own))])


def _values(text: str) -> Iterator[tuple[tuple[str | int, ...], re.Match[str]]]:
    """Each plain value with its path. The text may be cut off, or no JSON at all."""
    path: list[str | int] = []
    last = ""
    for found in _JSON_PART.finditer(text):
        part, in_array = found[0], bool(path) and isinstance(path[-1], int)
        if part in ("{", "["):
            path.append("" if part == "{" else 0)
        elif part in ("}", "]"):
            del path[-1:]
        elif part == "," and in_array:
            path[-1] = int(path[-1]) + 1
        elif path and not in_array and last in ("{", ","):
            path[-1] = part
        elif part not in (",", ":"):
            yield tuple(path[-_MAX_INDENT:]), found
        last = part


def _differs(spans: Iterable[Span]) -> Iterator[Highlight]:
    return (
        Highlight(start, end, "differs", "the answers differ here")
        for start, end in spans
        if start < end
    )


def is_json(text: str) -> bool:
    return re.match(r'\s*(\{\s*["}]|\[\s*[{"\]])', text) is not None and text.rstrip()[-1] in "}]"


def weak_sentences(sentences: Sequence[Sentence]) -> Iterator[Highlight]:
    for one in sentences:
        if one.support < WEAK:
            yield Highlight(
                one.start, one.end, "weak", f"support from the samples {one.support:.0%}"
            )


def unsure_tokens(text: str, tokens: Sequence[Token]) -> Iterator[Highlight]:
    """None if the tokens do not spell the text: a mark in the wrong place would mislead."""
    found = "".join(token.text for token in tokens).rfind(text.strip())
    if found < 0:
        return
    end = len(text) - len(text.lstrip()) - found
    for token in tokens:
        end += len(token.text)
        start = end - len(token.text.lstrip())
        if token.logprob is None or not 0 <= start < end <= len(text):
            continue
        if (chance := math.exp(min(token.logprob, 0))) < UNSURE:
            yield Highlight(start, end, "unsure", f"token probability {chance:.0%}")


def differences(text: str, other: str) -> Iterator[Highlight]:
    """Only between texts that are mostly alike, where the one changed word is easy to miss."""
    if is_json(text):
        yield from value_differences(text, other) if is_json(other) else ()
        return
    if max(len(text), len(other)) > _MAX_DIFF_WORDS * 8:
        return
    own = list(_WORD.finditer(text))
    matcher = SequenceMatcher(None, _WORD.findall(other), [word[0] for word in own])
    if matcher.ratio() >= 0.5:
        changes = (step for step in matcher.get_opcodes() if step[0] in ("replace", "insert"))
        yield from _differs((own[i].start(), own[j - 1].end()) for *_, i, j in changes)


def _indent(text: str, marks: list[Highlight]) -> tuple[str, list[Highlight]]:
    """Changes only the space between JSON's parts. Parsing would hide a repeated key."""
    pieces, old, new, length, depth, gap = [], [0], [0], 0, 0, ""

    def line() -> str:
        return "\n" + "  " * min(depth, _MAX_INDENT)

    for found in _JSON_PART.finditer(text):
        part = found[0]
        if part in ("}", "]"):
            depth -= 1
            gap = line()
        elif part in (",", ":"):
            gap = ""
        pieces += [gap, part]
        old.append(found.start())
        new.append(length + len(gap))
        length += len(gap) + len(part)
        depth += part in ("{", "[")
        gap = line() if part in ("{", "[", ",") else " "

    def moved(position: int) -> int:
        at = bisect_right(old, position) - 1
        return new[at] + position - old[at]

    marks = [Highlight(moved(m.start), moved(m.end - 1) + 1, m.kind, m.note) for m in marks]
    return "".join(pieces), marks


def _runs(text: str, marks: Sequence[Highlight]) -> tuple[Run, ...]:
    opening: defaultdict[int, list[Highlight]] = defaultdict(list)
    for mark in marks:
        opening[max(mark.start, 0)].append(mark)
    edges = {0, len(text), *opening, *(mark.end for mark in marks)}
    active: list[Highlight] = []
    runs = []
    for start, end in pairwise(sorted(edge for edge in edges if 0 <= edge <= len(text))):
        active = [mark for mark in (*active, *opening[start]) if mark.end > start]
        note = "; ".join(mark.note for mark in active)
        runs.append(Run(text[start:end], tuple(mark.kind for mark in active), note))
    return tuple(runs)
