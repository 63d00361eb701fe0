"""Keeps the sums of the open cases, `facets` and `backlog`, in step with `cases`.

They let the queue show a storm as one row, and /metrics count the backlog, without reading it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from sentinel.review.store.connections import upsert
from sentinel.review.store.tables import IS_OPEN, backlog, cases, facets

CaseRow = Mapping[Any, Any]
"""A row of `cases`."""

_SHARED = ("facet", "storm", "route", "model", "verdict", "reason")


def enter(connection: sa.Connection, rows: Sequence[CaseRow]) -> None:
    """Call it after inserting open cases."""
    sums = _take(connection, rows)
    for row in rows:
        first = {"rank": row["rank"], "seq": row["seq"]}
        facet = sums.setdefault(row["facet"], {n: row[n] for n in _SHARED} | first | {"size": 0})
        facet["size"] += 1
        if (row["rank"], row["seq"]) < (facet["rank"], facet["seq"]):
            facet.update(first)
    _put(connection, list(sums.values()), rows, +1)


def leave(connection: sa.Connection, rows: Sequence[CaseRow]) -> None:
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
