"""What of a case can be searched for, and the catching up on cases that release 0.1.0 stored."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from sentinel.domain.request import CallPart, MediaPart, OtherPart, Request
from sentinel.review.cases.bodies import Body, decode_body
from sentinel.review.cases.previews import make_preview
from sentinel.review.cases.transaction import CaseTransaction
from sentinel.review.store import search
from sentinel.review.store.context import StoreContext
from sentinel.review.store.tables import case_bodies, case_previews, case_terms, cases, labels
from sentinel.wire import read_request

_BATCH = 50
_BATCH_CHARS = 1 << 20


class Reindexed(NamedTuple):
    seq: int
    terms: str
    preview: str


def searchable(body: Body, request: Request) -> Iterator[str]:
    """The most telling first, since only so many words are indexed."""
    record = body.record
    yield from (record.id, record.group or "", record.route, record.model, body.explanation)
    said = [answer.said for answer in body.answers]
    yield from dict.fromkeys([*said[:1], request.question.text, *said[1:]])
    for turn in reversed(request.turns):
        yield turn.call_id
        for part in turn.parts:
            if isinstance(part, CallPart):
                yield from _texts([part.name, part.arguments])
            elif isinstance(part, OtherPart):
                yield from _texts(part.value)
            else:
                yield part.description if isinstance(part, MediaPart) else part.text
    yield from (answer.reasoning for answer in body.answers)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None and not str(value).startswith("data:"):
        yield str(value)


def index_written(change: CaseTransaction, id: str) -> None:
    """Call it when a note or a written answer has changed. A record with no case has no index."""
    query = sa.select(case_terms).join(cases).where(cases.c.id == id)
    for row in change.rows(query):
        _replace(change, row["seq"], search.own_terms(row["terms"]), row["version"])


def read_outdated(connection: sa.Connection, context: StoreContext) -> list[Reindexed]:
    """One batch, newest first. It takes no lock, since this is the slow part."""
    old = sa.select(case_terms.c.seq).where(case_terms.c.version.is_(None))
    stored = sa.select(case_terms.c.terms, case_bodies.c.data)
    stored = stored.join(case_bodies, case_bodies.c.seq == case_terms.c.seq)
    batch, chars = [], 0
    for seq in connection.scalars(old.order_by(case_terms.c.seq.desc()).limit(_BATCH)).all():
        for terms, data in connection.execute(stored.where(case_terms.c.seq == seq)).all():
            body = decode_body(data)
            request = read_request(body.request)
            # The old terms stay, for those among them that the filters look for.
            new = search.index_terms(context, searchable(body, request))
            both = f"{search.own_terms(terms)} {new}"
            preview = make_preview(request, body.answers, body.assessment)
            batch.append(Reindexed(seq, " ".join(dict.fromkeys(both.split())), preview))
            chars += len(data)
        if chars > _BATCH_CHARS:
            break
    return batch


def store_reindexed(change: CaseTransaction, batch: Sequence[Reindexed]) -> None:
    """Leaves out the cases that were deleted meanwhile, or that another replica has done."""
    mine = case_terms.c.seq.in_([one.seq for one in batch]) & case_terms.c.version.is_(None)
    due = set(change.connection.scalars(sa.select(case_terms.c.seq).where(mine)))
    for one in (one for one in batch if one.seq in due):
        _replace(change, one.seq, one.terms, search.VERSION)
        change.connection.execute(case_previews.insert().values(seq=one.seq, data=one.preview))


def _replace(change: CaseTransaction, seq: int, terms: str, version: int | None) -> None:
    query = sa.select(cases.c.content, labels.c.note).outerjoin(labels, labels.c.id == cases.c.id)
    rows = change.connection.execute(query.where(cases.c.seq == seq))
    written = search.index_terms(change.context, {text for row in rows for text in row if text})
    # SQLite's index follows insertions and deletions, but no updates.
    change.connection.execute(case_terms.delete().where(case_terms.c.seq == seq))
    stored = search.with_bucket(terms, seq, written)
    change.connection.execute(case_terms.insert().values(seq=seq, terms=stored, version=version))
