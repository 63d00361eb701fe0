"""The records that outcomes name, and their labels. Each function is one short transaction.

An outcome is a row of `labels` under a name of its own, so a record has one at most, and a
replica of an earlier release reads it as a stated label.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace

from sentinel.domain.assessment import FieldRules
from sentinel.domain.votes import Votes
from sentinel.review.cases import precedents
from sentinel.review.cases.bodies import decode_body
from sentinel.review.cases.transaction import CaseTransaction
from sentinel.review.outcomes.labelling import OutcomeLabel, OutcomeTarget
from sentinel.review.store.connections import upsert
from sentinel.review.store.redaction import MARK
from sentinel.review.store.tables import case_bodies, cases, labels, records
from sentinel.review.views import OUTCOME
from sentinel.scoring.decisions.recorded import record_votes
from sentinel.wire import read_request

_decode = msgspec.json.Decoder(OutcomeTarget).decode


def ids_by_group(connection: sa.Connection, keys: Sequence[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    query = sa.select(records.c.group_key, records.c.id).where(records.c.group_key.in_(keys))
    for key, id in connection.execute(query).all():
        found[key].append(id)
    return found


def latest_ids(connection: sa.Connection, route: str, most: int) -> Sequence[str]:
    mine = sa.select(records.c.id).where(records.c.route == route)
    return connection.scalars(mine.order_by(records.c.created_at.desc()).limit(most)).all()


def read_targets(
    connection: sa.Connection, secret: bytes, ids: Sequence[str]
) -> list[OutcomeTarget]:
    """A record from before votes were kept has them still, for as long as its case is kept."""
    query = sa.select(records.c.data).where(records.c.id.in_(ids))
    found = {one.id: one for one in map(_decode, connection.scalars(query).all())}
    if old := [one.id for one in found.values() if one.case and one.votes is None]:
        bodies = sa.select(cases.c.id, case_bodies.c.data).join(case_bodies)
        for id, data in connection.execute(bodies.where(cases.c.id.in_(old))):
            found[id] = replace(found[id], votes=_votes_of_case(secret, data))
    return list(found.values())


def _votes_of_case(secret: bytes, data: str) -> Votes | None:
    body = decode_body(data)
    if body.assessment is None:
        return None
    whole = tuple(field for field in body.assessment.fields if MARK not in repr(field.votes))
    question, assessment = (
        read_request(body.request).question,
        replace(body.assessment, fields=whole),
    )
    return record_votes(secret, question, body.answers, assessment, FieldRules())


def read_outcomes(connection: sa.Connection, ids: Sequence[str]) -> dict[str, OutcomeLabel]:
    query = sa.select(labels.c.id, labels.c.correct, labels.c.right_answers, labels.c.truth)
    rows = connection.execute(query.where(labels.c.analyst == OUTCOME, labels.c.id.in_(ids))).all()
    return {
        id: OutcomeLabel(correct, right, msgspec.json.decode(truth or "null"))
        for id, correct, right, truth in rows
    }


def save_outcomes(
    change: CaseTransaction, batch: Mapping[str, OutcomeLabel], reporter: str, total: int | None
) -> None:
    """A report's first batch gives the `total` of records that it changes, for the log."""
    connection = change.connection
    connection.execute(
        records.update().where(records.c.id.in_(batch)).values(labelled_at=change.now)
    )
    shared = {"analyst": OUTCOME, "reporter": reporter, "at": change.now, "implied": False}
    rows = [
        shared
        | {"id": id, "correct": label.correct, "right_answers": label.right_answers}
        | {"truth": label.truth and msgspec.json.encode(label.truth).decode()}
        for id, label in batch.items()
    ]
    insert = upsert(connection, labels)
    replaced = {name: insert.excluded[name] for name in rows[0] if name not in ("id", "analyst")}
    connection.execute(
        insert.on_conflict_do_update(index_elements=["id", "analyst"], set_=replaced), rows
    )
    precedents.refresh(change, batch.keys())
    if total is not None:
        change.log(reporter, "outcomes", [{"records": total}])
