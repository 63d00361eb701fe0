"""The pace of the calls to one upstream: so many at a time, and fewer after a 429."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Lane:
    def __init__(self, concurrency: int) -> None:
        self._most = concurrency
        self._width = float(concurrency)
        self._in_flight = 0
        self._paused_until = 0.0
        self._turn = asyncio.Lock()
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        async with self._turn:  # first come, first served
            while True:
                if (wait := self._paused_until - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                elif self._in_flight >= int(self._width):
                    self._freed.clear()
                    await self._freed.wait()
                else:
                    break
            self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._freed.set()

    def answered(self) -> None:
        self._width = min(self._most, self._width + 1 / self._width)

    def throttled(self, seconds: float) -> None:
        """Nothing starts for this long. The 429s of one wave halve the pace only once."""
        now = time.monotonic()
        if now >= self._paused_until:
            self._width = max(1.0, self._width / 2)
        self._paused_until = max(self._paused_until, now + seconds)
