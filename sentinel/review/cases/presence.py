"""Whether a hold's client is still connected, for the analysts on any replica.

The replica that has the connection keeps `cases.client_until` ahead of the clock, so the client
of a replica that died counts as gone once that has passed. It stays as it was when the case ends.
"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sentinel.review.cases.transaction import BATCH, CaseTransaction
from sentinel.review.cases.watcher import Watcher
from sentinel.review.store.tables import IS_OPEN, cases

LEASE_SECONDS = 45.0


class Presence:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._clients: Counter[str] = Counter()
        self._changed: set[str] = set()
        self._renewed = 0.0

    @contextmanager
    def connected(self, id: str) -> Iterator[None]:
        self._clients[id] += 1
        self._changed.add(id)
        try:
            yield
        finally:
            self._clients[id] -= 1
            if not self._clients[id]:
                del self._clients[id]
                self._changed.add(id)

    async def flush(self) -> None:
        if time.monotonic() > self._renewed + LEASE_SECONDS / 3:
            self._renewed = time.monotonic()
            self._changed.update(self._clients)
        while self._changed:
            ids = [self._changed.pop() for _ in range(min(BATCH, len(self._changed)))]
            here = [id for id in ids if id in self._clients]
            try:
                await self._watcher.change(_store, here, list(set(ids).difference(here)))
            except BaseException:
                self._changed.update(ids)
                raise


def _store(change: CaseTransaction, here: Sequence[str], gone: Sequence[str]) -> None:
    def move(ids: Sequence[str], until: float, *, was_here: bool) -> int:
        state = (cases.c.client_until > change.now).is_(True) == was_here
        update = cases.update().where(cases.c.id.in_(ids), IS_OPEN, state)
        return change.connection.execute(update.values(client_until=until)).rowcount if ids else 0

    until = change.now + LEASE_SECONDS
    move(here, until, was_here=True)  # A renewal is no news to anyone.
    if move(here, until, was_here=False) + move(gone, change.now, was_here=True):
        change.touched = True
