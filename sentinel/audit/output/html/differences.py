"""Which words of a prompt change with the condition. It takes time in line with their number."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from sentinel.audit.output.html.clipping import Piece

Phrase = tuple[str, ...]

_WORD = re.compile(r"\s*(?:\w+|\S)")
_PHRASE = 3
_LONGEST = 20_000
_MOST_MARKS = 10
_MOST_MARKED = 0.9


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
