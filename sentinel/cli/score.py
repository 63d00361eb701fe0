"""`sentinel score`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
import uvloop
from msgspec import structs

from sentinel.cli import flags
from sentinel.startup import LIBRARIES, waiting_for


def score(
    file: Annotated[
        Path, typer.Argument(help="Recorded answers: JSON Lines or a JSON array; - for stdin.")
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
    precedents: Annotated[
        Path | None,
        flags.setting("FILE", "Doubt an answer that these labelled rows speak against."),
    ] = None,
    keep_labels: Annotated[
        bool, typer.Option("--keep-labels", help="Copy each row's other keys into its result.")
    ] = False,
    threshold: flags.Threshold = None,
    config: flags.Config = None,
    route: Annotated[
        str, typer.Option(metavar="NAME", help="Judge by this route's fields and threshold.")
    ] = "default",
) -> None:
    """Score recorded answers, one JSON line out for each line in.

    Standard error gets a summary. A bad line is reported there and skipped, and the exit status
    is then 1.
    """
    with waiting_for(LIBRARIES):
        from sentinel.offline.precedents import load_precedents
        from sentinel.offline.scoring import judging_profile, score_file
        from sentinel.settings import load_settings

    settings = load_settings({"threshold": threshold}, config)
    criteria = structs.replace(settings.route(route).criteria, adaptive=adaptive)
    if threshold is not None:
        criteria = structs.replace(criteria, threshold=settings.threshold)
    asked = None if threshold is None else criteria.threshold
    fitted = judging_profile(profile, asked) if profile else None
    known = load_precedents(precedents, criteria.fields, file) if precedents else None
    if known is None and settings.route(route).precedents:
        print("sentinel: the route's precedents are not used; give --precedents", file=sys.stderr)
    bad_lines = uvloop.run(
        score_file(file, samples, criteria, settings.models, fitted, known, keep_labels=keep_labels)
    )
    raise typer.Exit(1 if bad_lines else 0)
