"""TLS to an upstream, with buffers that stay small and are counted while the connection is open.

uvloop's transport has three that grow to a megabyte in all, and stay so in the pool. This one hands
OpenSSL a record at a time and keeps nothing back, so what waits is in the socket. The handshake and
the certificate's check are the `ssl` module's, by the caller's context.
"""

import asyncio
import ssl
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, cast

from sentinel.sampling.limits import TLS_BYTES, Lease

RECORD_BYTES = 16 * 1024
_NOBODY = asyncio.Protocol()


class TlsLayer(asyncio.Protocol):
    """The protocol of a socket, and the transport of the protocol above."""

    _start_tls_compatible = True  # tells aiohttp that a tunnel may be opened through it
    _socket: asyncio.Transport

    def __init__(
        self,
        protocol: asyncio.Protocol,
        context: ssl.SSLContext,
        host: str,
        memory: Lease,
        opened: set[object],
    ) -> None:
        """It is in `opened` for as long as `memory` counts it."""
        self._protocol, self._memory, self._opened = protocol, memory, opened
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=host)
        self._handshake: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._unwritten: list[bytes | memoryview] | None = None
        """What waits for a renegotiation to end."""
        self._error: Exception | None = None
        self._secure = self._paused = self._ended = False
        self._most_read = self._most_written = 0

    async def shake_hands(self) -> None:
        """Once the socket is connected. The caller sets the deadline."""
        try:
            self.data_received(b"")
            await self._handshake
            if self._socket.is_closing():
                raise self._error or ConnectionResetError
        except BaseException:
            self._handshake.cancel()
            self._socket.abort()
            raise

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = cast(asyncio.Transport, transport)
        self._memory.charge(TLS_BYTES)
        self._opened.add(self)

    def data_received(self, data: bytes) -> None:
        if len(data) > self._most_read:
            # OpenSSL's buffer never shrinks, and it keeps the first part of a record besides.
            self._memory.charge(2 * (len(data) - self._most_read))
            self._most_read = len(data)
        self._incoming.write(data)
        plain = b""
        try:
            if not self._secure:
                self._tls.do_handshake()
                self._secure = True
                if not self._handshake.done():
                    self._handshake.set_result(None)
            while self._incoming.pending and not self._ended:
                record = self._tls.read(RECORD_BYTES)
                plain, self._ended = plain + record, not record
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLZeroReturnError:
            self._ended = True
        except ssl.SSLError as error:
            self._fail(error)
            return
        if self._outgoing.pending:
            self._send(self._outgoing.read())
        if self._unwritten:
            parts, self._unwritten = self._unwritten, None
            self._encrypt(parts)
        if plain:
            self._protocol.data_received(plain)
        if self._ended and not self._paused:
            self.close()

    def eof_received(self) -> None:
        """The socket then closes. HTTP's own framing tells whether the reply was whole."""

    def connection_lost(self, exc: Exception | None) -> None:
        self._memory.close()
        self._opened.discard(self)
        # Let go of both, as a cycle would keep the buffers until a full collection.
        exc, self._error = self._error or exc, None
        protocol, self._protocol = self._protocol, _NOBODY
        if self._secure:
            protocol.connection_lost(exc)
        elif not self._handshake.done():
            self._handshake.set_exception(exc or ConnectionResetError())

    def pause_writing(self) -> None:
        self._protocol.pause_writing()

    def resume_writing(self) -> None:
        self._protocol.resume_writing()

    def write(self, data: bytes) -> None:
        if len(data) <= RECORD_BYTES:
            self._encrypt((data,))
        else:
            whole = memoryview(data)
            self._encrypt(whole[at : at + RECORD_BYTES] for at in range(0, len(data), RECORD_BYTES))

    def writelines(self, parts: Iterable[bytes]) -> None:
        self.write(b"".join(parts))

    def _encrypt(self, parts: Iterable[bytes | memoryview]) -> None:
        records = []
        for part in parts:
            if self._unwritten:
                self._unwritten.append(part)
            elif part:
                try:
                    self._tls.write(part)
                except ssl.SSLWantReadError:
                    self._unwritten = [part]
                except ssl.SSLError as error:
                    self._fail(error)
                    return
                records.append(self._outgoing.read())
        if records:
            self._send(b"".join(records))

    def _send(self, data: bytes) -> None:
        if self._socket.is_closing():
            return
        if (size := min(len(data), RECORD_BYTES)) > self._most_written:
            self._memory.charge(size - self._most_written)
            self._most_written = size
        self._socket.write(data)

    def _fail(self, error: ssl.SSLError) -> None:
        self._error = error
        self._send(self._outgoing.read())  # the alert that tells the upstream why
        self._socket.abort()

    def pause_reading(self) -> None:
        self._paused = True
        self._socket.pause_reading()

    def resume_reading(self) -> None:
        """An end that came during the pause has waited, so as not to overtake the reply."""
        if self._paused:
            self._paused = False
            if self._ended:
                self.close()
            else:
                self._socket.resume_reading()

    def is_closing(self) -> bool:
        return self._socket.is_closing()

    def close(self) -> None:
        if self._socket.is_closing():
            return
        with suppress(ssl.SSLError):  # the upstream's answer is not awaited
            self._tls.unwrap()
        self._send(self._outgoing.read())
        if self._socket.get_write_buffer_size():  # the call is given up, and it may never be read
            self._socket.abort()
        else:
            self._socket.close()

    def abort(self) -> None:
        self._socket.abort()

    def get_extra_info(self, name: str, default: Any = None) -> Any:
        if name == "sslcontext":
            return self._tls.context
        return self._tls if name == "ssl_object" else self._socket.get_extra_info(name, default)

    def get_write_buffer_size(self) -> int:
        return self._socket.get_write_buffer_size()

    def set_write_buffer_limits(self, high: int | None = None, low: int | None = None) -> None:
        self._socket.set_write_buffer_limits(high, low)

    def set_read_buffer_limits(self, high: int | None = None, low: int | None = None) -> None:
        """As uvloop's has. There is no such buffer here."""

    def set_protocol(self, protocol: asyncio.Protocol) -> None:
        self._protocol = protocol
