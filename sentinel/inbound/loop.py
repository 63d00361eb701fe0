"""The service's event loop, which puts the connections to upstreams under the budget.

A connection outlives its calls in the pool, so no request can count it. Only the loop sees each.
"""

import asyncio
import ssl
from typing import Any

import uvloop
from aiohttp.client_proto import ResponseHandler

from sentinel.inbound.peers import Peers
from sentinel.inbound.small_reads import SmallReads, move_in_steps
from sentinel.inbound.tls import RECORD_BYTES, TlsLayer
from sentinel.sampling.limits import Lease


class CountingLoop(uvloop.Loop):
    """Any connection but one of aiohttp's client is left to uvloop."""

    peers: Peers | None = None
    tls_connections: set[object]

    async def create_connection(
        self, protocol_factory: Any, *arguments: Any, **options: Any
    ) -> tuple[Any, Any]:
        protocol = protocol_factory()
        if not (self.peers and isinstance(protocol, ResponseHandler)):
            return await super().create_connection(lambda: protocol, *arguments, **options)
        context, host = options.get("ssl"), options.get("server_hostname")
        if isinstance(context, ssl.SSLContext) and host and (sock := options.get("sock")):
            plain, _ = await super().create_connection(asyncio.Protocol, sock=sock)
            secure = await self.start_tls(plain, protocol, context, server_hostname=host)
            protocol.connection_made(secure)
            return secure, protocol
        transport: Any
        transport, _ = await super().create_connection(lambda: protocol, *arguments, **options)
        if self.peers.crowded and not (context or transport.is_closing()):
            transport.pause_reading()  # how it reads is settled each time that it starts to
            move_in_steps(transport, protocol, lambda: protocol._payload)
            transport.resume_reading()
        return transport, protocol

    async def start_tls(
        self, transport: Any, protocol: Any, sslcontext: ssl.SSLContext, **options: Any
    ) -> Any:
        """aiohttp also calls it, for a tunnel through an outbound proxy."""
        host = options.get("server_hostname")
        if not (self.peers and isinstance(protocol, ResponseHandler) and host):
            return await super().start_tls(transport, protocol, sslcontext, **options)
        if transport.is_closing():
            raise ConnectionResetError
        try:
            memory = Lease(self.peers.memory, urgent=True)
            layer = TlsLayer(protocol, sslcontext, host, memory, self.tls_connections)
        except BaseException:
            transport.abort()
            raise
        layer.connection_made(transport)
        transport.pause_reading()
        if self.peers.crowded:
            move_in_steps(transport, layer, lambda: protocol._payload)
        else:
            transport.set_protocol(SmallReads(layer, 2 * RECORD_BYTES))
        transport.resume_reading()
        await layer.shake_hands()
        return layer


def count_connections(peers: Peers, tls_connections: set[object]) -> None:
    loop = asyncio.get_running_loop()
    assert isinstance(loop, CountingLoop)
    loop.peers, loop.tls_connections = peers, tls_connections
