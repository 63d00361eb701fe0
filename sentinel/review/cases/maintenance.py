"""Expiry and pruning. Every replica runs them; each call does one batch and says if more is due."""

import os
import time
from typing import Any

import sqlalchemy as sa

from sentinel.domain.case import Status
from sentinel.review.cases import holds as holding
from sentinel.review.cases.listing import by_age
from sentinel.review.cases.transaction import BATCH, CaseTransaction
from sentinel.review.notify.outbox import forget
from sentinel.review.options import ReviewOptions
from sentinel.review.store.counts import HOUR
from sentinel.review.store.records import ESCALATION, SPOT_CHECK
from sentinel.review.store.tables import (
    HOLD_RANK,
    IS_OPEN,
    cases,
    holds,
    labels,
    lulls,
    model_tallies,
    outbox,
    records,
    state,
    tallies,
)

DAY = 24 * HOUR
TALLY_DAYS = 400


def expire(change: CaseTransaction) -> bool:
    """Ends holds whose client has gone, and cases that nobody came to."""
    options = change.context.options
    late = cases.c.rank <= HOLD_RANK + change.now
    overdue = change.rows(sa.select(cases).where(IS_OPEN, late).order_by(cases.c.rank).limit(BATCH))
    change.expire([row for row in overdue if change.overdue(row)], "deadline")
    age = min(options.expire_hours * HOUR, options.retention_days * DAY)
    old = _oldest(change, Status.OPEN, change.now - age, cases.c.deadline.is_(None))
    if old:
        change.expire(change.rows(sa.select(cases).where(cases.c.seq.in_(old))), "unreviewed")
    # The replica that threw the switch may have died before it had settled every hold.
    return BATCH in (len(overdue), len(old), holding.settle_switched(change))


def prune_cases(change: CaseTransaction) -> bool:
    cutoff = change.now - change.context.options.retention_days * DAY
    more = False
    for status in (Status.RESOLVED, Status.EXPIRED):
        if old := _oldest(change, status, cutoff):
            gone = cases.delete().where(cases.c.seq.in_(old)).returning(cases.c.id)
            ids = change.connection.scalars(gone).all()
            change.connection.execute(labels.update().where(labels.c.id.in_(ids)).values(note=None))
            forget(change.connection, ids)
            change.touched = True
            more |= len(old) == BATCH
    return more


def prune_rest(connection: sa.Connection, options: ReviewOptions) -> bool:
    now = time.time()
    cutoff = now - options.retention_days * DAY
    # Labelled records stay: they hold no text, and calibration needs them.
    unlabelled, due = records.c.labelled_at.is_(None), records.c.review
    stale = unlabelled & due.is_(None) & (records.c.created_at < cutoff)
    more = _delete(connection, records.c.id, stale, 2000)
    # It must also know of the reviews that never happened, or the labels would seem complete.
    old = records.c.created_at < min(cutoff, now - TALLY_DAYS * DAY)
    missed = unlabelled & due.in_([ESCALATION, SPOT_CHECK]) & old
    more |= _delete(connection, records.c.id, missed, 2000)
    more |= _delete(connection, holds.c.seq, holds.c.erase_at <= now, BATCH)
    more |= _delete(
        connection,
        outbox.c.seq,
        (outbox.c.status == "dead") & (outbox.c.created_at < cutoff),
        BATCH,
    )
    noted = labels.c.note.is_not(None) & (labels.c.at < cutoff)
    connection.execute(labels.update().where(noted).values(note=None))
    connection.execute(lulls.delete().where(lulls.c.until < now))
    for table in (tallies, model_tallies):
        connection.execute(table.delete().where(table.c.hour < (now - TALLY_DAYS * DAY) // HOUR))
    # The day's grace is for replicas that have a target which this one has yet to be given.
    connection.execute(
        outbox.update()
        .where(outbox.c.status == "pending", outbox.c.due_at < now - DAY)
        .where(outbox.c.target.not_in([target.name for target in options.notify]))
        .values(status="dead", error="no target has this name any more")
    )
    return more


def probe(connection: sa.Connection) -> None:
    """A write as big as a case: a full disk still has room for a smaller one."""
    connection.execute(state.update().values(probe=os.urandom(64 << 10)))
    connection.execute(state.update().values(probe=None))


def flush_log(engine: sa.Engine) -> None:
    """Empties SQLite's write-ahead log, which still holds the text of what was deleted."""
    if engine.dialect.name == "sqlite":
        with engine.connect() as connection:
            # Writers wait while this waits for a reader, such as a backup, so it gives up soon.
            usual = connection.exec_driver_sql("PRAGMA busy_timeout").scalar_one()
            connection.exec_driver_sql("PRAGMA busy_timeout = 1000")
            try:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {usual}")


def _oldest(
    change: CaseTransaction, status: Status, cutoff: float, *where: sa.ColumnElement[bool]
) -> list[int]:
    """Cases are numbered in the order of their age, so only the first few need be read."""
    query = by_age(status).with_only_columns(cases.c.seq, cases.c.created_at)
    first = query.where(*where).limit(BATCH).subquery()
    old = sa.select(first.c.seq).where(first.c.created_at < cutoff)
    return list(change.connection.scalars(old))


def _delete(
    connection: sa.Connection, key: sa.Column[Any], which: sa.ColumnElement[bool], most: int
) -> bool:
    # Skipping locked rows keeps two replicas that prune at once from waiting on each other.
    keys = sa.select(key).where(which).limit(most).with_for_update(skip_locked=True)
    found = connection.scalars(keys).all()
    if found:
        connection.execute(sa.delete(key.table).where(key.in_(found)))
    return len(found) == most
