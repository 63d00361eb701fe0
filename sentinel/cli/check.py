"""`sentinel check`."""

from typing import Annotated

import typer
import uvloop

from sentinel.cli import flags
from sentinel.cli.flags import setting


def check(
    upstream: flags.Upstream = None,
    model: Annotated[
        str | None,
        setting("NAME", "The model to probe. [default: the route's, or the first one listed]"),
    ] = None,
    path: Annotated[
        str | None,
        typer.Option(
            "--path",
            metavar="PATH",
            show_default=False,
            help="The path that clients call, which also names the API: /v1/responses, "
            "/v1/messages, ... [default: the route's, or /v1/chat/completions]",
        ),
    ] = None,
    max_tokens: Annotated[
        int, typer.Option(metavar="N", min=1, help="The most output tokens of one answer.")
    ] = 16,
    settings_only: Annotated[
        bool, typer.Option("--settings-only", help="Check the settings, and call nothing.")
    ] = False,
    config: flags.Config = None,
) -> None:
    """Check the settings, and find out what each upstream supports.

    Exits with 0 when all is usable, 1 when an upstream fails, and 2 for bad settings.
    """
    from sentinel.app.check import ProbeOptions, describe_routes, probe_routes
    from sentinel.app.reload import load_serving_settings
    from sentinel.settings.rules import load_rulebooks

    options = ProbeOptions(model, path, max_tokens)
    settings = load_serving_settings({"upstream": upstream}, config)
    routes = settings.all_routes
    print(*describe_routes(routes, load_rulebooks(routes, settings.models)), sep="\n", flush=True)
    if not settings_only and not uvloop.run(probe_routes(routes, options)):
        raise typer.Exit(1)
