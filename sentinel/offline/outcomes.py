"""The work of `sentinel outcomes`. It is on the database, so it needs no running server."""

import sys
from pathlib import Path

from sentinel.offline.profiles import operator
from sentinel.review.direct import DirectStore
from sentinel.review.outcomes import wording
from sentinel.review.outcomes.files import Layout, read_outcomes
from sentinel.review.outcomes.importing import import_outcomes
from sentinel.review.outcomes.reports import OutcomeReport


def run(store: DirectStore, file: Path, layout: Layout, *, new_values: bool, dry_run: bool) -> bool:
    """Whether every row was used."""
    report = OutcomeReport()
    outcomes = read_outcomes(file, layout, report)
    with store.session() as session:
        import_outcomes(
            *(session, session.context, outcomes, operator(), report),
            new_values=new_values,
            dry_run=dry_run,
        )
    print(wording.headline(report, dry_run=dry_run))
    for line in wording.fields(report):
        print(f"  {line}")
    for message, lines in report.listed_problems():
        print(f"{file}, {wording.lines(lines)}: {message}", file=sys.stderr)
    for name in report.unknown:
        print(f"{file}: no record has the group or id {name!r}", file=sys.stderr)
    return not (report.problems or report.unknown)
