"""`sentinel profiles`. It works on the database, so every replica follows within a second."""

import getpass
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sentinel.cli import flags

if TYPE_CHECKING:
    from sentinel.review.store.direct import Store

profiles = typer.Typer(no_args_is_help=True, help="List, activate and roll back profiles.")


def operator() -> str:
    """Who the decision log says did it."""
    with suppress(OSError, KeyError):
        return f"{getpass.getuser()} (command line)"
    return "command line"


def _store(data_dir: str | None, database_url: str | None, config: Path | None) -> "Store":
    # Here and below: slow to import, and `--help` does not need them.
    from sentinel.review.store.direct import Store
    from sentinel.settings import load_settings

    settings = load_settings({"data_dir": data_dir, "database_url": database_url}, config)
    return Store(settings.data_dir, settings.database)


@profiles.command("list")
def list_profiles(
    data_dir: flags.DataDir = None,
    database_url: flags.DatabaseUrl = None,
    config: flags.Config = None,
) -> None:
    """Show the stored profiles, newest first. A star marks a route's active one."""
    from sentinel.calibration import wording
    from sentinel.review.cases.profiles import read_all

    found = _store(data_dir, database_url, config).read(read_all)
    for stored in found:
        profile = stored.profile
        cells = profile.id, profile.route, profile.created_at[:10], wording.headline(profile)
        print("*" if stored.active else " ", "  ".join(cells))
    if not found:
        print("There are no profiles. `sentinel calibrate` makes one.")


@profiles.command()
def activate(
    profile: Annotated[str, typer.Argument(help="A profile's file, or a stored profile's id.")],
    route: Annotated[
        str | None, flags.setting("NAME", "[default: the route that it was fitted for]")
    ] = None,
    data_dir: flags.DataDir = None,
    database_url: flags.DatabaseUrl = None,
    config: flags.Config = None,
) -> None:
    """Put a profile in force, without a restart."""
    from sentinel.calibration import wording
    from sentinel.calibration.profiles import for_route
    from sentinel.offline.scoring import load_profile
    from sentinel.review.cases import profiles as profile_store

    store = _store(data_dir, database_url, config)
    if profile.isalnum() and not Path(profile).exists():
        found = store.read(lambda connection: profile_store.read_one(connection, profile))
    else:
        found = load_profile(Path(profile))
    chosen = for_route(found, route or found.route)
    store.change(lambda change: profile_store.activate(change, chosen, operator()))
    print(f"The profile {chosen.id} is active on the route {chosen.route}.")
    print(*filter(None, (wording.shortfall(chosen), wording.headline(chosen))), sep="\n")


@profiles.command()
def rollback(
    route: Annotated[str, typer.Option(metavar="NAME")] = "default",
    data_dir: flags.DataDir = None,
    database_url: flags.DatabaseUrl = None,
    config: flags.Config = None,
) -> None:
    """Go back to the profile that was active before, or else to the route's own settings."""
    from sentinel.calibration import wording
    from sentinel.review.cases.profiles import roll_back

    store = _store(data_dir, database_url, config)
    print(wording.rolled_back(route, store.change(lambda ch: roll_back(ch, route, operator()))))
