"""Gather the rows that `sentinel calibrate` works on, from a file or from the store."""

from collections.abc import Generator, Iterator
from pathlib import Path

import msgspec

from sentinel.calibration.drift import baseline_of
from sentinel.calibration.options import CalibrationOptions
from sentinel.calibration.rows import InputLine, Row, fail, id_of, join
from sentinel.domain.errors import SentinelError
from sentinel.domain.verdict import Criteria
from sentinel.engine.provenance import scorer_id
from sentinel.files.columns import column_name
from sentinel.files.records import BadRow
from sentinel.files.rows import read_rows
from sentinel.models import ModelOptions
from sentinel.offline.ordered import in_order
from sentinel.offline.precedents import FilePrecedents
from sentinel.offline.recorded import read_recording, write_result
from sentinel.offline.scoring import judging
from sentinel.review.cases import reviewed
from sentinel.review.direct import DirectStore
from sentinel.wire.document import WireError

_SCORED = ("verdict", "score", "base_score", "reason", "signals", "refusals", "agreement")


def read_file(path: Path, rating: str) -> Iterator[InputLine]:
    """It raises at the end if any line is bad, since a promise must not rest on half a file."""
    problems = []
    wanted = ("correct", "id", "score", column_name(rating))
    for number, row in read_rows(path, wanted, "Reading"):
        if isinstance(row, BadRow):
            problems.append(f"{path}, line {number}: {row}")
            continue
        # In JSON too, the keys that people type are named as a table's headings are.
        for key in list(row):
            name = column_name(key)
            if name not in row and (name in wanted or key.startswith(f"{rating}_")):
                row[name] = row.pop(key)
        yield InputLine(f"{path}, line {number}", row)
    fail(problems)


def has_scores(row: Row) -> bool:
    return "score" in row or "base_score" in row


async def scored(
    lines: Iterator[InputLine],
    samples: int | None,
    criteria: Criteria,
    models: ModelOptions,
    precedents: FilePrecedents | None = None,
) -> list[InputLine]:
    """Recorded answers are scored. An exported case keeps its signals: its text is redacted."""
    done: list[InputLine] = []
    problems: list[str | None] = []

    def unscored() -> Generator[tuple[InputLine, Row]]:
        for line in lines:
            row = {key: line.row[key] for key in line.row if key not in ("request", "choices")}
            done.append(InputLine(line.where, row))
            if "choices" in line.row and "signals" not in row:
                yield line, row

    async def fill_in(pair: tuple[InputLine, Row]) -> str | None:
        line, row = pair
        try:
            recording = read_recording(line.row, samples)
        except WireError as error:
            return f"{line.where}: {error}"
        if precedents:
            recording = precedents.consult(line.row, recording)
        output = write_result(recording, await judge(recording, criteria))
        drawn = msgspec.structs.replace(criteria, samples=len(recording.answers))
        row |= {key: output[key] for key in _SCORED if key in output} | {
            "model": recording.request.model or None,
            "prompt_id": recording.request.fingerprint,
            "scorer": scorer_id(models, drawn),
        }
        return None

    async with judging(models) as judge:
        await in_order(unscored(), fill_in, problems.append, judge.at_once)
    fail([problem for problem in problems if problem])
    return done


def from_store(
    store: DirectStore,
    options: CalibrationOptions,
    since: float | None,
    labels: list[InputLine],
    rating: str,
) -> tuple[list[InputLine], CalibrationOptions]:
    """The route's rows that may have labels, and the options with what is known of traffic."""
    start = options.now - reviewed.WINDOW if since is None else since
    ids = [id for line in labels if (id := id_of(line))]
    rows = store.read(lambda c: reviewed.read_reviewable(c, options.route, start, ids))
    lines = [InputLine(f"request {row['id']}", row) for row in rows]
    if labels:
        lines = join(lines, labels, f"the store's records of the route {options.route}", rating)
    if not lines:
        raise SentinelError(
            f"the route {options.route} has no escalations or spot checks to calibrate on, and "
            "no stretch of its traffic is labelled throughout",
            flags="is --route right?",
        )
    hourly, latest = store.read(lambda c: reviewed.read_traffic(c, options.route, start))
    return lines, msgspec.structs.replace(
        options, requests_per_hour=options.requests_per_hour or hourly, baseline=baseline_of(latest)
    )
