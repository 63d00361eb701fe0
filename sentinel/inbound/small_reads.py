"""Have a socket read in small parts, so that what waits stays in the kernel and with its sender.

The event loop reads up to 256 KB at once, which each of many transfers would then keep. It reads
less only for a protocol that brings its own buffer, and aiohttp's do not.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from aiohttp import StreamReader

from sentinel.upstream.offload import READ_BUFFER_BYTES

STEP_BYTES = 8 * 1024
"""What a socket in a crowd reads at once."""

_BUFFER = memoryview(bytearray(2 * READ_BUFFER_BYTES))
_CALLBACKS = ("data_received", "eof_received", "connection_lost", "pause_writing", "resume_writing")

Body = Callable[[], object]
"""Gives what a connection is receiving into: a body, a WebSocket's queue, or nothing."""


def read_in_small_parts(transport: asyncio.BaseTransport | None) -> None:
    """For one large body. A TLS connection reads so from its start."""
    if not transport or transport.get_extra_info("sslcontext"):
        return
    if isinstance(protocol := transport.get_protocol(), asyncio.Protocol):
        transport.set_protocol(SmallReads(protocol, READ_BUFFER_BYTES))


def move_in_steps(transport: asyncio.Transport, protocol: asyncio.Protocol, body: Body) -> None:
    """For a socket in a crowd: read no further than a step ahead, and say when a write waits."""
    transport.set_protocol(SmallReads(protocol, STEP_BYTES, body))
    transport.set_write_buffer_limits(high=0)


class SmallReads(asyncio.BufferedProtocol):
    """With `body`, aiohttp is also made to stop reading until each part has been taken."""

    __slots__ = ("_body", "_buffer", *_CALLBACKS)
    data_received: Callable[[bytes], None]

    def __init__(self, protocol: asyncio.Protocol, size: int, body: Body | None = None) -> None:
        self._buffer, self._body = _BUFFER[:size], body
        for name in _CALLBACKS:
            setattr(self, name, getattr(protocol, name))

    def get_buffer(self, sizehint: int) -> Any:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        if self._body and isinstance(body := self._body(), StreamReader) and not body.is_eof():
            body._high_water = STEP_BYTES // 2
        self.data_received(bytes(_BUFFER[:nbytes]))
