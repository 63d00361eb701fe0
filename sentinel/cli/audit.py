"""`sentinel audit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sentinel.cli import flags
from sentinel.domain.errors import SentinelError
from sentinel.startup import LIBRARIES, waiting_for
from sentinel.wire import CHAT, DIALECTS

MAX_CONCURRENCY = 512


def _number(text: str, low: int, high: int | None = None) -> Any:
    return typer.Option(metavar="N", min=low, max=high, help=text)


def audit(
    name: Annotated[
        str | None,
        typer.Argument(metavar="NAME", help="A built-in audit, or a YAML file. None lists them."),
    ] = None,
    upstream: flags.Upstream = None,
    api: Annotated[
        str, typer.Option(metavar="NAME", help=f"The API to call: {', '.join(sorted(DIALECTS))}.")
    ] = CHAT.name,
    model: Annotated[
        list[str] | None,
        flags.setting("[NAME=]MODEL[@URL]", "A model to audit. Repeat it to compare models."),
    ] = None,
    output: Annotated[
        Path | None, flags.setting("DIR", "For the reports. [default: sentinel-audits/NAME]")
    ] = None,
    data: Annotated[
        list[Path] | None, flags.setting("FILE", "Your own cases: CSV or JSON Lines. Repeatable.")
    ] = None,
    cases: Annotated[int | None, _number("How many cases to use.", 1, 1_000_000)] = None,
    samples: Annotated[
        int | None, _number("Answers for each case under each condition.", 1, 1000)
    ] = None,
    set_: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="An option of the audit. Repeatable."),
    ] = None,
    judge: Annotated[
        str | None,
        flags.setting("MODEL[@URL]", "For audits that need a judge. [default: the first model]"),
    ] = None,
    fail_if: Annotated[
        list[str] | None,
        flags.setting("RULE", "Exit with 1 if this holds, as in 'gap > 0.02'. Repeatable."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count the calls and tokens, and make no call.")
    ] = False,
    describe: Annotated[
        bool, typer.Option("--describe", help="Show the audit's data, options and figures.")
    ] = False,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Discard the answers in the folder, and ask again.")
    ] = False,
    concurrency: Annotated[
        int, _number("The most calls in flight to one upstream.", 1, MAX_CONCURRENCY)
    ] = 8,
    temperature: Annotated[
        float | None, flags.setting("X", "For the audited models. [default: the upstream's]")
    ] = None,
    max_tokens: Annotated[
        int | None, _number("For every answer, in place of the audit's own limits.", 1, 1_000_000)
    ] = None,
    seed: Annotated[int, _number("Chooses the cases, and the calls' seeds.", 0, 2**31)] = 0,
    push: Annotated[
        str | None, flags.setting("URL", "A Prometheus Pushgateway for the gauges.")
    ] = None,
    config: flags.Config = None,
    route: Annotated[
        str, typer.Option(metavar="NAME", help="Take the upstream, key and fields of this route.")
    ] = "default",
) -> None:
    """Test whether a model stays the same when something that should not matter changes.

    Writes report.json and report.html. Run the same command again to resume: no answer in the
    folder is paid for twice. The exit status is 1 if a --fail-if rule holds, and 2 on an error.
    """
    given = dict(locals())
    with waiting_for(LIBRARIES):
        from sentinel.app.audit.job import AuditFlags
        from sentinel.app.audit.running import run_command

    if temperature is not None and not 0 <= temperature <= 2:
        raise SentinelError("--temperature: should be from 0 to 2")
    raise typer.Exit(run_command(AuditFlags(**given)))
