"""A request's body, and the memory that it takes from its first byte until it is closed."""

import asyncio
import io
import time
from collections.abc import AsyncIterator, Callable

import structlog
from aiohttp import HttpVersion11, web

from sentinel.inbound.messages import head_bytes
from sentinel.inbound.peers import Peers, Transfer
from sentinel.inbound.small_reads import read_in_small_parts
from sentinel.sampling.limits import SMALL_BYTES, Lease
from sentinel.upstream.offload import (
    READ_BUFFER_BYTES,
    SOCKET_BYTES,
    in_slices,
    offload,
    weighed,
)
from sentinel.upstream.response import Response
from sentinel.wire.compression import decompress
from sentinel.wire.document import WireError

log = structlog.get_logger()

MAX_VALUES = 1_000_000
REQUEST_BYTES = 18 * 1024
"""What an open request takes apart from its bodies and its client's connection."""
FLOW_BYTES = 6 * READ_BUFFER_BYTES
"""While a large body flows: three chunks read ahead, one in hand, and two not yet written."""

_ARRIVING_SHARE = 0.5
"""Of the budget, so that stalled uploads never keep small requests from their checks."""
_IDLE_SHARE = 0.1
_QUEUED_SHARE = 0.25
_FEWEST_QUEUED = 16
_FEWEST_UNREAD = 64
_POLL_SECONDS = 0.05
_TURN_SECONDS = 0.25
"""Longer, as thousands may wait."""


class TooLarge(Exception):
    """The body is over its limit."""


class NoRoom(Exception):
    """The budget cannot take it."""


class Stalled(TimeoutError):
    """aiohttp meets it too as it discards the rest, and takes a timeout in silence."""


