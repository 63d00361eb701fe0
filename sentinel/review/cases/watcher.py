"""One poll for a whole replica: it sees decisions and the off switch, wherever they were made.

It reads a single row, and looks at the awaited cases only when that row's revision has moved.
"""

import asyncio
import time
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa

from sentinel.domain.case import Resolution
from sentinel.review.cases import holds
from sentinel.review.cases.transaction import CaseTransaction, apply, read_switch
from sentinel.review.errors import StoreUnavailable
from sentinel.review.store.batching import TransactionBatcher
from sentinel.review.store.context import StoreContext
from sentinel.review.store.database import Database
from sentinel.review.store.tables import state
from sentinel.review.views import Switch

T = TypeVar("T")
P = ParamSpec("P")

POLL_SECONDS = 0.2
WAITING_POLL_SECONDS = 0.1


class Watcher:
    def __init__(self, database: Database, context: StoreContext) -> None:
        self._database = database
        self._context = context
        self._waiters: dict[str, set[asyncio.Future[Resolution | None]]] = {}
        self._unchecked: set[str] = set()
        self._checked_at = -1
        self._hurry: asyncio.TimerHandle | None = None
        self._expiries = TransactionBatcher(self._expire)
        self.nudged = asyncio.Event()
        """Set when this replica has changed something, so that the poll need not wait its turn."""
        self.revision = -1
        self.switch = Switch()

    async def change(
        self, work: Callable[Concatenate[CaseTransaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Runs a change, and takes in at once what it did."""
        result, revision, switch = await self._database.write(
            apply, self._context, lambda change: work(change, *args, **kwargs)
        )
        if revision > self.revision:
            self.revision, self.switch = revision, switch
            if self._waiters:
                self.nudged.set()
        return result

    async def wait(self, id: str, deadline: float) -> Resolution | None:
        future: asyncio.Future[Resolution | None] = asyncio.get_running_loop().create_future()
        self._waiters.setdefault(id, set()).add(future)
        self._unchecked.add(id)
        try:
            while not future.done() and (left := deadline - time.time()) > 0:
                await asyncio.wait([future], timeout=left)
            if not future.done():
                return await self._expiries.submit(id)
        except StoreUnavailable:
            pass
        finally:
            self._waiters[id].discard(future)
            if not self._waiters[id]:
                del self._waiters[id]
                self._unchecked.discard(id)
        return future.result() if future.done() else None

    async def poll(self) -> None:
        if self._hurry:
            self._hurry.cancel()
        known, awaited, unchecked = self.revision, list(self._waiters), list(self._unchecked)

        def look(connection: sa.Connection) -> tuple[int, Switch, dict[str, Resolution | None]]:
            revision, switch = connection.execute(sa.select(state.c.revision, state.c.switch)).one()
            ids = unchecked if revision == self._checked_at else awaited
            return revision, read_switch(switch), holds.outcomes(connection, self._context, ids)

        revision, switch, ended = await self._database.watch(look)
        self._checked_at = revision
        self._unchecked.difference_update(unchecked)
        # A change made here meanwhile is newer; otherwise even a restored backup is believed.
        if revision > self.revision or self.revision == known:
            self.revision, self.switch = revision, switch
        for id, resolution in ended.items():
            for future in self._waiters.get(id, ()):
                if not future.done():
                    future.set_result(resolution)
        if self._waiters:
            self._hurry = asyncio.get_running_loop().call_later(
                WAITING_POLL_SECONDS, self.nudged.set
            )

    async def _expire(self, ids: list[str]) -> list[Resolution | None]:
        self._database.require_up()
        return await self.change(holds.expire, ids)
