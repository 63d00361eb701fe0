"""Read numbers, in digits or in English words. `text2num` gives the words their values.

numerals       the numbers in a text
sole_number    a text that is one number and nothing else, such as a spreadsheet's cell
small_number   one word, such as "seven" or "third"

The scorer's terms rest on `small_number` and `POWERS`, so a change to either changes scores.
"""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from text_to_num import alpha2digit

POWERS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
"""Of ten, by which a word scales the number before it."""
SCALE = "|".join(POWERS)
_SHORT_POWERS = {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9}
_NONSTANDARD = ("nought", "fourty", "oneth")
_MAX_SPELLED_CHARS = 500

_GROUPED = re.compile(r"[1-9]\d{0,2}([,. '])\d{3}(?:\1\d{3})*|[1-9]\d?([,. '])(?:\d\d\2)+\d{3}")
_IN_TEXT = re.compile(
    rf"""
    (?P<skip> ^[ ]{{0,8}}(?:step[ ]\d\d?\b|\d\d?[.)](?=[ ]+[^\s]))  # a list's numbering
            | \d{{4}}-\d\d-\d\d | \d\d?/\d\d?/\d{{2,4}} | \d\d?:\d\d\b | \d+(?:st|nd|rd|th)\b
            | \b[a-z]+(?:-|\^)?\d[\w.]*(?<!\.) )
  | (?P<sign> (?<![\w)%])(?<![\d)][ ])(?:-|minus[ ])|\bnegative[ ] )?
    (?:
      (?P<currency>[$€£¥][ ]?)? (?P<inner>(?<=[$€£¥])-)?
      (?P<digits> \d{{1,3}}(?:[ ']\d{{3}})+(?!\d)(?:[.,]\d+)? | \d+(?:[.,]\d+)* | (?<![\w.])\.\d+ )
      (?: e(?P<exponent>[-+]?\d{{1,3}})(?!\d)
        | [ ]?[x×*·][ ]?10\^\(?(?P<power>[-+]?\d{{1,3}})(?!\d)\)? )?
      (?P<scales>(?:[ ](?:{SCALE})\b)+)?
      (?P<short>(?:[kmb]|[ ]?[bm]n)\b)?
    | \b(?P<word> (?P<article>(?:half[ ])?a(?=[ ](?:{SCALE})\b)) | [a-z]{{1,12}}\b )
    )
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_NEXT_WORD = re.compile(
    r" and a half\b|(?:(?<=dred|sand|lion)(?:,? and |, )| point |[ -])([a-z]{1,12})\b",
    re.IGNORECASE,
)
_ALONE = re.compile(
    r"(?:(?P<sign>-)|\+)? ?[$€£¥]? ?(?P<inner>-)?(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)\.?"
    rf"(?:e(?P<exponent>[-+]?\d{{1,3}}))?(?P<scales> (?!hundred)(?:{SCALE}))? ?[%$€£¥]?",
    re.IGNORECASE,
)
_LOOKALIKES = str.maketrans(
    dict.fromkeys("\u00a0\u202f\u2009\t", " ") | dict.fromkeys("−–‑", "-") | {"’": "'"}
)
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_LOWERED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")


class Numeral(NamedTuple):
    value: float | None
    """None for what is surely a number, but not surely which: `1,2,3`, `five six`."""
    start: int
    end: int


def plain(text: str) -> str:
    """With one kind of space, of minus sign and of exponent."""
    text = text.translate(_LOOKALIKES)
    return _SUPERSCRIPT.sub(lambda raised: "^" + raised[0].translate(_LOWERED), text)


def numerals(text: str) -> Iterator[Numeral]:
    """Of a `plain` text. Where both marks are possible the point is decimal, as in English."""
    end = 0
    while match := _IN_TEXT.search(text, end):
        end = match.end()
        if match["digits"]:
            yield Numeral(next(iter(_written(match).values()), None), match.start(), end)
        elif match["word"] and (match["article"] or small_number(match["word"]) is not None):
            while (more := _NEXT_WORD.match(text, end)) and _continues(more[1]):
                end = more.end()
            value = _spelled(text[match.start("word") : end].casefold())
            yield Numeral(-value if value and match["sign"] else value, match.start(), end)
        elif match["word"] and match["sign"]:  # It signed nothing, as in "minus GPT-4".
            end = match.start("word")


def sole_number(text: str, amounts: bool = True) -> dict[str, float]:
    """Its value under each decimal mark, `.` and `,`, that it allows. `45%` is 45.

    `amounts` allows a currency and a scale, as in `$3 million`.
    """
    match = _ALONE.fullmatch(plain(text))
    if not match or (not amounts and (match["scales"] or re.search("[$€£¥]", text))):
        return {}
    values = _written(match)
    if match["exponent"] and len(set(values.values())) > 1:  # 1.234E+05 has no thousands
        return {mark: value for mark, value in values.items() if mark in match["digits"]}
    return values


@lru_cache(maxsize=20_000)
def small_number(word: str, ordinals: bool = False) -> int | None:
    """The value of a cardinal under a hundred or, if asked, of an ordinal up to "twentieth"."""
    word = word.casefold()
    # text2num reads plurals too, but "tens of thousands" and "the ones" count nothing.
    if not (word.isascii() and word.isalpha()) or word.endswith("s") or word in _NONSTANDARD:
        return None
    if not (found := re.fullmatch(r"(\d\d?)(st|nd|rd|th)?", alpha2digit(word, "en", 0))):
        return None
    return int(found[1]) if not found[2] or (ordinals and int(found[1]) <= 20) else None


def _written(match: re.Match[str]) -> dict[str, float]:
    """The finite values of a number in digits, by decimal mark."""
    parts = match.groupdict("")
    powers = [POWERS.get(word) for word in parts["scales"].casefold().split()]
    # Without a currency, 5m is metres and 300K is kelvins.
    short = parts.get("short", "").strip()
    if short and (parts["currency"] or short in ("k", "M", "B", "bn")):
        powers.append(_SHORT_POWERS.get(short.casefold()))
    if None in powers:
        return {}
    # As an exponent, since 8.2 * 1e6 is not 8,200,000 in binary.
    power = int(parts["exponent"] or parts.get("power") or 0) + sum(filter(None, powers))
    sign, values = "-" if parts["sign"] or parts["inner"] else "", {}
    for mark in ".,":
        whole, _, fraction = parts["digits"].partition(mark)
        if _GROUPED.fullmatch(whole):
            whole = re.sub(r"\D", "", whole)
        if (whole + fraction).isdecimal():
            values[mark] = float(f"{sign}{whole}.{fraction}e{power}")
    return {mark: value for mark, value in values.items() if math.isfinite(value)}


def _continues(word: str | None) -> bool:
    return word is None or word.casefold() in POWERS or small_number(word) is not None


def _spelled(words: str) -> float | None:
    """Group by group, since text2num knows no "trillion" and no scale after a decimal."""
    if len(words) > _MAX_SPELLED_CHARS:  # its time grows with the square of the words
        return None
    words = re.sub(r"^a\b", "one", words.replace("-", " ").replace(",", ""))
    words = re.sub(rf" and a half(?=$| (?:{SCALE}))", " point five", words)
    words = re.sub("^half a", "zero point five", words)
    parts = re.split(rf" (?!hundred)({SCALE})(?: and)?", words)
    groups = [alpha2digit(group.strip() or "zero", "en", 0) for group in parts[::2]]
    powers = [*(POWERS[word] for word in parts[1::2]), 0]
    # "Five six" and "nineteen eighty" come back as two numbers, and "zero five" as 05.
    whole = all(re.fullmatch(r"(?!0\d)\d+(?:\.\d+)?", group) for group in groups)
    if not whole or powers != sorted(set(powers), reverse=True):
        return None
    return sum(float(f"{group}e{power}") for group, power in zip(groups, powers, strict=True))
