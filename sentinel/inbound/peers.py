"""The clients of one process: how long they may stall or idle, and what they leave for samples."""

import asyncio
import math
import resource
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import Protocol

import structlog

from sentinel.sampling.limits import SMALL_BYTES, Lease, Limits, Pool
from sentinel.upstream.offload import SOCKET_BYTES

log = structlog.get_logger()

SHORT_TIMEOUT = 1.0
"""In place of `client_timeout`, while the budget is overdrawn."""
_SWEEP_SECONDS = 0.2
_SLOWEST_SECONDS = 1800
"""A client that would need longer than this to move what is kept for it makes no progress."""
_OWN_FILES = 64
"""The database, the scorer's workers, the logs and the like."""
_FILES_EACH = 2
"""A client's own socket, and its primary's."""
_CHANGES_PER_LOOK = 16

CONNECTION_BYTES = 14 * 1024
"""A client's connection, with what aiohttp keeps of its last request."""
_UNCOUNTED_CLIENTS = 128
"""They are part of the idle size, so that a few of them cannot fill a small budget."""
_IDLE_SHARE = 0.25
"""Of the budget, so that idle connections never keep requests from their checks."""
_IDLE_SECONDS = 5.0
"""A connection that was used more lately may be about to be used again. httpx drops one then."""

_BUFFERS_SHARE = 0.5
_FEW_SOCKETS = 64


@dataclass(eq=False, slots=True)
class Transfer:
    """A body on its way to or from a client, while Sentinel waits for that client."""

    direction: str
    moved: Callable[[], int]
    """Grows by the bytes that move."""
    cut_off: Callable[[], None]
    kept: int = 0
    excused: Callable[[], bool] = lambda: False
    """Whether it is Sentinel or the upstream that the client waits for."""
    mark: int = 0
    waited: float = 0.0
    """Since `mark`. It is counted in sweeps, so that a pause of the process blames no client."""


class Client(Protocol):
    def idle_seconds(self) -> float:
        """Since its last reply. Zero while it has any part of a request or a reply."""

    def kept_bytes(self) -> int: ...

    def close_if_quiet(self) -> None: ...


class Peers:
    def __init__(self, limits: Callable[[], Limits], memory: Pool, samples: Pool) -> None:
        self.limits, self.memory, self._samples = limits, memory, samples
        self.arriving = Pool(0)
        """The large bodies that are not yet parsed, which are in `memory` as well."""
        self.messages = Pool(0)
        """Headers and WebSocket messages, which are in `memory` as well."""
        self.large_messages: dict[object, Callable[[], None]] = {}
        """The large ones still arriving, the oldest first, each with what lets it read on."""
        self.whole_messages = Pool(0)
        """The large ones that have arrived, which are in `messages` as well."""
        self.queued = 0
        """Requests that wait for room in `memory`."""
        self.unread: set[object] = set()
        """Requests whose bodies found no room, and go to the upstream as they arrive."""
        self.in_line = 0
        """Those that wait to join them."""
        self.without_primary = 0
        """Open requests that only wait on a hold."""
        self._clients: set[Client] = set()
        self._connections = Lease(memory, urgent=True)
        self._files, self._most_files, self._changes = _OWN_FILES, 0, 0
        self._transfers: set[Transfer] = set()
        self._sweeping = False
        self.count_files(0)

    @property
    def crowded(self) -> bool:
        """Whether the sockets are too many for one more to have buffers of the usual size."""
        sockets = _FILES_EACH * len(self._clients) + self._samples.used
        return sockets > max(_FEW_SOCKETS, self.memory.size * _BUFFERS_SHARE / SOCKET_BYTES)

    def connected(self, client: Client) -> None:
        self._clients.add(client)
        self.count_files(_FILES_EACH)
        if len(self._clients) > _UNCOUNTED_CLIENTS:
            self._connections.charge(CONNECTION_BYTES)
        self._sweep_soon()

    def disconnected(self, client: Client) -> None:
        self._clients.discard(client)
        self.count_files(-_FILES_EACH)
        self._connections.give(CONNECTION_BYTES)

    def count_files(self, change: int) -> None:
        """Samples get half of what is left, since a sample's socket outlives it in the pool."""
        if self._changes % _CHANGES_PER_LOOK == 0:  # an operator may change the limit
            self._most_files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        self._changes += 1
        self._files += change
        self._samples.cap(max(0, self._most_files - self._files) // 2)

    def watch(self, transfer: Transfer) -> None:
        transfer.mark = transfer.moved()
        self._transfers.add(transfer)
        self._sweep_soon()

    def forget(self, transfer: Transfer) -> None:
        self._transfers.discard(transfer)

    def _sweep_soon(self) -> None:
        if not self._sweeping:
            self._sweeping = True
            asyncio.get_running_loop().call_later(_SWEEP_SECONDS, self._sweep)

    def _sweep(self) -> None:
        """An overdraft is met by idle connections, then by stalled clients, then by samples."""
        self._sweeping = False
        if self._transfers or self._clients:
            self._sweep_soon()
        overdraft = self._cut_off_stalled(self.memory.overdraft - self._close_idle())
        if overdraft > 0 and self._samples.used:
            ceiling = self._samples.ceiling
            self._samples.cap(self._samples.used - math.ceil(overdraft / SMALL_BYTES))
            self._samples.cap(ceiling)

    def _close_idle(self) -> int:
        """The longest idle first, and only as many as it takes. Gives the bytes that it frees."""
        counted = self._connections.held + self.messages.used
        share = int(self.memory.size * _IDLE_SHARE)
        if not counted or (counted <= share and not self.memory.overdraft):
            return 0
        ages = ((client.idle_seconds(), client) for client in self._clients)
        idle = sorted((one for one in ages if one[0]), key=itemgetter(0), reverse=True)
        over = max(self.memory.overdraft, sum(client.kept_bytes() for _, client in idle) - share)
        freed = closed = 0
        for seconds, client in idle:
            if freed >= min(over, counted) or seconds <= _IDLE_SECONDS:
                break
            freed, closed = freed + client.kept_bytes(), closed + 1
            client.close_if_quiet()
        if closed:
            log.info("idle_connections_closed", count=closed)
        return freed

    def _cut_off_stalled(self, overdraft: int) -> int:
        """For an overdraft, the longest stalled go early. Gives what is left of it."""
        timeout, wanted = self.limits().client_timeout, self.in_line * SMALL_BYTES
        for transfer in sorted(self._transfers, key=attrgetter("waited"), reverse=True):
            transfer.waited += _SWEEP_SECONDS
            moved, waited = transfer.moved(), transfer.waited
            most = min(timeout, SHORT_TIMEOUT) if overdraft + wanted > 0 else timeout
            least = transfer.kept * waited / _SLOWEST_SECONDS
            if moved - transfer.mark > least or transfer.excused():
                transfer.mark, transfer.waited = moved, 0.0
            elif waited > most + _SWEEP_SECONDS:  # the first sweep may have come at once
                log.warning(
                    "client_stalled", direction=transfer.direction, seconds=round(waited, 1)
                )
                self.forget(transfer)
                transfer.cut_off()
                overdraft -= max(transfer.kept, SMALL_BYTES)
        return overdraft
