"""A request that can be sent again, and the reading of what comes back."""

import asyncio
from collections.abc import Mapping

from msgspec import Struct, structs

from sentinel.domain.answer import Usage
from sentinel.domain.trace import NO_TRACE, Span, Trace
from sentinel.policy.route import Endpoint
from sentinel.upstream.target import Target, redirect
from sentinel.wire.compression import decompress
from sentinel.wire.dialect import Dialect, Reply, read_document
from sentinel.wire.document import Document, WireError, as_count, as_text, parse

# Reading more than this would stall other clients' streams, so it is done in a thread.
INLINE_BYTES = 32 * 1024
_COMPRESSION_RATIO = 16

_CHARS_PER_TOKEN = 4
_TOKENS_PER_FILE = 1000
_USUAL_OUTPUT_TOKENS = 256
_OUTPUT_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


class Call(Struct, frozen=True):
    dialect: Dialect
    target: Target
    body: Document
    size: int
    trace: Trace = NO_TRACE

    @property
    def model(self) -> str:
        return as_text(self.body.get("model"))

    def span(self, role: str) -> Span:
        return self.trace.call(role, self.dialect.NAME, self.target.upstream, self.model)

    def to(self, endpoint: Endpoint) -> "Call":
        body = self.body | {"model": endpoint.model} if endpoint.model else self.body
        return structs.replace(self, target=redirect(self.target, endpoint), body=body)


class Received(Struct, frozen=True):
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def large(self) -> bool:
        ratio = _COMPRESSION_RATIO if "content-encoding" in self.headers else 1
        return len(self.body) * ratio > INLINE_BYTES

    def decoded(self, limit: int) -> bytes:
        return decompress(self.body, self.headers.get("content-encoding", ""), limit)


async def read_replies(call: Call, received: Received, limit: int) -> list[Reply]:
    """Every answer of a sample's call. A choice that cannot be read does not spoil the others."""

    def read() -> list[Reply]:
        replies = []
        for document in call.dialect.split_choices(_document(call, received, limit)):
            try:
                replies.append(call.dialect.read_reply(document, call.body))
            except WireError:
                continue
        return replies

    return await asyncio.to_thread(read) if received.large else read()


async def read_primary(call: Call, received: Received, limit: int) -> Reply:
    def read() -> Reply:
        return call.dialect.read_reply(_document(call, received, limit), call.body)

    return await asyncio.to_thread(read) if received.large else read()


def _document(call: Call, received: Received, limit: int) -> Document:
    body = received.decoded(limit)
    if received.status == 200:
        return read_document(call.dialect, body)
    if refusal := call.dialect.read_block(call.body, received.status, parse(body)):
        return refusal
    raise WireError(f"the upstream answered {received.status}")


def estimate_usage(body: Document) -> Usage:
    """A guess from the request alone, for budgets that must be checked before the call."""
    characters = 0
    values: list[object] = [body]
    while values:
        value = values.pop()
        if isinstance(value, str):
            encoded = len(value) > 4096 and " " not in value[:4096] and value[:4096].isascii()
            characters += _TOKENS_PER_FILE * _CHARS_PER_TOKEN if encoded else len(value)
        elif isinstance(value, dict):
            values += value.values()
        elif isinstance(value, list):
            values += value
    most = max(as_count(body.get(key)) for key in _OUTPUT_LIMITS) or _USUAL_OUTPUT_TOKENS
    return Usage(characters // _CHARS_PER_TOKEN + 1, min(most, _USUAL_OUTPUT_TOKENS))
