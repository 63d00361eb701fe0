"""The first schema."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SEQ = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

SQLITE = (
    """CREATE VIRTUAL TABLE case_search USING fts5(
        terms, content=case_terms, content_rowid=seq, detail=none, columnsize=0, tokenize=ascii)""",
    """CREATE TRIGGER case_search_add AFTER INSERT ON case_terms BEGIN
        INSERT INTO case_search (rowid, terms) VALUES (new.seq, new.terms); END""",
    """CREATE TRIGGER case_search_remove AFTER DELETE ON case_terms BEGIN
        INSERT INTO case_search (case_search, rowid, terms) VALUES ('delete', old.seq, old.terms);
        END""",
    """CREATE TRIGGER decisions_no_update BEFORE UPDATE ON decisions BEGIN
        SELECT RAISE(ABORT, 'the decision log is append-only'); END""",
    """CREATE TRIGGER decisions_no_delete BEFORE DELETE ON decisions BEGIN
        SELECT RAISE(ABORT, 'the decision log is append-only'); END""",
    # REPLACE deletes a row without running the trigger above.
    """CREATE TRIGGER decisions_no_replace BEFORE INSERT ON decisions
        WHEN EXISTS (SELECT 1 FROM decisions WHERE seq = new.seq) BEGIN
        SELECT RAISE(ABORT, 'the decision log is append-only'); END""",
)

POSTGRESQL = (
    # Every search reads the whole pending list, so it is kept short.
    """CREATE INDEX case_search ON case_terms
        USING gin (string_to_array(terms COLLATE "C", ' ')) WITH (gin_pending_list_limit = 256)""",
    """CREATE FUNCTION decisions_refuse() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN RAISE EXCEPTION 'the decision log is append-only'; END $$""",
    """CREATE TRIGGER decisions_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON decisions
        FOR EACH STATEMENT EXECUTE FUNCTION decisions_refuse()""",
)


def upgrade() -> None:
    _create_tables()
    connection = op.get_bind()
    for statement in SQLITE if connection.dialect.name == "sqlite" else POSTGRESQL:
        connection.exec_driver_sql(statement)
    connection.execute(
        sa.text("INSERT INTO state (id, secret, revision) VALUES (1, :secret, 0)"),
        {"secret": secrets.token_bytes(32)},
    )


def _case() -> sa.ForeignKey:
    return sa.ForeignKey("cases.seq", ondelete="CASCADE")


def _index(name: str, table: str, columns: str, where: str = "", unique: bool = False) -> None:
    only = sa.text(where) if where else None
    op.create_index(
        name, table, columns.split(), unique=unique, sqlite_where=only, postgresql_where=only
    )


def _create_tables() -> None:
    op.create_table(
        "state",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("secret", sa.LargeBinary, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("switch", sa.Text),
        sa.Column("probe", sa.LargeBinary),
    )
    op.create_table(
        "records",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("route", sa.Text, nullable=False),
        sa.Column("group_key", sa.Text),
        sa.Column("labelled_at", sa.Double),
        sa.Column("review", sa.Text),
        sa.Column("profile", sa.Text),
        sa.Column("data", sa.Text, nullable=False),
    )
    _index("records_by_group", "records", "group_key created_at", where="group_key IS NOT NULL")
    _index("records_to_prune", "records", "review created_at", where="labelled_at IS NULL")
    _index(
        "records_labelled", "records", "route review created_at", where="labelled_at IS NOT NULL"
    )
    op.create_table(
        "profiles",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("route", sa.Text, nullable=False),
        sa.Column("stored_at", sa.Double, nullable=False),
        sa.Column("place", sa.BigInteger),
        sa.Column("data", sa.Text, nullable=False),
    )
    op.create_table(
        "cases",
        sa.Column("seq", SEQ, primary_key=True),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("rank", sa.Double, nullable=False),
        sa.Column("storm", sa.Text, nullable=False),
        sa.Column("facet", sa.Text, nullable=False),
        sa.Column("route", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("mode", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("score", sa.Double),
        sa.Column("priority", sa.Double, nullable=False),
        sa.Column("answers", sa.Integer, nullable=False),
        sa.Column("group_name", sa.Text),
        sa.Column("question", sa.Text, nullable=False),
        sa.Column("headline", sa.Text, nullable=False),
        sa.Column("deadline", sa.Double),
        sa.Column("on_deadline", sa.Text),
        sa.Column("counted_at", sa.Double),
        sa.Column("claimed_by", sa.Text),
        sa.Column("claimed_until", sa.Double),
        sa.Column("settled_at", sa.Double),
        sa.Column("settled_by", sa.Text),
        sa.Column("decision", sa.Text),
        sa.Column("answer", sa.Integer),
        sa.Column("content", sa.Text),
        sa.Column("expiry", sa.Text),
        sqlite_autoincrement=True,
    )
    escalated = "settled_at IS NULL AND verdict <> 'consistent'"
    _index("cases_by_age", "cases", "route created_at", where=escalated)
    _index("cases_by_id", "cases", "id", unique=True)
    _index("cases_by_status", "cases", "status seq")
    _index("cases_counted", "cases", "route counted_at", where="counted_at IS NOT NULL")
    _index(
        "cases_in_queue", "cases", "rank seq route model verdict reason", where="settled_at IS NULL"
    )
    _index(
        "cases_in_route", "cases", "route rank seq model verdict reason", where="settled_at IS NULL"
    )
    _index("cases_in_storm", "cases", "storm rank seq facet", where="settled_at IS NULL")
    op.create_table(
        "case_bodies",
        sa.Column("seq", SEQ, _case(), primary_key=True, autoincrement=False),
        sa.Column("data", sa.Text, nullable=False),
    )
    op.create_table(
        "case_terms",
        sa.Column("seq", SEQ, _case(), primary_key=True, autoincrement=False),
        sa.Column("terms", sa.Text, nullable=False),
    )
    op.create_table(
        "holds",
        sa.Column("seq", SEQ, _case(), primary_key=True, autoincrement=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("sealed", sa.LargeBinary, nullable=False),
        sa.Column("sealed_content", sa.LargeBinary),
        sa.Column("delivered", sa.Boolean, nullable=False),
        sa.Column("erase_at", sa.Double),
    )
    _index("holds_by_key", "holds", "key")
    _index("holds_to_erase", "holds", "erase_at")
    op.create_table(
        "facets",
        sa.Column("facet", sa.Text, primary_key=True),
        sa.Column("storm", sa.Text, nullable=False),
        sa.Column("route", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("rank", sa.Double, nullable=False),
        sa.Column("seq", sa.BigInteger, nullable=False),
    )
    _index("facets_by_storm", "facets", "storm")
    _index("facets_in_queue", "facets", "rank seq route model verdict reason")
    _index("facets_in_route", "facets", "route rank seq model verdict reason")
    op.create_table(
        "backlog",
        sa.Column("route", sa.Text, primary_key=True),
        sa.Column("cases", sa.BigInteger, nullable=False),
        sa.Column("holds", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "labels",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("analyst", sa.Text, primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("implied", sa.Boolean, nullable=False),
        sa.Column("correct", sa.Boolean),
        sa.Column("right_answers", sa.Text),
        sa.Column("consistency", sa.Integer),
        sa.Column("note", sa.Text),
    )
    _index("labels_with_note", "labels", "at", where="note IS NOT NULL")
    op.create_table(
        "decisions",
        sa.Column("seq", SEQ, primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("analyst", sa.Text, nullable=False),
        sa.Column("act", sa.Text, nullable=False),
        sa.Column("case_id", sa.Text),
        sa.Column("route", sa.Text),
        sa.Column("answer", sa.Integer),
        sa.Column("scope", sa.Text),
        sa.Column("waited", sa.Double),
        sa.Column("profile", sa.Text),
        sqlite_autoincrement=True,
    )
    _index("decisions_by_case", "decisions", "case_id")
    _index("decisions_in_route", "decisions", "route at waited", where="scope = 'case'")
    _index("decisions_timed", "decisions", "at waited", where="scope = 'case'")
    op.create_table(
        "tallies",
        sa.Column("hour", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("route", sa.Text, primary_key=True),
        sa.Column("consistent", sa.BigInteger, nullable=False),
        sa.Column("inconsistent", sa.BigInteger, nullable=False),
        sa.Column("unscored", sa.BigInteger, nullable=False),
        sa.Column("escalated", sa.BigInteger, nullable=False),
        sa.Column("held", sa.BigInteger, nullable=False),
        sa.Column("blocked", sa.BigInteger, nullable=False),
        sa.Column("sample_calls", sa.BigInteger, nullable=False),
        sa.Column("sample_tokens", sa.BigInteger, nullable=False),
        sa.Column("primary_tokens", sa.BigInteger, nullable=False),
        sa.Column("opened", sa.BigInteger, nullable=False),
        sa.Column("over_cap", sa.BigInteger, nullable=False),
        sa.Column("approved", sa.BigInteger, nullable=False),
        sa.Column("rejected", sa.BigInteger, nullable=False),
        sa.Column("replaced", sa.BigInteger, nullable=False),
        sa.Column("expired", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "outbox",
        sa.Column("seq", SEQ, primary_key=True),
        sa.Column("target", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("event", sa.Text, nullable=False),
        sa.Column("case_id", sa.Text, nullable=False),
        sa.Column("storm", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("lane", sa.Integer, nullable=False),
        sa.Column("due_at", sa.Double, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("data", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    _index("outbox_by_case", "outbox", "case_id")
    _index("outbox_by_storm", "outbox", "storm target status")
    _index("outbox_due", "outbox", "status target lane due_at seq")
    op.create_table(
        "targets",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("busy_until", sa.Double, nullable=False),
        sa.Column("sender", sa.Text),
    )
    op.create_table(
        "lulls",
        sa.Column("target", sa.Text, primary_key=True),
        sa.Column("storm", sa.Text, primary_key=True),
        sa.Column("until", sa.Double, nullable=False),
    )
