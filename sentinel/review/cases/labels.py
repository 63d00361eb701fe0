"""What people say of a request, and the log of what they did."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec
import sqlalchemy as sa

from sentinel.domain.record import Record
from sentinel.review.cases.transaction import CaseTransaction
from sentinel.review.errors import Invalid, NotFound
from sentinel.review.store.connections import upsert
from sentinel.review.store.context import StoreContext
from sentinel.review.store.paging import check_limit, newest_page
from sentinel.review.store.records import decode_record
from sentinel.review.store.routes import Routes, on_routes
from sentinel.review.store.tables import decisions, labels, records
from sentinel.review.views import OUTCOME, Label, LabelledRecord, LogEntry, Page, StoredLabel

MAX_NOTE = 10_000
MAX_NOTES = 100_000


def save_label(
    change: CaseTransaction,
    id: str,
    label: Label,
    analyst: str,
    answers: int,
    implied: bool | None = None,
) -> None:
    """Merges it into the analyst's earlier label. `implied` is what their decision says."""
    if analyst == OUTCOME:
        raise Invalid(f"the name {OUTCOME} is kept for reported outcomes")
    right = None if label.right_answers is None else sorted(set(label.right_answers))
    if right and not 0 <= right[0] <= right[-1] < answers:
        raise Invalid(f"right_answers must be indexes from 0 to {answers - 1}")
    if right is not None and label.correct not in (None, 0 in right):
        raise Invalid("correct says one thing of answer 0 and right_answers another")
    if label.consistency not in (None, 1, 2, 3, 4, 5):
        raise Invalid("consistency must be from 1 to 5")
    if len(label.note or "") > MAX_NOTE:
        raise Invalid(f"a note can have at most {MAX_NOTE} characters")

    mine = sa.select(labels).where(labels.c.id == id, labels.c.analyst == analyst)
    earlier = change.connection.execute(mine).mappings().first()
    row = dict(earlier or {"id": id, "analyst": analyst, "implied": False, "correct": None})
    row["at"] = change.now
    if right is not None:
        row |= {"correct": 0 in right, "implied": False, "right_answers": str(right)}
    elif label.correct is not None:
        if label.correct != row["correct"]:
            row["right_answers"] = None
        row |= {"correct": label.correct, "implied": False}
    elif row["correct"] is None and implied is not None:
        row |= {"correct": implied, "implied": True}
    if label.consistency is not None:
        row["consistency"] = label.consistency
    if label.note is not None:
        row["note"] = _with_note(row.get("note"), change.context.redactor.text(label.note.strip()))
    insert = upsert(change.connection, labels).values(row)
    change.connection.execute(
        insert.on_conflict_do_update(index_elements=["id", "analyst"], set_=row)
    )
    change.connection.execute(
        records.update().where(records.c.id == id).values(labelled_at=change.now)
    )


def _with_note(earlier: object, note: str) -> str | None:
    """A note is added to the analyst's earlier ones, but not twice. An empty one erases them."""
    if not (note and earlier):
        return note or None
    if f"\n\n{earlier}".endswith(f"\n\n{note}"):
        return str(earlier)
    if len(notes := f"{earlier}\n\n{note}") > MAX_NOTES:
        raise Invalid(f"your notes on one request can have at most {MAX_NOTES} characters in all")
    return notes


def read_labels(connection: sa.Connection, ids: Sequence[str]) -> dict[str, list[StoredLabel]]:
    found: defaultdict[str, list[StoredLabel]] = defaultdict(list)
    query = sa.select(labels).where(labels.c.id.in_(ids)).order_by(labels.c.at)
    for row in connection.execute(query):
        # A column's name is of a subclass of `str`, which msgspec does not take for a key.
        label = {str(name): value for name, value in row._mapping.items()}
        label["right_answers"] = msgspec.json.decode(row.right_answers or "null")
        label["truth"] = msgspec.json.decode(row.truth or "null")
        found[label.pop("id")].append(msgspec.convert(label, StoredLabel))
    return found


def correct(given: Sequence[StoredLabel]) -> bool | None:
    return label.correct if (label := decisive(given)) else None


def decisive(given: Sequence[StoredLabel]) -> StoredLabel | None:
    """An outcome outranks a stated label, that an implied one, and a later one an earlier."""
    judged = [label for label in given if label.correct is not None]
    return max(judged, key=lambda one: (bool(one.reporter), not one.implied, one.at), default=None)


def is_reviewed(given: Sequence[StoredLabel]) -> bool:
    """Whether an analyst judged the primary. Outcomes do not come by chance."""
    return any(label.correct is not None and not label.reporter for label in given)


def read_record(connection: sa.Connection, id: str) -> LabelledRecord:
    data = connection.scalar(sa.select(records.c.data).where(records.c.id == id))
    if data is None:
        raise NotFound("no record has this id")
    return LabelledRecord(decode_record(data), tuple(read_labels(connection, [id])[id]))


def read_group(
    connection: sa.Connection, context: StoreContext, group: str, limit: int, routes: Routes
) -> tuple[LabelledRecord, ...]:
    check_limit(limit)
    rows = connection.execute(
        sa.select(records.c.id, records.c.data)
        .where(records.c.group_key == context.group_key(group), *on_routes(records, routes))
        .order_by(records.c.created_at.desc())
        .limit(limit)
    ).all()
    given = read_labels(connection, [row.id for row in rows])
    return tuple(LabelledRecord(decode_record(row.data), tuple(given[row.id])) for row in rows)


def read_log(
    connection: sa.Connection, case_id: str | None, cursor: str | None, limit: int, routes: Routes
) -> Page[LogEntry]:
    query = sa.select(decisions).where(*([decisions.c.case_id == case_id] if case_id else []))
    return newest_page(
        connection, query.where(*on_routes(decisions, routes)), LogEntry, cursor, limit
    )


def record_row(record: Record, given: Sequence[StoredLabel]) -> dict[str, Any]:
    """As `sentinel export` writes it and calibration reads it."""
    known = {} if (right := correct(given)) is None else {"correct": right}
    if known and not is_reviewed(given):
        known["outcome_only"] = True
    return msgspec.structs.asdict(record) | known | {"labels": given}
