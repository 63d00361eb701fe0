"""The access log, and the sessions that were signed out. Every replica shares both."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

import msgspec
import sqlalchemy as sa
import structlog
from cachetools import TTLCache

from sentinel.review.cases.transaction import CaseTransaction
from sentinel.review.cases.watcher import Watcher
from sentinel.review.errors import StoreUnavailable
from sentinel.review.store.connections import upsert
from sentinel.review.store.context import StoreContext
from sentinel.review.store.database import Database
from sentinel.review.store.paging import newest_page
from sentinel.review.store.routes import Routes, on_routes
from sentinel.review.store.tables import IS_OPEN, accesses, cases, sign_outs
from sentinel.review.views import Page

log = structlog.get_logger()

Act = Literal["read", "export", "settings", "sign_in", "sign_out"]

SETTINGS = "(settings)"
"""The `analyst` of a change to the settings: Sentinel cannot know who edited them."""
REREAD_SECONDS = 900
"""An open page fetches its case again and again. Within this time that counts as one reading."""


class AccessEntry(msgspec.Struct, frozen=True, kw_only=True):
    at: float
    analyst: str
    act: str
    case_id: str | None = None
    route: str | None = None
    detail: str | None = None
    """The names of the settings that changed, what was exported, or the roles at a sign-in."""


class AccessStore:
    """Get it from `Review.access`."""

    def __init__(self, database: Database, context: StoreContext, watcher: Watcher) -> None:
        self._database, self._context, self._watcher = database, context, watcher
        self._read: TTLCache[tuple[str, str | None], bool] = TTLCache(10_000, REREAD_SECONDS)

    async def add(
        self,
        analyst: str,
        act: Act,
        *,
        case_id: str | None = None,
        route: str | None = None,
        detail: str | None = None,
    ) -> None:
        """It never raises: with a full disk cases stay readable, and the process's log has it."""
        if act == "read" and (analyst, case_id) in self._read:
            return
        facts = {"case_id": case_id, "route": route, "detail": detail}
        log.info("access", analyst=analyst, act=act, **facts)
        with suppress(StoreUnavailable):
            self._database.require_up()
            await self._database.write(add_entry, analyst, act, **facts)
            if act == "read":
                self._read[analyst, case_id] = True

    async def note_settings(self, values: Mapping[str, str]) -> None:
        """Logs the names whose values differ from those last noted, by any replica or start."""
        digests = {name: self._context.digest(f"{name} {text}") for name, text in values.items()}
        with suppress(StoreUnavailable):  # The next reload or start then finds the difference.
            self._database.require_up()
            if changed := await self._watcher.change(_note_settings, digests):
                log.info("access", analyst=SETTINGS, act="settings", detail=changed)

    async def entries(
        self,
        *,
        analyst: str | None = None,
        act: Act | None = None,
        case_id: str | None = None,
        routes: Routes = None,
        cursor: str | None = None,
        limit: int = 50,
    ) -> Page[AccessEntry]:
        """Newest first."""
        wanted = {"analyst": analyst, "act": act, "case_id": case_id}
        query = sa.select(accesses).filter_by(**{k: v for k, v in wanted.items() if v})
        query = query.where(*on_routes(accesses, routes))
        return await self._database.read(newest_page, query, AccessEntry, cursor, limit)

    async def sign_out(self, analyst: str, session: str | None, until: float) -> None:
        """Refuses the session until it would have ended anyway, and frees the analyst's claims."""
        await self._watcher.change(_sign_out, analyst, session, until)
        await self.add(analyst, "sign_out")

    async def is_signed_out(self, session: str) -> bool:
        query = sa.select(sa.exists().where(sign_outs.c.session == session))
        return bool(await self._database.read(lambda connection: connection.scalar(query)))


def add_entry(connection: sa.Connection, /, analyst: str, act: Act, **facts: str | None) -> None:
    connection.execute(accesses.insert().values(at=time.time(), analyst=analyst, act=act, **facts))


def _note_settings(change: CaseTransaction, digests: dict[str, str]) -> str:
    latest = sa.select(accesses.c.digests).where(accesses.c.act == "settings")
    stored = change.connection.scalar(latest.order_by(accesses.c.seq.desc()).limit(1))
    before = msgspec.json.decode(stored or "{}")
    changed = ", ".join(sorted(n for n in before | digests if before.get(n) != digests.get(n)))
    if changed:
        encoded = msgspec.json.encode(digests).decode()
        add_entry(change.connection, SETTINGS, "settings", detail=changed, digests=encoded)
    return changed


def _sign_out(change: CaseTransaction, analyst: str, session: str | None, until: float) -> None:
    connection = change.connection
    connection.execute(sign_outs.delete().where(sign_outs.c.until < change.now))
    if session:
        ended = upsert(connection, sign_outs).values(session=session, until=until)
        connection.execute(ended.on_conflict_do_nothing())
    theirs = cases.update().where(IS_OPEN, cases.c.claimed_by == analyst)
    if connection.execute(theirs.values(claimed_by=None, claimed_until=None)).rowcount:
        change.touched = True
