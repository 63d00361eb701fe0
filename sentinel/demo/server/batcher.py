"""Advance every running choice by one token with each forward pass.

A request joins at the next pass and leaves when it ends or its client does, so the primary and
its samples share passes even when they do not arrive together.
"""

import asyncio
import itertools
import traceback
from collections.abc import AsyncGenerator

from sentinel.demo.server.chat import ApiError
from sentinel.demo.server.generation import Generation, Step
from sentinel.demo.server.tree import TokenTree

# Further choices wait their turn, which bounds the memory of a pass.
_MAX_BATCH = 16


class Batcher:
    def __init__(self, tree: TokenTree) -> None:
        self._tree = tree
        self._running: dict[Generation, asyncio.Queue[Step | ApiError]] = {}
        self._arrived = asyncio.Event()

    async def steps(self, generations: list[Generation]) -> AsyncGenerator[Step]:
        """The steps of one request's choices, interleaved, until each has finished."""
        queue: asyncio.Queue[Step | ApiError] = asyncio.Queue()
        self._running |= dict.fromkeys(generations, queue)
        self._arrived.set()
        unfinished = len(generations)
        try:
            while unfinished:
                step = await queue.get()
                if isinstance(step, ApiError):
                    raise step
                unfinished -= step.finish_reason is not None
                yield step
        finally:
            for generation in generations:
                self._running.pop(generation, None)

    async def run(self) -> None:
        while await self._arrived.wait():
            self._arrived.clear()
            while batch := list(itertools.islice(self._running, _MAX_BATCH)):
                steps = await asyncio.to_thread(self._advance, batch)
                for generation, step in zip(batch, steps, strict=True):
                    if queue := self._running.get(generation):
                        queue.put_nowait(step)
                        if isinstance(step, ApiError) or step.finish_reason:
                            del self._running[generation]

    def _advance(self, batch: list[Generation]) -> list[Step | ApiError]:
        try:
            rows = self._tree.logits([generation.tokens for generation in batch]).numpy()
            steps: list[Step | ApiError] = []
            for generation, logits in zip(batch, rows, strict=True):
                try:
                    steps.append(generation.advance(logits))
                except ApiError as error:
                    steps.append(error)
            return steps
        except Exception as error:  # out of memory, say: fail this batch and serve the next
            traceback.print_exc()
            self._tree.clear()
            return [ApiError(f"The model failed: {error}", status=500) for _ in batch]
