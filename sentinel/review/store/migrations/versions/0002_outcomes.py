"""Outcomes among the labels, and the labels that a pick of the primary's equal got wrong.

It only adds columns that may be null, so a running replica of schema 0001 works on.
"""

import json
from collections.abc import Iterator
from typing import Any

import msgspec
import sqlalchemy as sa
from alembic import op

from sentinel.domain.answer import Answer
from sentinel.domain.assessment import Assessment
from sentinel.scoring.decisions.picks import is_repeat, primary_stands, says_the_same

revision = "0002"
down_revision = "0001"

_SUSPECT = """
    SELECT labels.id, labels.analyst, labels.at, labels.right_answers,
        cases.seq, cases.answer, cases.content
    FROM labels JOIN cases ON cases.id = labels.id
    WHERE NOT labels.correct AND (labels.right_answers <> '[]' OR (
        labels.implied AND cases.decision = 'replace' AND cases.settled_by = labels.analyst))"""
_MEND = """
    UPDATE labels SET correct = :correct, right_answers = :right_answers
    WHERE id = :id AND analyst = :analyst AND at = :at"""


class _Body(msgspec.Struct):
    answers: tuple[Answer, ...]
    assessment: Assessment | None


def upgrade() -> None:
    connection = op.get_bind()
    mended = list(_mended_labels(connection))  # Before any lock that a running replica needs.
    # Replicas take this lock before they write labels or the log, so none can deadlock with this.
    op.execute("UPDATE state SET revision = revision + 1")
    op.add_column("labels", sa.Column("reporter", sa.Text))
    op.add_column("labels", sa.Column("truth", sa.Text))
    op.add_column("decisions", sa.Column("records", sa.Integer))
    _add_corrections()
    _add_operations()
    _add_access()
    _add_precedents()
    if mended:
        connection.execute(sa.text(_MEND), mended)


def _add_corrections() -> None:
    op.add_column("cases", sa.Column("tool_calls", sa.Text))
    op.add_column("decisions", sa.Column("calls", sa.Integer))
    op.add_column("cases", sa.Column("client_until", sa.Double))
    op.add_column("holds", sa.Column("sealed_calls", sa.LargeBinary))
    op.add_column("case_terms", sa.Column("version", sa.Integer))
    old = sa.text("version IS NULL")
    op.create_index(
        "case_terms_outdated", "case_terms", ["seq"], sqlite_where=old, postgresql_where=old
    )
    seq = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    case = sa.ForeignKey("cases.seq", ondelete="CASCADE")
    op.create_table(
        "case_previews",
        sa.Column("seq", seq, case, primary_key=True, autoincrement=False),
        sa.Column("data", sa.Text, nullable=False),
    )


def _add_operations() -> None:
    op.add_column("profiles", sa.Column("watch", sa.Text))
    op.create_table(
        "model_tallies",
        sa.Column("hour", sa.BigInteger, primary_key=True, autoincrement=False),
        *(sa.Column(n, sa.Text, primary_key=True) for n in ("route", "model", "kind", "name")),
        sa.Column("amount", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )


def _add_access() -> None:
    op.create_table(
        "sign_outs",
        sa.Column("session", sa.Text, primary_key=True),
        sa.Column("until", sa.Double, nullable=False),
    )
    op.create_table(
        "accesses",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("analyst", "act")),
        *(sa.Column(name, sa.Text) for name in ("case_id", "route", "detail", "digests")),
        sqlite_autoincrement=True,
    )
    op.create_index("accesses_by_act", "accesses", ["act", "seq"])
    op.create_index("accesses_by_analyst", "accesses", ["analyst", "seq"])
    op.create_index("accesses_by_case", "accesses", ["case_id"])
    message = "'the access log is append-only'"
    if op.get_bind().dialect.name == "sqlite":
        taken = "WHEN EXISTS (SELECT 1 FROM accesses WHERE seq = new.seq)"  # As REPLACE does.
        for event, when in (("update", ""), ("delete", ""), ("insert", taken)):
            op.execute(
                f"CREATE TRIGGER accesses_guard_{event} BEFORE {event} ON accesses {when} "
                f"BEGIN SELECT RAISE(ABORT, {message}); END"
            )
    else:
        op.execute(
            "CREATE FUNCTION accesses_refuse() RETURNS trigger LANGUAGE plpgsql AS "
            f"$$ BEGIN RAISE EXCEPTION {message}; END $$"
        )
        op.execute(
            "CREATE TRIGGER accesses_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON accesses "
            "FOR EACH STATEMENT EXECUTE FUNCTION accesses_refuse()"
        )


def _add_precedents() -> None:
    op.create_table(
        "precedents",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("route", sa.Text, nullable=False),
        sa.Column("changed_at", sa.Double, nullable=False),
        sa.Column("revision", sa.BigInteger),
        sa.Column("candidate", sa.LargeBinary),
        sa.Column("precedent", sa.LargeBinary),
    )
    for name, columns, condition in (
        ("precedents_changed", ["route", "revision", "id"], "revision IS NOT NULL"),
        ("precedents_by_age", ["changed_at"], "precedent IS NOT NULL"),
        ("precedents_unused", ["changed_at"], "precedent IS NULL"),
    ):
        where = sa.text(condition)
        op.create_index(name, "precedents", columns, sqlite_where=where, postgresql_where=where)


def _mended_labels(connection: sa.Connection) -> Iterator[dict[str, Any]]:
    read = sa.text("SELECT data FROM case_bodies WHERE seq = :seq")
    for label in connection.execute(sa.text(_SUSPECT)).all():
        if (data := connection.scalar(read, {"seq": label.seq})) is None:
            continue  # A running replica has just deleted the case.
        body = msgspec.json.decode(data, type=_Body)
        answers, right = body.answers, json.loads(label.right_answers or "null")
        correct: bool | None
        if right:
            correct = any(is_repeat(answers, body.assessment, index) for index in right)
        elif label.answer is not None:
            correct = primary_stands(answers, body.assessment, label.answer)
        else:
            correct = says_the_same(answers[0], Answer(label.content or ""))
        if correct is not False:
            ticked = str([0, *right]) if right else None
            key = {"id": label.id, "analyst": label.analyst, "at": label.at}
            yield key | {"correct": correct, "right_answers": ticked}
