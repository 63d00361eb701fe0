"""The Chat Completions bodies that audits write. `translation` takes them to any other dialect."""

from collections.abc import Sequence
from typing import Any

from sentinel.domain.request import Request
from sentinel.wire import CHAT
from sentinel.wire.document import Document, as_objects

TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
_OLDER, _NEWER = TOKEN_LIMITS


def write_turn(role: str, content: Any) -> Document:
    return {"role": role, "content": content}


def system_turns(system: str | None) -> list[Document]:
    return [write_turn("system", system)] if system else []


def picture_and_text(url: str, text: str) -> list[Document]:
    return [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": text}]


def write_body(turns: Sequence[Document], options: Document | None = None) -> Document:
    return {"messages": list(turns)} | (options or {})


def read_composed(turns: Sequence[Document], options: Document | None = None) -> Request:
    return CHAT.read_request(write_body(turns, options))


def turns_of(body: Document) -> list[Document]:
    return as_objects(body.get("messages"))


def last_content(turns: Sequence[Document]) -> Any:
    return turns[-1]["content"]


def with_default_limit(options: Document, tokens: int) -> Document:
    return options if any(map(options.get, TOKEN_LIMITS)) else options | {_OLDER: tokens}


def overridden(body: Document, tokens: int | None, temperature: float | None) -> Document:
    """None leaves a value as it is. The limit keeps the name that the body has for it."""
    given = {_OLDER: tokens, "temperature": temperature}
    body = body | {name: value for name, value in given.items() if value is not None}
    if tokens and _NEWER in body:
        body[_NEWER] = body.pop(_OLDER)
    return body


def with_newer_limit(body: Document) -> Document:
    return {_NEWER if key == _OLDER else key: value for key, value in body.items()}


def asks_for_newer_limit(error: bytes, sent: Document) -> bool:
    """OpenAI's reasoning models refuse the limit's older name."""
    return _OLDER in sent and _NEWER.encode() in error and b"upported" in error
