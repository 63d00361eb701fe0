"""Advance every running choice with each forward pass.

A request joins at the next pass and leaves when it ends or its client does, so the primary and
its samples share passes even when they do not arrive together.
"""

import asyncio
import itertools
import traceback
from collections.abc import AsyncGenerator

from sentinel.demo.server.chat import ApiError
from sentinel.demo.server.generation import GeneratedToken, Generation
from sentinel.demo.server.tree import TokenTree


class GenerationBatcher:
    def __init__(self, tree: TokenTree, size: int) -> None:
        """Choices beyond `size` wait their turn, which bounds the memory of a pass."""
        self._tree = tree
        self._size = size
        self._running: dict[Generation, asyncio.Queue[GeneratedToken | ApiError]] = {}
        self._arrived = asyncio.Event()

    async def steps(self, generations: list[Generation]) -> AsyncGenerator[GeneratedToken]:
        """The steps of one request's choices, interleaved, until each has finished."""
        queue: asyncio.Queue[GeneratedToken | ApiError] = asyncio.Queue()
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
            while batch := list(itertools.islice(self._running, self._size)):
                for generation, step in await asyncio.to_thread(self._advance, batch):
                    if queue := self._running.get(generation):
                        queue.put_nowait(step)
                        if isinstance(step, ApiError) or step.finish_reason:
                            del self._running[generation]

    def _advance(
        self, batch: list[Generation]
    ) -> list[tuple[Generation, GeneratedToken | ApiError]]:
        try:
            wanted = [generation.wanted() for generation in batch]
            rows = iter(self._tree.logits([*itertools.chain(*wanted)]).numpy())
            steps: list[tuple[Generation, GeneratedToken | ApiError]] = []
            for generation, sequences in zip(batch, wanted, strict=True):
                logits = [next(rows) for _ in sequences]
                try:
                    steps += [(generation, step) for step in generation.advance(sequences, logits)]
                except ApiError as error:
                    steps.append((generation, error))
            return steps
        except Exception as error:  # out of memory, say: fail this batch and serve the next
            traceback.print_exc()
            self._tree.clear()
            message = f"The model failed: {error}"
            return [(generation, ApiError(message, status=500)) for generation in batch]
