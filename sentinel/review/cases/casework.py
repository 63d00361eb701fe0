"""What an analyst does with a case: read, claim, settle, label and delete it."""

from contextlib import suppress

import sqlalchemy as sa
from msgspec.structs import asdict, replace

from sentinel.domain.case import Decision, Resolution, Status
from sentinel.review.cases import labels as labelling
from sentinel.review.cases import precedents, spot_checks
from sentinel.review.cases.bodies import decode_body
from sentinel.review.cases.indexing import index_written
from sentinel.review.cases.listing import after, conditions, newest_first, summarise
from sentinel.review.cases.transaction import BATCH, CaseTransaction
from sentinel.review.errors import AlreadySettled, Claimed, Invalid, NotFound
from sentinel.review.notify import outbox
from sentinel.review.store.counts import CaseRow
from sentinel.review.store.paging import read_seq
from sentinel.review.store.redaction import MARK
from sentinel.review.store.routes import Routes, on_routes
from sentinel.review.store.tables import IS_OPEN, case_bodies, cases, facets, labels
from sentinel.review.views import CaseClaim, CaseDetail, CaseSummary, Filter, Label
from sentinel.scoring.decisions.picks import is_repeat, primary_stands, stands_after_writing


def read_case(connection: sa.Connection, id: str, routes: Routes = None) -> CaseDetail:
    """A group may span routes. Its size counts only these."""
    size = sa.select(sa.func.sum(facets.c.size)).where(facets.c.storm == cases.c.storm)
    size = size.where(*on_routes(facets, routes))
    query = sa.select(cases, case_bodies.c.data, size.scalar_subquery().label("size"))
    row = connection.execute(query.join(case_bodies).where(cases.c.id == id)).mappings().first()
    if row is None:
        raise NotFound("no case has this id")
    body = decode_body(row["data"])
    if body.record.spot_check and row["status"] == Status.OPEN:
        body = replace(body, record=spot_checks.blinded(body.record))
    return CaseDetail(
        **asdict(summarise(row)),
        **asdict(body),
        labels=tuple(labelling.read_labels(connection, [id])[id]),
        storm_size=int(row["size"] or 0),
    )


def claim(
    change: CaseTransaction, id: str, analyst: str, force: bool, expected: str | None
) -> CaseClaim:
    force = force and expected in (None, _find(change, id)["claimed_by"])
    return _lease(change, _available(change, id, analyst, force), analyst)


def release(change: CaseTransaction, id: str, analyst: str) -> None:
    mine = cases.update().where(cases.c.id == id, cases.c.claimed_by == analyst)
    if change.connection.execute(mine.values(claimed_by=None, claimed_until=None)).rowcount:
        change.touched = True


def claim_next(
    change: CaseTransaction, analyst: str, where: Filter, skip: str | None
) -> str | None:
    skipped = change.rows(sa.select(cases).where(cases.c.id == skip)) if skip else []
    skipped = [row for row in skipped if row["status"] == Status.OPEN]
    if where.is_search:
        where = replace(where, status=Status.OPEN)
        found = [
            row
            for below in (*(row["seq"] for row in skipped), read_seq(None))
            for row in newest_first(change.connection, change.context, where, below, BATCH)
            if row["id"] != skip and not change.overdue(row) and _free(change, row, analyst)
        ]
    else:
        query = (
            sa.select(cases)
            .where(*_workable(change, analyst, where), cases.c.id != (skip or ""))
            .order_by(cases.c.rank, cases.c.seq)
            .limit(1)
        )
        found = [
            row
            for one in skipped
            for row in change.rows(query.where(after(cases, one["rank"], one["seq"])))
        ] or list(change.rows(query))
    if skip:
        release(change, skip, analyst)
    if not found:
        return None
    _lease(change, found[0], analyst)
    return str(found[0]["id"])


def resolve(
    change: CaseTransaction,
    id: str,
    resolution: Resolution,
    analyst: str,
    label: Label,
    force: bool,
    served: Resolution | None,
) -> CaseSummary:
    """`served` is what `read_correction` made of a written answer."""
    row = _available(change, id, analyst, force)
    stands: bool | None = resolution.decision is Decision.APPROVE
    if resolution.decision is Decision.REPLACE:
        stands = _stands_after(change, read_case(change.connection, id), resolution)
    label = _with_primary(change, id, label)
    labelling.save_label(change, id, label, analyst, row["answers"], implied=stands)
    change.resolve([row], resolution, analyst, "case", served)
    precedents.refresh(change, [id])
    if served or resolution.agent_note or label.note is not None:
        index_written(change, id)
    return summarise(_find(change, id))


def _stands_after(
    change: CaseTransaction, case: CaseDetail, replacement: Resolution
) -> bool | None:
    """Whether the primary is as right as the answer that takes its place."""
    if written := change.context.redactor.written(replacement.written):
        stands = stands_after_writing(case.answers, case.assessment, written)
        return None if stands and MARK in written.said else stands  # They may differ just there.
    index = replacement.answer or 0
    if not 0 <= index < len(case.answers):
        raise Invalid(f"answer must be an index from 0 to {len(case.answers) - 1}")
    if not case.answers[index].servable:
        raise Invalid("that answer is to a reworded or translated request, so it cannot be served")
    return primary_stands(case.answers, case.assessment, index)


