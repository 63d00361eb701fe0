"""Send a call of Sentinel's own, and read its whole reply or classify its failure.

Nothing here tries again: a sample never waits, and an audit has its own patience.
"""

import asyncio
import time
from collections.abc import Callable
from enum import Enum, auto

import aiohttp
from msgspec import Struct

from sentinel.domain.trace import NO_SPAN, Span
from sentinel.upstream.call import Call, Received, read_replies
from sentinel.upstream.client import TRANSPORT_ERRORS, UpstreamClient, describe
from sentinel.upstream.offload import READ_BUFFER_BYTES, offload
from sentinel.upstream.quota import Quota
from sentinel.upstream.target import Target, credential_of
from sentinel.wire.dialect import Reply
from sentinel.wire.document import WireError, read_error_message

MAX_BYTES = 8 * 1024 * 1024


class Fault(Enum):
    UNREACHABLE = auto()
    BROKEN_OFF = auto()
    """The connection failed or fell silent after it was made."""
    TOO_LARGE = auto()
    STATUS = auto()
    UNREADABLE = auto()
    """Status 200, and no answer."""


class UpstreamError(Exception):
    """Its message goes after the words "the upstream", and is safe to log."""

    def __init__(
        self, fault: Fault, message: str, target: Target, received: Received | None = None
    ) -> None:
        super().__init__(message)
        self.fault, self.received, self._target = fault, received, target
        self.status = received.status if received else 0

    @property
    def transient(self) -> bool:
        """Whether the same call may work later."""
        if self.fault is not Fault.STATUS:
            return self.fault is not Fault.TOO_LARGE
        if self.received and (advice := self.received.headers.get("x-should-retry")) is not None:
            return advice == "true"
        return self.status in (408, 409, 429) or self.status >= 500

    @property
    def explained(self) -> str:
        """With the upstream's own words, less the key. They may quote a prompt, so log none."""
        if not self.received or self.status in (401, 403):  # those often quote a part of the key
            return str(self)
        said, url = read_error_message(self.received.error_text), self._target.url
        pairs = url.raw_query_string.split("&")
        in_query = (*url.query.values(), *(pair.partition("=")[2] for pair in pairs))
        key = credential_of(self._target.headers).decode()
        for secret in filter(None, (key, *(value for value in in_query if len(value) > 3))):
            said = said.replace(secret, "***")
        if not said:
            return str(self)
        return f"{str(self).partition(':')[0]}: {' '.join(said.split())[:200]}"


class Answered(Struct, frozen=True):
    received: Received
    replies: list[Reply]
    """At least one. A content filter's error counts as a reply that refuses."""


async def ask(
    client: UpstreamClient,
    call: Call,
    limit: int = MAX_BYTES,
    reserve: Callable[[int], bool] = lambda size: True,
    span: Span = NO_SPAN,
    quota: Quota | None = None,
) -> Answered:
    """Raises `UpstreamError`.

    `reserve` is asked before each chunk of the reply is kept, and before the whole is parsed.
    `quota` hears the reply's headers, whatever becomes of its body.
    """
    received = await _receive(client, *await call.encoded(), limit, reserve, span, quota)
    if not reserve(await received.weight(limit)):
        raise UpstreamError(Fault.TOO_LARGE, "sent a reply of over the room left", call.target)
    try:
        return Answered(received, await read_replies(call, received, limit))
    except WireError as error:
        _require_ok(received, call.target)
        message = f"sent no answer: {error}"
        raise UpstreamError(Fault.UNREADABLE, message, call.target, received) from None


async def get(client: UpstreamClient, target: Target) -> Received:
    received = await _receive(client, target, None, MAX_BYTES, lambda size: True, NO_SPAN)
    _require_ok(received, target)
    return received


def _require_ok(received: Received, target: Target) -> None:
    if received.status != 200:
        raise UpstreamError(Fault.STATUS, f"answered {received.status}", target, received) from None


async def _receive(
    client: UpstreamClient,
    target: Target,
    body: bytes | None,
    limit: int,
    reserve: Callable[[int], bool],
    span: Span,
    quota: Quota | None = None,
) -> Received:
    chunks, size = [], 0
    try:
        with span:
            async with await client.send(target, body, span, "POST" if body else "GET") as response:
                if quota:
                    quota.hear(response.status, response.headers, time.time())
                while chunk := await response.content.read(READ_BUFFER_BYTES):
                    size += len(chunk)
                    if size > limit or not reserve(len(chunk)):
                        most = f"{limit / 2**20:.3g} MiB" if size > limit else "the room left"
                        raise UpstreamError(Fault.TOO_LARGE, f"sent a reply of over {most}", target)
                    chunks.append(chunk)
                    if len(chunk) == READ_BUFFER_BYTES:  # more is waiting, so let others run
                        await asyncio.sleep(0)
    except TRANSPORT_ERRORS as error:
        unreachable = isinstance(error, aiohttp.ClientConnectorError)
        fault = Fault.UNREACHABLE if unreachable else Fault.BROKEN_OFF
        raise UpstreamError(fault, describe(error), target) from None
    return Received(response.status, response.headers, await offload(size, b"".join, chunks))
