"""The tables. A change here needs a migration; a test compares the two.

Times are Unix seconds. JSON is kept as text, because PostgreSQL's `jsonb` refuses NUL.
"""

import re
from typing import Any

import sqlalchemy as sa

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Plain(sa.TypeDecorator[str]):
    """Text from outside. NUL and lone surrogates, which the drivers refuse, become U+FFFD."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return None if value is None else _UNSTORABLE.sub("\ufffd", value)


# SQLite counts rows only in a column declared INTEGER.
Seq = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _required(name: str, kind: Any, *more: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *more, nullable=False, **options)


def _case_seq() -> sa.Column[Any]:
    parent = sa.ForeignKey("cases.seq", ondelete="CASCADE")
    return _required("seq", Seq, parent, primary_key=True, autoincrement=False)


def _partial(name: str, *columns: str, where: str) -> sa.Index:
    return sa.Index(name, *columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


# Not `status = 'open'`, for which SQLite would take the index on the status and then sort.
_OPEN = "settled_at IS NULL"
_ESCALATED = "verdict <> 'consistent'"
# These ride along in the queue's indexes, so that a filter which matches little reads no rows.
_FILTERS = ("model", "verdict", "reason")

metadata = sa.MetaData()

# One row. Its lock orders every change to the cases, on all replicas.
state = sa.Table(
    "state",
    metadata,
    _required("id", sa.Integer, primary_key=True, autoincrement=False),
    _required("secret", sa.LargeBinary),
    _required("revision", sa.BigInteger),
    sa.Column("switch", sa.Text),
    sa.Column("probe", sa.LargeBinary),
)

records = sa.Table(
    "records",
    metadata,
    _required("id", Plain, primary_key=True),
    _required("created_at", sa.Double),
    _required("route", Plain),
    sa.Column("group_key", Plain),
    sa.Column("labelled_at", sa.Double),
    sa.Column("review", sa.Text),  # Why it was due a review, whether or not it got one.
    sa.Column("profile", sa.Text),
    _required("data", sa.Text),
    _partial("records_to_prune", "review", "created_at", where="labelled_at IS NULL"),
    _partial("records_labelled", "route", "review", "created_at", where="labelled_at IS NOT NULL"),
    _partial("records_by_group", "group_key", "created_at", where="group_key IS NOT NULL"),
)

cases = sa.Table(
    "cases",
    metadata,
    _required("seq", Seq, primary_key=True),
    _required("id", Plain),
    _required("status", sa.Text),
    _required("created_at", sa.Double),
    _required("rank", sa.Double),  # The place in the queue, lowest first.
    _required("storm", Plain),
    _required("facet", sa.Text),
    _required("route", Plain),
    _required("model", Plain),
    _required("verdict", sa.Text),
    sa.Column("reason", sa.Text),
    _required("mode", sa.Text),
    _required("action", sa.Text),
    sa.Column("score", sa.Double),
    _required("priority", sa.Double),
    _required("answers", sa.Integer),
    sa.Column("group_name", Plain),
    _required("question", Plain),
    _required("headline", Plain),
    sa.Column("deadline", sa.Double),  # Set exactly for holds.
    sa.Column("on_deadline", sa.Text),
    sa.Column("counted_at", sa.Double),  # Set while the case counts towards the hourly cap.
    sa.Column("claimed_by", Plain),
    sa.Column("claimed_until", sa.Double),
    sa.Column("settled_at", sa.Double),
    sa.Column("settled_by", Plain),
    sa.Column("decision", sa.Text),
    sa.Column("answer", sa.Integer),
    sa.Column("content", Plain),  # For corrected calls, their text: all that release 0.1.0 reads.
    sa.Column("tool_calls", Plain),
    sa.Column("client_until", sa.Double),  # A hold's client counts as connected until then.
    sa.Column("expiry", sa.Text),
    sa.Index("cases_by_id", "id", unique=True),
    sa.Index("cases_by_status", "status", "seq"),
    _partial("cases_in_queue", "rank", "seq", "route", *_FILTERS, where=_OPEN),
    _partial("cases_in_route", "route", "rank", "seq", *_FILTERS, where=_OPEN),
    _partial("cases_in_storm", "storm", "rank", "seq", "facet", where=_OPEN),
    _partial("cases_by_age", "route", "created_at", where=f"{_OPEN} AND {_ESCALATED}"),
    _partial("cases_counted", "route", "counted_at", where="counted_at IS NOT NULL"),
    sqlite_autoincrement=True,
)

# Apart from `cases`, so that listing never reads a conversation.
case_bodies = sa.Table("case_bodies", metadata, _case_seq(), _required("data", sa.Text))

# The migration adds each database's own inverted index over this table; see search.py.
case_terms = sa.Table(
    "case_terms",
    metadata,
    _case_seq(),
    _required("terms", sa.Text),
    sa.Column("version", sa.Integer),  # Null for what release 0.1.0 indexed.
    _partial("case_terms_outdated", "seq", where="version IS NULL"),
)

# What a row of the queue shows of a case.
case_previews = sa.Table("case_previews", metadata, _case_seq(), _required("data", sa.Text))

holds = sa.Table(
    "holds",
    metadata,
    _case_seq(),
    _required("key", Plain),
    _required("owner", Plain),
    _required("sealed", sa.LargeBinary),
    sa.Column("sealed_content", sa.LargeBinary),
    sa.Column("sealed_calls", sa.LargeBinary),
    _required("delivered", sa.Boolean),
    sa.Column("erase_at", sa.Double),  # Set once the case is settled.
    sa.Index("holds_by_key", "key"),
    sa.Index("holds_to_erase", "erase_at"),
)

# The open cases, summed. A facet is the part of a storm that no filter can tell apart.
facets = sa.Table(
    "facets",
    metadata,
    _required("facet", sa.Text, primary_key=True),
    _required("storm", Plain),
    _required("route", Plain),
    _required("model", Plain),
    _required("verdict", sa.Text),
    sa.Column("reason", sa.Text),
    _required("size", sa.BigInteger),
    _required("rank", sa.Double),  # The rank and seq of its first case in the queue.
    _required("seq", sa.BigInteger),
    sa.Index("facets_in_queue", "rank", "seq", "route", *_FILTERS),
    sa.Index("facets_in_route", "route", "rank", "seq", *_FILTERS),
    sa.Index("facets_by_storm", "storm"),
)

backlog = sa.Table(
    "backlog",
    metadata,
    _required("route", Plain, primary_key=True),
    _required("cases", sa.BigInteger),
    _required("holds", sa.BigInteger),
)

labels = sa.Table(
    "labels",
    metadata,
    _required("id", Plain, primary_key=True),
    _required("analyst", Plain, primary_key=True),
    _required("at", sa.Double),
    _required("implied", sa.Boolean),
    sa.Column("correct", sa.Boolean),
    sa.Column("right_answers", sa.Text),
    sa.Column("consistency", sa.Integer),
    sa.Column("note", Plain),
    sa.Column("reporter", Plain),  # Set exactly for an outcome.
    sa.Column("truth", Plain),
    _partial("labels_with_note", "at", where="note IS NOT NULL"),
)

# See cases/precedents.py. Both binary columns hold only keyed hashes and a route's settings.
precedents = sa.Table(
    "precedents",
    metadata,
    _required("id", Plain, primary_key=True),
    _required("route", Plain),
    _required("changed_at", sa.Double),
    sa.Column("revision", sa.BigInteger),  # Null until it first is a precedent, or is erased.
    sa.Column("candidate", sa.LargeBinary),
    sa.Column("precedent", sa.LargeBinary),
    _partial("precedents_changed", "route", "revision", "id", where="revision IS NOT NULL"),
    _partial("precedents_by_age", "changed_at", where="precedent IS NOT NULL"),
    _partial("precedents_unused", "changed_at", where="precedent IS NULL"),
)

# Triggers refuse every UPDATE and DELETE, so nothing private may ever be written here.
decisions = sa.Table(
    "decisions",
    metadata,
    _required("seq", Seq, primary_key=True),
    _required("at", sa.Double),
    _required("analyst", Plain),
    _required("act", sa.Text),
    sa.Column("case_id", Plain),
    sa.Column("route", Plain),
    sa.Column("answer", sa.Integer),
    sa.Column("scope", sa.Text),
    sa.Column("waited", sa.Double),
    sa.Column("profile", sa.Text),
    sa.Column("records", sa.Integer),
    sa.Column("calls", sa.Integer),
    sa.Index("decisions_by_case", "case_id"),
    _partial("decisions_timed", "at", "waited", where="scope = 'case'"),
    _partial("decisions_in_route", "route", "at", "waited", where="scope = 'case'"),
    sqlite_autoincrement=True,
)

# Append-only, as `decisions` is.
accesses = sa.Table(
    "accesses",
    metadata,
    _required("seq", Seq, primary_key=True),
    _required("at", sa.Double),
    _required("analyst", Plain),
    _required("act", sa.Text),
    sa.Column("case_id", Plain),
    sa.Column("route", Plain),
    sa.Column("detail", Plain),
    sa.Column("digests", sa.Text),  # For `settings`: a keyed hash of each one's value.
    sa.Index("accesses_by_act", "act", "seq"),
    sa.Index("accesses_by_analyst", "analyst", "seq"),
    sa.Index("accesses_by_case", "case_id"),
    sqlite_autoincrement=True,
)

# Sessions whose cookies are refused. After `until` they are too old anyway.
sign_outs = sa.Table(
    "sign_outs",
    metadata,
    _required("session", sa.Text, primary_key=True),
    _required("until", sa.Double),
)

profiles = sa.Table(
    "profiles",
    metadata,
    _required("id", Plain, primary_key=True),
    _required("route", Plain),
    _required("stored_at", sa.Double),
    sa.Column("place", sa.BigInteger),  # In the stack of activations; a route's highest is active.
    sa.Column("watch", Plain),  # What the tests for staleness and drift have seen under it.
    _required("data", sa.Text),
)

CASE_TALLIES = ("opened", "over_cap", "approved", "rejected", "replaced", "expired")
TALLIES = (
    *("consistent", "inconsistent", "unscored", "escalated", "held", "blocked"),
    *("sample_calls", "sample_tokens", "primary_tokens"),
    *CASE_TALLIES,
)

# Counts by the hour, so that the overview never reads the records.
tallies = sa.Table(
    "tallies",
    metadata,
    _required("hour", sa.BigInteger, primary_key=True, autoincrement=False),
    _required("route", Plain, primary_key=True),
    *(_required(name, sa.BigInteger) for name in TALLIES),
)

# The same requests by model, a row for each thing that was counted; see counts.py.
model_tallies = sa.Table(
    "model_tallies",
    metadata,
    _required("hour", sa.BigInteger, primary_key=True, autoincrement=False),
    *(_required(name, Plain, primary_key=True) for name in ("route", "model", "kind", "name")),
    _required("amount", sa.Double),
    sqlite_with_rowid=False,
)

outbox = sa.Table(
    "outbox",
    metadata,
    _required("seq", Seq, primary_key=True),
    _required("target", Plain),
    _required("status", sa.Text),
    _required("event", sa.Text),
    _required("case_id", Plain),
    _required("storm", Plain),
    _required("created_at", sa.Double),
    _required("lane", sa.Integer),
    _required("due_at", sa.Double),
    _required("attempts", sa.Integer),
    sa.Column("error", Plain),
    _required("data", sa.Text),
    sa.Index("outbox_due", "status", "target", "lane", "due_at", "seq"),
    sa.Index("outbox_by_storm", "storm", "target", "status"),
    sa.Index("outbox_by_case", "case_id"),
    sqlite_autoincrement=True,
)

# Until `busy_until` nobody else sends to the target: a lease, a rate limit or a Retry-After.
targets = sa.Table(
    "targets",
    metadata,
    _required("name", Plain, primary_key=True),
    _required("busy_until", sa.Double),
    sa.Column("sender", sa.Text),
)

# Until `until`, a storm's further cases are gathered into one message.
lulls = sa.Table(
    "lulls",
    metadata,
    _required("target", Plain, primary_key=True),
    _required("storm", Plain, primary_key=True),
    _required("until", sa.Double),
)

IS_OPEN = cases.c.settled_at.is_(None)
IS_ESCALATED = sa.text(f"cases.{_ESCALATED}")
"""Not a spot check."""

HOLD_RANK = -1e11
"""A hold's rank is its deadline plus this, which puts it before every unheld case."""
LAST_HOLD_RANK = -1e3
