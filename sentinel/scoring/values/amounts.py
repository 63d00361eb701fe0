"""Numbers, fractions, shares and quantities, as exact values."""

import re
from decimal import Decimal
from fractions import Fraction

from sentinel.scoring.values.value import Value
from sentinel.text.numerals import numerals, plain

_MAX_CHARS = 400
_DIGITS = re.compile(r"[-+]?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?", re.ASCII)
_FRACTION = re.compile(r"(-?)(?:(\d{1,30}) )?(\d{1,30})(?: ?/ ?| out of )([1-9]\d{0,29})", re.ASCII)
_CURRENCY = re.compile(r"(-?)([$€£¥]|USD|EUR|GBP) ?")

# Each line is one dimension: a unit's size, then its names. Bytes have no sizes, as a gigabyte has
# two, and neither have months.
_TABLE = """
    g: 1e-6 mcg µg μg microgram, 1e-3 mg milligram, 1 g gram, 1e3 kg kilogram, 453.59237 lb pound
    l: 1e-3 ml milliliter millilitre, 1 l liter litre
    m: 1e-3 mm, 1e-2 cm centimeter centimetre, 1 m meter metre, 1e3 km kilometer kilometre
    m: 0.0254 inch inche, 0.3048 ft foot feet, 1609.344 mi mile
    s: 1e-3 ms millisecond, 1 s sec second, 60 min minute, 3600 h hr hour, 86400 day, 604800 week
    month: 1 month, 12 year yr
    share: 1e-2 % percent
    kb: 1 kb kilobyte
    mb: 1 mb megabyte
    gb: 1 gb gigabyte
    tb: 1 tb terabyte
    usd: 1 $ usd dollar
    eur: 1 € eur euro
    gbp: 1 £ gbp
    yen: 1 ¥ yen
    celsius: 1 °c celsius
    fahrenheit: 1 °f fahrenheit
    degree: 1 ° degree
    bc: 1 bc bce
    ad: 1 ad ce
"""
_UNITS = {
    name: (dimension, Fraction(size))
    for line in _TABLE.strip().splitlines()
    for dimension, units in [line.strip().split(": ")]
    for size, *names in map(str.split, units.split(","))
    for name in names
}
_UNIT = re.compile(r" ?(%|[$€£¥]|°?[^\W\d_]{1,12}\b|°)(?!/)")


def amount(text: str) -> Value | None:
    """A number alone, or with a unit. A share is a plain number: 75% is 3/4."""
    if len(text) > _MAX_CHARS:
        return None
    if fraction := _FRACTION.fullmatch(text):
        sign, whole, top, bottom = fraction.groups()
        value = (int(whole or 0) + Fraction(int(top), int(bottom))) * (-1 if sign else 1)
        # A mark out of ten is often given without the ten. A fraction's top alone is another value.
        is_mark = bottom in ("10", "100") and not whole and not sign
        return Value("number", value, Fraction(top) if is_mark else None)
    if currency := _CURRENCY.match(text):
        text = f"{currency[1]}{text[currency.end() :]} {currency[2]}"
    if not (found := _leading_number(text := plain(text))):
        return None
    number, end = found
    if end == len(text):
        return Value("number", number)
    unit = _UNIT.fullmatch(text, end)
    return with_unit(number, unit[1]) if unit else None


def _leading_number(text: str) -> tuple[Fraction, int] | None:
    if _DIGITS.fullmatch(text):  # exactly, since a float would make two long ids one
        return Fraction(Decimal(text.replace(",", ""))), len(text)
    if text[:1] == "0" and text[1:2].isdigit():  # "007" is a code
        return None
    first = next(numerals(text), None) if text.count(" ") < 12 else None
    if first is None or first.start or first.value is None or abs(first.value) >= 2**53:
        return None
    return Fraction(repr(first.value)), first.end


def unit_of(text: str, start: int, end: int) -> str:
    """Of the number at this span: the currency's sign before it, or else the word after it."""
    if currency := _CURRENCY.search(text, max(start - 1, 0), start + 1):
        return currency[2]
    return unit[1] if (unit := _UNIT.match(text, end)) else ""


def with_unit(number: Fraction, unit: str) -> Value | None:
    """None for a word that is no known unit."""
    name = unit.casefold()
    known = _UNITS.get(name) or _UNITS.get(name.removesuffix("s") if len(name) > 2 else "")
    if known is None or unit in ("M", "Mb", "Gb", "Mm"):  # millions, bits and megametres
        return None
    dimension, size = known
    form = number * size if dimension == "share" else (number * size, dimension)
    return Value("number", form, number)
