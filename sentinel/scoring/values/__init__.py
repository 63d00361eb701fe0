"""Typed values. Each reader gives a text's canonical form, or None if it is not of that type.

Two values agree only if their forms are equal. No reader runs anything, and each takes time in
proportion to a text that is at most `MAX_CHARS` long.
"""

import re
from collections.abc import Callable, Hashable
from functools import cache, lru_cache
from importlib.metadata import entry_points

from sentinel.scoring.values import amounts, code, formulas, indicators, literals, times
from sentinel.scoring.values.value import Value, tidy

ENTRY_POINTS = "sentinel.types"
MAX_CHARS = 50_000
_SENTENCE = re.compile(r"[A-Z][a-z']* (?:[^\W\d_]+,? ){2}.*\S\.$", re.DOTALL)

Reader = Callable[[str], Hashable | None]

_BUILT_IN: dict[str, Reader] = {
    "exact": lambda text: text,
    "literal": literals.literal,
    "number": lambda text: (found := amounts.amount(text)) and found.form,
    "formula": lambda text: formulas.formula(text).form,
    "datetime": times.moment,
    "indicator": indicators.indicator,
    "python": code.python,
    "sql": code.sql,
    "shell": code.shell,
    "search": code.tokens,
    "code": lambda text: code.program(text, "").form,
}


def type_names() -> list[str]:
    """What `fields.types` accepts. `text` is compared by meaning, and `label` without case."""
    added = (point.name for point in entry_points(group=ENTRY_POINTS))
    return sorted({*_BUILT_IN, "text", "label", *added})


@cache
def _reader(name: str) -> Reader | None:
    added = entry_points(group=ENTRY_POINTS, name=name)
    return _BUILT_IN.get(name) or next((point.load() for point in added), None)


def read_as(text: str, type: str) -> Hashable | None:
    reader = _reader(type)
    return reader(text) if reader and len(text) <= MAX_CHARS else None


def is_sentence(text: str) -> bool:
    """Most answers are, and are spared the readers."""
    return _SENTENCE.match(text) is not None


def read_value(text: str) -> Value | None:
    """A text that is one value and nothing else. None for words, which are for prose to compare."""
    text = text.strip()
    return _infer(text) if len(text) > 200 else _infer_short(text)


def _infer(text: str) -> Value | None:
    if not text or len(text) > MAX_CHARS or is_sentence(text):
        return None
    neat = tidy(text)
    if found := amounts.amount(neat):
        return found
    if (form := literals.literal(text)) is not None:
        return Value("literal", form)
    if form := times.moment(neat):
        return Value("datetime", form)
    if form := indicators.indicator(neat):
        return Value("indicator", form)
    if formulas.is_formula(neat):
        return formulas.formula(neat)
    if language := code.language_of(text):
        return code.program(text, language)
    return None


_infer_short = lru_cache(maxsize=4096)(_infer)

__all__ = ["Value", "is_sentence", "read_as", "read_value", "type_names"]
