"""A load client on bare sockets, so that its own cost does not flatter any ratio."""

import asyncio
import json
import re
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from tests.support.process import body

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


def request(**fields: Any) -> bytes:
    data = json.dumps(body(**fields)).encode()
    return (
        b"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer sk-1\r\n"
        b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%b" % (len(data), data)
    )


class Timing(NamedTuple):
    seconds: float
    status: int
    head: bytes


class Connection:
    def __init__(self, port: int) -> None:
        self._port = port

    async def __aenter__(self) -> Self:
        self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._writer.close()

    async def send(self, data: bytes) -> Timing:
        start = time.perf_counter()
        self._writer.write(data)
        head = await self._reader.readuntil(b"\r\n\r\n")
        length = _LENGTH.search(head)
        assert length, head
        await self._reader.readexactly(int(length[1]))
        return Timing(time.perf_counter() - start, int(head[9:12]), head)


async def one_by_one(port: int, make: Callable[[], bytes], count: int) -> list[Timing]:
    async with Connection(port) as connection:
        timings = [await connection.send(make()) for _ in range(count)]
    assert {timing.status for timing in timings} == {200}, timings[-1].head
    return timings


async def flat_out(port: int, data: bytes, seconds: float, connections: int = 32) -> float:
    """Requests a second."""
    start, done = time.perf_counter(), 0

    async def loop() -> None:
        nonlocal done
        async with Connection(port) as connection:
            while time.perf_counter() < start + seconds:
                assert (await connection.send(data)).status == 200
                done += 1

    await asyncio.gather(*(loop() for _ in range(connections)))
    return done / (time.perf_counter() - start)


async def at_rate(port: int, data: bytes, rate: float, seconds: float) -> list[Timing]:
    """Each request leaves on time, on a connection of its own, however slow the others are."""

    async def one(delay: float) -> Timing:
        await asyncio.sleep(delay)
        async with Connection(port) as connection:
            return await connection.send(data)

    return await asyncio.gather(*(one(number / rate) for number in range(int(rate * seconds))))
