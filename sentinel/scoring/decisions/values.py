"""When two field values are the same."""

import re
import unicodedata
from collections.abc import Hashable
from fractions import Fraction
from typing import Any

from sentinel.scoring.values import read_as, read_value
from sentinel.scoring.values.value import tidy

_PIECE = 256
_VERSION = re.compile(r"[1-9]\.[1-9]\d*0")
"""1.10 is not 1.1."""
_NOT_PLAIN = re.compile(r"[/=*^()\\]|.[-+]")
_MIXED_CASE = re.compile(r"(?=\S*[a-z])\S*[^\s_.-][A-Z]\S*")
_CAMEL_CASE = re.compile(r"[A-Za-z][a-z]{2,}(?:[A-Z][a-z]{2,})+|[A-Z]{2,}[a-z]+\d*")
_SPACE_BEFORE_UNIT = re.compile(r"(?<=\d) (?=[a-z%°])")


def canonical(value: Any, type: str | None = None) -> Hashable:
    """A form that is equal for values that mean the same. With no `type`, a text shows its own."""
    if isinstance(value, list | tuple):
        return tuple(canonical(item, type) for item in value)
    if isinstance(value, dict):
        return frozenset((key, canonical(item, type)) for key, item in value.items())
    if isinstance(value, bool):
        return "true" if value else "false"  # As text, because Python has True == 1.
    if type and value is not None:
        text = str(value)
        if type in ("label", "text"):
            return _label(text)
        # What is not of its stated type equals only itself.
        return _plain(form) if (form := read_as(text, type)) is not None else ("unread", text)
    if isinstance(value, str):
        return _inferred(value)
    return _plain(value) if isinstance(value, Hashable) else repr(value)


def _plain(form: Hashable) -> Hashable:
    """A number as JSON has it, so that "0.1" is 0.1, and a tolerance can be measured."""
    if isinstance(form, Fraction):
        return int(form) if form.denominator == 1 or abs(form) > 1e300 else float(form)
    return int(form) if isinstance(form, float) and form.is_integer() else form


def _inferred(text: str) -> Hashable:
    if _VERSION.fullmatch(text := text.strip()):
        return text
    value = read_value(text)
    # In a field, 1/2 may be a date or a score, and `[x]` is only a text.
    if (
        value
        and value.type != "literal"
        and not (value.type == "number" and _NOT_PLAIN.search(text))
    ):
        return _plain(value.form)
    token = " ".join(tidy(text).split())
    # Case matters in paths, and in ids whose case follows no habit.
    if "/" in token or (_MIXED_CASE.fullmatch(token) and not _CAMEL_CASE.fullmatch(token)):
        return token
    return _label(token)


def _label(text: str) -> Hashable:
    # Normalising takes quadratic time on a long run of accents, so it is done in pieces.
    pieces = (text[at : at + _PIECE] for at in range(0, len(text), _PIECE))
    text = " ".join("".join(unicodedata.normalize("NFKC", p) for p in pieces).split()).casefold()
    if (label := text.replace("_", " ").removesuffix(".")).replace(" ", "").isalpha():
        return label
    return _SPACE_BEFORE_UNIT.sub("", text)


def within(a: Any, b: Any, tolerance: float) -> bool:
    """Whether two canonical values are equal, or are numbers at most `tolerance` apart."""
    if a == b:
        return True
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(within(x, y, tolerance) for x, y in zip(a, b, strict=True))
    if not (tolerance and isinstance(a, int | float) and isinstance(b, int | float)):
        return False
    try:
        return abs(a - b) <= tolerance * (1 + 1e-9)  # 0.8 - 0.7 is a little over 0.1.
    except OverflowError:
        return False
