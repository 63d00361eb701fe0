"""aiohttp's server, with each connection counted, and each reply that waits for its reader."""

import asyncio
import fcntl
import socket
import struct
import sys
import termios
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, cast

import structlog
from aiohttp import EMPTY_PAYLOAD, HttpVersion11, StreamReader, web
from aiohttp.http import RawRequestMessage

from sentinel.inbound.messages import LARGE_BYTES, Messages, head_bytes
from sentinel.inbound.peers import CONNECTION_BYTES, Peers, Transfer
from sentinel.inbound.small_reads import STEP_BYTES, move_in_steps
from sentinel.inbound.trailers import ChunkedBody
from sentinel.sampling.limits import SMALL_BYTES, Lease
from sentinel.upstream.offload import READ_BUFFER_BYTES, SLICE_BYTES, in_slices

log = structlog.get_logger()

_STRAY_BYTES = len(b"\r\n")
"""Some clients send this after a body. It begins no request."""


class Listener(web.Server):
    def __init__(
        self, handler: Callable[[Any], Awaitable[web.StreamResponse]], peers: Peers, **options: Any
    ) -> None:
        super().__init__(handler, **options)
        self._peers, self._make = peers, self.request_factory
        self.request_factory = self._begin

    def _begin(
        self, head: RawRequestMessage, content: StreamReader, connection: Any, *rest: Any
    ) -> web.BaseRequest:
        return self._make(connection.begin(head, content), content, connection, *rest)

    def __call__(self) -> "ClientConnection":
        # A body is inflated only once its caller is known, and never on the event loop.
        options = {"auto_decompress": False, "access_log": None, "read_bufsize": READ_BUFFER_BYTES}
        return ClientConnection(self, self._peers, loop=self._loop, **options, **self._kwargs)


@asynccontextmanager
async def application_listener(app: web.Application, peers: Peers) -> AsyncIterator[Listener]:
    """An `AppRunner` makes a server of its own, of which only the handler is used."""
    runner = web.AppRunner(app)
    await runner.setup()
    assert runner.server
    try:
        own = runner.server
        yield Listener(own.request_handler, peers, request_factory=own.request_factory)
    finally:
        await runner.cleanup()


