"""The pace of the calls to one upstream: so many at a time, and fewer after a 429."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_LONGEST_GUESS = 60.0


class RateLimiter:
    def __init__(self, concurrency: int) -> None:
        self._most = concurrency
        self._width = float(concurrency)
        self._in_flight = 0
        self._paused_until = 0.0
        self._turn = asyncio.Lock()
        self._freed = asyncio.Event()
        self.pauses = 0
        """Since the last answer."""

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
        self.pauses = 0

    def throttled(self, asked: float | None) -> None:
        """Nothing starts for the seconds asked, or a wait that doubles. One wave counts once."""
        now = time.monotonic()
        if now >= self._paused_until:
            self._width = max(1.0, self._width / 2)
            self.pauses += 1
        doubled = 2 ** min(self.pauses, 10)
        # An upstream that always says "now" is still given time to recover.
        seconds = min(doubled / 4, _LONGEST_GUESS) if asked is None else max(asked, doubled / 200)
        self._paused_until = max(self._paused_until, now + seconds)
