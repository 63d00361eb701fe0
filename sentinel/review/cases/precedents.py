"""Precedents in the store. A row starts as a scored request's candidate, and a label completes it.

Whatever changes a precedent gives its row the revision of that transaction, also when it withdraws
one. Those are in the order of their commits, so a replica reads on from the last that it saw.
"""

from collections.abc import Collection, Sequence
from typing import Any

import msgspec
import sqlalchemy as sa
import structlog
from msgspec import Struct

from sentinel.domain.assessment import FieldRules
from sentinel.domain.precedent import Candidate, Marks, Precedent
from sentinel.review.cases.bodies import decode_body
from sentinel.review.cases.labels import decisive, read_labels
from sentinel.review.cases.listing import summarise
from sentinel.review.cases.previews import Preview, read_previews
from sentinel.review.cases.transaction import BATCH, CaseTransaction
from sentinel.review.store.context import StoreContext
from sentinel.review.store.counts import HOUR
from sentinel.review.store.database import Database
from sentinel.review.store.records import decode_record
from sentinel.review.store.redaction import MARK
from sentinel.review.store.tables import case_bodies, cases, precedents, records, state
from sentinel.review.views import CaseSummary, StoredLabel
from sentinel.scoring.precedents.marks import Marker
from sentinel.scoring.precedents.truths import precedent_of, stored_truth
from sentinel.wire import read_request

log = structlog.get_logger()

Cursor = tuple[int, str]
"""A revision and an id."""

PAGE = 1000
_DAY = 24 * HOUR
_PRUNED = 2000

pack = msgspec.msgpack.encode
_candidate = msgspec.msgpack.Decoder(Candidate).decode
_precedent = msgspec.msgpack.Decoder(Precedent).decode


class Changes(Struct, frozen=True):
    rows: Sequence[tuple[str, Precedent | None]]
    """By id, oldest first. None withdraws a precedent."""
    cursor: Cursor
    rewound: bool
    """Whether the database is older than the cursor that was given, as a restored backup is."""


class Origin(Struct, frozen=True):
    """How a precedent came to be one."""

    label: StoredLabel
    group: str | None
    case: CaseSummary | None
    """None if the request never had a case, or that is past its retention."""
    preview: Preview | None


class PrecedentStore:
    """Get it from `Review.precedents`. Its coroutines may raise `StoreUnavailable`."""

    def __init__(self, database: Database, context: StoreContext) -> None:
        self._database, self._context = database, context

    def redact(self, text: str) -> str:
        """Even the hash of a secret can be guessed at, so a vector is made without them."""
        if not self._context.options.redact:
            return text
        return self._context.redactor.text(text).replace(MARK, " ")

    async def changes(self, route: str, after: Cursor) -> Changes:
        """Up to `PAGE` of them."""
        self._database.require_up()
        return await self._database.read(_read_changes, route, after)

    async def origins(self, route: str, ids: Collection[str]) -> dict[str, Origin]:
        """Of those that are still precedents."""
        return await self._database.read(_read_origins, route, ids) if ids else {}


def refresh(change: CaseTransaction, ids: Collection[str]) -> None:
    """Makes these requests' precedents what their labels now say."""
    found = change.rows(
        sa.select(precedents).where(precedents.c.id.in_(ids), precedents.c.candidate.is_not(None))
    )
    given = read_labels(change.connection, [row["id"] for row in found]) if found else {}
    rows = []
    for row in found:
        label = decisive(given[row["id"]])
        made = label and _make(change, row["id"], row["candidate"], label)
        data = pack(made) if made else None
        if data != row["precedent"]:
            rows.append({"row_id": row["id"], "precedent": data})
    if rows:
        update = precedents.update().where(precedents.c.id == sa.bindparam("row_id"))
        change.connection.execute(update.values(_stamp(change)), rows)


def erase(change: CaseTransaction, ids: Collection[str]) -> Sequence[str]:
    """For good: no later label makes precedents of them. Gives the route of each that was there.

    The bare row stays, to tell the other replicas.
    """
    kept = precedents.update().where(precedents.c.id.in_(ids), precedents.c.candidate.is_not(None))
    values = _stamp(change) | {"candidate": None, "precedent": None}
    return change.connection.scalars(kept.values(values).returning(precedents.c.route)).all()


