"""What a client's connection keeps apart from bodies: headers, and a WebSocket's messages.

aiohttp reads these whole before any handler sees them, so they cannot ask for room first. They are
counted as they arrive, and large ones take turns.
"""

import asyncio
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Protocol

from sentinel.inbound.peers import Peers, Transfer
from sentinel.sampling.limits import SMALL_BYTES, Lease

_COPIES = 3
"""As it came, as it was parsed, and as it is sent on."""
LARGE_BYTES = _COPIES * SMALL_BYTES
_USUAL_HEAD_BYTES = 8 * 1024
"""An SDK's headers, which are part of what any connection and request count as."""
_CONTROL_HEAD_BYTES = 6
_MOST_FRAMING = 16
"""Times its size in memory that a message may have taken to send, in frames of one byte."""
_LARGE_SHARE = 0.25
_TURN_SECONDS = 0.25


def head_bytes(path: str, headers: Mapping[str, str]) -> int:
    """What a request's line and headers take beyond the usual. A URL is also kept in parts."""
    size = 2 * sys.getsizeof(path) + sum(map(sys.getsizeof, (*headers, *headers.values())))
    return max(0, _COPIES * size - _USUAL_HEAD_BYTES)


class Connection(Protocol):
    @property
    def has_queued_request(self) -> bool: ...

    @property
    def is_answering(self) -> bool: ...

    def set_reading(self, *, paused: bool) -> None: ...

    def abort(self) -> None: ...


class Messages:
    """Close it with its connection."""

    __slots__ = (
        "_connection",
        "_head",
        "_memory",
        "_passing",
        "_peers",
        "_share",
        "_transfer",
        "_turn",
        "_whole",
        "unfinished",
    )

    def __init__(self, connection: Connection, peers: Peers) -> None:
        self._connection, self._peers = connection, peers
        self._memory = Lease(peers.memory, urgent=True)
        self._share = Lease(peers.messages, urgent=True)
        self._whole = Lease(peers.whole_messages, urgent=True)
        self._head = self._passing = 0
        self.unfinished = 0
        """Bytes that have come and are with no handler yet."""
        self._transfer: Transfer | None = None
        self._turn: asyncio.TimerHandle | None = None

    @property
    def held(self) -> int:
        return self._memory.held

    @property
    def is_waiting(self) -> bool:
        return self._turn is not None

    def receive(self, size: int, deadline_from: int) -> None:
        self.unfinished += size
        self._count()
        if self.unfinished > deadline_from and not self._transfer:
            self._transfer = Transfer(
                "request",
                lambda: self.unfinished // SMALL_BYTES,
                self._connection.abort,
                excused=lambda: bool(self._passing) or self._connection.is_answering,
            )
            self._peers.watch(self._transfer)
        if not self._may_read():
            self._wait()

    def begin_request(self, head: int) -> None:
        """aiohttp keeps a request's head until the next one, even on an idle connection."""
        if head or self._head or self.unfinished:
            self._head = head
            if not self._connection.has_queued_request:
                self._finish()
            self._count()

    def drop_control_frame(self, size: int) -> None:
        """It may come between the parts of a message, which are still kept."""
        self.unfinished = max(0, self.unfinished - size - _CONTROL_HEAD_BYTES)
        if self.unfinished <= SMALL_BYTES:
            self._lift_deadline()
        self._count()

    @contextmanager
    def passing_on(self, message: object) -> Iterator[None]:
        """While a whole message goes to the upstream, the next waits by no fault of the client."""
        size = sys.getsizeof(message)
        behind = max(0, self.unfinished - _MOST_FRAMING * size)
        self._finish()
        self._passing = _COPIES * size
        self.receive(behind, SMALL_BYTES)
        try:
            yield
        finally:
            self._passing = 0
            self._count()

    def close(self) -> None:
        self._head = self._passing = 0
        self._finish()
        self._count()
        self._stop_waiting()
        del self._connection  # a cycle would keep its buffers until a full collection

    def _finish(self) -> None:
        self.unfinished = 0
        self._lift_deadline()

    def _lift_deadline(self) -> None:
        if self._transfer:
            self._peers.forget(self._transfer)
            self._transfer = None

    def _count(self) -> None:
        whole, arriving = self._head + self._passing, _COPIES * self.unfinished
        for lease in (self._memory, self._share):
            lease.charge(whole + arriving - lease.held)
        growth = (whole if whole > LARGE_BYTES else 0) - self._whole.held
        self._whole.charge(growth)
        line, makes_way = self._peers.large_messages, growth < 0
        if arriving > LARGE_BYTES and not self._connection.has_queued_request:
            line.setdefault(self, self._read_in_turn)
        elif line.pop(self, None):
            makes_way = True
        if makes_way and line:
            asyncio.get_running_loop().call_soon(next(iter(line.values())))
        if self._turn:
            asyncio.get_running_loop().call_soon(self._read_in_turn)

    def _may_read(self) -> bool:
        """The oldest waits only for whole ones, or those half read would wait for one another."""
        peers = self._peers
        if _COPIES * self.unfinished <= LARGE_BYTES:
            return True
        if self._connection.has_queued_request:
            return False
        share = peers.memory.size * _LARGE_SHARE
        if peers.messages.used <= share:
            return True
        is_oldest = next(iter(peers.large_messages), self) is self
        return is_oldest and peers.whole_messages.used - self._whole.held <= share

    def _wait(self) -> None:
        self._connection.set_reading(paused=True)
        self._stop_waiting()
        self._turn = asyncio.get_running_loop().call_later(_TURN_SECONDS, self._read_in_turn)

    def _stop_waiting(self) -> None:
        if self._turn:
            self._turn.cancel()
            self._turn = None

    def _read_in_turn(self) -> None:
        if not self._turn:
            return
        if self._may_read():
            self._stop_waiting()
            self._connection.set_reading(paused=False)
        else:
            self._wait()
