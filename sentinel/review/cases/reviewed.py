"""What the labels say of a route: rows to calibrate on, the miss rate and the precision."""

import math
import time
from collections.abc import Sequence
from typing import Any

import msgspec
import sqlalchemy as sa

from sentinel.calibration.rates import Rate, rate_of
from sentinel.calibration.staleness import DAY
from sentinel.review.cases import labels
from sentinel.review.cases.census import read_census
from sentinel.review.cases.overview import scored_per_hour
from sentinel.review.store.counts import HOUR
from sentinel.review.store.records import ESCALATION, SPOT_CHECK, decode_record
from sentinel.review.store.tables import records

WINDOW = 90 * DAY
"""How far back calibration looks, unless it is told."""
RATE_DAYS = 30

_MOST_ROWS = 300_000
_MOST_RATED = 2_000
_MOST_BASELINE = 20_000
_BATCH = 1_000


class Rates(msgspec.Struct, frozen=True):
    """Over the latest labels of requests that the route's present profile, or none, judged."""

    miss_rate: Rate | None = None
    precision: Rate | None = None


def read_rates(connection: sa.Connection, route: str, profile: str | None) -> Rates:
    def share_wrong(kind: str) -> Rate | None:
        query = _latest(route, time.time() - RATE_DAYS * DAY, records.c.id).where(
            records.c.review == kind,
            records.c.labelled_at.is_not(None),
            records.c.profile == profile,
        )
        given = labels.read_labels(connection, connection.scalars(query.limit(_MOST_RATED)).all())
        fair = [one for one in given.values() if kind == ESCALATION or labels.is_reviewed(one)]
        said = [correct for one in fair if (correct := labels.correct(one)) is not None]
        return rate_of(said.count(False), len(said))

    return Rates(share_wrong(SPOT_CHECK), share_wrong(ESCALATION))


def read_reviewable(
    connection: sa.Connection, route: str, since: float, ids: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """Every escalation and spot check, reviewed or not, the census if there is one, and the route's
    records with these ids, which are labelled elsewhere."""
    census = read_census(connection, route, since, set(ids))
    query = _latest(route, since, records.c.id).where(records.c.review.is_not(None))
    wanted = list(dict.fromkeys([*connection.scalars(query.limit(_MOST_ROWS)), *ids, *census]))
    rows = []
    for start in range(0, len(wanted), _BATCH):
        batch = wanted[start : start + _BATCH]
        given = labels.read_labels(connection, batch)
        for data in connection.scalars(sa.select(records.c.data).where(records.c.id.in_(batch))):
            if (record := decode_record(data)).route == route:
                row = labels.record_row(record, given[record.id])
                row |= {"votes": None, "census": record.id in census}
                rows.append(row | {"labels": msgspec.to_builtins(row["labels"])})
    return rows


def read_traffic(
    connection: sa.Connection, route: str, since: float
) -> tuple[float | None, list[tuple[float, bool]]]:
    """Scored requests an hour over the last week, and the latest ones' scores and refusals."""
    hours = min(max(math.ceil((time.time() - since) / HOUR), 1), 7 * 24)
    query = _latest(route, since, records.c.data).limit(_MOST_BASELINE)
    latest = [
        (record.base_score, record.refused)
        for record in map(decode_record, connection.scalars(query))
        if record.base_score is not None
    ]
    return scored_per_hour(connection, route, hours), latest


def _latest(route: str, since: float, column: sa.Column[Any]) -> sa.Select[Any]:
    mine = sa.select(column).where(records.c.route == route, records.c.created_at >= since)
    return mine.order_by(records.c.created_at.desc())
