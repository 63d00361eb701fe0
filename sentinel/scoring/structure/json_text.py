"""Find the JSON that a text amounts to, in bounded time."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

_MAX_ATTEMPTS = 16
_MAX_REMARK = 300
"""The characters that may follow a JSON object before it is a mere example within prose."""

_OPENING = re.compile(r'\{\s{0,200}"|\[\s{0,200}\{|(?:\A|(?<=```json)|(?<=```))\s{0,200}[\[{]')
_CODE_FENCE = re.compile(r"```(?!json)[a-z]", re.IGNORECASE)
_DECODER = json.JSONDecoder(strict=False, parse_constant=str)


def read_arguments(text: str) -> tuple[Any, bool]:
    text = text.strip()
    return find_json(text) or (text or None, True)


def find_json(text: str) -> tuple[Any, bool] | None:
    """The JSON that a text amounts to, and whether it is whole."""
    found = None
    for value, start, end in _candidates(text):
        before, after = text[:start], text[end or len(text) :]
        in_code = _CODE_FENCE.match(before, max(before.rfind("```"), 0)) is not None
        leads = not before.strip("`jsonJSON \r\n")
        if isinstance(value, list) and not any(isinstance(item, dict) for item in value):
            # "[1] Smith et al." starts with an array too.
            stands = leads and not after.partition("```")[0].strip()
        else:
            fenced = after.lstrip().startswith("```")
            apart = before.rstrip(" ")[-1:] in "\n:" or not after.strip(". ")
            stands = leads or fenced or (apart and len(after) <= _MAX_REMARK)
        if stands and not in_code:
            found = value, end is not None  # The last one is the conclusion.
    return found


def _candidates(text: str) -> Iterator[tuple[Any, int, int | None]]:
    """Each outermost JSON value with its start and end; a cut-off one has no end."""
    position = 0
    for _ in range(_MAX_ATTEMPTS):
        if (opening := _OPENING.search(text, position)) is None:
            return
        start = opening.end() - len(opening.group().lstrip())
        try:
            value, position = _DECODER.raw_decode(text, start)
        except RecursionError:
            return
        except ValueError as error:
            if value := _read_partial(text[start:]):
                yield value, start, None
                return
            position = max(getattr(error, "pos", 0), opening.end())
        else:
            yield value, start, position


def _read_partial(text: str) -> Any:
    try:
        value = from_json(text, allow_partial="trailing-strings", allow_inf_nan=False)
    except (ValueError, TypeError):
        return None
    records = value if isinstance(value, list) else [value]
    return value if records and isinstance(records[0], dict) else None
