"""Lists of cases: the queue by urgency, with storms folded, and the archive, newest first.

Every list is read from an index at a cursor, so its cost does not grow with the cases stored.
"""

import math
import re
import time
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace

from sentinel.domain.answer import ToolCall
from sentinel.domain.case import Decision, Resolution, Status
from sentinel.domain.verdict import Action, Mode, Verdict
from sentinel.review.errors import Invalid
from sentinel.review.store import reasons, search
from sentinel.review.store.connections import is_sqlite
from sentinel.review.store.context import StoreContext
from sentinel.review.store.counts import HOUR, CaseRow
from sentinel.review.store.paging import BAD_CURSOR, check_limit, read_seq
from sentinel.review.store.routes import Routes, on_routes
from sentinel.review.store.tables import IS_OPEN, LAST_HOLD_RANK, case_terms, cases, facets
from sentinel.review.views import CaseClaim, CaseSummary, Filter, Page, QueueRow

_PLACE = re.compile(r"(-?[0-9]{1,16}(?:\.[0-9]+)?(?:e-[0-9]+)?)_([0-9]{1,18})")
_LONGEST_HOLD = 7 * 24 * HOUR
_WALK = 500
"""A search first reads this many cases in order, which is quickest when its words are common."""

Condition = sa.ColumnElement[bool]


class _Limited(Filter, frozen=True, kw_only=True):
    """Apart from `Filter`, so that no query string or body can name its routes."""

    routes: frozenset[str]


def limited(where: Filter, routes: Routes) -> Filter:
    if routes is None:
        return where
    given = {name: getattr(where, name) for name in Filter.__struct_fields__}
    return _Limited(**given, routes=routes)


def summarise(row: CaseRow) -> CaseSummary:
    claimed = (row["claimed_until"] or 0) > time.time()
    same = ("id", "created_at", "route", "model", "score", "priority", "storm", "question")
    also = ("headline", "deadline", "on_deadline", "settled_at", "settled_by", "expiry")
    return CaseSummary(
        **{name: row[name] for name in (*same, *also)},
        status=Status(row["status"]),
        mode=Mode(row["mode"]),
        verdict=Verdict(row["verdict"]),
        reason=reasons.from_column(row["reason"]),
        action=Action(row["action"]),
        group=row["group_name"],
        held=row["deadline"] is not None,
        # Release 0.1.0 does not say, so its clients are taken to wait.
        client_connected=row["deadline"] is not None
        and (row["client_until"] or math.inf) > (row["settled_at"] or time.time()),
        claim=CaseClaim(row["claimed_by"], row["claimed_until"]) if claimed else None,
        resolution=row["decision"] and _resolution(row),
    )


def _resolution(row: CaseRow) -> Resolution:
    if row["tool_calls"]:
        calls = msgspec.json.decode(row["tool_calls"], type=tuple[ToolCall, ...])
        return Resolution(Decision.REPLACE, tool_calls=calls)
    return Resolution.stored(row["decision"], row["answer"], row["content"])


def conditions(context: StoreContext, table: Any, where: Filter) -> list[Condition]:
    """A filter, less its status and search, over `cases` or `facets`."""
    stored = {"reason": reasons.to_column(where.reason)}
    found = [table.c[n] == stored.get(n, value) for n, value in _facts(context, where).items()]
    if isinstance(where, _Limited):
        found += on_routes(table, where.routes)
    if where.held is not None:
        found.append(table.c.rank < LAST_HOLD_RANK if where.held else table.c.rank > LAST_HOLD_RANK)
    return [found[0], *unindexed(found[1:])] if where.storm or where.group else found


def unindexed(found: list[Condition]) -> list[Condition]:
    """IS TRUE keeps the planner from looking these up, so that it takes a narrower index."""
    return [sa.Grouping(one).is_(sa.true()) for one in found]


def after(table: Any, rank: float, seq: int) -> Condition:
    return sa.tuple_(table.c.rank, table.c.seq) > sa.tuple_(sa.literal(rank), sa.literal(seq))


def list_cases(
    connection: sa.Connection, context: StoreContext, where: Filter, cursor: str | None, limit: int
) -> Page[CaseSummary]:
    check_limit(limit)
    if where.status is Status.OPEN and not where.is_search:
        query = sa.select(cases).where(IS_OPEN, *conditions(context, cases, where))
        rows = _by_urgency(connection, query, cases, cursor, limit)
        following = _place(rows[limit - 1]) if len(rows) > limit else None
    else:
        rows = newest_first(connection, context, where, read_seq(cursor), limit + 1)
        following = str(rows[limit - 1]["seq"]) if len(rows) > limit else None
    return Page(tuple(summarise(row) for row in rows[:limit]), following)


def list_queue(
    connection: sa.Connection, context: StoreContext, where: Filter, cursor: str | None, limit: int
) -> Page[QueueRow]:
    where = replace(where, status=where.status or Status.OPEN)
    if where.status is not Status.OPEN or where.is_search or where.storm or where.group:
        page = list_cases(connection, context, where, cursor, limit)
        return Page(tuple(QueueRow(case, 1) for case in page.items), page.next)
    check_limit(limit)
    other = facets.alias("other")
    # Correlated subqueries in this form are run for each row, never turned into a join of it all.
    kin = sa.select(other.c.seq).where(other.c.storm == facets.c.storm)
    kin = kin.where(*unindexed(conditions(context, other, where)))
    # Compared inside: outside, PostgreSQL expects few rows to pass, and tests them all to sort.
    leads = kin.with_only_columns(other.c.seq == facets.c.seq)
    leads = leads.order_by(other.c.rank + 0, other.c.seq).limit(1)
    size = kin.with_only_columns(sa.func.sum(other.c.size)).scalar_subquery()
    query = sa.select(facets.c.rank, facets.c.seq, size.label("size"))
    query = query.where(*conditions(context, facets, where), leads.scalar_subquery())
    heads = _by_urgency(connection, query, facets, cursor, limit)
    found = connection.execute(sa.select(cases).where(cases.c.seq.in_([h["seq"] for h in heads])))
    by_seq = {row["seq"]: row for row in found.mappings()}
    return Page(
        tuple(
            QueueRow(summarise(by_seq[head["seq"]]), int(head["size"]))
            for head in heads[:limit]
            if head["seq"] in by_seq
        ),
        _place(heads[limit - 1]) if len(heads) > limit else None,
    )


