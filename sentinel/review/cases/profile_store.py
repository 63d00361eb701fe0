"""A replica's view of the profiles and of what the labels say, kept fresh by a poll."""

import time
from collections.abc import Mapping

import sqlalchemy as sa
import structlog

from sentinel.domain.profile import Profile
from sentinel.review.cases import profiles
from sentinel.review.cases.profiles import StoredProfile
from sentinel.review.cases.reviewed import Rates, read_rates
from sentinel.review.cases.watcher import Watcher
from sentinel.review.errors import Invalid
from sentinel.review.store.database import Database
from sentinel.review.store.tables import backlog, decisions
from sentinel.review.store.tally import HOUR

log = structlog.get_logger()


class ProfileStore:
    """Get it from `Review.profile_store`. Its calls raise what the `CaseService`'s do.

    While the database is down, `active` and `rates` stay as they were last seen.
    """

    def __init__(self, database: Database, watcher: Watcher) -> None:
        self._database, self._watcher = database, watcher
        self._ids: dict[str, str] = {}
        self._polls = self._applied = 0
        self._counted: tuple[object, ...] = ()
        self.active: Mapping[str, Profile] = {}
        """By route."""
        self.rates: Mapping[str, Rates] = {}

    async def poll(self) -> None:
        self._polls = number = self._polls + 1
        ids = await self._database.read(profiles.active_ids)
        if ids == self._ids:
            self._applied = max(self._applied, number)
            return
        active = {}
        for route, id in ids.items():
            try:
                active[route] = await self.profile(id)
            except Invalid as error:
                log.error("profile_unreadable", route=route, cause=str(error))
                active |= {route: self.active[route]} if route in self.active else {}
        if number > self._applied:  # A poll that began later may have ended sooner.
            self._applied, self._ids, self.active = number, ids, active
            log.info("profiles_in_force", profiles={r: one.id for r, one in active.items()})

    async def count(self) -> None:
        """Reads the labels again only if there is a new one, a new profile or a new hour."""
        ids, counted = self._ids, self._counted

        def read(connection: sa.Connection) -> tuple[tuple[object, ...], dict[str, Rates] | None]:
            last = connection.scalar(sa.select(sa.func.max(decisions.c.seq)))
            if (now := (last, ids, time.time() // HOUR)) == counted:
                return now, None
            routes = {*connection.scalars(sa.select(backlog.c.route)), *ids}
            return now, {route: read_rates(connection, route, ids.get(route)) for route in routes}

        self._counted, rates = await self._database.read(read)
        self.rates = self.rates if rates is None else rates

    async def profile(self, id: str) -> Profile:
        return await self._database.read(lambda c: profiles.read_one(c, id))

    async def profiles(self) -> list[StoredProfile]:
        return await self._database.read(profiles.read_all)

    async def save(self, profile: Profile) -> None:
        await self._watcher.change(lambda change: profiles.save(change, profile))

    async def activate(self, profile: Profile, analyst: str) -> None:
        """In force here on return, and on the other replicas within a second."""
        await self._watcher.change(lambda change: profiles.activate(change, profile, analyst))
        await self.poll()

    async def roll_back(self, route: str, analyst: str) -> str | None:
        active = await self._watcher.change(lambda ch: profiles.roll_back(ch, route, analyst))
        await self.poll()
        return active
