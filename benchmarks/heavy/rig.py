"""The processes under test, and clients on bare sockets."""

import asyncio
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import msgspec
import trustme

from benchmarks.overhead.rig import Rig
from tests.support.process import Sentinel, body, free_port

Rows = AsyncIterator[tuple[str, str, str, bool]]
"""The load, what was measured, the target, and whether it was met."""

KEY = "sk-1"
ROUTES = {
    "observe": {},
    "enforce": {"mode": "enforce"},
    "live": {"mode": "enforce", "stream": "live", "verdict_in_body": True},
    "hold": {"mode": "enforce", "on_inconsistent": "hold", "on_unscored": "hold"},
    "unsampled": {"sample_rate": 0},
    "hold-all": {"mode": "enforce", "on_unscored": "hold", "sample_rate": 0},
}


class HeavyRig(Rig):
    def proxy(self, *, tls: bool = False, **limits: Any) -> Sentinel:
        """The header `x-route` chooses a route. Without it, a request goes to a quick upstream."""
        port = free_port()
        command = [sys.executable, "-m", "benchmarks.heavy.upstream", str(port)]
        url = f"http{'s' * tls}://127.0.0.1:{port}/v1"
        shared = {"upstream": url, "sample_rate": 1, "score_timeout": 30}
        if tls:
            authority, pem, ca_file = (
                trustme.CA(),
                self._folder / "tls.pem",
                self._folder / "ca.pem",
            )
            authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
            authority.cert_pem.write_to_path(ca_file)
            command.append(str(pem))
            shared["ca_file"] = str(ca_file)
        self._spawn(command, port)
        routes = [
            {"name": name, "match": {"header": {"x-route": name}}} | shared | route
            for name, route in ROUTES.items()
        ]
        return self.sentinel(sample_rate=0, callers=[KEY], routes=routes, limits=limits)


def post(data: bytes = b"", path: str = "/v1/chat/completions", **headers: Any) -> bytes:
    """A request that closes its connection, unless `headers` say otherwise."""
    data = data or msgspec.json.encode(body())
    usual = {"authorization": f"Bearer {KEY}", "content_length": len(data), "connection": "close"}
    lines = (f"{name.replace('_', '-')}: {value}\r\n" for name, value in (usual | headers).items())
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{''.join(lines)}\r\n".encode() + data


def websocket_message(size: int) -> bytes:
    """A handshake, and one binary message right behind it."""
    upgrade = {"connection": "upgrade", "upgrade": "websocket", "sec_websocket_version": 13}
    key = "A" * 22 + "=="
    head = post(
        b"-", "/v1/realtime", x_route="observe", sec_websocket_key=key, content_length=0, **upgrade
    )
    return b"GET" + head[len("POST") : -1] + b"\x82\xff" + size.to_bytes(8) + bytes(4 + size)


def like_a_network(sock: socket.socket) -> socket.socket:
    """With loopback's segments, 2,000 sockets would use up the kernel's memory for TCP."""
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1460)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 128 * 1024)
    return sock


async def start(port: int, data: bytes) -> socket.socket:
    """Send, and read nothing. A request that is refused halfway still has its reply."""
    loop, client = asyncio.get_running_loop(), like_a_network(socket.socket())
    client.setblocking(False)
    await loop.sock_connect(client, ("127.0.0.1", port))
    with suppress(ConnectionError):
        await loop.sock_sendall(client, data)
    return client


async def exchange(port: int, data: bytes) -> bytes:
    """The start of the reply, once all of it has been read."""
    loop = asyncio.get_running_loop()
    with await start(port, data) as client:
        head = await loop.sock_recv(client, 4096)
        while await loop.sock_recv(client, 1 << 18):  # noqa: ASYNC110
            await asyncio.sleep(0)
    return head
