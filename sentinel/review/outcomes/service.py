"""Outcomes in a running replica."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from sentinel.review.cases.transaction import CaseTransaction
from sentinel.review.cases.watcher import Watcher
from sentinel.review.errors import StoreUnavailable
from sentinel.review.outcomes.importing import import_outcomes
from sentinel.review.outcomes.reports import Outcome, OutcomeReport
from sentinel.review.store.context import StoreContext
from sentinel.review.store.database import READ_TIMEOUT, Database
from sentinel.review.store.records import RecordQueue
from sentinel.review.store.routes import Routes

T = TypeVar("T")

_AT_ONCE = 2
"""Each takes a thread of the pool that requests use too."""


class OutcomeService:
    """Get it from `Review.outcomes`."""

    def __init__(
        self, database: Database, context: StoreContext, watcher: Watcher, records: RecordQueue
    ) -> None:
        self._database, self._context = database, context
        self._watcher, self._records = watcher, records
        self._loop = asyncio.get_running_loop()
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def report(
        self,
        outcomes: Sequence[Outcome],
        reporter: str,
        report: OutcomeReport,
        *,
        new_values: bool | None = None,
        dry_run: bool = False,
        routes: Routes = None,
    ) -> None:
        """As `import_outcomes`. Raises `StoreUnavailable` or `Invalid`."""
        async with self._turns:
            await self._records.flush()
            await asyncio.to_thread(
                import_outcomes,
                *(self, self._context, outcomes, reporter, report),
                new_values=new_values,
                dry_run=dry_run,
                routes=routes,
            )

    # For that thread:

    def read(self, work: Callable[[sa.Connection], T]) -> T:
        return self._wait(self._database.read(work))

    def change(self, work: Callable[[CaseTransaction], T]) -> T:
        return self._wait(self._watcher.change(work))

    def _wait(self, transaction: Coroutine[Any, Any, T]) -> T:
        try:
            return asyncio.run_coroutine_threadsafe(transaction, self._loop).result(
                2 * READ_TIMEOUT
            )
        except TimeoutError:  # A transaction has its own limit, so the event loop has stopped.
            raise StoreUnavailable("the store is closed") from None
