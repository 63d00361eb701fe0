"""Works on several rows of a file at once, and delivers their results in the file's order."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Generator
from contextlib import closing, suppress
from typing import Any, TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")

_CLOSING_SECONDS = 0.5
"""For the reader to close its file and its progress bar. On a silent pipe it never does."""


async def in_order(
    items: Generator[Item],
    work: Callable[[Item], Coroutine[Any, Any, Output]],
    deliver: Callable[[Output], object],
    at_once: int,
) -> None:
    """At most `at_once` items are begun and not delivered. No result waits for a later item.

    An error in reading is raised once the items before it are delivered.
    """
    loop, room, ended = asyncio.get_running_loop(), threading.Semaphore(at_once), threading.Event()
    begun: asyncio.Queue[asyncio.Task[Output] | Exception | None] = asyncio.Queue()

    def begin(item: Item) -> None:
        if not ended.is_set():
            begun.put_nowait(asyncio.create_task(work(item)))

    def read() -> None:
        failure = None
        try:
            with closing(items):
                for item in items:
                    room.acquire()
                    if ended.is_set():
                        return
                    loop.call_soon_threadsafe(begin, item)
        except Exception as error:
            failure = error
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(begun.put_nowait, failure)

    # Not an executor's thread, which Python's exit would wait for.
    reader = threading.Thread(target=read, name="rows", daemon=True)
    reader.start()
    try:
        while isinstance(first := await begun.get(), asyncio.Task):
            deliver(await first)
            room.release()
        if first:
            raise first
    finally:
        ended.set()
        room.release()
        reader.join(_CLOSING_SECONDS)
        left = (begun.get_nowait() for _ in range(begun.qsize()))
        tasks = [task for task in left if isinstance(task, asyncio.Task)]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