def newest_first(
    connection: sa.Connection, context: StoreContext, where: Filter, below: int, count: int
) -> Sequence[CaseRow]:
    if isinstance(where, _Limited):  # The index finds one route at a time.
        rows = [
            row
            for route in where.routes
            if where.route in (None, "", route)
            for row in _newest_first(connection, context, replace(where, route=route), below, count)
        ]
        return sorted(rows, key=lambda row: -row["seq"])[:count]
    return _newest_first(connection, context, where, below, count)


def _newest_first(
    connection: sa.Connection, context: StoreContext, where: Filter, below: int, count: int
) -> Sequence[CaseRow]:
    facts = _facts(context, where) | {"field": where.field, "sole_field": where.sole_field}
    terms = search.query_terms(context, where.search, held=where.held, **facts)
    checks, (first, end) = _checks(where), _opened_within(connection, context, where)
    newest = by_age(where.status, descending=True)
    newest = newest.where(cases.c.seq >= first, cases.c.seq < min(below, end))

    def read(*more: Condition, limit: int) -> Sequence[CaseRow]:
        return connection.execute(newest.where(*checks, *more).limit(limit)).mappings().all()

    if not terms:
        return read(limit=count)
    edge = connection.scalar(newest.with_only_columns(cases.c.seq).offset(_WALK).limit(1)) or 0
    find = sa.func.instr if is_sqlite(connection) else sa.func.strpos
    has_terms = sa.and_(*(find(case_terms.c.terms, f" {term} ") > 0 for term in terms))
    matching = sa.select(has_terms).where(case_terms.c.seq == cases.c.seq).scalar_subquery()
    rows = list(read(cases.c.seq > edge, matching, limit=count))
    if len(rows) < count and edge:
        low = connection.scalar(by_age(where.status).with_only_columns(cases.c.seq).limit(1)) or 0
        for chunk in search.matches(connection, terms, max(low, first), edge):
            found = sa.select(cases).where(cases.c.seq.in_(chunk), *checks)
            if where.status:
                found = found.where(*unindexed([cases.c.status == where.status.value]))
            found = found.order_by(cases.c.seq.desc()).limit(count - len(rows))
            rows += connection.execute(found).mappings().all()
            if len(rows) == count:
                break
    return rows


def _checks(where: Filter) -> list[Condition]:
    """The parts of a search that are read from each case's own row."""
    found = [
        cases.c[n] == str(value) for n in ("action", "decision") if (value := getattr(where, n))
    ]
    if where.escalated is not None:
        found.append((cases.c.verdict != Verdict.CONSISTENT.value) == where.escalated)
    if where.settled_since is not None:
        found.append(cases.c.settled_at >= where.settled_since)
    return unindexed(found)


def _opened_within(
    connection: sa.Connection, context: StoreContext, where: Filter
) -> tuple[int, int]:
    """The first seq and the end. Cases are numbered by age, so a bisection needs no index."""

    def first_from(moment: float) -> int:
        def is_later(seq: int) -> bool:
            query = by_age(None).with_only_columns(cases.c.created_at).where(cases.c.seq >= seq)
            return bool((connection.scalar(query.limit(1)) or math.inf) >= moment)

        last = connection.scalar(sa.select(sa.func.max(cases.c.seq))) or 0
        return bisect_left(range(last + 1), True, key=is_later)

    longest_open = max(context.options.expire_hours * HOUR, _LONGEST_HOLD) + HOUR
    since = max(where.since or 0, (where.settled_since or 0) - longest_open)
    end = read_seq(None) if where.until is None else first_from(where.until)
    return first_from(since) if since else 0, end


def by_age(status: Status | None, *, descending: bool = False) -> sa.Select[*tuple[Any, ...]]:
    """Cases in the order of their opening."""
    direction = sa.desc if descending else sa.asc
    if status is None:
        return sa.select(cases).order_by(direction(cases.c.seq))
    # Given a plain `=`, PostgreSQL walks the primary key, past every case of another status.
    query = sa.select(cases).where(cases.c.status.in_([status.value] * 2))
    return query.order_by(direction(cases.c.status), direction(cases.c.seq))


def _facts(context: StoreContext, where: Filter) -> dict[str, str]:
    if where.group and where.storm:
        raise Invalid("give a group or a storm, not both")
    facts = {
        "storm": context.group_key(where.group) if where.group else where.storm,
        "route": where.route,
        "model": where.model,
        "verdict": where.verdict,
        "reason": where.reason,
    }
    return {name: str(value) for name, value in facts.items() if value}


def _by_urgency(
    connection: sa.Connection, query: Any, table: sa.Table, cursor: str | None, limit: int
) -> Sequence[CaseRow]:
    if cursor:
        if not (place := _PLACE.fullmatch(cursor)):
            raise Invalid(BAD_CURSOR)
        query = query.where(after(table, float(place[1]), int(place[2])))
    ordered = query.order_by(table.c.rank, table.c.seq).limit(limit + 1)
    return connection.execute(ordered).mappings().all()


def _place(row: CaseRow) -> str:
    return f"{row['rank']!r}_{row['seq']}"
