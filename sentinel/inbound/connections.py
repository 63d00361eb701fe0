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

from aiohttp import HttpVersion11, StreamReader, web

from sentinel.inbound.peers import Peers, Transfer
from sentinel.inbound.small_reads import STEP_BYTES, move_in_steps
from sentinel.sampling.limits import SMALL_BYTES, Lease
from sentinel.upstream.offload import READ_BUFFER_BYTES, SLICE_BYTES, in_slices

_CONTROL_HEAD_BYTES = 6


class Listener(web.Server):
    def __init__(
        self, handler: Callable[[Any], Awaitable[web.StreamResponse]], peers: Peers, **options: Any
    ) -> None:
        super().__init__(handler, **options)
        self._peers = peers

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

    __slots__ = ("_blocked", "_passing_on", "_step", "_unfinished", "peers", "sending")

    def __init__(self, server: Listener, peers: Peers, **options: Any) -> None:
        super().__init__(server, **options)
        self.peers = peers
        self.sending = 0
        """The size of a reply that is kept whole until it has been read."""
        self._blocked: tuple[Transfer, Lease] | None = None
        self._unfinished: tuple[Transfer, Lease] | None = None
        self._passing_on = False
        self._step = READ_BUFFER_BYTES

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
        if not (waits and self.transport) or self._unfinished:
            return 0
        if self.transport.get_write_buffer_size():
            return 0
        return self._loop.time() - (self._next_keepalive_close_time - self._keepalive_timeout)

    def close_if_quiet(self) -> None:
        """Not if a request has come that the loop has yet to read."""
        if self.transport and not _queued(self.transport, termios.FIONREAD):
            self.force_close()

    def connection_lost(self, exc: BaseException | None) -> None:
        self.peers.disconnected(self)
        self.received_whole()
        self._release(self._blocked)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        idle = self._waiter is not None and not self._waiter.done()
        if self.transport and (idle or self._payload_parser is not None):
            self._keep_unfinished(len(data), deadline_from=len(b"\r\n") if idle else SMALL_BYTES)
        elif self._unfinished:
            self.received_whole()

    def _keep_unfinished(self, size: int, deadline_from: int) -> None:
        """Count headers or a WebSocket's message that aiohttp keeps until the rest has come."""
        if self._unfinished is None:
            assert self.transport
            memory = Lease(self.peers.memory, urgent=True)
            transfer = Transfer("request", lambda: memory.held // SMALL_BYTES, self.transport.abort)
            self._unfinished = transfer, memory
        transfer, memory = self._unfinished
        memory.charge(size)
        if memory.held - size <= deadline_from < memory.held and not self._passing_on:
            self.peers.watch(transfer)

    def received_control_frame(self, size: int) -> None:
        """It may come between the parts of a message, which are still kept."""
        if self._unfinished:
            transfer, memory = self._unfinished
            memory.give(size + _CONTROL_HEAD_BYTES)
            if memory.held <= SMALL_BYTES:
                self.peers.forget(transfer)

    @contextmanager
    def passing_on(self) -> Iterator[None]:
        """While a whole message goes to the upstream, the next waits by no fault of the client."""
        self.received_whole()
        self._passing_on = True
        try:
            yield
        finally:
            self._passing_on = False
            if self._unfinished and self._unfinished[1].held > SMALL_BYTES:
                self.peers.watch(self._unfinished[0])

    def received_whole(self) -> None:
        self._release(self._unfinished)
        self._unfinished = None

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
        self._release(self._blocked)
        self._blocked = None
        super().resume_writing()

    def _release(self, waiting: tuple[Transfer, Lease] | None) -> None:
        if waiting:
            transfer, memory = waiting
            self.peers.forget(transfer)
            memory.close()

    @contextmanager
    def without_primary(self) -> Iterator[None]:
        """For a request that will make no call, so that its spare file is free for samples."""
        self.peers.count_files(-1)
        try:
            yield
        finally:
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
