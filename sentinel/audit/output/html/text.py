"""Filters for the templates. Escaping is Jinja's job; these keep odd text readable."""

import json
import re
from collections.abc import Mapping
from typing import Any

from markupsafe import Markup, escape

from sentinel.audit.report import Outcome
from sentinel.text.formats import short

# Controls, halves of a surrogate pair, and the marks that make text read in another order.
_UNSEEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODE = re.compile(r"`([^`\n]+)`")
_NAME_END = re.compile(r"[^\w.-]")


def visible(text: str) -> str:
    return _UNSEEN.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def prose(text: str, anchors: Mapping[str, str] | None = None) -> Markup:
    """Names in backticks are set as code. One that has an anchor is a link."""
    pieces = list(map(escape, _CODE.split(text)))
    pieces[1::2] = (code(name, anchors or {}) for name in _CODE.findall(text))
    return Markup().join(pieces)


def code(text: str, anchors: Mapping[str, str]) -> Markup:
    """It leads to the measure with whose name it starts, as a gate's rule does."""
    shown = Markup("<code>{}</code>").format(text)
    anchor = anchors.get(_NAME_END.split(text.strip(), 1)[0])
    return Markup('<a href="#{}">{}</a>').format(anchor, shown) if anchor else shown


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


FILTERS: dict[str, Any] = {
    one.__name__: one for one in (prose, code, p_value, outcome, setting, moment)
}
