"""Stored profiles, and a replica's view of them and of what the labels say, kept fresh by a poll.

A route's activations are a stack: the top is in force, and a rollback pops it.
"""

import time
from collections.abc import Callable, Mapping

import sqlalchemy as sa
import structlog
from msgspec import UNSET, Struct, UnsetType, structs

from sentinel.calibration.profiles import BadProfile, read_profile, write_profile
from sentinel.domain.profile import Profile
from sentinel.review.cases.reviewed import Rates, read_rates
from sentinel.review.cases.transaction import CaseTransaction
from sentinel.review.cases.watcher import Watcher
from sentinel.review.errors import Changed, Invalid, NotFound
from sentinel.review.store.connections import upsert
from sentinel.review.store.counts import HOUR
from sentinel.review.store.database import Database
from sentinel.review.store.tables import backlog, decisions, profiles
from sentinel.text.formats import duration

Expected = str | None | UnsetType
"""The id of the profile that the caller takes to be active; None for the route's settings."""

_LISTED = 200

log = structlog.get_logger()


class StoredProfile(Struct, frozen=True):
    profile: Profile
    active: bool


def save(change: CaseTransaction, profile: Profile) -> None:
    row = {"id": profile.id, "route": profile.route, "stored_at": change.now}
    insert = upsert(change.connection, profiles).on_conflict_do_nothing()
    change.connection.execute(insert, row | {"data": write_profile(profile).decode()})


def activate(
    change: CaseTransaction, profile: Profile, analyst: str, expected: Expected = UNSET
) -> None:
    """Stores it too, if it is new."""
    _expect(change, profile.route, expected)
    save(change, profile)
    top = change.connection.scalar(sa.select(sa.func.max(profiles.c.place))) or 0
    change.connection.execute(
        profiles.update().where(profiles.c.id == profile.id).values(place=top + 1, watch=None)
    )
    change.log(analyst, "activate", [{"route": profile.route, "profile": profile.id}])


def roll_back(
    change: CaseTransaction, route: str, analyst: str, expected: Expected = UNSET
) -> str | None:
    """Returns the id of the profile that is then active."""
    _expect(change, route, expected)
    if (id := active_ids(change.connection).get(route)) is None:
        raise Invalid(f"the route {route} has no active profile to roll back")
    change.connection.execute(profiles.update().where(profiles.c.id == id).values(place=None))
    change.log(analyst, "rollback", [{"route": route, "profile": id}])
    return active_ids(change.connection).get(route)


def _expect(change: CaseTransaction, route: str, expected: Expected) -> None:
    if expected is UNSET or (active := active_ids(change.connection).get(route)) == expected:
        return
    changes = sa.select(decisions).where(decisions.c.route == route, decisions.c.profile != "")
    who = "".join(
        f"; {last['analyst']} {'rolled back' if last['act'] == 'rollback' else 'activated'} "
        f"{last['profile']} {duration(change.now - last['at'])} ago"
        for last in change.rows(changes.order_by(decisions.c.seq.desc()).limit(1))
    )
    now = f"the profile {active}" if active else "its settings"
    raise Changed(f"the route {route[:64]} has changed meanwhile, and now runs on {now}{who}")


def _read_watches(connection: sa.Connection, ids: list[str]) -> dict[str, str]:
    query = sa.select(profiles.c.id, profiles.c.watch).where(profiles.c.id.in_(ids))
    return {row.id: row.watch for row in connection.execute(query) if row.watch}


def _write_watches(connection: sa.Connection, watches: Mapping[str, str]) -> None:
    for id, watch in sorted(watches.items()):
        connection.execute(profiles.update().where(profiles.c.id == id).values(watch=watch))


def active_ids(connection: sa.Connection) -> dict[str, str]:
    """By route."""
    stacked = sa.select(profiles.c.route, profiles.c.id).where(profiles.c.place.is_not(None))
    return {row.route: row.id for row in connection.execute(stacked.order_by(profiles.c.place))}


def read_one(connection: sa.Connection, id: str) -> Profile:
    data = connection.scalar(sa.select(profiles.c.data).where(profiles.c.id == id))
    if data is None:
        raise NotFound("no stored profile has this id")
    try:
        # Under its stored id, which a field added since would otherwise change.
        return structs.replace(read_profile(data), id=id)
    except BadProfile as error:  # A newer release stored it.
        raise Invalid(f"{id}: {error}") from None


def read_all(connection: sa.Connection) -> list[StoredProfile]:
    """The active ones and the latest others, newest first."""
    active = list(active_ids(connection).values())
    latest = sa.select(profiles.c.id).order_by(profiles.c.stored_at.desc()).limit(_LISTED)
    found = []
    for id in dict.fromkeys([*connection.scalars(latest), *active]):
        try:
            found.append(StoredProfile(read_one(connection, id), id in active))
        except Invalid:
            continue
    return found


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
        self.watches: dict[str, str] = {}
        """By profile: what its tests for staleness and drift had seen when last stored."""
        self.watching: Callable[[], Mapping[str, str]] = dict
        """Gives the same as it is now. The store does not look inside."""

    async def poll(self) -> None:
        self._polls = number = self._polls + 1
        ids = await self._database.read(active_ids)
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
        watches = await self._database.read(_read_watches, list(ids.values()))
        if number > self._applied:  # A poll that began later may have ended sooner.
            self.watches = watches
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

    async def save_watches(self) -> None:
        """Only a replica that has seen something new writes, so an idle one erases nothing."""
        if new := {id: one for id, one in self.watching().items() if self.watches.get(id) != one}:
            self._database.require_up()
            await self._database.write(_write_watches, new)
            self.watches |= new

    async def profile(self, id: str) -> Profile:
        return await self._database.read(read_one, id)

    async def profiles(self) -> list[StoredProfile]:
        return await self._database.read(read_all)

    async def save(self, profile: Profile) -> None:
        await self._watcher.change(save, profile)

    async def activate(self, profile: Profile, analyst: str, expected: Expected = UNSET) -> None:
        """In force here on return, and on the other replicas within a second."""
        await self._watcher.change(activate, profile, analyst, expected)
        await self.poll()

    async def roll_back(self, route: str, analyst: str, expected: Expected = UNSET) -> str | None:
        active = await self._watcher.change(roll_back, route, analyst, expected)
        await self.poll()
        return active
