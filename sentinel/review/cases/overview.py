"""The figures of the overview page. They come from hourly sums, never from the records.

A route's totals come from `tallies`, which every release keeps. What is by model, reason or field
comes from `model_tallies`, and so lacks the requests that an earlier release counted.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import sqlalchemy as sa
from msgspec import Struct

from sentinel.review.errors import Invalid
from sentinel.review.store.counts import HOUR, TOTAL, Tally
from sentinel.review.store.tables import (
    CASE_TALLIES,
    IS_ESCALATED,
    IS_OPEN,
    TALLIES,
    backlog,
    cases,
    decisions,
    model_tallies,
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
    sample_cost: float = 0.0
    primary_tokens: int = 0
    unread_tokens: int = 0
    """An estimate for the primaries whose usage is unknown: each is its model's mean."""
    opened: int = 0
    over_cap: int = 0
    """Cases that an hourly cap turned away or displaced."""
    approved: int = 0
    rejected: int = 0
    replaced: int = 0
    expired: int = 0
    reasons: dict[str, int] = {}
    """Escalations by reason. Like the three below, it has the commonest first."""
    fields: dict[str, int] = {}
    """Escalations by the fields that split or drew a veto. One may have several."""
    sole_fields: dict[str, int] = {}
    """Those in which no other field did."""
    unchecked: dict[str, int] = {}
    """Requests that passed unscored, by reason."""

    @property
    def requests(self) -> int:
        return self.consistent + self.inconsistent + self.unscored

    @property
    def checked(self) -> int:
        """What a share of escalations is of: all but the requests that passed unscored."""
        return self.consistent + self.escalated

    @property
    def client_tokens(self) -> int:
        return self.primary_tokens + self.unread_tokens


class ModelCounts(Struct, frozen=True):
    route: str
    model: str
    total: PeriodCounts
    previous: PeriodCounts


class DailyCost(Struct, frozen=True, kw_only=True):
    """What `enforce` costs, or would cost, a route in a day like the last 24 hours."""

    route: str
    hours: float
    """The span of traffic that was scaled to a day, at least 1. Under 23 it is a rough guess."""
    requests: float
    cases: float
    """Before the hourly cap."""
    holds: float
    blocks: float
    sample_calls: float
    sample_tokens: float
    sample_cost: float
    primary_tokens: float
    """With the estimate for those that were not read."""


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
    previous: PeriodCounts
    """The total of as many periods before these."""
    models: tuple[ModelCounts, ...]
    """Most escalations first."""
    backlog: tuple[RouteBacklog, ...]
    time_to_decision: TimeToDecision
    daily_cost: tuple[DailyCost, ...]


class _Sum(NamedTuple):
    period: int
    route: str
    model: str | None
    """None for a row of `tallies`."""
    tally: Tally
    amount: float


def read_backlog(connection: sa.Connection) -> tuple[RouteBacklog, ...]:
    mine = sa.select(cases.c.created_at).where(IS_OPEN, cases.c.route == backlog.c.route)
    mine = mine.where(IS_ESCALATED)  # A spot check may wait.
    oldest = mine.order_by(cases.c.created_at).limit(1).scalar_subquery()
    rows = connection.execute(sa.select(backlog, oldest).order_by(backlog.c.route))
    return tuple(RouteBacklog(*row) for row in rows)