def _with_primary(change: CaseTransaction, id: str, label: Label) -> Label:
    """To tick a repeat of the primary as right is to tick the primary."""
    ticked = label.right_answers
    if ticked and 0 not in ticked and label.correct is not False:
        with suppress(NotFound):
            case = read_case(change.connection, id)
            others = (index for index in ticked if 0 < index < len(case.answers))
            if any(is_repeat(case.answers, case.assessment, index) for index in others):
                return replace(label, right_answers=(0, *ticked))
    return label


def resolve_storm(
    change: CaseTransaction, where: Filter, decision: Decision, analyst: str, before: float
) -> int:
    """Settles one batch, and says how many. It leaves no labels: nobody read these cases."""
    rows = change.rows(
        sa.select(cases)
        .where(*_workable(change, analyst, where), cases.c.created_at <= before)
        .order_by(cases.c.rank, cases.c.seq)
        .limit(BATCH)
    )
    change.resolve(rows, Resolution(decision), analyst, "storm")
    return len(rows)


def label(change: CaseTransaction, id: str, given: Label, analyst: str) -> None:
    if given == Label():
        raise Invalid("a label needs one of correct, right_answers, consistency and note")
    record = labelling.read_record(change.connection, id).record
    answers = change.connection.scalar(sa.select(cases.c.answers).where(cases.c.id == id))
    answers = answers or max(len(record.refusals), record.samples, 1)
    labelling.save_label(change, id, _with_primary(change, id, given), analyst, answers)
    precedents.refresh(change, [id])
    if given.note is not None:
        index_written(change, id)
    change.log(analyst, "label", [{"case_id": id, "route": record.route}])


def delete(change: CaseTransaction, id: str, analyst: str) -> None:
    # A precedent outlives its case, and one from an outcome never had a case.
    if (routes := precedents.erase(change, [id])) and not change.rows(_by_id(id)):
        change.log(analyst, "delete", [{"case_id": id, "route": routes[0]}])
        return
    row = _find(change, id)
    outbox.forget(change.connection, [id])
    if row["status"] == Status.OPEN:  # So that a ticket or an incident about it is closed.
        change.expire([{**row, "question": "", "headline": ""}], "deleted", analyst)
    change.connection.execute(cases.delete().where(cases.c.seq == row["seq"]))
    change.connection.execute(labels.update().where(labels.c.id == id).values(note=None))
    ended_hold = row["status"] == Status.OPEN and row["deadline"] is not None
    waited = max(0.0, change.now - row["created_at"]) if ended_hold else None
    change.log(analyst, "delete", [{"case_id": id, "route": row["route"], "waited": waited}])


def _by_id(id: str) -> sa.Executable:
    return sa.select(cases).where(cases.c.id == id)


def _find(change: CaseTransaction, id: str) -> CaseRow:
    for row in change.rows(_by_id(id)):
        return row
    raise NotFound("no case has this id")


def _available(change: CaseTransaction, id: str, analyst: str, force: bool) -> CaseRow:
    row = _find(change, id)
    if row["status"] == Status.RESOLVED:
        raise AlreadySettled(f"{row['settled_by']} already settled the case: {row['decision']}")
    if row["status"] == Status.EXPIRED or change.overdue(row):
        raise AlreadySettled(f"the case has expired ({row['expiry'] or 'deadline'})")
    if not force and not _free(change, row, analyst):
        left = row["claimed_until"] - change.now
        raise Claimed(f"{row['claimed_by']} has claimed the case for another {left:.0f} s")
    return row


def _free(change: CaseTransaction, row: CaseRow, analyst: str) -> bool:
    return bool(row["claimed_by"] in (None, analyst) or row["claimed_until"] <= change.now)


def _workable(change: CaseTransaction, analyst: str, where: Filter) -> list[sa.ColumnElement[bool]]:
    """`_available`, as SQL."""
    return [
        IS_OPEN,
        *conditions(change.context, cases, where),
        cases.c.deadline.is_(None) | (cases.c.deadline > change.now),
        cases.c.claimed_by.is_(None)
        | (cases.c.claimed_by == analyst)
        | (cases.c.claimed_until <= change.now),
    ]


def _lease(change: CaseTransaction, row: CaseRow, analyst: str) -> CaseClaim:
    until = change.now + change.context.options.lease_seconds
    change.connection.execute(
        cases.update()
        .where(cases.c.seq == row["seq"])
        .values(claimed_by=analyst, claimed_until=until)
    )
    # A renewal is no news to anyone.
    if row["claimed_by"] != analyst or row["claimed_until"] <= change.now:
        change.touched = True
    return CaseClaim(analyst, until)
