"""Gather the traffic that `sentinel tune` and a what-if work on, from a file or from the store."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from sentinel.calibration.rows import fail
from sentinel.calibration.staleness import DAY
from sentinel.calibration.tuning.traffic import Glossary, Judged, Traffic, TrafficBuilder
from sentinel.domain.answer import Usage
from sentinel.domain.errors import SentinelError
from sentinel.domain.record import Record
from sentinel.domain.verdict import Action, Criteria, Mode
from sentinel.engine.check import Result
from sentinel.files.records import BadRow
from sentinel.files.rows import read_rows
from sentinel.models import ModelOptions
from sentinel.offline.ordered import in_order
from sentinel.offline.recorded import Recording, read_recording
from sentinel.offline.row_labels import SECRET, RowLabels, name_of, read_labels, votes_of
from sentinel.offline.scoring import judging
from sentinel.offline.summary import Progress
from sentinel.policy.route import MAX_SAMPLES
from sentinel.review import judged
from sentinel.review.cases import profiles
from sentinel.review.direct import Session
from sentinel.review.store.counts import HOUR
from sentinel.text.formats import count, utc
from sentinel.wire.document import Document, WireError

MOST_SCORED = 50_000
"""Of a file's rows. Scoring takes nearly all the time, and more would hardly narrow an interval."""

_KEYS = ("request", "choices")


@dataclass(frozen=True)
class LoadedTraffic:
    traffic: Traffic
    per_day: float | None
    notes: list[str]


def from_store(
    session: Session,
    route: str,
    since: float,
    scorer: str,
    paths: Iterable[str],
    per_day: float | None = None,
) -> LoadedTraffic:
    """`scorer` is the route's, and `paths` are any that settings name. There may be no records.

    Without `per_day`, the traffic's rate is that from its first request to its last.
    """
    measure = scorer.rpartition("/")[0]

    def is_current(record: Record) -> bool:
        return record.scorer is None or record.scorer.startswith(measure)

    found = judged.read_traffic(session, route, since, is_current, paths)
    traffic, notes = found.traffic, []
    if route in session.read(profiles.active_ids):
        notes.append(
            "The route has an active profile, whose threshold and agreement hold in place of any "
            "settings. These figures are without it; to get them, roll it back."
        )
    if others := int((~traffic.rows["current"]).sum()):
        notes.append(
            f"{count(others, 'request')} had other `fields` or `models` than these settings, or "
            "another release. Their scores may differ from what they would be now."
        )
    if found.unscored:
        notes.append(
            f"Left out: {count(found.unscored, 'request')} whose answers were not compared. Their "
            "errors get through, unless `on_unscored` stops them."
        )
    if len(traffic) and not traffic.rows["drawn"].any():
        notes.append("Most records are older than votes, so only a threshold and agreement apply.")
    if found.left_out:
        notes.append(f"Left out: {count(found.left_out, 'record')} of another release.")
    if found.cut:
        notes.append(f"Only the latest {judged.MOST_RECORDS:,} records were read.")
    if len(traffic) and not per_day:
        seconds = max(float(np.ptp(traffic.rows["at"])), HOUR)
        per_day = len(traffic) * DAY / seconds
        if seconds < DAY:
            notes.append(
                f"Reviews a day are scaled up from {count(seconds / HOUR, 'hour')} of traffic."
            )
    return LoadedTraffic(traffic, per_day, notes)


def nothing_stored(session: Session, route: str, since: float) -> SentinelError:
    others = session.read(lambda connection: judged.routes_with_records(connection, since))
    hint = f"; there are records of {', '.join(others)}" if others else ""
    return SentinelError(f"the route {route} has no scored requests since {utc(since)}{hint}")


async def from_file(
    file: Path, route: str, samples: int | None, criteria: Criteria, models: ModelOptions
) -> LoadedTraffic:
    """Any bad row is an error, since a recommendation must not rest on half a file."""
    glossary, problems = Glossary(SECRET), list[str]()
    glossary.learn_paths(criteria.fields.named)
    builders: dict[str, TrafficBuilder] = {}
    total = _count_rows(file)
    share = MOST_SCORED / max(total, MOST_SCORED)
    criteria, progress = replace(criteria, adaptive=False), Progress(file)

    async def score(line: tuple[int, Document | BadRow]) -> tuple[str, Judged, Result] | None:
        number, row = line
        try:
            if isinstance(row, BadRow):
                raise row
            recording, labels = read_recording(row, samples or MAX_SAMPLES), read_labels(row)
        except (BadRow, WireError) as error:
            problems.append(f"{file}, line {number}: {error}")
        if problems or isinstance(row, BadRow) or _lot(labels.group or str(number)) >= share:
            return None
        result = await judge(recording, criteria)
        return (
            name_of(row.get("route")) or route,
            as_judged(recording, labels, result, criteria),
            result,
        )

    def keep(scored: tuple[str, Judged, Result] | None) -> None:
        if scored:
            name, one, result = scored
            glossary.learn(result.assessment.fields if result.assessment else ())
            if name not in builders:
                builders[name] = TrafficBuilder(glossary)
            builders[name].add(one)
            progress.step()

    async with judging(models) as judge:
        await in_order(read_rows(file, _KEYS, "Scoring", tables=False), score, keep, judge.at_once)
    fail(problems)
    if not builders:
        raise SentinelError(f"{file}: its {total:,} rows are in too few groups to draw a sample of")
    if len(builders) > 1 and route not in builders:
        raise SentinelError(
            f"the rows are of several routes, such as {min(builders)!r}; give --route"
        )
    notes = [f"Of the file's {total:,} rows, a random {share:.0%} of the groups were scored."]
    traffic = builders.get(route, next(iter(builders.values()))).build()
    return LoadedTraffic(traffic, None, notes if share < 1 else [])


def _count_rows(file: Path) -> int:
    """0 for a pipe, which can be read only once."""
    return sum(1 for _ in read_rows(file, _KEYS, "Counting", tables=False)) if file.is_file() else 0


def _lot(group: str) -> float:
    """From 0 to under 1: random, and the same in every run."""
    digest = hashlib.blake2b(group.encode(errors="replace"), digest_size=4).digest()
    return int.from_bytes(digest) / 2**32


def as_judged(
    recording: Recording, labels: RowLabels, result: Result, criteria: Criteria
) -> Judged:
    """A file states no usage, so each answer counts as one token."""
    votes, assessment = votes_of(recording, result, criteria.fields), result.assessment
    record = Record(
        id=name_of(recording.id),
        created_at=0,
        route="",
        model="",
        mode=Mode.OBSERVE,
        action=Action.PASS,
        verdict=result.judgement.verdict,
        reason=result.judgement.reason,
        base_score=result.calibrated.base_score,
        signals=assessment.signals if assessment else {},
        refusals=assessment.refusals if assessment else (),
        primary_usage=Usage(1),
        sample_usage=Usage(len(recording.answers) - 1),
        votes=votes,
    )
    return Judged(record, True, labels.group, *labels.judge(result, votes))