def read_overview(
    connection: sa.Connection, hours: int, route: str | None, model: str | None = None
) -> Overview:
    """Cases and decisions are counted by route alone, so `model` does not narrow them."""
    if not 1 <= hours <= MAX_HOURS:
        raise Invalid(f"hours must be from 1 to {MAX_HOURS}")
    width = 1 if hours <= 72 else 24
    step, count = width * HOUR, math.ceil(hours / width)
    end = int(time.time() // step) + 1
    first, reader = end - count, _Reader(connection, route, model)
    now = list(reader.sums(first * width, end * width, width))
    before = list(reader.sums((first - count) * width, first * width, count * width))
    start, earlier = first * step, (first - count) * step
    by_period, was = _grouped(now, "period"), _grouped(before, "route", "model")
    models = [
        ModelCounts(on, of, _counts(start, sums, True), _counts(earlier, was[on, of], True))
        for (on, of), sums in _grouped(now, "route", "model").items()
        if of is not None
    ]
    return Overview(
        step=step,
        periods=tuple(reader.counts(start + n * step, by_period[n,]) for n in range(count)),
        total=reader.counts(start, now),
        previous=reader.counts(earlier, before),
        models=tuple(sorted(models, key=lambda one: (-one.total.escalated, one.route, one.model))),
        backlog=tuple(one for one in read_backlog(connection) if route in (None, "", one.route)),
        time_to_decision=_time_to_decision(connection, start, route),
        daily_cost=reader.daily_costs({one.route for one in now if one.model or not model}),
    )


def scored_per_hour(connection: sa.Connection, route: str, hours: int) -> float | None:
    """The mean over these last hours, or since the route's first request if that is later."""
    reader, last = _Reader(connection, route, None), int(time.time() // HOUR)
    total = reader.counts(0, list(reader.sums(last + 1 - hours, last + 1, hours)))
    scored = total.consistent + total.inconsistent
    return scored / reader.span(route, last + 1 - hours) if scored else None


class _Reader:
    def __init__(self, connection: sa.Connection, route: str | None, model: str | None) -> None:
        self._connection, self._route, self._model = connection, route, model

    def sums(self, first: int, end: int, width: int) -> Iterator[_Sum]:
        """Of these hours, in periods of `width` hours that are numbered from 0."""

        def read(table: sa.Table, keys: list[Any], amounts: Iterable[str], *more: Any) -> Any:
            # Literals, since PostgreSQL cannot tell that two parameters are the same group.
            period = sa.literal_column(f"(hour - {first}) / {width}", sa.Integer)
            query = sa.select(period, *keys, *(sa.func.sum(table.c[name]) for name in amounts))
            query = query.where(table.c.hour >= first, table.c.hour < end, *more)
            if self._route:
                query = query.where(table.c.route == self._route)
            return self._connection.execute(query.group_by(period, *keys))

        for period, route, *sums in read(tallies, [tallies.c.route], TALLIES):
            for name, amount in zip(TALLIES, sums, strict=True):
                yield _Sum(period, route, None, (TOTAL, name), int(amount))
        keys = [model_tallies.c[name] for name in ("route", "model", "kind", "name")]
        only = [model_tallies.c.model == self._model] if self._model else []
        for period, route, model, kind, name, amount in read(
            model_tallies, keys, ["amount"], *only
        ):
            yield _Sum(period, route, model, (kind, name), amount)

    def counts(self, start: float, sums: Iterable[_Sum]) -> PeriodCounts:
        return _counts(start, sums, bool(self._model))

    def span(self, route: str, first: int) -> float:
        """The hours from `first` until now. Quiet ones count, once the route has had a request."""
        table = model_tallies if self._model else tallies
        mine = [table.c.route == route, *([table.c.model == self._model] if self._model else [])]
        began = self._connection.scalar(sa.select(sa.func.min(table.c.hour)).where(*mine))
        return max(1.0, time.time() / HOUR - max(first, began or first))

    def daily_costs(self, also: set[str]) -> tuple[DailyCost, ...]:
        """Always from the last 24 hours, whatever period is asked for."""
        first = int(time.time() // HOUR) - 23
        by_route = _grouped(self.sums(first, first + 24, 24), "route")
        days = {route: self.counts(0, by_route[route,]) for (route,) in list(by_route)}
        return tuple(
            _daily_cost(route, days.get(route, PeriodCounts(start=0)), self.span(route, first))
            for route in sorted(also | {route for route, day in days.items() if day.requests})
        )


def _grouped(sums: Iterable[_Sum], *by: str) -> defaultdict[tuple[Any, ...], list[_Sum]]:
    groups = defaultdict(list)
    for one in sums:
        groups[tuple(getattr(one, name) for name in by)].append(one)
    return groups


def _counts(start: float, sums: Iterable[_Sum], of_one_model: bool) -> PeriodCounts:
    kinds: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    models: defaultdict[object, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for _, route, model, (kind, name), amount in sums:
        if model is not None and kind in (TOTAL, "usage"):
            models[route, model][name] += amount
        if kind == TOTAL and name in TALLIES:  # Both tables have it.
            from_models = of_one_model and name not in CASE_TALLIES
            amount *= from_models == (model is not None)
        kinds[kind][name] += amount
    unread = (
        m["unknown"] * m["primary_tokens"] / m["known"] for m in models.values() if m["known"]
    )
    found: dict[str, Any] = {name: int(kinds[TOTAL][name]) for name in TALLIES}
    for kind in ("reasons", "fields", "sole_fields", "unchecked"):
        ranked = sorted(kinds[kind].items(), key=lambda item: (-item[1], item[0]))
        found[kind] = {name: int(amount) for name, amount in ranked}
    cost = kinds[TOTAL]["sample_cost"]
    return PeriodCounts(start=start, sample_cost=cost, unread_tokens=round(sum(unread)), **found)


def _daily_cost(route: str, day: PeriodCounts, hours: float) -> DailyCost:
    scale = 24 / hours
    return DailyCost(
        route=route,
        hours=hours,
        requests=day.requests * scale,
        cases=day.escalated * scale,
        holds=day.held * scale,
        blocks=day.blocked * scale,
        sample_calls=day.sample_calls * scale,
        sample_tokens=day.sample_tokens * scale,
        sample_cost=day.sample_cost * scale,
        primary_tokens=day.client_tokens * scale,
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
