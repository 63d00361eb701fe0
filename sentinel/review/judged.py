"""Read a route's records with their labels, to judge them again under other settings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import sqlalchemy as sa

from sentinel.calibration.tuning.traffic import Glossary, Judged, Traffic, TrafficBuilder
from sentinel.domain.record import Record
from sentinel.review.cases import labels
from sentinel.review.cases.bodies import decode_body
from sentinel.review.direct import Session
from sentinel.review.store.records import decode_record
from sentinel.review.store.tables import case_bodies, cases, records

MOST_RECORDS = 300_000
_MOST_CASES = 300
_BATCH = 1_000


@dataclass(frozen=True)
class StoredTraffic:
    traffic: Traffic
    unscored: int
    """Left out, since their answers were never compared. No setting here changes that."""
    left_out: int
    """For having no votes, when most have them."""
    cut: bool
    """Whether older records were left out, for being too many."""


def read_traffic(
    session: Session,
    route: str,
    since: float,
    is_current: Callable[[Record], bool],
    paths: Iterable[str],
) -> StoredTraffic:
    """`paths` are any that settings name, which show what a hashed key stands for."""
    glossary = Glossary(session.context.secret)
    glossary.learn_paths(paths)
    session.read(partial(_learn_from_cases, glossary=glossary, route=route))
    mine = sa.select(records.c.id).where(records.c.route == route, records.c.created_at >= since)
    latest = mine.order_by(records.c.created_at.desc()).limit(MOST_RECORDS)
    ids = session.read(lambda connection: connection.scalars(latest).all())[::-1]
    new, old, unscored = TrafficBuilder(glossary), TrafficBuilder(glossary), 0
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        for one in session.read(partial(_read, ids=batch, is_current=is_current)):
            if one.record.votes:
                new.add(one)
            elif one.record.base_score is not None:
                old.add(one)
            else:
                unscored += 1
    unused, used = sorted((old, new), key=len)
    return StoredTraffic(used.build(), unscored, len(unused), len(ids) == MOST_RECORDS)


def _read(
    connection: sa.Connection, ids: Sequence[str], is_current: Callable[[Record], bool]
) -> list[Judged]:
    query = sa.select(records.c.id, records.c.group_key, records.c.labelled_at, records.c.data)
    rows = {row.id: row for row in connection.execute(query.where(records.c.id.in_(ids)))}
    given = labels.read_labels(connection, [id for id, row in rows.items() if row.labelled_at])
    found = []
    for row in (rows[id] for id in ids if id in rows):
        record, label = decode_record(row.data), labels.decisive(given[row.id])
        correct, truth = (label.correct, label.truth) if label else (None, None)
        found.append(Judged(record, is_current(record), row.group_key, correct, truth))
    return found


def _learn_from_cases(connection: sa.Connection, glossary: Glossary, route: str) -> None:
    """Records keep keys and values as hashes. The latest cases have the common ones in words."""
    bodies = sa.select(case_bodies.c.data).join(cases).where(cases.c.route == route)
    for data in connection.scalars(bodies.order_by(cases.c.seq.desc()).limit(_MOST_CASES)):
        if assessment := decode_body(data).assessment:
            glossary.learn(assessment.fields)


def stored_cases(connection: sa.Connection, ids: Sequence[str]) -> set[str]:
    return set(connection.scalars(sa.select(cases.c.id).where(cases.c.id.in_(ids))))


def routes_with_records(connection: sa.Connection, since: float) -> list[str]:
    query = sa.select(records.c.route).where(records.c.created_at >= since).distinct()
    return sorted(connection.scalars(query))
