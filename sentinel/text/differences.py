"""Where texts differ, and how to shorten one without losing those places."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

Span = tuple[int, int]

# A long run is cut up, so that one changed character of a hash stands out.
_TOKEN = re.compile(r"\w{1,16}(?!\w)(?<!\w{17})|.", re.DOTALL)
_MAX_TOKENS = 5000


class Excerpt(NamedTuple):
    text: str
    spans: tuple[Span, ...]
    """What differs, within `text`."""


def differing(text: str, other: str) -> list[Span]:
    """Empty where `text` only lacks something. None at all unless the two are mostly alike."""
    own, theirs = _TOKEN.findall(text), _TOKEN.findall(other)
    head = Prefix.similarity(own, theirs)
    tail = Postfix.similarity(own[head:], theirs[head:])
    ends = [0, *accumulate(map(len, own))]
    own, theirs = own[head : len(own) - tail], theirs[head : len(theirs) - tail]
    changes = [(0, len(own))]
    if max(len(own), len(theirs)) <= _MAX_TOKENS:
        steps = Indel.opcodes(own, theirs)
        changes = [(step.src_start, step.src_end) for step in steps if step.tag != "equal"]
    spans = merge_spans((ends[head + first], ends[head + last]) for first, last in changes)
    return spans if 2 * sum(end - start for start, end in spans) <= len(text) else []


def excerpt(text: str, others: Sequence[str], room: int, spans: Sequence[Span] = ()) -> Excerpt:
    """About `room` characters, among them the place at which it departs from each of the others.

    As many of the `spans` as fit are shown too.
    """
    if len(text) <= room:
        return Excerpt(text, tuple(spans))
    departures = [Prefix.similarity(text, other) for other in others if other != text] or [0]
    places = sorted({*departures, *(start for start, _ in spans[: room // 60])})
    width = max(room // len(places), 30)
    starts = (max(min(place - width // 3, len(text) - width), 0) for place in places)
    shown, moved, end = "", [], 0
    for start, end in merge_spans((start, start + width) for start in starts):
        shown += "…" * (start > 0)
        shift = len(shown) - start
        moved += [
            (max(a, start) + shift, min(b, end) + shift) for a, b in spans if a < end and b > start
        ]
        shown += text[start:end]
    return Excerpt(shown + "…" * (end < len(text)), tuple(moved))


def merge_spans(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            start, before = merged.pop()
            end = max(end, before)
        merged.append((start, end))
    return merged
