"""Dates and times of day."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

_MONTHS = "january february march april may june july august september october november december"
MONTHS = {
    form: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for form in (name, name[:3], name[:4] if name == "september" else name)
}
CLOCK = (
    r"(?:(?:1[0-2]|0?[1-9])(?::[0-5]\d){0,2}[ ]?[AaPp](?:\.[ ]?[Mm]\b\.?|[Mm]\b)"
    r"|(?:2[0-3]|[01]?\d)(?::[0-5]\d){1,2}(?![\d:])|[Nn]oon\b|[Mm]idnight\b)"
)

_CLOCK = re.compile(CLOCK)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]{2,20} ?(?:Z|UTC|[-+][\d:]{2,5})?)?", re.ASCII)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_WRITTEN = [
    re.compile(rf"{_DAY} (?:of )?(?P<month>[A-Za-z]{{3,9}})\.?,? (?P<year>\d{{4}})"),
    re.compile(rf"(?P<month>[A-Za-z]{{3,9}})\.? {_DAY},? (?P<year>\d{{4}})"),
    re.compile(r"(?P<year>\d{4})/(?P<month>\d\d?)/(?P<day>\d\d?)"),
]


def moment(text: str) -> str | None:
    """In ISO form, and in UTC if it has a zone. 03/04/2027 is not read, as it could be either."""
    if len(text) > 48:
        return None
    if _CLOCK.fullmatch(text):
        return time_of_day(text)
    with suppress(ValueError, OverflowError):
        if _ISO.fullmatch(text):
            found = datetime.fromisoformat(text.replace(" UTC", "Z"))
            if len(text) == len("2027-03-09"):
                return text
            return (found.astimezone(UTC) if found.tzinfo else found).isoformat()
        for written in filter(None, (pattern.fullmatch(text) for pattern in _WRITTEN)):
            month = MONTHS.get(written["month"].casefold()) or int(written["month"])
            return date(int(written["year"]), month, int(written["day"])).isoformat()
    return None


def time_of_day(text: str) -> str:
    """Of a text that matches `CLOCK`."""
    text = text.casefold()
    if text in ("noon", "midnight"):
        return "12:00:00" if text == "noon" else "00:00:00"
    hour, minute, second = [*map(int, re.findall(r"\d+", text)), 0, 0][:3]
    if "m" in text:
        hour = hour % 12 + 12 * ("p" in text)
    return f"{hour:02}:{minute:02}:{second:02}"
