"""Stored profiles. A route's activations are a stack: the top is in force; a rollback pops it."""

import sqlalchemy as sa
from msgspec import Struct, structs

from sentinel.calibration.profiles import BadProfile, read_profile, write_profile
from sentinel.domain.profile import Profile
from sentinel.review.cases.transaction import CaseTransaction
from sentinel.review.errors import Invalid, NotFound
from sentinel.review.store.connections import upsert
from sentinel.review.store.tables import profiles

_LISTED = 200


class StoredProfile(Struct, frozen=True):
    profile: Profile
    active: bool


def save(change: CaseTransaction, profile: Profile) -> None:
    row = {"id": profile.id, "route": profile.route, "stored_at": change.now}
    insert = upsert(change.connection, profiles).on_conflict_do_nothing()
    change.connection.execute(insert, row | {"data": write_profile(profile).decode()})


def activate(change: CaseTransaction, profile: Profile, analyst: str) -> None:
    """Stores it too, if it is new."""
    save(change, profile)
    top = change.connection.scalar(sa.select(sa.func.max(profiles.c.place))) or 0
    change.connection.execute(
        profiles.update().where(profiles.c.id == profile.id).values(place=top + 1)
    )
    change.log(analyst, "activate", [{"route": profile.route, "profile": profile.id}])


def roll_back(change: CaseTransaction, route: str, analyst: str) -> str | None:
    """Returns the id of the profile that is then active."""
    if (id := active_ids(change.connection).get(route)) is None:
        raise Invalid(f"the route {route} has no active profile to roll back")
    change.connection.execute(profiles.update().where(profiles.c.id == id).values(place=None))
    change.log(analyst, "rollback", [{"route": route, "profile": id}])
    return active_ids(change.connection).get(route)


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
