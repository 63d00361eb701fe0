"""A label and its abbreviation are one value: `TP`, `TP (True Positive)`, `True Positive (TP)`."""

import re
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from typing import Any

from sentinel.domain.answer import Question
from sentinel.scoring.decisions.values import canonical

_MAX_CHARS = 80
_GLOSS = re.compile(r"([\w -]+?) ?\(([\w -]+)\)|([\w ]+?)(?: [-–—=]|:) ([\w -]+)")
_WORD = re.compile(r"[^\W_]+")
_BRACKETED = re.compile(r" \(([\w -]{2,80})\)")
_MAX_SEARCHED_CHARS = 20_000
_MAX_ABBREVIATIONS = 16


def same_value(a: Any, b: Any) -> bool:
    """Equality as a vote sees it: 1 is 1.0 and "Benign" is "benign", but true is not 1."""
    form = forms_among([a, b], Question())
    return form(a) == form(b)


def forms_among(
    values: Iterable[Any], question: Question, type: str | None = None
) -> Callable[[Any], Hashable]:
    """The canonical form of a field's values, given all of them.

    Initials alone prove nothing, so one of the values or the request must spell the pair out.
    """
    labels = values if type in (None, "label") else ()
    texts = {value for value in labels if isinstance(value, str) and len(value) <= _MAX_CHARS}
    pairs = {text: pair for text in texts if (pair := _gloss(text))}
    pairs |= _glossed_in_request(texts - pairs.keys(), question)
    meanings: dict[Hashable, set[Hashable]] = {}
    for short, long in pairs.values():
        meanings.setdefault(canonical(short), set()).add(canonical(long))
    aliases: dict[Hashable, Hashable] = {}
    for text, (short, long) in pairs.items():
        # `MS (Microsoft Store)` and `MS (Morgan Stanley)` stay apart.
        if len(meanings[abbreviation := canonical(short)]) == 1:
            aliases[canonical(text, type)] = aliases[canonical(long, type)] = abbreviation

    @lru_cache(maxsize=None, typed=True)
    def scalar(value: Hashable) -> Hashable:
        found = canonical(value, type)
        return aliases.get(found, found)

    def form(value: Any) -> Hashable:
        if isinstance(value, list | tuple):
            return tuple(map(form, value))
        return scalar(value) if isinstance(value, Hashable) else canonical(value, type)

    return form


def abbreviated(text: str) -> str:
    """`TP` for `TP (True Positive)`. Any other text stays as it is."""
    pair = _gloss(text) if len(text) <= _MAX_CHARS else None
    return pair[0] if pair else text


def abbreviations_in(text: str) -> dict[str, str]:
    """The words that a label, or the start of a request, gives an abbreviation for."""
    if len(text) <= _MAX_CHARS and (pair := _gloss(text)):
        return {pair[1]: pair[0]}
    found: dict[str, str] = {}
    for match in _BRACKETED.finditer(text, 0, _MAX_SEARCHED_CHARS):
        inner = match[1]
        before = _WORD.findall(text, max(0, match.start() - _MAX_CHARS), match.start())
        for short, long in ("".join(before[-1:]), inner), (inner, " ".join(before[-len(inner) :])):
            if len(short) > 1 and short.casefold() == _initials(long):
                found[long.casefold()] = short.casefold()
        if len(found) >= _MAX_ABBREVIATIONS:
            break
    shorts = list(found.values())
    return {long: short for long, short in found.items() if shorts.count(short) == 1}


def _initials(text: str) -> str:
    return "".join(word[0] for word in _WORD.findall(text)).casefold()


def _gloss(text: str) -> tuple[str, str] | None:
    """The abbreviation and the words that it stands for. `High (Confirmed)` has none."""
    if not (match := _GLOSS.fullmatch(text.strip())):
        return None
    short, long = sorted(filter(None, match.groups()), key=len)
    return (short, long) if len(short) > 1 and short.casefold() == _initials(long) else None


def _glossed_in_request(texts: set[str], question: Question) -> dict[str, tuple[str, str]]:
    if len(texts) > _MAX_CHARS:  # These are no labels, and each would cost a search.
        return {}
    folded = {text.casefold() for text in texts}
    pairs = {}
    for text in texts:
        if len(short := _initials(text)) > 1 and short in folded:
            long = " ".join(_WORD.findall(text)).casefold()
            request = f"{question.context}\n{question.text}".casefold()
            if f"{short} ({long})" in request or f"{long} ({short})" in request:
                pairs[text] = short, long
    return pairs
