"""An upstream with large replies: `python -m benchmarks.heavy.upstream PORT [PEM]`.

The header `x-reply` chooses one. It parses no body, so that it never stalls by itself, and reads
nothing from a WebSocket. With a file that has a key and its certificate, it speaks TLS.
"""

import asyncio
import socket
import ssl
import sys
from functools import cache

import msgspec
import uvloop
from aiohttp import web

from benchmarks.heavy.rig import like_a_network
from tests.support.upstream import chunk, completion, event

TOKENS = 16_000
REPLY_BYTES = 8_000_000

_PART_BYTES = 64 * 1024
_WORDS = ["The", " host", " is", " clean. "] * (TOKENS // 4)


@cache
def _reply(kind: str, sample: bool) -> bytes:
    if kind == "stream" and not sample:
        chunks = [*(chunk({"content": word}) for word in _WORDS), chunk({}, "stop")]
        return b"".join(map(event, [*chunks, b"[DONE]"]))
    if kind == "stream":  # with logprobs, as Sentinel asks of samples
        reply = completion("".join(_WORDS))
        entries = ({"token": word, "logprob": -0.1, "bytes": [*word.encode()]} for word in _WORDS)
        content = [entry | {"top_logprobs": [entry] * 5} for entry in entries]
        reply["choices"][0]["logprobs"] = {"content": content}
    elif kind == "large":
        reply = completion("Paris", padding="x" * REPLY_BYTES)
    else:
        reply = completion("Lyon" if kind == "split" and not sample else "Paris")
    return msgspec.json.encode(reply)


async def _handle(request: web.BaseRequest) -> web.StreamResponse:
    if request.headers.get("upgrade") == "websocket":
        await web.WebSocketResponse().prepare(request)
        request.transport.pause_reading()
        await asyncio.Event().wait()
    while await request.content.readany():
        pass
    kind, sample = request.headers.get("x-reply", ""), "cache-control" in request.headers
    streamed = kind == "stream" and not sample
    content_type = "text/event-stream" if streamed else "application/json"
    if kind == "never":
        await asyncio.Event().wait()
    data = _reply(kind, sample)
    if kind != "large":
        return web.Response(body=data, content_type=content_type)
    # In parts, or TLS would keep a copy of it for each reader.
    response = web.StreamResponse(headers={"content-type": content_type})
    response.content_length = len(data)
    await response.prepare(request)
    for at in range(0, len(data), _PART_BYTES):
        await response.write(memoryview(data)[at : at + _PART_BYTES])
    return response


async def _serve(port: str, pem: str | None = None) -> None:
    context = None
    if pem:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(pem)
    options = {"access_log": None, "handler_cancellation": True, "max_field_size": _PART_BYTES}
    runner = web.ServerRunner(web.Server(_handle, **options))
    await runner.setup()
    listener = like_a_network(socket.socket())
    listener.bind(("127.0.0.1", int(port)))
    await web.SockSite(runner, listener, backlog=8192, ssl_context=context).start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    _reply("stream", True), _reply("stream", False)
    uvloop.run(_serve(*sys.argv[1:]))
