"""The least that a relay can do: `python -m benchmarks.overhead.floor PORT UPSTREAM CALLS`."""

import asyncio
import sys

import aiohttp
import uvloop
from aiohttp import web

from benchmarks.overhead.upstream import serve


async def main(port: int, upstream: str, calls: int) -> None:
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

        async def call(path: str, body: bytes) -> bytes:
            async with session.post(upstream + path, data=body) as response:
                return await response.read()

        async def relay(request: web.BaseRequest) -> web.Response:
            body = await request.content.read()
            if calls == 1:
                reply = await call(request.path, body)
            else:
                reply, *_ = await asyncio.gather(*(call(request.path, body) for _ in range(calls)))
            return web.Response(body=reply, content_type="application/json")

        await serve(relay, port)


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1]), sys.argv[2], int(sys.argv[3])))
