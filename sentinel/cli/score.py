"""`sentinel score`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
import uvloop
from msgspec import structs

from sentinel.cli import flags
from sentinel.cli.lines import read_lines
from sentinel.domain.verdict import Criteria
from sentinel.engine.check import check
from sentinel.engine.recorded import RecordedSource, read_recording, write_result
from sentinel.models import ModelOptions, ScorerProcess
from sentinel.telemetry.logs import json_logs
from sentinel.wire.document import WireError, encode

# No client is waiting, so only a scorer that has hung should time out.
_TIMEOUT = 120.0


def score(
    file: Annotated[
        Path, typer.Argument(help="Recorded answers: JSON Lines, plain or gzipped; - for stdin.")
    ],
    samples: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Read only the first N choices.")
    ] = None,
    adaptive: Annotated[
        bool, typer.Option("--adaptive", help="Stop early where the verdict is settled.")
    ] = False,
    threshold: flags.Threshold = None,
    config: flags.Config = None,
    route: Annotated[
        str, typer.Option(metavar="NAME", help="Judge by this route's fields and threshold.")
    ] = "default",
) -> None:
    """Score recorded answers, one JSON line out for each line in.

    A bad line is reported on standard error and skipped, and the exit status is then 1.
    """
    from sentinel.settings import load_settings  # slow to import, and `--help` does not need it

    settings = load_settings({"threshold": threshold}, config)
    criteria = structs.replace(settings.route(route).criteria, adaptive=adaptive)
    if threshold is not None:
        criteria = structs.replace(criteria, threshold=settings.threshold)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    with json_logs("warning"):
        bad_lines = uvloop.run(_score_file(file, samples, criteria, settings.models))
    raise typer.Exit(1 if bad_lines else 0)


async def _score_file(
    file: Path, samples: int | None, criteria: Criteria, models: ModelOptions
) -> int:
    scorer, started, bad_lines = ScorerProcess(models), False, 0
    try:
        for number, row in read_lines(file, "Scoring"):
            try:
                if isinstance(row, WireError):
                    raise row
                recording = read_recording(row, samples)
            except WireError as error:
                bad_lines += 1
                print(f"sentinel: {file}, line {number}: {error}", file=sys.stderr)
                continue
            if not started:  # a missing or unreadable file is reported without this wait
                await scorer.start()
                started = True
            primary, *others = recording.answers
            result = await check(
                recording.question,
                primary,
                RecordedSource(others),
                structs.replace(criteria, samples=len(recording.answers)),
                scorer,
                timeout=_TIMEOUT,
            )
            print(encode(write_result(recording, result)).decode(), flush=True)
    finally:
        await scorer.close()
    return bad_lines
