"""A streamed primary, read while it arrives.

The reading is a task of its own, so the relay never waits for it and never sees it fail. What
trickles in is read on the event loop. A burst, or a huge event, is read in a thread.
"""

import asyncio
from collections.abc import Callable

from sentinel.sampling.limits import SMALL_BYTES, Lease
from sentinel.upstream.call import Call
from sentinel.upstream.offload import INLINE_BYTES, discard, offload
from sentinel.wire.compression import Decompressor
from sentinel.wire.dialect import Reply
from sentinel.wire.large import PIECE_BYTES, measure, slices, weigh_roughly
from sentinel.wire.reading import STEP_BYTES, ReplyReader

_LEAST_STEP_BYTES = 64
"""What a step of decompression counts as, even if it gave nothing."""
_MEASURE_AFTER_BYTES = 64 * 1024
_MEASURED_VALUES = 1024
_ALWAYS_BYTES = 2 * SMALL_BYTES
"""A small reply is always read, or a full budget would block what should be held."""


class StreamReading:
    """Whoever makes one must close it. It calls `on_overflow` if it stops for want of memory."""

    def __init__(
        self, call: Call, encoding: str, limit: int, memory: Lease, on_overflow: Callable[[], None]
    ) -> None:
        self.overflowed = self._ended = False
        self._call, self._memory, self._on_overflow = call, memory, on_overflow
        self._reader: ReplyReader | None = ReplyReader(call.dialect, call.body)
        self._unread, self._news = bytearray(), asyncio.Event()
        self._pending = self._inflated = self._weight = 0
        """The most that the unfinished event, the decompressor and the document take."""
        self._counted = self._worked = 0
        self._measure_at: int | None = _MEASURE_AFTER_BYTES
        self._task: asyncio.Task[None] | None = asyncio.create_task(self._run(encoding, limit))

    def feed(self, chunk: bytes) -> None:
        if self._task and not self._task.done():
            self._unread += chunk
            self._news.set()
            self._count()

    async def catch_up(self) -> None:
        """Once nothing more will come."""
        self._ended = True
        self._news.set()
        if self._task:
            await asyncio.wait([self._task])

    async def reply(self) -> Reply:
        """After `catch_up`. Raises `WireError`, or whatever else ended the reading."""
        reader, call = self._reader, self._call
        assert reader and self._task
        self._task.result()
        reply = await offload(
            self._weight, lambda: call.dialect.read_reply(reader.finish(), call.body)
        )
        self._reader = None
        return reply

    def close(self) -> None:
        if self._task:
            self._task.cancel()
        if self._reader:
            discard(self._weight, [self._reader.assembler])
        self._reader = self._task = None  # the task's traceback would keep all this in a cycle
        self._unread.clear()
        self._memory.give(self._counted)
        self._counted = 0

    async def _run(self, encoding: str, limit: int) -> None:
        decompressor = Decompressor(encoding, limit)
        while self._unread or not self._ended:
            if not self._unread:
                self._news.clear()
                await self._news.wait()
            chunk = bytes(self._unread[:PIECE_BYTES])
            del self._unread[:PIECE_BYTES]
            for plain in decompressor.feed(chunk):
                self._inflated += len(plain) if encoding else 0
                if not await self._read(plain):
                    return

    async def _read(self, plain: bytes) -> bool:
        """Room is taken first, as if the document kept every value. Returns whether there was."""
        self._weight += weigh_roughly(plain).memory
        if not ((reader := self._reader) and self._count()):
            return False
        # With what waits behind it, as the loop would be busy for as long.
        size = self._pending + len(plain) + min(len(self._unread), PIECE_BYTES)
        if plain and size >= INLINE_BYTES:
            await offload(size + 1, reader.feed_all, plain)
        else:
            for part in slices(plain, STEP_BYTES) if plain else [b""]:
                if self._worked >= STEP_BYTES:
                    self._worked = 0
                    await asyncio.sleep(0)
                self._worked += max(len(part), _LEAST_STEP_BYTES)
                reader.feed(part)
        self._pending = reader.pending
        if self._measure_at and self._weight > self._measure_at and self._pending <= len(plain):
            self._measure(reader, plain[len(plain) - self._pending :])
        return self._count()

    def _measure(self, reader: ReplyReader, pending: bytes) -> None:
        """Of most streams the document keeps little but the text, and the rest is given back.

        One that has grown to many values, as with logprobs, is too slow to measure. It does keep
        most of them, so its estimate stands.
        """
        if (kept := measure(reader.assembler, _MEASURED_VALUES)) is None:
            self._measure_at = None
        else:
            self._weight = kept + weigh_roughly(pending).memory
            self._measure_at = self._weight + _MEASURE_AFTER_BYTES

    def _count(self) -> bool:
        size = len(self._unread) + self._pending + self._inflated + self._weight
        if (more := size - self._counted) <= 0:
            self._memory.give(-more)
        elif size <= _ALWAYS_BYTES:
            self._memory.charge(more)
        elif not self._memory.take(more):
            self.overflowed = True
            self.close()
            self._on_overflow()
            return False
        self._counted = size
        return True
