"""Lets callers that arrive together share one transaction, and so one sync to disk."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from sentinel.review.errors import StoreUnavailable

In = TypeVar("In")
Out = TypeVar("Out")

MAX_WAITING = 5000
BATCH = 100
BATCH_BYTES = 8 << 20


class TransactionBatcher(Generic[In, Out]):
    """`run` takes a list of items and gives one result for each. A lone caller never waits."""

    def __init__(self, run: Callable[[list[In]], Awaitable[Sequence[Out]]]) -> None:
        self._run = run
        self._waiting: deque[tuple[In, int, asyncio.Future[Out]]] = deque()
        self._task: asyncio.Task[None] | None = None

    async def submit(self, item: In, size: int = 0) -> Out:
        """Waits as long as batches succeed. The item goes through even if its caller leaves."""
        if len(self._waiting) >= MAX_WAITING:
            raise StoreUnavailable(f"the database is {MAX_WAITING} operations behind")
        future: asyncio.Future[Out] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, size, future))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        return await future

    async def flush(self) -> None:
        if self._task is not None:
            await self._task

    async def _drain(self) -> None:
        while self._waiting:
            batch: list[tuple[In, int, asyncio.Future[Out]]] = []
            total = 0
            while self._waiting and len(batch) < BATCH and total < BATCH_BYTES:
                batch.append(self._waiting.popleft())
                total += batch[-1][1]
            try:
                results = await self._run([item for item, _, _ in batch])
            except Exception as error:
                # Those behind fail too, so that nobody waits out a hung database twice.
                batch += self._waiting
                self._waiting.clear()
                for _, _, future in batch:
                    if not future.done():
                        future.set_exception(error)
            else:
                for (_, _, future), result in zip(batch, results, strict=True):
                    if not future.done():
                        future.set_result(result)
