"""JSON as clients and upstreams really write it, and lenient access to it."""

import json
from typing import Any

import msgspec

from sentinel.text.unicode import encodable

Document = dict[str, Any]


class WireError(Exception):
    """The bytes are not what the dialect promises. The message is safe to log."""


class ErrorReply(WireError):
    """The reply is the upstream's own error and holds no answer, whatever its status says."""


def parse(data: bytes | str) -> Document:
    try:
        try:
            value = msgspec.json.decode(data)
        except (msgspec.DecodeError, UnicodeError):
            value = _parse_leniently(data)
    except RecursionError:
        raise WireError("the JSON is nested too deeply") from None
    if not isinstance(value, dict):
        raise WireError("the JSON is not an object")
    return value


def _parse_leniently(data: bytes | str) -> Any:
    """Accept what servers emit though JSON forbids it: -Infinity, and half of a character."""
    text = data.decode("utf-8-sig", "replace") if isinstance(data, bytes) else data
    try:
        value = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise WireError(f"not valid JSON ({error.msg}: character {error.pos + 1})") from None
    except ValueError:
        raise WireError("a number in the JSON is too long") from None
    return json.loads(encodable(json.dumps(value, ensure_ascii=False)))


def read_error_message(data: bytes) -> str:
    """An error reply's own words, wherever its server puts them."""
    try:
        document = parse(data)
    except WireError:
        return ""
    error = document.get("error") or document.get("detail") or document
    return as_text(as_object(error).get("message") or error)


def encode(value: Any) -> bytes:
    return msgspec.json.encode(value)


def as_object(value: Any) -> Document:
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[Document]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_json(value: Any) -> str:
    """A tool's arguments as text, which some servers send as an object."""
    if value is None:
        return ""
    return value if isinstance(value, str) else encode(value).decode()


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_number(value: Any) -> float | None:
    if isinstance(value, float) or (type(value) is int and abs(value) < 2**63):
        return value
    return None


def as_count(value: Any) -> int:
    return value if type(value) is int and 0 <= value < 2**31 else 0
