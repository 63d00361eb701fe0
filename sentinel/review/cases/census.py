"""Find the stretch of a route's traffic of which nearly every request has a label.

Such labels need no spot checks, however they were chosen: the few requests without one are in
the sample too, and count as wrong. The store must tell, since a file cannot show what it lacks.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

import sqlalchemy as sa

from sentinel.review.store.counts import HOUR
from sentinel.review.store.records import ESCALATION, SPOT_CHECK
from sentinel.review.store.tables import labels, records, tallies

COMPLETE = 0.9
"""The share of passed requests that must have a label."""
_FEWEST = 20
_MOST_ROWS = 300_000


class _Request(NamedTuple):
    id: str
    at: float
    review: str | None
    labelled: bool

    @property
    def passed(self) -> bool:
        return self.review != ESCALATION


def read_census(
    connection: sa.Connection, route: str, since: float, labelled: Collection[str] = ()
) -> dict[str, bool]:
    """Its requests' ids, each with whether it has a label; empty if there is no such stretch.

    `labelled` are the ids that have a label elsewhere.
    """
    mine = (records.c.route == route, records.c.created_at >= since // HOUR * HOUR)
    unqueued = records.c.labelled_at.is_not(None), records.c.review.is_(None)
    if not labelled and not connection.scalar(sa.select(sa.exists().where(*mine, *unqueued))):
        return {}
    passed = records.c.data.contains('"verdict":"consistent","action"')
    has_label = sa.exists().where(labels.c.id == records.c.id, labels.c.correct.is_not(None))
    rows = connection.execute(
        sa.select(records.c.id, records.c.created_at, records.c.review, has_label)
        .where(*mine, records.c.review.is_not(None) | passed)
        .order_by(records.c.created_at.desc())
        .limit(_MOST_ROWS)
    ).all()
    found = [_Request(id, at, due, known or id in labelled) for id, at, due, known in rows[::-1]]
    if not (stretch := _trimmed(found)):
        return {}
    start = max(since, _whole_since(connection, route, found, stretch[-1].at))
    stretch = _trimmed([one for one in stretch if one.at >= start])
    return {one.id: one.labelled for one in stretch} if _is_complete(stretch) else {}


def _trimmed(requests: Sequence[_Request]) -> Sequence[_Request]:
    """Without the traffic before the labels begin, and that whose truth is not in yet."""
    for _ in range(2):  # From the start, and then from the end.
        days = [list(day) for _, day in groupby(requests, lambda one: one.at // (24 * HOUR))]
        while days and not (inner := _complete_part(days[0])):
            days.pop(0)
        if not days:
            return []
        days[0] = days[0][days[0].index(inner[0]) :]
        requests = [one for day in days for one in day][::-1]
    return requests


def _complete_part(requests: Sequence[_Request]) -> Sequence[_Request]:
    """Of one day. Escalations and spot checks are labelled anyway, so they mark no end."""
    ends = [n for n, one in enumerate(requests) if one.labelled and one.review is None]
    if not ends:
        return []
    first, last = ends[0], ends[-1]
    while first and requests[first - 1].labelled:
        first -= 1
    while last + 1 < len(requests) and requests[last + 1].labelled:
        last += 1
    part = requests[first : last + 1]
    # A few neighbours with labels, such as one complaint, are no stretch.
    return part if len(part) >= min(_FEWEST, len(requests)) and _is_complete(part) else []


def _is_complete(requests: Sequence[_Request]) -> bool:
    passed = [one.labelled for one in requests if one.review in (None, SPOT_CHECK)]
    return bool(passed) and sum(passed) >= COMPLETE * len(passed)


def _whole_since(
    connection: sa.Connection, route: str, kept: Sequence[_Request], until: float
) -> float:
    """Pruning takes only unlabelled records, so what it leaves looks complete. The counts stay."""
    stored = Counter(int(one.at // HOUR) for one in kept if one.passed)
    counts = sa.select(tallies.c.hour, tallies.c.consistent).where(
        tallies.c.route == route, tallies.c.hour <= int(until // HOUR)
    )
    counted = {row.hour: row.consistent for row in connection.execute(counts)}
    # An hour with no count is older than the counts, and may have been pruned too.
    gaps = [h for h in {*counted, *stored} if h not in counted or counted[h] > stored[h]]
    return (max((h for h in gaps if h <= until // HOUR), default=-1) + 1) * HOUR
