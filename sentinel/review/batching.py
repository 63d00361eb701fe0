"""Lets callers that arrive together share one transaction, and so one sync to disk."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from sentinel.review.database import TIMEOUT
from sentinel.review.errors import StoreUnavailable

In = TypeVar("In")
Out = TypeVar("Out")

BATCH = 100
BATCH_BYTES = 8 << 20


class Batcher(Generic[In, Out]):
    """`run` takes a list of items and gives one result for each. A lone caller never waits."""

    def __init__(self, run: Callable[[list[In]], Awaitable[Sequence[Out]]]) -> None:
        self._run = run
        self._waiting: deque[tuple[In, int, asyncio.Future[Out]]] = deque()
        self._task: asyncio.Task[None] | None = None

    async def submit(self, item: In, size: int = 0) -> Out:
        """If the caller is cancelled the item still goes through; if time runs out it does not."""
        future: asyncio.Future[Out] = asyncio.get_running_loop().create_future()
        future.add_done_callback(lambda done: done.cancelled() or done.exception())
        self._waiting.append((item, size, future))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        # A little longer than one transaction's limit, so that its own error is the one seen.
        await asyncio.wait([future], timeout=TIMEOUT + 0.5)
        if future.cancel():
            raise StoreUnavailable(f"the database gave no answer within {TIMEOUT:g} s")
        return future.result()

    async def flush(self) -> None:
        if self._task is not None:
            await self._task

    async def _drain(self) -> None:
        while self._waiting:
            batch: list[tuple[In, asyncio.Future[Out]]] = []
            total = 0
            while self._waiting and len(batch) < BATCH and total < BATCH_BYTES:
                item, size, future = self._waiting.popleft()
                if not future.done():
                    batch.append((item, future))
                    total += size
            try:
                results = await self._run([item for item, _ in batch]) if batch else []
            except Exception as error:
                for _, future in batch:
                    if not future.done():
                        future.set_exception(error)
            else:
                for (_, future), result in zip(batch, results, strict=True):
                    if not future.done():
                        future.set_result(result)
