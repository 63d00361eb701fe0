"""`sentinel profiles`."""

from typing import Annotated

import typer

from sentinel.cli import flags

profiles = typer.Typer(no_args_is_help=True, help="List, activate and roll back profiles.")


@profiles.command("list")
def list_profiles(
    data_dir: flags.DataDir = None,
    database_url: flags.DatabaseUrl = None,
    config: flags.Config = None,
) -> None:
    """Show the stored profiles, newest first. A star marks a route's active one."""
    from sentinel.offline.profiles import print_all

    print_all(flags.store(data_dir, database_url, config))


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
    from sentinel.offline.profiles import activate

    activate(flags.store(data_dir, database_url, config), profile, route)


@profiles.command()
def rollback(
    route: Annotated[str, typer.Option(metavar="NAME")] = "default",
    data_dir: flags.DataDir = None,
    database_url: flags.DatabaseUrl = None,
    config: flags.Config = None,
) -> None:
    """Go back to the profile that was active before, or else to the route's own settings."""
    from sentinel.offline.profiles import roll_back

    roll_back(flags.store(data_dir, database_url, config), route)
