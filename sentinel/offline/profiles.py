"""The work of `sentinel profiles`. It is on the database, so every replica follows in a second."""

import getpass
from contextlib import suppress
from pathlib import Path

from sentinel.calibration import wording
from sentinel.calibration.profiles import for_route
from sentinel.offline.scoring import load_profile
from sentinel.review.cases import profiles
from sentinel.review.direct import DirectStore


def operator() -> str:
    """Who the decision log says did it."""
    with suppress(OSError, KeyError):
        return f"{getpass.getuser()} (command line)"
    return "command line"


def print_all(store: DirectStore) -> None:
    found = store.read(profiles.read_all)
    for stored in found:
        profile = stored.profile
        cells = profile.id, profile.route, profile.created_at[:10], wording.headline(profile)
        print("*" if stored.active else " ", "  ".join(cells))
    if not found:
        print("There are no profiles. `sentinel calibrate` makes one.")


def activate(store: DirectStore, file_or_id: str, route: str | None) -> None:
    if file_or_id.isalnum() and not Path(file_or_id).exists():
        found = store.read(lambda connection: profiles.read_one(connection, file_or_id))
    else:
        found = load_profile(Path(file_or_id))
    chosen = for_route(found, route or found.route)
    store.change(lambda change: profiles.activate(change, chosen, operator()))
    print(f"The profile {chosen.id} is active on the route {chosen.route}.")
    print(*filter(None, (wording.shortfall(chosen), wording.headline(chosen))), sep="\n")


def roll_back(store: DirectStore, route: str) -> None:
    restored = store.change(lambda change: profiles.roll_back(change, route, operator()))
    print(wording.rolled_back(route, restored))
