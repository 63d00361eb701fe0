"""A streamed primary, read while it arrives.

The reading is a task of its own, so the relay never waits for it and never sees it fail.
"""

import asyncio
from collections.abc import Callable

from sentinel.sampling.limits import SMALL_BYTES, Lease
from sentinel.upstream.call import Call
from sentinel.upstream.offload import INLINE_BYTES, discard, offload
from sentinel.wire.compression import Decompressor
from sentinel.wire.dialect import Reply
from sentinel.wire.large import PIECE_BYTES, measure, slices, weigh_roughly
from sentinel.wire.reading import ReplyReader

_STEP_BYTES = 4096
"""Read in one turn of the loop: about twenty events."""
_LEAST_STEP_BYTES = 256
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
        self.overflowed = False
        self._call, self._memory, self._on_overflow = call, memory, on_overflow
        self._reader: ReplyReader | None = ReplyReader(call.dialect, call.body)
        self._chunks: asyncio.Queue[bytes] = asyncio.Queue()
        self._unread = self._pending = self._window = self._weight = self._counted = 0
        """The bytes of the queue, the unfinished event, the decompressor and the document."""
        self._measure_at: int | None = _MEASURE_AFTER_BYTES
        self._task = asyncio.create_task(self._run(encoding, limit))

    def feed(self, chunk: bytes) -> None:
        if not (self.overflowed or self._task.done()):
            self._chunks.put_nowait(chunk)
            self._unread += len(chunk)
            self._count()

    async def catch_up(self) -> None:
        """Once nothing more will come."""
        self._chunks.put_nowait(b"")
        await asyncio.wait([self._task])

    async def reply(self) -> Reply:
        """After `catch_up`. Raises `WireError`, or whatever else ended the reading."""
        self._task.result()
        reader, call = self._reader, self._call
        assert reader
        reply = await offload(
            self._weight, lambda: call.dialect.read_reply(reader.finish(), call.body)
        )
        self._reader = None
        return reply

    def close(self) -> None:
        self._task.cancel()
        if self._reader:
            discard(self._weight, [self._reader.assembler])
        self._reader, self._chunks = None, asyncio.Queue()
        self._memory.give(self._counted)
        self._counted = 0

    async def _run(self, encoding: str, limit: int) -> None:
        decompressor, worked = Decompressor(encoding, limit), 0
        while chunk := await self._chunks.get():
            self._unread -= len(chunk)
            for plain in decompressor.feed(chunk):
                self._window += len(plain) if encoding else 0
                # A huge event is read in a thread, where small steps would only add hand-overs.
                step = PIECE_BYTES if self._pending > INLINE_BYTES else _STEP_BYTES
                for part in [*slices(plain, step)] or [b""]:
                    if worked >= _STEP_BYTES:
                        worked = 0
                        await asyncio.sleep(0)
                    worked += max(len(part), _LEAST_STEP_BYTES)
                    if not await self._read(part):
                        return

    async def _read(self, part: bytes) -> bool:
        """Room is taken first, as if the document kept every value. Returns whether there was."""
        reader, weight = self._reader, weigh_roughly(part).memory
        self._weight += weight
        if not (reader and self._count()):
            return False
        await offload(self._pending + len(part), reader.feed, part)
        self._pending = reader.pending
        # Of most streams it keeps little but the text, which a look at it shows. One that has
        # grown to many values, as with logprobs, does keep most of them.
        if self._measure_at and self._weight > self._measure_at and self._pending <= len(part):
            kept = measure(reader.assembler, _MEASURED_VALUES)
            self._weight = self._weight if kept is None else kept + weight
            self._measure_at = None if kept is None else self._weight + _MEASURE_AFTER_BYTES
        return self._count()

    def _count(self) -> bool:
        size = self._unread + self._pending + self._window + self._weight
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
