"""Bytes to answers and back, with no I/O.

A dialect is one module that meets `dialect.Dialect`. Everything here reads data from outside,
so it trusts no shape: what cannot be read raises `WireError`, whose message quotes no content.
"""

from collections.abc import Mapping

from sentinel.wire import chat
from sentinel.wire.dialect import Dialect

DIALECTS: dict[str, Dialect] = {chat.NAME: chat}


def dialect_for(path: str) -> Dialect | None:
    """The dialect spoken at a decoded path, or None where requests are only relayed."""
    path = path.rstrip("/")
    return next((d for d in DIALECTS.values() if path.endswith(d.PATH)), None)


def error_dialect(path: str, headers: Mapping[str, str]) -> Dialect:
    """The dialect whose error shape the client expects, on any path."""
    return dialect_for(path) or chat
