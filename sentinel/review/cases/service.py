"""Everything that analysts and operators do, for the console's pages and the admin API alike."""

import asyncio
import copy
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal, Self

import sqlalchemy as sa
import structlog
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from sentinel.domain.case import Decision, Resolution, Status
from sentinel.review.cases import casework, corrections, holds, labels, listing, maintenance
from sentinel.review.cases.overview import Overview, read_backlog, read_overview
from sentinel.review.cases.previews import Preview, read_previews
from sentinel.review.cases.schemas import SchemaChecker
from sentinel.review.cases.transaction import BATCH, CaseTransaction
from sentinel.review.cases.watcher import Watcher
from sentinel.review.errors import Changed, Invalid, NotFound, StoreUnavailable
from sentinel.review.notify import outbox
from sentinel.review.store.context import StoreContext
from sentinel.review.store.database import Database
from sentinel.review.store.records import RecordQueue
from sentinel.review.store.routes import Routes
from sentinel.review.views import (
    CaseClaim,
    CaseDetail,
    CaseSummary,
    Filter,
    HoldsChoice,
    Label,
    LabelledRecord,
    LogEntry,
    Notification,
    Page,
    QueueRow,
    RouteBacklog,
    Switch,
    TargetStatus,
)
from sentinel.text.formats import duration

log = structlog.get_logger()

_ANY = Filter()


