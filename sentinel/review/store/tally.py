"""Hourly counts, added to in the transaction that stores what they count."""

from collections import Counter, defaultdict

import sqlalchemy as sa

from sentinel.domain.record import Record
from sentinel.domain.verdict import Action
from sentinel.review.store.connections import upsert
from sentinel.review.store.tables import TALLIES, tallies

HOUR = 3600
_MOST_TOKENS = 1 << 32  # An upstream's usage is not trusted to fit a column.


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
