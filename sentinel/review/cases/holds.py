"""The store's side of a hold: finding it again, reading its outcome, and the off switch."""

import time
from collections.abc import Sequence

import msgspec
import sqlalchemy as sa

from sentinel.domain.case import Decision, Resolution, Status
from sentinel.domain.hold import Hold, HoldState
from sentinel.review.cases.transaction import BATCH, CaseTransaction
from sentinel.review.store.context import StoreContext
from sentinel.review.store.counts import CaseRow
from sentinel.review.store.tables import IS_OPEN, LAST_HOLD_RANK, cases, decisions, holds, state
from sentinel.review.views import Switch

_OUTCOME = (cases.c.id, cases.c.status, cases.c.decision, cases.c.answer, cases.c.content)
_SEALED = (holds.c.sealed_content, holds.c.sealed_calls)


def find(
    connection: sa.Connection, context: StoreContext, keys: Sequence[str]
) -> list[HoldState | None]:
    """For each key: its open hold, else its latest result that is yet to be delivered."""
    joinable = holds.c.erase_at.is_(None) | ~holds.c.delivered
    rows = _read(connection, holds.c.key.in_(keys) & joinable)
    best = {r["key"]: r for r in sorted(rows, key=lambda r: (r["erase_at"] is None, r["seq"]))}
    return [_state(context, best[key]) if key in best else None for key in keys]


def read(
    connection: sa.Connection, context: StoreContext, ids: Sequence[str]
) -> list[HoldState | None]:
    found = {row["id"]: row for row in _read(connection, cases.c.id.in_(ids))}
    return [_state(context, found[id]) if id in found else None for id in ids]


def mark_delivered(connection: sa.Connection, ids: Sequence[str]) -> list[None]:
    seqs = sa.select(cases.c.seq).where(cases.c.id.in_(ids))
    connection.execute(holds.update().where(holds.c.seq.in_(seqs)).values(delivered=True))
    return [None] * len(ids)


def outcomes(
    connection: sa.Connection, context: StoreContext, ids: Sequence[str]
) -> dict[str, Resolution | None]:
    """Of these cases, those that are no longer open: None for one that ended undecided."""
    ended: dict[str, Resolution | None] = {}
    for start in range(0, len(ids), 1000):
        chunk = set(ids[start : start + 1000])
        mine = cases.c.id.in_(chunk)
        # Most are still open, so they are counted and not read.
        query = sa.select(*_OUTCOME, *_SEALED).outerjoin(holds).where(mine, ~IS_OPEN)
        for row in connection.execute(query).mappings().all():
            ended[row["id"]] = _resolution(context, row)
        if connection.scalar(sa.select(sa.func.count()).where(mine)) != len(chunk):
            deleted = chunk - set(connection.scalars(sa.select(cases.c.id).where(mine)))
            ended |= dict.fromkeys(deleted) | _logged(connection, deleted)
    return ended


def _logged(connection: sa.Connection, ids: set[str]) -> dict[str, Resolution]:
    """A decision outlives its case, so that no default overrules it. Its answer is gone."""
    decided = decisions.c.case_id.in_(ids) & decisions.c.act.in_([one.value for one in Decision])
    query = sa.select(decisions.c.case_id, decisions.c.act).where(decided)
    rows = connection.execute(query.order_by(decisions.c.seq.desc()))  # so that the first stands
    return {id: Resolution(Decision(act)) for id, act in rows}


def expire(change: CaseTransaction, ids: Sequence[str]) -> list[Resolution | None]:
    """At the deadline. A decision that got the lock first stands, and is returned."""
    rows = change.rows(sa.select(cases).where(cases.c.id.in_(ids)))
    change.expire([row for row in rows if row["status"] == Status.OPEN], "deadline")
    ended = outcomes(change.connection, change.context, ids)
    return [ended[id] for id in ids]


def throw_switch(change: CaseTransaction, switch: Switch) -> Switch:
    switch = change.switch = msgspec.structs.replace(switch, at=change.now)
    change.connection.execute(state.update().values(switch=msgspec.json.encode(switch).decode()))
    change.log(switch.analyst or "", "relay_on" if switch.relay_only else "relay_off", [{}])
    return switch


def settle_switched(change: CaseTransaction) -> int:
    """Settles one batch of the holds that the off switch covers, and says how many."""
    if not change.switch.relay_only:
        return 0
    held = sa.select(cases).where(IS_OPEN, cases.c.rank < LAST_HOLD_RANK)
    rows = change.rows(held.order_by(cases.c.rank).limit(BATCH))
    change.settle_by_switch(rows)
    return len(rows)


def _read(connection: sa.Connection, which: sa.ColumnElement[bool]) -> Sequence[CaseRow]:
    query = sa.select(holds, *_OUTCOME, cases.c.deadline, cases.c.on_deadline, cases.c.expiry)
    query = query.join(cases)
    rows = connection.execute(query.where(which)).mappings().all()
    return [row for row in rows if row["erase_at"] is None or row["erase_at"] > time.time()]


def _state(context: StoreContext, row: CaseRow) -> HoldState:
    hold = Hold(
        key=row["key"],
        owner=row["owner"],
        deadline=row["deadline"],
        default=row["on_deadline"],
        sealed=bytes(row["sealed"]),
    )
    resolution = _resolution(context, row)
    return HoldState(
        id=row["id"],
        hold=hold,
        status=Status(row["status"]),
        resolution=resolution,
        expiry=row["expiry"],
    )


def _resolution(context: StoreContext, row: CaseRow) -> Resolution | None:
    if row["status"] != Status.RESOLVED:
        return None
    if row["sealed_calls"]:
        return msgspec.json.decode(context.unseal(row["sealed_calls"]), type=Resolution)
    sealed = row["sealed_content"]
    content = context.unseal(sealed) if sealed else row["content"]
    return Resolution.stored(row["decision"], row["answer"], content)
