"""A value in canonical form, and the spellings of a character that never matter."""

import re
from collections.abc import Hashable

from msgspec import Struct

_LOOKALIKES = str.maketrans(
    dict.fromkeys("\u00a0\u202f\u2009", " ")
    | dict.fromkeys("\u2010\u2011\u2212", "-")
    | dict.fromkeys("\u200b\u2060\ufeff\u00ad\ufe0f")
)
_DIGIT_GROUP = re.compile(r"(?<=\d)[\u00a0\u202f\u2009](?=\d{3}(?!\d))")
_DEFANGED = re.compile(
    r"[\[({](?:(?P<mark>[.:@]|://)|(?P<dot>dot)|at(?=[\])}]\w))[\])}]|\bhxxp(?=s?\[?:)",
    re.IGNORECASE,
)


class Value(Struct, frozen=True):
    type: str
    form: Hashable
    bare: Hashable = None
    """The form without a part that an answer may leave out, such as a unit."""

    def same(self, other: "Value") -> bool:
        return self.form in (other.form, other.bare) or self.bare == other.form


def tidy(text: str) -> str:
    """With plain spaces and hyphens, and with defanged indicators written out."""
    if not text.isascii():
        text = _DIGIT_GROUP.sub(",", text).translate(_LOOKALIKES)
    return _DEFANGED.sub(_refang, text)


def _refang(match: re.Match[str]) -> str:
    return match["mark"] or ("." if match["dot"] else "@" if match[0][0] in "[({" else "http")