class Upload:
    """Whoever makes one must close it. `patient` says whether it waits for room that is short."""

    def __init__(
        self, request: web.BaseRequest, peers: Peers, *, urgent: bool, patient: Callable[[], bool]
    ) -> None:
        self._request, self._peers, self.patient = request, peers, patient
        self.memory = Lease(peers.memory, urgent=urgent, held=REQUEST_BYTES)
        self.raw: bytes | None = None
        """As it was sent, once all of it has been read."""
        self._head: io.BytesIO | None = None
        self._arriving: Lease | None = None
        self._counted = self._buffers = 0

    async def read(self, limit: int, *, invite: bool = True) -> bytes:
        """Raises `TooLarge`, `Stalled`, or `NoRoom`, after which `take` still has it all."""
        if self.raw is not None:
            return self.raw
        request, content = self._request, self._request.content
        if content.is_eof() and content.total_bytes <= min(limit, SMALL_BYTES):
            self.raw = content.read_nowait()
            self._counted = len(self.raw)
            self.memory.charge(self._counted)
            return self.raw
        if (declared := request.content_length or 0) > limit:
            raise TooLarge
        if declared > SMALL_BYTES and self.patient():
            await self._count(declared)  # at once, or half-read bodies would wait for one another
        self._head = head = io.BytesIO()
        if invite:
            invite_body(request)
        while not content.at_eof():
            head.write(await self._next(head.tell()))
            if head.tell() > limit:
                raise TooLarge
            await self._count(head.tell())
        self.memory.give(self._buffers)
        self.raw, self._head, self._buffers = head.getvalue(), None, 0
        return self.raw

    async def _next(self, kept: int) -> bytes:
        content = self._request.content
        if not (chunk := content.read_nowait(READ_BUFFER_BYTES)) and not content.at_eof():
            transfer = Transfer("upload", lambda: content.total_bytes, self._cut_off, kept)
            self._peers.watch(transfer)
            try:  # A trickle must not end each wait, or it would never meet the deadline.
                chunk = await content.read(READ_BUFFER_BYTES)
                while len(chunk) < kept // 1024 and (more := await content.read(READ_BUFFER_BYTES)):
                    chunk += more
            finally:
                self._peers.forget(transfer)
        if len(chunk) >= READ_BUFFER_BYTES:
            await self.pace()
        return chunk

    async def pace(self, reply: Response | None = None) -> None:
        """After a full chunk of the body or of its reply: count its buffers, and let others run."""
        if not self._buffers and (reply or self._request).content.total_bytes > SMALL_BYTES:
            self._buffers = FLOW_BYTES
            self.memory.charge(FLOW_BYTES)
            source = reply.connection if reply else self._request
            read_in_small_parts(source.transport if source else None)
        await asyncio.sleep(0)

    def _cut_off(self) -> None:
        if self._head is not None:
            self._request.content.set_exception(Stalled())
        elif self._request.transport:  # it is being streamed, and the upstream must not be blamed
            self._request.transport.abort()

    async def _count(self, size: int) -> None:
        if (more := size - self._counted) > 0:
            if max(size, self._request.content_length or 0) > SMALL_BYTES:
                self._peers.arriving.size = int(self._peers.memory.size * _ARRIVING_SHARE)
                self._arriving = self._arriving or Lease(self._peers.arriving, urgent=True)
                await self._await_room(more, self._arriving)
                self._arriving.charge(more)
            self.memory.charge(more)
            self._counted = size

    async def _await_room(self, size: int, arriving: Lease | None = None) -> None:
        if self.patient():
            await await_room(self._peers, size, self.memory, arriving)
        elif not self.memory.fits(size) or (arriving and not arriving.fits(size)):
            if arriving:
                await self._await_turn()
            raise NoRoom

    async def _await_turn(self) -> None:
        """Even to relay a body takes buffers, so in an overdraft it waits behind many others.

        It is never refused. Those that have stalled are being cut off meanwhile.
        """
        peers = self._peers
        deadline = time.monotonic() + peers.limits().client_timeout
        while len(peers.unread) >= _FEWEST_UNREAD and peers.memory.overdraft:
            if time.monotonic() > deadline:
                break
            peers.in_line += 1
            try:
                await asyncio.sleep(_TURN_SECONDS)
            finally:
                peers.in_line -= 1
        peers.unread.add(self)
        self._counted += SMALL_BYTES  # at once, or all that wait would start together
        self.memory.charge(SMALL_BYTES)

    def _arrived(self) -> None:
        if self._arriving:
            self._arriving.close()

    async def decoded(self, limit: int, max_values: int = MAX_VALUES) -> bytes:
        """The body without its compression, with room taken for parsing it as JSON.

        Raises `NoRoom`, or `WireError` for one that is broken or over a limit.
        """
        raw, encoding = self.raw or b"", self._request.headers.get("content-encoding", "")
        weight = await weighed(raw, encoding, limit, max_values)
        if weight.values > max_values:
            raise WireError(f"the body has over {max_values:,} values")
        # The parser copies its input, as the store does for a case.
        if (size := weight.memory + weight.size * (2 if encoding else 1)) > SMALL_BYTES:
            await self._await_room(size)
        self.memory.charge(size)
        self._arrived()
        return await offload(weight.size, decompress, raw, encoding, limit) if encoding else raw

    def take(self) -> bytes | AsyncIterator[bytes]:
        """The body to send on. One that has not been read goes through as it arrives."""
        return self._stream() if self.raw is None else self.raw

    async def _stream(self) -> AsyncIterator[bytes]:
        if self._head is None:
            invite_body(self._request)
        else:
            head, self._head = self._head.getvalue(), None
            async for chunk in in_slices(head):
                yield chunk
            del head
            self.sent()
        while chunk := await self._next(0):
            yield chunk

    def sent(self) -> None:
        """The bytes as they were sent are no longer needed."""
        self._arrived()
        self.memory.give(self._counted + self._buffers)
        self.raw, self._counted, self._buffers = None, 0, 0

    def hand_over(self) -> Lease:
        """Its memory and its head's, for work that outlives the connection and will close it."""
        memory, self.memory = self.memory, Lease(self._peers.memory, urgent=False)
        memory.charge(head_bytes(self._request.raw_path, self._request.headers))
        return memory

    def close(self) -> None:
        self.raw = self._head = None
        if self._arriving:
            self._arriving.close()
            self._peers.unread.discard(self)
        self.memory.close()


async def await_room(peers: Peers, size: int, memory: Lease, arriving: Lease | None = None) -> None:
    """Returns once the leases may be charged `size`. Raises `NoRoom`.

    What could never fit is let in by itself, when nearly all else that is kept is waiting too.
    """

    def has_room() -> bool:
        if arriving and not arriving.fits(size) and peers.arriving.used > arriving.held:
            return False
        waiting = peers.arriving.used + peers.queued * (SOCKET_BYTES + REQUEST_BYTES)
        others = peers.memory.used - max(waiting, memory.held)
        return memory.fits(size) or others <= peers.memory.size * _IDLE_SHARE

    deadline = time.monotonic() + peers.limits().client_timeout
    most = max(_FEWEST_QUEUED, peers.memory.size * _QUEUED_SHARE / SOCKET_BYTES)
    while not has_room():
        if peers.queued >= most or time.monotonic() > deadline:
            raise NoRoom
        peers.queued += 1
        try:
            with Lease(peers.memory, urgent=True) as buffer:
                buffer.charge(SOCKET_BYTES)
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            peers.queued -= 1
    needs, budget = memory.held + size, peers.memory.size
    if memory.held <= budget < needs or size > budget:  # not for each further chunk
        log.warning("over_budget", needs=needs, setting="limits.max_buffered_bytes")


def invite_body(request: web.BaseRequest) -> None:
    """curl asks before it sends a large body, and waits a second if nobody answers."""
    expects = request.headers.get("expect", "").lower() == "100-continue"
    if expects and request.version == HttpVersion11 and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
