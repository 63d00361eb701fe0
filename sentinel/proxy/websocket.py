"""Relay a WebSocket, such as the Realtime API's, message by message. It is not scored."""

import asyncio
from contextlib import nullcontext, suppress

import aiohttp
from aiohttp import WSCloseCode, WSMsgType, web

from sentinel.inbound.connections import connection_of
from sentinel.inbound.messages import Messages
from sentinel.proxy.errors import Problem, upstream_problem
from sentinel.upstream.client import TRANSPORT_ERRORS, UpstreamClient, trust
from sentinel.upstream.target import Target
from sentinel.wire.dialect import Dialect

Socket = web.WebSocketResponse | aiohttp.ClientWebSocketResponse

# These codes report a close that had no frame; they may not be sent in one.
_UNSENDABLE = (None, 0, 1005, WSCloseCode.ABNORMAL_CLOSURE)


def is_upgrade(request: web.BaseRequest) -> bool:
    return request.method == "GET" and request.headers.get("upgrade", "").lower() == "websocket"


async def relay_websocket(
    request: web.BaseRequest, client: UpstreamClient, target: Target, dialect: Dialect, limit: int
) -> web.StreamResponse:
    offered = request.headers.get("sec-websocket-protocol", "").replace(",", " ").split()
    headers = [(k, v) for k, v in target.headers.items() if not k.lower().startswith("sec-websock")]
    try:
        async with asyncio.timeout(target.timeout):
            upstream = await client.sockets.ws_connect(
                target.url,
                headers=headers,
                protocols=offered,
                ssl=trust(target.ca_file),
                proxy=target.proxy,
                max_msg_size=limit,
            )
    except aiohttp.WSServerHandshakeError as error:
        message = f"The upstream answered the WebSocket handshake with {error.status}."
        status = error.status if error.status >= 400 else 502
        return Problem(status, "sentinel_upstream_refused", message).response(dialect)
    except TRANSPORT_ERRORS as error:
        return upstream_problem(error).response(dialect)
    chosen = [upstream.protocol] if upstream.protocol else []
    # A compressed message would be inflated on the event loop, before it could be counted.
    downstream = web.WebSocketResponse(
        protocols=chosen, max_msg_size=limit, autoping=False, compress=False
    )
    async with upstream:
        await downstream.prepare(request)
        await asyncio.gather(
            _forward(upstream, downstream),
            _forward(downstream, upstream, connection_of(request).messages),
        )
    return downstream


async def _forward(source: Socket, sink: Socket, client: Messages | None = None) -> None:
    """`client` counts what the source sends, if the source is the client."""
    with suppress(*TRANSPORT_ERRORS):
        async for message in source:
            if client and message.type in (WSMsgType.PING, WSMsgType.PONG):
                client.drop_control_frame(len(message.data))
                if message.type is WSMsgType.PING:
                    await source.pong(message.data)
                continue
            with client.passing_on(message.data) if client else nullcontext():
                if message.type is WSMsgType.TEXT:
                    await sink.send_str(message.data)
                elif message.type is WSMsgType.BINARY:
                    await sink.send_bytes(message.data)
            del message  # the next may be long in coming
    code = source.close_code
    await sink.close(code=code if code and code not in _UNSENDABLE else WSCloseCode.GOING_AWAY)
