"""Find the numbers in a text, in digits or in English words."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

_SMALL = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen
"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = """
    first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth
"""
NUMBERS = (
    {word: number for number, word in enumerate(_SMALL.split())}
    | {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
    | {word: number for number, word in enumerate(_ORDINALS.split(), 1)}
)
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

_CARDINALS = {w: n for w, n in NUMBERS.items() if not w.endswith(("st", "nd", "rd", "th"))}
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
_CARDINAL = "|".join(sorted(_CARDINALS, key=len, reverse=True))
_SCALE = "|".join(SCALES)
_GROUPED = {
    mark: re.compile(rf"[1-9]\d{{0,2}}(?:{sep}\d{{3}})+|[1-9]\d?(?:{sep}\d\d)+{sep}\d{{3}}")
    for mark, sep in {",": ",", ".": r"\.", " ": " ", "'": "'"}.items()
}
_NUMERAL = re.compile(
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
      (?P<scales>(?:[ ](?:{_SCALE})\b)+)?
      (?P<short>(?:[kmb]|[ ]?[bm]n)\b)?
    | \b(?P<words> (?:{_CARDINAL}|(?:half[ ])?a(?=[ ](?:{_SCALE})\b))\b
        (?:(?:[ -]|(?:(?<=dred)|(?<=sand)|(?<=lion))(?:,?[ ]and[ ]|,[ ])|[ ]point[ ])
           (?:{_CARDINAL}|{_SCALE})\b | [ ]and[ ]a[ ]half\b)* )
    )
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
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


def readings(digits: str) -> dict[str, float]:
    """The value of digits and separators under each decimal mark that they allow."""
    found = {}
    for mark in ".,":
        whole, _, part = digits.partition(mark)
        grouped = any(form.fullmatch(whole) for form in _GROUPED.values())
        if (grouped or whole.isdecimal() or (part and not whole)) and (part or "0").isdecimal():
            found[mark] = float(f"{re.sub('[^0-9]', '', whole) if grouped else whole}.{part}0")
    return found


def numerals(text: str) -> Iterator[Numeral]:
    """Of a `plain` text. Where both marks are possible the point is decimal, as in English."""
    for match in _NUMERAL.finditer(text):
        if not match["skip"]:
            value = _spelled(match["words"].lower()) if match["words"] else _written(match)
            if value is not None and (match["sign"] or match["inner"]):
                value = -value
            sure = value is not None and math.isfinite(value)
            yield Numeral(value if sure else None, *match.span())


def _written(match: re.Match[str]) -> float | None:
    if (value := next(iter(readings(match["digits"]).values()), None)) is None:
        return None
    scales = [SCALES.get(word, math.nan) for word in (match["scales"] or "").lower().split()]
    # Without a currency, 5m is metres and 300K is kelvins.
    if (short := match["short"]) and (match["currency"] or short.strip() in ("k", "M", "B", "bn")):
        scales.append(_SHORT_SCALES.get(short.strip().lower(), math.nan))
    value *= float(f"1e{match['exponent'] or match['power'] or 0}") * math.prod(map(float, scales))
    # 8.2 * 1e6 is not 8,200,000 in binary.
    return float(f"{value:.15g}") if scales or match["exponent"] or match["power"] else value


def _spelled(words: str) -> float | None:
    words = words.replace("half a ", "half ").replace("and a half", "half")
    total = group = 0.0
    room, largest, place = 100.0, math.inf, 0.0
    for word in re.findall("[a-z]+", words):
        if word == "point":
            place = 0.1
        elif word == "half":
            group += 0.5
        elif word == "hundred":
            if group >= 100:
                return None
            group, room = (group or 1) * 100, 100
        elif word in SCALES:
            if SCALES[word] >= largest:
                return None
            total, largest = total + group * SCALES[word], SCALES[word]
            group, room, place = 0, 100, 0
        elif word != "and":
            value = 1 if word == "a" else _CARDINALS.get(word, math.inf)
            if value >= (10 if place else room):  # "five six", "nineteen eighty"
                return None
            group += value * (place or 1)
            room, place = 10 if value >= 20 else 0, place / 10
    return float(f"{total + group:.15g}")