class CaseService:
    """Get it from `Review.case_service`.

    Any call may raise `StoreUnavailable`, `Invalid` for a bad argument, or `NotFound` for an
    unknown id. Their messages are fit to show. `analyst` is an authenticated name.
    """

    def __init__(
        self, database: Database, context: StoreContext, watcher: Watcher, records: RecordQueue
    ) -> None:
        self._database = database
        self._context = context
        self._watcher = watcher
        self._records = records
        self._routes: Routes = None
        self._schemas = SchemaChecker()

    def within(self, routes: Routes) -> Self:
        """One whose lists, backlog, log, next case and storms know only these routes.

        The caller must still check the route of a case that it names by id.
        """
        limited = copy.copy(self)
        limited._routes = routes
        return limited

    @property
    def revision(self) -> int:
        """Changes when a case, a claim or the switch does, on any replica. It costs no query."""
        return self._watcher.revision

    @property
    def switch(self) -> Switch:
        return self._watcher.switch

    async def queue(
        self, where: Filter = _ANY, *, cursor: str | None = None, limit: int = 50
    ) -> Page[QueueRow]:
        """Open cases with each storm as one row: holds by deadline, then the rest by priority.

        With a `storm` or `group` in the filter it unfolds that storm, in the same order. With a
        search, or a status other than open, each row is one case, newest first.
        """
        where = listing.limited(where, self._routes)
        return await self._database.read(listing.list_queue, self._context, where, cursor, limit)

    async def cases(
        self, where: Filter = _ANY, *, cursor: str | None = None, limit: int = 50
    ) -> Page[CaseSummary]:
        """Single cases: in the queue's order for the status open, otherwise newest first."""
        where = listing.limited(where, self._routes)
        return await self._database.read(listing.list_cases, self._context, where, cursor, limit)

    async def case(self, id: str) -> CaseDetail:
        return await self._database.read(casework.read_case, id, self._routes)

    async def previews(self, ids: Sequence[str]) -> dict[str, Preview]:
        """A case from release 0.1.0 has none until it has been indexed again."""
        return await self._database.read(read_previews, ids)

    async def claim(
        self, id: str, analyst: str, *, force: bool = False, expected: str | None = None
    ) -> CaseClaim:
        """Takes or renews the lease. Raises `AlreadySettled`, or `Claimed` unless forced.

        With `expected`, it is forced only from that analyst.
        """
        return await self._watcher.change(casework.claim, id, analyst, force, expected)

    async def release(self, id: str, analyst: str) -> None:
        """Ends the analyst's own lease, if they have one."""
        await self._watcher.change(casework.release, id, analyst)

    async def claim_next(
        self, analyst: str, where: Filter = _ANY, *, skip: str | None = None
    ) -> str | None:
        """Claims the first open case that nobody else has, and returns its id; None if none.

        `skip` is the case that the analyst is leaving. If it is still open it is released, and
        the search goes on from its place in the queue, wrapping round at the end.
        """
        where = listing.limited(where, self._routes)
        return await self._watcher.change(casework.claim_next, analyst, where, skip)

    async def resolve(
        self,
        id: str,
        resolution: Resolution,
        analyst: str,
        *,
        label: Label | None = None,
        force: bool = False,
    ) -> CaseSummary:
        """Settles a case. Raises `AlreadySettled`, or `Claimed` unless forced.

        Unless the label says otherwise, the primary is labelled correct if it, or its equal,
        is served. What an analyst wrote must fit the request's schema.
        """
        corrections.check_shape(resolution)
        served = None
        if resolution.written:
            case = await self._database.read(casework.read_case, id)
            if case.status is Status.OPEN:
                served, checks = await asyncio.to_thread(
                    corrections.read_correction, case, resolution
                )
                await self._schemas.require(checks)
        return await self._watcher.change(
            casework.resolve, id, resolution, analyst, label or Label(), force, served
        )

    async def resolve_storm(
        self,
        storm: str,
        decision: Decision,
        analyst: str,
        *,
        where: Filter = _ANY,
        before: float | None = None,
    ) -> int:
        """Approves or rejects a storm's open cases, but for those that others have claimed.

        Give the filter of the row that the analyst saw, and as `before` the time when they saw
        it, so that later cases stay open. Returns how many were settled.
        """
        if decision is Decision.REPLACE:
            raise Invalid("a storm can be approved or rejected; replace is for one case")
        if not storm or where.is_search:
            raise Invalid("name a storm, and give no search, field, action, decision or time")
        if where.status not in (None, Status.OPEN):
            raise Invalid("only open cases can be settled")
        where = listing.limited(replace(where, storm=storm, group=None), self._routes)
        cutoff = before or time.time()
        return await self._batches(
            lambda ch: casework.resolve_storm(ch, where, decision, analyst, cutoff)
        )

    async def label(self, id: str, label: Label, analyst: str) -> LabelledRecord:
        """Labels a case, open or not, or any other scored request. Parts left out are kept."""
        await self.record(id)
        await self._watcher.change(casework.label, id, label, analyst)
        return await self.record(id)

    async def delete(self, id: str, analyst: str) -> None:
        """Erases a case's text. Its record and log entries stay; a hold takes its default."""
        await self._watcher.change(casework.delete, id, analyst)
        with suppress(sa.exc.SQLAlchemyError):
            await asyncio.to_thread(maintenance.flush_log, self._database.engine)

    async def record(self, id: str) -> LabelledRecord:
        with suppress(NotFound):
            return await self._database.read(labels.read_record, id)
        await self._flush_records()
        return await self._database.read(labels.read_record, id)

    async def records(self, group: str, *, limit: int = 50) -> tuple[LabelledRecord, ...]:
        """The latest records of one `x-sentinel-group`, newest first."""
        await self._flush_records()
        return await self._database.read(
            labels.read_group, self._context, group, limit, self._routes
        )

    async def log(
        self, case_id: str | None = None, *, cursor: str | None = None, limit: int = 50
    ) -> Page[LogEntry]:
        """The decision log, newest first."""
        return await self._database.read(labels.read_log, case_id, cursor, limit, self._routes)

    async def backlog(self) -> tuple[RouteBacklog, ...]:
        """One entry for each route that has ever had a case. It is cheap enough for every page."""
        found = await self._database.read(read_backlog)
        return tuple(one for one in found if self._routes is None or one.route in self._routes)

    async def overview(
        self, hours: int = 24, route: str | None = None, model: str | None = None
    ) -> Overview:
        await self._flush_records()
        with suppress(StoreUnavailable):
            await self._records.flush_counts()
        return await self._database.read(read_overview, hours, route, model)

    async def set_switch(
        self,
        relay_only: bool,
        analyst: str,
        *,
        holds_choice: HoldsChoice = "default",
        expected: float | UnsetType | None = UNSET,
    ) -> int:
        """Turns plain relay on or off for every replica. Returns how many holds it settled.

        `expected` is the `at` of the switch as the caller saw it. Any other raises `Changed`.
        """
        choice = holds_choice if relay_only else None
        switch = Switch(relay_only=relay_only, holds=choice, analyst=analyst)

        def throw(change: CaseTransaction) -> int:
            if expected is not UNSET and expected != change.switch.at:
                raise Changed(_last_thrown(change))
            holds.throw_switch(change, switch)
            return holds.settle_switched(change)

        settled = await self._watcher.change(throw)
        log.warning("switch_set", relay_only=relay_only, holds=choice, analyst=analyst)
        return settled + await self._batches(holds.settle_switched)

    async def notifications(
        self,
        status: Literal["pending", "dead"] | None = None,
        *,
        cursor: str | None = None,
        limit: int = 50,
    ) -> Page[Notification]:
        """What has not been delivered, newest first."""
        return await self._database.read(outbox.read, status, cursor, limit)

    async def targets(self) -> tuple[TargetStatus, ...]:
        names = [target.name for target in self._context.options.notify]
        return await self._database.read(outbox.read_targets, names)

    async def retry_notifications(
        self,
        id: int | None = None,
        *,
        status: Literal["pending", "dead"] = "dead",
        target: str | None = None,
    ) -> int:
        """Sends one notification of this status now, or up to 10,000 of them. Returns how many."""
        retried = await self._database.write(outbox.retry, status, id, target)
        if id is not None and not retried:
            kind = "dead letter" if status == "dead" else "pending notification"
            raise NotFound(f"no {kind} has this id")
        return retried

    async def _flush_records(self) -> None:
        with suppress(StoreUnavailable):  # A full disk can still be read.
            await self._records.flush()

    async def _batches(self, work: Callable[[CaseTransaction], int]) -> int:
        total = 0
        while True:
            total += (done := await self._watcher.change(work))
            if done < BATCH:
                return total


def _last_thrown(change: CaseTransaction) -> str:
    switch = change.switch
    if switch.at is None:
        return "the switch has never been set, and Sentinel is on"
    state, ago = "off" if switch.relay_only else "on", duration(change.now - switch.at)
    return (
        f"the switch has been set meanwhile: {switch.analyst} switched Sentinel {state} {ago} ago"
    )
