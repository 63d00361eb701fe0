"""Text cut into runs that carry marks: weak sentences, unsure tokens, words that differ."""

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

WEAK = 0.7
"""A sentence with less support is marked."""
UNSURE = 0.5
"""A token with a lower probability is marked."""
_MAX_MARKS = 300
_MAX_DIFF_WORDS = 400
_MAX_INDENT = 12
_JSON_PART = re.compile(r'"(?:[^"\\]|\\.)*+"?|\{\s*\}|\[\s*\]|[{}\[\],:]|[^\s"{}\[\],:]+', re.S)
_WORD = re.compile(r"\w+(?:[.'’:/@-]\w+)*")


class Mark(Struct, frozen=True):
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


def passage(text: str, limit: int | None, marks: Iterable[Mark] = ()) -> Passage:
    shown, omitted = text[:limit], len(text) - len(text[:limit])
    within = [mark for mark in marks if mark.start < len(shown)][:_MAX_MARKS]
    if code := is_json(text):
        shown, within = _indent(shown, within)
    long = len(shown) > 1200 or shown.count("\n") > 16
    return Passage(_runs(shown, within), code, omitted, long)


def is_json(text: str) -> bool:
    return re.match(r'\s*(\{\s*["}]|\[\s*[{"\]])', text) is not None and text.rstrip()[-1] in "}]"


def weak_sentences(sentences: Sequence[Sentence]) -> Iterator[Mark]:
    for one in sentences:
        if one.support < WEAK:
            yield Mark(one.start, one.end, "weak", f"support from the samples {one.support:.0%}")


def unsure_tokens(text: str, tokens: Sequence[Token]) -> Iterator[Mark]:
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
            yield Mark(start, end, "unsure", f"token probability {chance:.0%}")


def differences(text: str, other: str) -> Iterator[Mark]:
    """Only between texts that are mostly alike, where the one changed word is easy to miss."""
    if max(len(text), len(other)) > _MAX_DIFF_WORDS * 8 or is_json(text):
        return
    own = list(_WORD.finditer(text))
    matcher = SequenceMatcher(None, _WORD.findall(other), [word[0] for word in own])
    if matcher.ratio() >= 0.5:
        for change, _, _, first, last in matcher.get_opcodes():
            if change in ("replace", "insert"):
                yield Mark(
                    own[first].start(), own[last - 1].end(), "differs", "the answers differ here"
                )


def _indent(text: str, marks: list[Mark]) -> tuple[str, list[Mark]]:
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

    marks = [Mark(moved(m.start), moved(m.end - 1) + 1, m.kind, m.note) for m in marks]
    return "".join(pieces), marks


def _runs(text: str, marks: Sequence[Mark]) -> tuple[Run, ...]:
    opening: defaultdict[int, list[Mark]] = defaultdict(list)
    for mark in marks:
        opening[max(mark.start, 0)].append(mark)
    edges = {0, len(text), *opening, *(mark.end for mark in marks)}
    active: list[Mark] = []
    runs = []
    for start, end in pairwise(sorted(edge for edge in edges if 0 <= edge <= len(text))):
        active = [mark for mark in (*active, *opening[start]) if mark.end > start]
        note = "; ".join(mark.note for mark in active)
        runs.append(Run(text[start:end], tuple(mark.kind for mark in active), note))
    return tuple(runs)
