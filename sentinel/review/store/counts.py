"""The counts that are changed in the same transaction as what they count.

`facets` and `backlog` sum the open cases, so that the queue shows a storm as one row, and /metrics
counts the backlog, without reading it. `tallies` counts requests and decisions by the hour.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from sentinel.domain.record import Record
from sentinel.domain.verdict import Action
from sentinel.review.store.connections import upsert
from sentinel.review.store.tables import IS_OPEN, TALLIES, backlog, cases, facets, tallies

CaseRow = Mapping[Any, Any]
"""A row of `cases`."""

_SHARED = ("facet", "storm", "route", "model", "verdict", "reason")

HOUR = 3600
_MOST_TOKENS = 1 << 32  # An upstream's usage is not trusted to fit a column.


def count_opened(connection: sa.Connection, rows: Sequence[CaseRow]) -> None:
    """Call it after inserting open cases."""
    sums = _take(connection, rows)
    for row in rows:
        first = {"rank": row["rank"], "seq": row["seq"]}
        facet = sums.setdefault(row["facet"], {n: row[n] for n in _SHARED} | first | {"size": 0})
        facet["size"] += 1
        if (row["rank"], row["seq"]) < (facet["rank"], facet["seq"]):
            facet.update(first)
    _put(connection, list(sums.values()), rows, +1)


def count_settled(connection: sa.Connection, rows: Sequence[CaseRow]) -> None:
    """Call it after cases have stopped being open."""
    sums = _take(connection, rows)
    for row in rows:
        sums[row["facet"]]["size"] -= 1
    gone = {row["seq"] for row in rows}
    left = [facet for facet in sums.values() if facet["size"]]
    for facet in left:
        if facet["seq"] in gone:
            facet["rank"], facet["seq"] = connection.execute(
                sa.select(cases.c.rank, cases.c.seq)
                .where(IS_OPEN, cases.c.storm == facet["storm"], cases.c.facet == facet["facet"])
                .order_by(cases.c.rank, cases.c.seq)
                .limit(1)
            ).one()
    _put(connection, left, rows, -1)


def _take(connection: sa.Connection, rows: Sequence[CaseRow]) -> dict[str, dict[str, Any]]:
    mine = facets.c.facet.in_({row["facet"] for row in rows})
    taken = connection.execute(facets.delete().where(mine).returning(facets))
    return {facet["facet"]: dict(facet) for facet in taken.mappings()}


def _put(
    connection: sa.Connection, sums: list[dict[str, Any]], rows: Sequence[CaseRow], sign: int
) -> None:
    if sums:
        connection.execute(facets.insert(), sums)
    routes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        routes[row["route"]].update(cases=sign, holds=sign * (row["deadline"] is not None))
    insert = upsert(connection, backlog)
    connection.execute(
        insert.on_conflict_do_update(
            index_elements=["route"],
            set_={name: backlog.c[name] + insert.excluded[name] for name in ("cases", "holds")},
        ),
        [{"route": route, **counts} for route, counts in routes.items()],
    )


class HourlyCounts:
    def __init__(self) -> None:
        self._counts: defaultdict[tuple[int, str], Counter[str]] = defaultdict(Counter)

    def add(self, at: float, route: str, name: str, amount: int = 1) -> None:
        self._counts[int(at // HOUR), route][name] += amount

    def add_record(self, record: Record) -> None:
        counts = self._counts[int(record.created_at // HOUR), record.route]
        counts[record.verdict.value] += 1
        counts["escalated"] += record.action is not Action.PASS
        counts["held"] += record.action is Action.HOLD
        counts["blocked"] += record.action is Action.BLOCK
        counts["sample_calls"] += record.sample_calls
        for name, usage in (("sample", record.sample_usage), ("primary", record.primary_usage)):
            tokens = usage.input_tokens + usage.output_tokens
            counts[f"{name}_tokens"] += max(0, min(tokens, _MOST_TOKENS))

    def save(self, connection: sa.Connection) -> None:
        """Call it last: rows are locked in one order, so that replicas cannot deadlock."""
        if not self._counts:
            return
        insert = upsert(connection, tallies)
        connection.execute(
            insert.on_conflict_do_update(
                index_elements=["hour", "route"],
                set_={name: tallies.c[name] + insert.excluded[name] for name in TALLIES},
            ),
            [
                {"hour": hour, "route": route} | {name: counts[name] for name in TALLIES}
                for (hour, route), counts in sorted(self._counts.items())
            ],
        )
