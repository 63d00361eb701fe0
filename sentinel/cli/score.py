"""`sentinel score`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
import uvloop
from msgspec import structs

from sentinel.calibration.profiles import identified
from sentinel.calibration.staleness import fits_scorer, versioned
from sentinel.cli import flags
from sentinel.domain.profile import FittedFor, Profile
from sentinel.domain.verdict import Criteria
from sentinel.engine.provenance import scorer_id
from sentinel.files.lines import read_lines
from sentinel.models import ModelOptions
from sentinel.offline.recorded import read_recording, write_result
from sentinel.offline.scoring import judging, load_profile
from sentinel.wire.document import WireError, encode

_STALE = (
    "sentinel: the profile is stale: it was fitted for the scorer {}, and this is {} "
    "(its version, a digest of its models and `fields`, and the number of answers)"
)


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
    profile: Annotated[
        Path | None, flags.setting("FILE", "Judge by this profile, and add each row's `risk`.")
    ] = None,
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
    fitted = load_profile(profile) if profile else None
    if threshold is not None:
        criteria = structs.replace(criteria, threshold=settings.threshold)
        # With another threshold it is another profile, which promises nothing.
        fitted = fitted and identified(
            structs.replace(fitted, threshold=settings.threshold, promise=None)
        )
    if fitted and fitted.promise and not fitted.promise.met:
        print(f"sentinel: {profile} did not meet the goal that it was fitted for", file=sys.stderr)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    bad_lines = uvloop.run(_score_file(file, samples, criteria, settings.models, fitted))
    raise typer.Exit(1 if bad_lines else 0)


async def _score_file(
    file: Path,
    samples: int | None,
    criteria: Criteria,
    models: ModelOptions,
    profile: Profile | None,
) -> int:
    bad_lines, known = 0, profile.fitted_for if profile else FittedFor()
    async with judging(models) as judge:
        for number, row in read_lines(file, "Scoring"):
            try:
                if isinstance(row, WireError):
                    raise row
                recording = read_recording(row, samples)
            except WireError as error:
                bad_lines += 1
                print(f"sentinel: {file}, line {number}: {error}", file=sys.stderr)
                continue
            drawn = structs.replace(criteria, samples=len(recording.answers))
            if not fits_scorer(known, scorer := scorer_id(models, drawn)):
                print(_STALE.format(versioned(known.scorers[0]), scorer), file=sys.stderr)
                known = FittedFor()
            result = await judge(recording, criteria, profile)
            print(encode(write_result(recording, result)).decode(), flush=True)
    return bad_lines
