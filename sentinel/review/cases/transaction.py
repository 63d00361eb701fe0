"""One transaction that changes cases.

Every such transaction first locks the one row of `state`, so they run one at a time on all
replicas, and what one has read stays true until it commits. That is why a case is settled exactly
once, why a retry finds the hold that it raced with, and why both databases behave alike.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa

from sentinel.domain.case import Decision, Resolution, Status
from sentinel.review.notify import outbox
from sentinel.review.store.context import StoreContext
from sentinel.review.store.counts import CaseRow, HourlyCounts, count_settled
from sentinel.review.store.tables import cases, decisions, holds, state
from sentinel.review.views import Expiry, Scope, Switch

T = TypeVar("T")

COLLECT_SECONDS = 3600.0
"""How long after a hold is settled its result can be collected."""
BATCH = 200
"""The most cases that bulk work touches before it lets others have the lock."""

_TALLY = {Decision.APPROVE: "approved", Decision.REJECT: "rejected", Decision.REPLACE: "replaced"}


def read_switch(stored: str | None) -> Switch:
    return msgspec.json.decode(stored, type=Switch) if stored else Switch()


def apply(
    connection: sa.Connection, context: StoreContext, work: Callable[["CaseTransaction"], T]
) -> tuple[T, int, Switch]:
    """Returns the work's result, and the revision and the switch as it leaves them."""
    locked = sa.select(state.c.revision, state.c.switch).with_for_update()
    revision, switch = connection.execute(locked).one()
    change = CaseTransaction(connection, context, read_switch(switch))
    result = work(change)
    if change.touched:
        revision += 1
        connection.execute(state.update().values(revision=revision))
    change.tally.save(connection)
    return result, revision, change.switch


class CaseTransaction:
    def __init__(self, connection: sa.Connection, context: StoreContext, switch: Switch) -> None:
        self.connection = connection
        self.context = context
        self.switch = switch
        self.now = time.time()
        self.tally = HourlyCounts(context)
        self.touched = False
        """Whether other replicas and open pages have something new to see."""

    def rows(self, query: sa.Executable) -> Sequence[CaseRow]:
        return self.connection.execute(query).mappings().all()

    def overdue(self, row: CaseRow) -> bool:
        """Still open only because nobody has expired it yet."""
        return row["status"] == Status.OPEN and (row["deadline"] or float("inf")) <= self.now

    def resolve(
        self,
        rows: Sequence[CaseRow],
        resolution: Resolution,
        analyst: str,
        scope: Scope,
        served: Resolution | None = None,
    ) -> None:
        """`served` is a written answer as the client is to get it, which is kept unredacted."""
        shown = self.context.redactor.written(resolution.written)
        calls = shown and shown.tool_calls
        content, sealed = shown and shown.said, self._sealed(served)
        if note := resolution.agent_note:
            content = self.context.redactor.text(note)
            sealed = {"sealed_content": self.context.seal(note)}
        self._settle(
            rows,
            sealed,
            status=Status.RESOLVED.value,
            settled_by=analyst,
            decision=resolution.decision.value,
            answer=resolution.answer,
            content=content,
            tool_calls=msgspec.json.encode(calls).decode() if calls else None,
        )
        for row in rows:
            self.tally.add(self.now, row["route"], _TALLY[resolution.decision])
        facts = {"answer": resolution.answer, "calls": len(calls) if calls else None}
        self._log_each(analyst, resolution.decision, rows, scope=scope, **facts)

    def expire(self, rows: Sequence[CaseRow], expiry: Expiry, analyst: str | None = None) -> None:
        freed = {"counted_at": None} if expiry == "displaced" else {}
        self._settle(
            rows, {}, status=Status.EXPIRED.value, settled_by=analyst, expiry=expiry, **freed
        )
        for row in rows:
            self.tally.add(self.now, row["route"], "expired")

    def settle_by_switch(self, rows: Sequence[CaseRow]) -> None:
        """Does with open holds what the operator said."""
        self.expire([row for row in rows if self.overdue(row)], "deadline")
        rows = [row for row in rows if not self.overdue(row)]
        analyst = self.switch.analyst or ""
        if self.switch.holds in ("approve", "reject"):
            self.resolve(rows, Resolution(Decision(self.switch.holds)), analyst, "switch")
        else:
            self.expire(rows, "switch", analyst)
            self._log_each(analyst, "default", rows, scope="switch")

    def log(self, analyst: str, act: str, entries: list[dict[str, Any]], **shared: Any) -> None:
        if entries:
            shared |= {"at": self.now, "analyst": analyst, "act": str(act)}
            self.connection.execute(decisions.insert(), [shared | entry for entry in entries])
            self.touched = True

    def _log_each(self, analyst: str, act: str, rows: Sequence[CaseRow], **shared: Any) -> None:
        entries = [
            {
                "case_id": row["id"],
                "route": row["route"],
                "waited": max(0.0, self.now - row["created_at"]),
            }
            for row in rows
        ]
        self.log(analyst, act, entries, **shared)

    def _sealed(self, served: Resolution | None) -> dict[str, bytes]:
        if not (served and served.written):
            return {}
        # Release 0.1.0 knows of no calls. It serves this text, and so never the uncorrected call.
        sealed = {"sealed_content": self.context.seal(served.written.said)}
        if served.tool_calls:
            sealed["sealed_calls"] = self.context.seal(msgspec.json.encode(served).decode())
        return sealed

    def _settle(self, rows: Sequence[CaseRow], sealed: dict[str, bytes], **values: Any) -> None:
        if not rows:
            return
        values |= {"settled_at": self.now, "claimed_by": None, "claimed_until": None}
        seqs = [row["seq"] for row in rows]
        self.connection.execute(cases.update().where(cases.c.seq.in_(seqs)).values(values))
        if any(row["deadline"] is not None for row in rows):
            self.connection.execute(
                holds.update()
                .where(holds.c.seq.in_(seqs))
                .values(erase_at=self.now + COLLECT_SECONDS, **sealed)
            )
        count_settled(self.connection, rows)
        settled = [{**row, **values} for row in rows]
        outbox.add(self.connection, self.context, outbox.SETTLED, settled, self.now)
        self.touched = True