class ClientConnection(web.RequestHandler):
    """The transport says when its buffer is full, so a reply that flows costs nothing here."""

    __slots__ = ("_blocked", "_chunked", "_content", "_step", "messages", "peers", "sending")

    def __init__(self, server: Listener, peers: Peers, **options: Any) -> None:
        super().__init__(server, **options)
        self.peers, self.messages = peers, Messages(self, peers)
        self.sending = 0
        """The size of a reply that is kept whole until it has been read."""
        self._blocked: tuple[Transfer, Lease] | None = None
        self._content: StreamReader = EMPTY_PAYLOAD
        self._step = READ_BUFFER_BYTES
        self._chunked: ChunkedBody | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.peers.connected(self)
        if self.peers.crowded:
            self._step = STEP_BYTES
            move_in_steps(cast(asyncio.Transport, transport), self, self._body)

    def _body(self) -> StreamReader | None:
        if self._messages:
            return self._messages[-1][1]
        return self._current_request.content if self._current_request is not None else None

    def idle_seconds(self) -> float:
        waits = self._waiter is not None and not self._waiter.done()
        if not (waits and self.transport) or self.messages.unfinished > _STRAY_BYTES:
            return 0
        if self.transport.get_write_buffer_size():
            return 0
        return self._loop.time() - (self._next_keepalive_close_time - self._keepalive_timeout)

    def kept_bytes(self) -> int:
        return CONNECTION_BYTES + self.messages.held

    def close_if_quiet(self) -> None:
        """Not if a request has come that the loop has yet to read."""
        if self.transport and not _queued(self.transport, termios.FIONREAD):
            self.force_close()

    def connection_lost(self, exc: BaseException | None) -> None:
        self.peers.disconnected(self)
        self.messages.close()
        self._content, self._chunked = EMPTY_PAYLOAD, None  # they refer back to this
        self._unblock()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        is_websocket = self._payload_parser is not None
        is_body = not (is_websocket or self._content.is_eof())
        count = self._request_count
        super().data_received(data)
        if self._request_count != count:
            head, content = self._messages[-1]
            self._chunked = ChunkedBody(content) if getattr(head, "chunked", False) else None
        if self._chunked:
            self._watch_trailers(self._chunked, data)
        begins = len(self._messages) == 1 and not self._request_in_progress
        if data and self.transport and not (is_body or begins):
            self.messages.receive(len(data), SMALL_BYTES if is_websocket else _STRAY_BYTES)

    def _watch_trailers(self, body: ChunkedBody, data: bytes) -> None:
        body.note(data)
        if body.content.is_eof():
            self._chunked = None
            if body.may_have_trailers:
                self.close()  # after the reply
        elif body.trailer_bytes > SMALL_BYTES:
            log.warning("trailers_too_large")
            self.abort()

    def begin(self, head: RawRequestMessage, content: StreamReader) -> RawRequestMessage:
        """A large head is let go with its connection, which would keep it while idle."""
        self._content, size = content, head_bytes(head.path, head.headers)
        if self.transport:
            self.messages.begin_request(size)
        return head._replace(should_close=True) if size > LARGE_BYTES else head

    @property
    def has_queued_request(self) -> bool:
        return bool(self._messages)

    @property
    def is_answering(self) -> bool:
        return self._request_in_progress and self._payload_parser is None

    def set_reading(self, *, paused: bool) -> None:
        if paused:
            self._pause_reading_for_buffer()
        elif self.transport:
            self._resume_reading_if_drained()

    def _resume_reading_for_buffer(self) -> None:
        """aiohttp would read on as each queued request begins, so the queue would never empty."""
        if not self.messages.is_waiting:
            super()._resume_reading_for_buffer()

    def abort(self) -> None:
        if self.transport:
            self.transport.abort()

    def pause_writing(self) -> None:
        super().pause_writing()
        if transport := self.transport:
            memory = Lease(self.peers.memory, urgent=True)
            # Behind a relayed reply, the upstream's socket fills its buffer too.
            memory.charge(transport.get_write_buffer_size() + 3 * self._step)
            if (request := self._current_request) is not None:
                # aiohttp waits for the reader only after each 64 KiB that it has written.
                request.writer.buffer_size += 2 * SLICE_BYTES
            transfer = Transfer("reply", lambda: -_unread(transport), transport.abort, self.sending)
            self._blocked = transfer, memory
            self.peers.watch(transfer)

    def resume_writing(self) -> None:
        self._unblock()
        super().resume_writing()

    def _unblock(self) -> None:
        if self._blocked:
            (transfer, memory), self._blocked = self._blocked, None
            self.peers.forget(transfer)
            memory.close()

    @contextmanager
    def without_primary(self) -> Iterator[None]:
        """For a request that will make no call, so that its spare file is free for samples."""
        self.peers.count_files(-1)
        self.peers.without_primary += 1
        try:
            yield
        finally:
            self.peers.without_primary -= 1
            self.peers.count_files(1)


def _unread(transport: asyncio.Transport) -> int:
    """The kernel's queue counts too: megabytes must leave it before it takes any more."""
    return transport.get_write_buffer_size() + _queued(transport, termios.TIOCOUTQ)


def _queued(transport: asyncio.Transport, queue: int) -> int:
    with suppress(OSError, ValueError, AttributeError):  # only Linux tells, of an open socket
        answer = fcntl.ioctl(transport.get_extra_info("socket").fileno(), queue, b"0000")
        return int.from_bytes(answer, sys.byteorder)
    return 0


def connection_of(request: web.BaseRequest) -> ClientConnection:
    assert isinstance(request.protocol, ClientConnection)
    return request.protocol


async def write(request: web.BaseRequest, response: web.StreamResponse, data: bytes) -> None:
    """A large body goes out in slices, and is counted until its reader has taken the last."""
    if len(data) <= SLICE_BYTES:
        await response.write(data)
        return
    connection = connection_of(request)
    with Lease(connection.peers.memory, urgent=True) as memory:
        memory.charge(len(data))
        connection.sending = len(data)
        try:
            async for part in in_slices(data):
                await response.write(part)
        finally:
            connection.sending = 0


def mark_unfinished(request: web.BaseRequest, *, unfinished: bool = True) -> None:
    """HTTP/1.0 ends a stream by closing, so only a reset can tell its client of a cut."""
    transport = request.transport
    if request.version < HttpVersion11 and transport and not transport.is_closing():
        linger = struct.pack("ii", unfinished, 0)
        with suppress(OSError):
            transport.get_extra_info("socket").setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, linger
            )


async def finish(request: web.BaseRequest, response: web.StreamResponse) -> None:
    """Write all that is left of a response. Finishing one twice does nothing."""
    await response.prepare(request)
    whole = response if isinstance(response, web.Response) else None
    if whole is not None and isinstance(body := whole.body, bytes) and len(body) > SLICE_BYTES:
        whole.body = None
        if request.method != "HEAD":
            await write(request, whole, body)
    await response.write_eof()
    if whole is not None:  # an idle connection keeps its last response
        whole.body = None
    else:
        mark_unfinished(request, unfinished=False)
