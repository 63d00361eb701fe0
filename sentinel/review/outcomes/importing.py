"""Take a report in. It runs on a thread, and holds the database for one small batch at a time.

Nothing is written until every row is judged, and then only what differs from what is stored. So
a report that is cut short can simply be sent again.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Protocol, TypeVar

import sqlalchemy as sa

from sentinel.review.cases.transaction import CaseTransaction
from sentinel.review.errors import Invalid
from sentinel.review.outcomes import stored
from sentinel.review.outcomes.labelling import (
    OutcomeTarget,
    ProposedLabel,
    Vocabulary,
    propose,
    settle,
)
from sentinel.review.outcomes.reports import Outcome, OutcomeReport
from sentinel.review.store.context import StoreContext
from sentinel.review.store.routes import Routes
from sentinel.scoring.decisions.truth import TruthReader

T = TypeVar("T")

MAX_RECORDS = 300_000
MAX_GROUP = 1_000
LOOK_BACK = 20_000
"""How many of a route's latest records are searched for a value."""
QUEUE_SECONDS = 0.5
"""Twice the time for which a replica keeps a record in its queue."""

_BATCH = 500
_PAUSE = 0.02
"""Between writes, so that cases and other processes get the lock."""


class Transactions(Protocol):
    def read(self, work: Callable[[sa.Connection], T]) -> T: ...
    def change(self, work: Callable[[CaseTransaction], T]) -> T: ...


def import_outcomes(
    store: Transactions,
    context: StoreContext,
    outcomes: Sequence[Outcome],
    reporter: str,
    report: OutcomeReport,
    *,
    new_values: bool | None,
    dry_run: bool = False,
    routes: Routes = None,
) -> None:
    """Fills in `report`, which may hold the problems of rows that could not be read.

    A record outside `routes` is as good as unknown.
    """
    matcher = _Matcher(store, context, report, routes)
    if unknown := matcher.match(outcomes):
        time.sleep(QUEUE_SECONDS)
        unknown = matcher.match(unknown)
    report.unknown = list(dict.fromkeys(one.id or one.group or "" for one in unknown))
    if not new_values:
        matcher.look_for_new_values()
    labels = settle(matcher.proposals, matcher.vocabulary, new_values, report)

    changed: list[str] = []
    for ids in _batches(sorted(labels)):
        before = store.read(partial(stored.read_outcomes, ids=ids))
        changed += [id for id in ids if before.get(id) != labels[id]]
    report.changed = len(changed)
    for number, ids in enumerate(() if dry_run else _batches(changed)):
        time.sleep(_PAUSE if number else 0)
        batch, total = {id: labels[id] for id in ids}, None if number else len(changed)
        store.change(partial(stored.save_outcomes, batch=batch, reporter=reporter, total=total))


class _Matcher:
    def __init__(
        self, store: Transactions, context: StoreContext, report: OutcomeReport, routes: Routes
    ) -> None:
        self._store, self._context, self._report, self._routes = store, context, report, routes
        self._reader = TruthReader(context.secret)
        self._matched = 0
        self.proposals: list[ProposedLabel] = []
        self.vocabulary = Vocabulary()

    def match(self, outcomes: Sequence[Outcome]) -> list[Outcome]:
        """Returns those that name no record."""
        unknown = []
        for batch in _batches(outcomes):
            named = self._ids(batch)
            wanted = list(set(chain(*(ids for _, ids in named))))
            found = {target.id: target for ids in _batches(wanted) for target in self._read(ids)}
            for outcome, ids in named:
                targets = [found[id] for id in ids if id in found]
                targets = [one for one in targets if outcome.route in (None, one.route)]
                targets.sort(key=lambda one: one.created_at)
                if targets:
                    self.proposals += propose(self._reader, outcome, targets, self._report)
                else:
                    unknown.append(outcome)
        return unknown

    def look_for_new_values(self) -> None:
        """Reads further records of a route for as long as some true value has not been seen."""
        waiting = {
            (one.route, new.field.path, new.value): one
            for one in self.proposals
            for new in self.vocabulary.new_in(one)
        }
        for route in {one.route for one in waiting.values()}:
            mine = [one for one in waiting.values() if one.route == route]
            latest = self._store.read(partial(stored.latest_ids, route=route, most=LOOK_BACK))
            for ids in _batches([id for id in latest if id not in self.vocabulary.seen]):
                self._read(ids)
                while mine and not self.vocabulary.new_in(mine[-1]):
                    mine.pop()
                if not mine:
                    break

    def _ids(self, outcomes: Sequence[Outcome]) -> list[tuple[Outcome, list[str]]]:
        keys = {one.group: self._context.group_key(one.group) for one in outcomes if one.group}
        groups = self._store.read(partial(stored.ids_by_group, keys=list(keys.values())))
        named = []
        for one in outcomes:
            ids = groups.get(keys[one.group], []) if one.group else [one.id or ""]
            if len(ids) > MAX_GROUP:
                message = f"the group has more than {MAX_GROUP:,} requests; report them by id"
                self._report.problems[message].add(one.row)
            else:
                named.append((one, ids))
                self._matched += len(ids)
        if self._matched > MAX_RECORDS:
            raise Invalid(
                f"the outcomes name more than {MAX_RECORDS:,} records; send them in parts"
            )
        return named

    def _read(self, ids: Sequence[str]) -> list[OutcomeTarget]:
        found = self._store.read(partial(stored.read_targets, secret=self._context.secret, ids=ids))
        found = [one for one in found if self._routes is None or one.route in self._routes]
        self.vocabulary.learn(found)
        return found


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))
