"""Limits and cursors, for every list that is read a page at a time."""

from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa

from sentinel.review.errors import Invalid
from sentinel.review.views import Page

T = TypeVar("T")

MAX_PAGE = 1000
BAD_CURSOR = "cursor must be the `next` of the previous page of the same list"
_LAST_SEQ = 1 << 62


def check_limit(limit: int) -> None:
    if not 1 <= limit <= MAX_PAGE:
        raise Invalid(f"limit must be from 1 to {MAX_PAGE}")


def read_seq(cursor: str | None) -> int:
    """For lists that run newest first: what comes next has a seq below this."""
    if not cursor:
        return _LAST_SEQ
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 19):
        raise Invalid(BAD_CURSOR)
    return int(cursor)


def newest_page(
    connection: sa.Connection,
    query: sa.Select[*tuple[Any, ...]],
    shape: type[T],
    cursor: str | None,
    limit: int,
) -> Page[T]:
    check_limit(limit)
    seq = query.selected_columns.seq
    query = query.where(seq < read_seq(cursor)).order_by(seq.desc()).limit(limit + 1)
    rows = connection.execute(query).all()
    items = tuple(msgspec.convert(row, shape, from_attributes=True) for row in rows[:limit])
    return Page(items, str(rows[limit - 1].seq) if len(rows) > limit else None)
