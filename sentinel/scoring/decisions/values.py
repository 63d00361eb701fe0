"""When two field values are the same."""

import re
import unicodedata
from collections.abc import Hashable
from typing import Any

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,30})(?:\.\d{0,14}[1-9]|\.0)?", re.ASCII)
_SPACE_BEFORE_UNIT = re.compile(r"(?<=\d) (?=[a-z%°])")


def canonical(value: Any) -> Hashable:
    """A form that is equal for values that mean the same."""
    if isinstance(value, bool):
        return "true" if value else "false"  # As text, because Python has True == 1.
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, str):
        return _canonical_text(value)
    if isinstance(value, list | tuple):
        return tuple(canonical(item) for item in value)
    if isinstance(value, dict):
        return frozenset((key, canonical(item)) for key, item in value.items())
    return value if isinstance(value, Hashable) else repr(value)


def _canonical_text(text: str) -> Hashable:
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if _PLAIN_NUMBER.fullmatch(text):  # "007" and version "1.10" stay text.
        return canonical(float(text)) if "." in text else int(text)
    if "/" in text:  # Case matters in paths and URLs.
        return text
    text = text.casefold()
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
