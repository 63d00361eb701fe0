"""`sentinel serve`."""

from typing import Annotated

import uvloop

from sentinel.cli import flags
from sentinel.cli.flags import setting


def serve(
    upstream: flags.Upstream = None,
    host: Annotated[str | None, setting("ADDRESS", "[default: 127.0.0.1]")] = None,
    port: Annotated[str | None, setting("N", "For clients. [default: 8080]")] = None,
    admin_port: Annotated[
        str | None, setting("N", "For the console, its API and metrics. [default: 8081]")
    ] = None,
    data_dir: flags.DataDir = None,
    database_url: flags.DatabaseUrl = None,
    mode: Annotated[
        str | None, setting("observe|enforce", "Score after or before replying. [default: observe]")
    ] = None,
    samples: Annotated[
        str | None, setting("N", "Answers to compare, the client's own included. [default: 5]")
    ] = None,
    sample_rate: Annotated[
        str | None, setting("SHARE", "The share of requests to score. [default: 1.0]")
    ] = None,
    threshold: flags.Threshold = None,
    on_inconsistent: Annotated[
        str | None,
        setting(
            "ACTION", "flag, block, majority, reroute or hold, or several: a,b [default: flag]"
        ),
    ] = None,
    on_unscored: Annotated[
        str | None, setting("pass|block|hold", "Required where requests are blocked or held.")
    ] = None,
    precedents: Annotated[
        str | None,
        setting("true|FILE", "Doubt what labels, and a file's labelled rows, speak against."),
    ] = None,
    config: flags.Config = None,
) -> None:
    """Run the proxy in front of an LLM."""
    given = {name: value for name, value in locals().items() if name != "config"}

    from sentinel.app.service import run_service
    from sentinel.inbound.loop import CountingLoop

    uvloop.run(run_service(given, config), loop_factory=CountingLoop)
