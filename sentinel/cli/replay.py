"""`sentinel replay`."""

from pathlib import Path
from typing import Annotated

import typer
import uvloop

from sentinel.cli import flags
from sentinel.cli.export import open_output
from sentinel.domain.errors import SentinelError


def replay(
    model: Annotated[str, typer.Option(metavar="NAME", help="The model to try.")],
    file: Annotated[
        Path | None,
        typer.Argument(
            help="Cases from `sentinel export`. Without it, the store's.", show_default=False
        ),
    ] = None,
    upstream: flags.Upstream = None,
    samples: Annotated[
        int, typer.Option(metavar="N", min=1, max=31, help="Answers a case; the majority counts.")
    ] = 3,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="The latest N cases.")] = 200,
    max_regressed: Annotated[
        float,
        typer.Option(
            metavar="SHARE", min=0, max=1, help="Of the right answers, how many may change."
        ),
    ] = 0.05,
    output: Annotated[
        Path, typer.Option(metavar="DIR", help="For report.json and report.html.")
    ] = Path("replay"),
    route: Annotated[
        str, typer.Option(metavar="NAME", help="Its cases, compared by its fields.")
    ] = "default",
    data_dir: flags.DataDir = None,
    database_url: flags.DatabaseUrl = None,
    config: flags.Config = None,
) -> None:
    """Ask a new model the settled cases, and report what changed.

    The key is the route's `api_key`, or else OPENAI_API_KEY. The exit status is 1 if too many
    right answers changed, and 2 if a case could not be replayed.
    """
    # Slow to import, and `--help` does not need them.
    import msgspec

    from sentinel.calibration import canary, report, wording
    from sentinel.offline.replay import read_canaries, replay_all, target_of
    from sentinel.settings import load_settings

    given = {"data_dir": data_dir, "database_url": database_url, "upstream": upstream}
    settings = load_settings(given, config)
    policy = settings.route(route)
    target = target_of(policy, load_settings({}, config).route(route), upstream)
    canaries, skipped = read_canaries(file, settings, route, limit)
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SentinelError(f"--output: cannot make {output}: {error.strerror}") from None
    cases = uvloop.run(replay_all(canaries, target, model, samples, policy, settings))

    result = canary.summarise(model, cases, skipped, max_regressed)
    page = report.render("replay.html", replay=result, meanings=canary.MEANINGS)
    for name, content in (("json", msgspec.json.encode(result) + b"\n"), ("html", page)):
        with open_output(output / f"report.{name}") as out:
            out.write(content.decode())
    print(wording.replay_headline(result), end="\n\n")
    for outcome, count in result.counts.items():
        print(f"  {outcome:<12}{count:>5}  {canary.MEANINGS[outcome]}")
    if problem := next((case.problem for case in cases if case.problem), None):
        print(f"\nThe first failure: {problem}")
    print(f"\nWrote {output / 'report.html'} and report.json.")
    raise typer.Exit(0 if result.passed else 1 if result.regressed_share > max_regressed else 2)
