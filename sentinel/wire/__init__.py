"""Bytes to answers and back, with no I/O.

A dialect is one module that meets `dialect.Dialect`. Everything here reads data from outside,
so it trusts no shape: what cannot be read raises `WireError`, whose message quotes no content.
"""

from collections.abc import Mapping

from sentinel.wire import chat, completions, messages, responses
from sentinel.wire.dialect import Dialect
from sentinel.wire.document import Document

# Chat comes before Completions, whose path is the end of Chat's.
DIALECTS: dict[str, Dialect] = {
    chat.NAME: chat,
    responses.NAME: responses,
    completions.NAME: completions,
    messages.NAME: messages,
}


def dialect_for(path: str) -> Dialect | None:
    """The dialect spoken at a decoded path, or None where requests are only relayed."""
    path = path.rstrip("/")
    return next((d for d in DIALECTS.values() if path.endswith(d.PATH)), None)


def error_dialect(path: str, headers: Mapping[str, str]) -> Dialect:
    """The dialect whose error shape the client expects, on any path."""
    anthropic = "anthropic-version" in headers or f"{messages.PATH}/" in path
    return dialect_for(path) or (messages if anthropic else chat)


def as_chat_request(body: Document) -> Document:
    """Any dialect's request in Chat's shape: its model, turns, tools and schema.

    A Chat request is returned as it is, and so is a Messages request that is valid as one.
    """
    if "messages" in body:
        return messages.to_chat(body) if messages.request.is_own(body) else body
    if "input" in body or "instructions" in body or isinstance(body.get("prompt"), dict):
        return responses.to_chat(body)
    return completions.to_chat(body) if "prompt" in body else body
