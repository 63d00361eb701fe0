"""The figures of the overview page. They come from hourly sums, never from the records."""

import math
import time
from collections import Counter, defaultdict

import sqlalchemy as sa
from msgspec import Struct

from sentinel.review.errors import Invalid
from sentinel.review.store.counts import HOUR
from sentinel.review.store.tables import (
    IS_ESCALATED,
    IS_OPEN,
    TALLIES,
    backlog,
    cases,
    decisions,
    tallies,
)
from sentinel.review.views import RouteBacklog

MAX_HOURS = 24 * 366
_DECISIONS = 5000
"""The time to decision is taken over at most this many of the latest decisions."""


class PeriodCounts(Struct, frozen=True, kw_only=True):
    """What happened in one period."""

    start: float
    consistent: int = 0
    inconsistent: int = 0
    unscored: int = 0
    escalated: int = 0
    """Requests whose action was not `pass`; in `observe`, the action `enforce` would take."""
    held: int = 0
    blocked: int = 0
    sample_calls: int = 0
    sample_tokens: int = 0
    primary_tokens: int = 0
    opened: int = 0
    over_cap: int = 0
    """Cases that an hourly cap turned away or displaced."""
    approved: int = 0
    rejected: int = 0
    replaced: int = 0
    expired: int = 0


class DailyCost(Struct, frozen=True, kw_only=True):
    """What `enforce` costs, or would cost, a route in a day at its present sample rate."""

    route: str
    hours: float
    """The span of traffic that was scaled to a day, at least 1. Under 24 it is a rough guess."""
    requests: float
    cases: float
    """Before the hourly cap."""
    holds: float
    blocks: float
    sample_calls: float
    sample_tokens: float
    primary_tokens: float


class TimeToDecision(Struct, frozen=True):
    """In seconds, over cases that an analyst settled one at a time."""

    decisions: int
    median: float | None
    p90: float | None


class Overview(Struct, frozen=True, kw_only=True):
    step: int
    """The length of each period in seconds: an hour, or a day (UTC) beyond 72 hours."""
    periods: tuple[PeriodCounts, ...]
    """Oldest first, empty ones included. The last is still running."""
    total: PeriodCounts
    backlog: tuple[RouteBacklog, ...]
    time_to_decision: TimeToDecision
    daily_cost: tuple[DailyCost, ...]


def read_backlog(connection: sa.Connection) -> tuple[RouteBacklog, ...]:
    mine = sa.select(cases.c.created_at).where(IS_OPEN, cases.c.route == backlog.c.route)
    mine = mine.where(IS_ESCALATED)  # A spot check may wait.
    oldest = mine.order_by(cases.c.created_at).limit(1).scalar_subquery()
    rows = connection.execute(sa.select(backlog, oldest).order_by(backlog.c.route))
    return tuple(RouteBacklog(*row) for row in rows)


def read_overview(connection: sa.Connection, hours: int, route: str | None) -> Overview:
    if not 1 <= hours <= MAX_HOURS:
        raise Invalid(f"hours must be from 1 to {MAX_HOURS}")
    now, width = time.time(), 1 if hours <= 72 else 24
    last = int(now // HOUR) // width
    first = last - math.ceil(hours / width) + 1
    period = (tallies.c.hour // sa.literal_column(str(width), sa.Integer)).label("period")
    query = (
        sa.select(period, tallies.c.route, sa.func.min(tallies.c.hour))
        .add_columns(*(sa.func.sum(tallies.c[name]) for name in TALLIES))
        .where(tallies.c.hour >= first * width, tallies.c.hour < (last + 1) * width)
        .where(*([tallies.c.route == route] if route else []))
        .group_by(period, tallies.c.route)
    )
    by_period: defaultdict[int, Counter[str]] = defaultdict(Counter)
    by_route: defaultdict[str, Counter[str]] = defaultdict(Counter)
    total: Counter[str] = Counter()
    began: dict[str, int] = {}
    for index, name, hour, *sums in connection.execute(query):
        counts = dict(zip(TALLIES, map(int, sums), strict=True))
        for counter in (by_period[index], by_route[name], total):
            counter.update(counts)
        began[name] = min(hour, began.get(name, hour))
    step = width * HOUR
    return Overview(
        step=step,
        periods=tuple(PeriodCounts(start=i * step, **by_period[i]) for i in range(first, last + 1)),
        total=PeriodCounts(start=first * step, **total),
        backlog=tuple(one for one in read_backlog(connection) if route in (None, "", one.route)),
        time_to_decision=_time_to_decision(connection, first * step, route),
        daily_cost=tuple(
            _daily_cost(name, counts, max(1.0, now / HOUR - began[name]))
            for name, counts in sorted(by_route.items())
        ),
    )


def _daily_cost(route: str, counts: Counter[str], hours: float) -> DailyCost:
    scale = 24 / hours
    return DailyCost(
        route=route,
        hours=hours,
        requests=(counts["consistent"] + counts["inconsistent"] + counts["unscored"]) * scale,
        cases=counts["escalated"] * scale,
        holds=counts["held"] * scale,
        blocks=counts["blocked"] * scale,
        sample_calls=counts["sample_calls"] * scale,
        sample_tokens=counts["sample_tokens"] * scale,
        primary_tokens=counts["primary_tokens"] * scale,
    )


def _time_to_decision(connection: sa.Connection, since: float, route: str | None) -> TimeToDecision:
    query = sa.select(decisions.c.waited).where(
        decisions.c.scope == sa.literal_column("'case'"), decisions.c.at >= since
    )
    if route:
        query = query.where(decisions.c.route == route)
    waits = sorted(connection.scalars(query.order_by(decisions.c.at.desc()).limit(_DECISIONS)))
    if not waits:
        return TimeToDecision(0, None, None)
    median, p90 = (waits[math.ceil(share * len(waits)) - 1] for share in (0.5, 0.9))
    return TimeToDecision(len(waits), median, p90)
