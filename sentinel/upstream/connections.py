"""aiohttp's pool of connections to upstreams, and the deadline that each connection keeps."""

import asyncio
import math
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.http_exceptions import HttpProcessingError

# Under uvicorn's five seconds, so that a call is not sent down a connection as it closes.
_IDLE_SECONDS = 4.0


class ConnectionPool(aiohttp.TCPConnector):
    """Without a cap, so that no call ever waits for another."""

    def __init__(self) -> None:
        super().__init__(limit=0, keepalive_timeout=_IDLE_SECONDS)
        protocol: type[ResponseHandler] = UpstreamConnection
        self._factory = partial(protocol, loop=self._loop)

    async def _create_connection(self, *arguments: Any, **options: Any) -> ResponseHandler:
        protocol = await super()._create_connection(*arguments, **options)
        # When its socket ends, uvloop drops what it has not yet decrypted for a paused reader.
        # With this limit the socket is not read while any of that is left.
        transport: Any = protocol.transport
        if transport and transport.get_extra_info("sslcontext"):
            transport.set_read_buffer_limits(high=1, low=0)
        return protocol


class UpstreamConnection(ResponseHandler):
    """One timer serves all its calls and chunks, where aiohttp would set a new one for each."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(loop)
        self._deadline = self._head_deadline = self._timer_due = math.inf
        self._deadline_timer: asyncio.TimerHandle | None = None

    def expect_head(self, deadline: float) -> None:
        """Until `head_arrived`, a trickle of bytes earns the upstream no more time."""
        self._head_deadline = deadline
        self._set_deadline(deadline)

    def head_arrived(self, *, whole: bool) -> None:
        self._deadline = self._head_deadline = math.inf
        if not (whole or self._reading_paused):
            self._reschedule_timeout()

    def _reschedule_timeout(self) -> None:
        if self._read_timeout:
            self._set_deadline(min(self._head_deadline, self._loop.time() + self._read_timeout))

    def _drop_timeout(self) -> None:
        self._deadline = self._head_deadline

    def _set_deadline(self, deadline: float) -> None:
        self._deadline = deadline
        if deadline < self._timer_due and self.transport:
            self._stop_timer()
            self._timer_due = deadline
            self._deadline_timer = self._loop.call_at(deadline, self._check_deadline)

    def _check_deadline(self) -> None:
        due, self._timer_due = self._timer_due, math.inf
        if self._deadline > due:
            self._set_deadline(self._deadline)
        elif self._awaits_upstream():
            self._on_read_timeout()

    def _awaits_upstream(self) -> bool:
        """aiohttp sets a deadline on resuming, even if that paused it again or ended the reply."""
        if self._head_deadline < math.inf:
            return True
        return not (self._reading_paused or (self._payload and self._payload.is_eof()))

    def _stop_timer(self) -> None:
        if self._deadline_timer:
            self._deadline_timer.cancel()
        self._deadline_timer, self._timer_due = None, math.inf

    def resume_reading(self, resume_parser: bool = True) -> None:
        """aiohttp asks after every read, but a whole reply has left nothing in its parser."""
        if self._reading_paused or not (self._payload and self._payload.is_eof()):
            super().resume_reading(resume_parser)

    def is_connected(self) -> bool:
        """The pool asks before reuse. A reply that came unasked must not answer the next call."""
        return not self._buffer and super().is_connected()

    def close(self) -> None:
        """Closing waits for unsent bytes, which an upstream that has hung never takes."""
        if self.transport and self.transport.get_write_buffer_size():
            self.abort()
        else:
            super().close()

    def connection_lost(self, exc: BaseException | None) -> None:
        # A parser that has kept bytes back would call the reply cut. TLS hands over its last
        # bytes even to a paused one, and one that was told to pause too late stops unasked.
        self.resume_reading()
        while self._reading_paused:
            self.resume_reading()
        if exc:  # aiohttp would take it for the end of a reply that states no length
            self._fail_body(exc)
        super().connection_lost(exc)
        self._stop_timer()

    def set_exception(self, exc: BaseException, *cause: Any, **named: Any) -> None:
        super().set_exception(exc, *cause, **named)
        if isinstance(exc, HttpProcessingError):  # aiohttp would leave the body's reader waiting
            self._fail_body(exc)

    def _fail_body(self, cause: BaseException) -> None:
        body = self._payload
        if isinstance(body, aiohttp.StreamReader) and not (body.is_eof() or body.exception()):
            body.set_exception(aiohttp.ClientPayloadError("the reply broke off"), cause)
