"""One worker process as its parent sees it: started, talked to, watched, and killed."""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import nullcontext, suppress
from typing import Self

from sentinel.domain.errors import SentinelError
from sentinel.models import messages
from sentinel.models.messages import Batch, Beat, Done, Loading, Ready
from sentinel.models.options import ModelOptions
from sentinel.startup import waiting_for

SILENT_SECONDS = 5.0
"""A worker with no heartbeat for this long is stopped or deadlocked."""
STUCK_SECONDS = 60.0
"""The longest that one job may take, or that loading a model may hold up the heartbeat.

A job's own timeout plays no part: a slow job is no reason to load the models again.
"""


class WorkerLost(Exception):
    """The worker died, or was killed as hung."""


class WorkerProcess:
    def __init__(
        self,
        process: asyncio.subprocess.Process,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self.pid = process.pid
        self._process, self._reader, self._writer = process, reader, writer
        self._loaded = self._busy = False
        self._silent_for = self._busy_for = 0.0
        self._hung: str | None = None
        self._watchdog = asyncio.create_task(self._watch())

    @classmethod
    async def start(cls, options: ModelOptions, *, quiet: bool) -> Self:
        """A worker whose models are loaded. Unless `quiet`, its waits and downloads are shown."""
        try:
            child = await cls._spawn(quiet)
        except OSError as error:
            raise SentinelError(f"The scorer's process could not be started: {error}") from error
        try:
            child._writer.write(messages.frame(options))
            message: Loading | Ready | Done = Loading("the scorer's process")
            while isinstance(message, Loading):
                with nullcontext() if quiet else waiting_for(message.waiting_for):
                    message = await child._receive()
            if message.error:
                raise SentinelError(message.error)
        except BaseException as error:
            await child.kill()
            if isinstance(error, WorkerLost):
                raise SentinelError(f"The scorer {error} while loading its models.") from error
            raise
        child._loaded = True
        return child

    @classmethod
    async def _spawn(cls, quiet: bool) -> Self:
        ours, theirs = socket.socketpair()
        with theirs:
            reader, writer = await asyncio.open_connection(sock=ours)
            try:
                process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-m", "sentinel.models.worker", str(os.getpid())),
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL if quiet else None,
                    # NumPy's threads would spin, and its arrays here are tiny.
                    env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
                    start_new_session=True,
                )
            except BaseException:
                writer.close()
                raise
        return cls(process, reader, writer)

    def send(self, batch: Batch) -> None:
        self._busy, self._busy_for = True, 0.0
        if not self._writer.is_closing():  # else `receive` is about to report the loss
            self._writer.write(messages.frame(batch))

    async def receive(self) -> Done:
        done = await self._receive()
        assert isinstance(done, Done)
        self._busy, self._busy_for = not done.last, 0.0
        return done

    async def kill(self) -> None:
        """The worker keeps nothing worth saving, so it is never asked politely."""
        self._watchdog.cancel()
        self._writer.transport.abort()
        with suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()

    async def _receive(self) -> Loading | Ready | Done:
        while True:
            try:
                (size,) = messages.HEADER.unpack(
                    await self._reader.readexactly(messages.HEADER.size)
                )
                message: Beat | Loading | Ready | Done = messages.unframe(
                    await self._reader.readexactly(size)
                )
            except (EOFError, OSError) as error:
                status = await self._process.wait()
                raise WorkerLost(self._hung or f"ended with status {status}") from error
            self._silent_for = 0.0
            if not isinstance(message, Beat):
                return message

    async def _watch(self) -> None:
        """Counts ticks, not the clock, so that a pause of this process is not blamed on that."""
        while not self._hung:
            await asyncio.sleep(messages.BEAT_SECONDS)
            self._silent_for += messages.BEAT_SECONDS
            self._busy_for += messages.BEAT_SECONDS * self._busy
            if self._silent_for > (SILENT_SECONDS if self._loaded else STUCK_SECONDS):
                self._hung = "stopped answering"
            elif self._busy_for > STUCK_SECONDS:
                self._hung = "was stuck on one job"
        with suppress(ProcessLookupError):
            self._process.kill()