def prune(change: CaseTransaction) -> bool:
    """One batch, and whether more is due."""
    options, columns = change.context.options, precedents.c

    def oldest(which: sa.ColumnElement[bool], days: float, most: int) -> Sequence[str]:
        query = sa.select(columns.id).where(which, columns.changed_at < change.now - days * _DAY)
        return change.connection.scalars(query.limit(most)).all()

    if expired := oldest(columns.precedent.is_not(None), options.precedent_days, BATCH):
        erase(change, expired)
    # A withdrawal stays for at least a day, so that a replica which was cut off still hears of it.
    heard = columns.revision.is_(None) | (columns.changed_at < change.now - _DAY)
    if unused := oldest(columns.precedent.is_(None) & heard, options.retention_days, _PRUNED):
        change.connection.execute(precedents.delete().where(columns.id.in_(unused)))
    return len(expired) == BATCH or len(unused) == _PRUNED


def _stamp(change: CaseTransaction) -> dict[str, Any]:
    change.touched = True
    revision = sa.select(state.c.revision + 1).scalar_subquery()
    return {"revision": revision, "changed_at": change.now}


def _make(change: CaseTransaction, id: str, data: bytes, label: StoredLabel) -> Precedent | None:
    """A label is stored even if no precedent can be made of it."""
    try:
        candidate = _candidate(data)
        vector, primary = candidate.vector, candidate.answers[0]
        if label.truth:
            truth = stored_truth(change.context.secret, label.truth, candidate.answers)
            return precedent_of(id, vector, primary, truth=truth)
        better = () if label.correct else _better(change, id, candidate, label)
        return precedent_of(id, vector, primary, correct=label.correct, better=better)
    except sa.exc.SQLAlchemyError:
        raise
    except Exception as error:  # Its message could quote an answer.
        log.error("precedent_not_made", id=id, error=type(error).__name__)
        return None


def _better(change: CaseTransaction, id: str, candidate: Candidate, label: StoredLabel) -> Marks:
    """Those of the answer that was ticked, or else written or picked, in the primary's place."""
    answers = dict(enumerate(candidate.answers))
    if label.right_answers:
        return answers.get(label.right_answers[0], ())
    if label.reporter:  # It may well be overruling the case's decision.
        return ()
    query = sa.select(cases, case_bodies.c.data).join(case_bodies).where(cases.c.id == id)
    for row in change.rows(query):
        resolution = summarise(row).resolution
        if resolution and (written := resolution.written):
            question = read_request(decode_body(row["data"]).request).question
            rules = msgspec.convert(candidate.fields, FieldRules)
            return Marker(change.context.secret, question, rules)(written)
        if resolution and resolution.answer and label.right_answers is None:
            return answers.get(resolution.answer, ())
    return ()


def _read_changes(connection: sa.Connection, route: str, after: Cursor) -> Changes:
    columns = precedents.c
    rows = connection.execute(
        sa.select(columns.revision, columns.id, columns.precedent)
        .where(columns.route == route, columns.revision.is_not(None))
        .where(sa.tuple_(columns.revision, columns.id) > after)
        .order_by(columns.revision, columns.id)
        .limit(PAGE)
    ).all()
    return Changes(
        [(row.id, _precedent(row.precedent) if row.precedent else None) for row in rows],
        (rows[-1].revision, rows[-1].id) if rows else after,
        connection.execute(sa.select(state.c.revision)).scalar_one() < after[0],
    )


def _read_origins(connection: sa.Connection, route: str, ids: Collection[str]) -> dict[str, Origin]:
    columns = precedents.c
    query = sa.select(records.c.id, records.c.data).join(precedents, columns.id == records.c.id)
    query = query.where(columns.id.in_(ids), columns.route == route, columns.precedent.is_not(None))
    groups = {id: decode_record(data).group for id, data in connection.execute(query)}
    given = read_labels(connection, list(groups))
    kept = connection.execute(sa.select(cases).where(cases.c.id.in_(groups))).mappings()
    summaries = {row["id"]: summarise(row) for row in kept}
    previews = read_previews(connection, list(summaries))
    return {
        id: Origin(label, group, summaries.get(id), previews.get(id))
        for id, group in groups.items()
        if (label := decisive(given[id]))
    }
