"""Filters for the templates. Escaping is Jinja's job; these keep odd text readable."""

import json
import re
from typing import Any

from markupsafe import Markup, escape

from sentinel.audit.report import Outcome
from sentinel.text.formats import short

# Controls, halves of a surrogate pair, and the marks that make text read in another order.
_UNSEEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODE = re.compile(r"`([^`\n]+)`")


def visible(text: str) -> str:
    return _UNSEEN.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def prose(text: str) -> Markup:
    """Names in backticks are set as code."""
    return Markup(_CODE.sub(r"<code>\1</code>", str(escape(text))))


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def outcome(value: Outcome) -> str:
    if value is None:
        return "unreadable"
    return short(value, 160) if isinstance(value, str) else f"{value:.6g}"


def setting(value: Any) -> str:
    if value is None or value in ("", [], {}):
        return "not set"
    if isinstance(value, list):
        return ", ".join(map(setting, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def moment(time: str) -> str:
    return time.replace("T", " ").replace("Z", " UTC")


FILTERS: dict[str, Any] = {one.__name__: one for one in (prose, p_value, outcome, setting, moment)}
