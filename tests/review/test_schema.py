import asyncio
import socket
import stat
import sys

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from sentinel.domain.errors import SentinelError
from sentinel.review.options import ReviewOptions
from sentinel.review.service import Review
from sentinel.review.store.connections import connect, locate
from sentinel.review.store.schema import VERSION_TABLE
from sentinel.review.store.tables import metadata
from tests.review.support import APPROVE, add
from tests.support.database import PASSWORD, shared_postgres

MIGRATE = """
import sys
from pathlib import Path
from sentinel.review.store.connections import connect, locate
from sentinel.review.store.schema import migrate
engine = connect(locate(Path(sys.argv[1]), sys.argv[2] or None))
print("ready", flush=True)
input()
print(migrate(engine).hex())
"""


@pytest.mark.filterwarnings("ignore:.*expression-based index")
async def test_the_migrations_make_the_declared_tables(review, tmp_path, database_url):
    engine = connect(locate(tmp_path, database_url))
    with engine.connect() as connection:
        options = {
            "version_table": VERSION_TABLE,
            "include_name": lambda name, *_: not (name or "").startswith("case_search"),
        }
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, metadata) == []
        # Alembic does not compare which indexes are partial.
        dialect, inspector = engine.dialect.name, sa.inspect(connection)
        for table in metadata.tables.values():
            assert {
                index["name"]
                for index in inspector.get_indexes(table.name)
                if f"{dialect}_where" in index.get("dialect_options", {})
            } == {i.name for i in table.indexes if i.dialect_options[dialect]["where"] is not None}
    engine.dispose()


async def test_replicas_that_start_together_share_one_schema_and_secret(tmp_path, database_url):
    replicas = [
        await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", MIGRATE, tmp_path, database_url or ""),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
        )
        for _ in range(3)
    ]
    for replica in replicas:
        await replica.stdout.readline()
    outputs = await asyncio.gather(*(replica.communicate(b"\n") for replica in replicas))
    assert [replica.returncode for replica in replicas] == [0, 0, 0]
    (secret,) = {output.strip() for output, _ in outputs}
    assert len(secret) == 64


async def test_a_database_from_a_newer_release_is_refused(open_review, sql):
    await (await open_review()).close()
    sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(SentinelError, match=r"newer release.*9999"):
        await open_review()


async def test_the_database_itself_keeps_the_decision_log_append_only(review, sql, database_url):
    await review.case_service.resolve(await add(review), APPROVE, "analyst-1")
    overwrite = "REPLACE INTO decisions (seq, at, analyst, act) VALUES (1, 0, 'x', 'reject')"
    for statement in (
        "UPDATE decisions SET analyst = 'analyst-2'",
        "DELETE FROM decisions",
        "TRUNCATE decisions" if database_url else overwrite,
    ):
        with pytest.raises(sa.exc.DBAPIError, match="append-only"):
            sql(statement)
    assert sql("SELECT analyst, act FROM decisions") == [("analyst-1", "approve")]


async def test_files_are_private_to_the_user(tmp_path):
    folder = tmp_path / "new ?% folder"
    review = await Review.open(ReviewOptions(), folder, None)
    await add(review)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()}
    await review.close()
    assert modes == dict.fromkeys(["sentinel.db", "sentinel.db-wal", "sentinel.db-shm"], 0o600)
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


async def refusal(data_dir, url=None) -> str:
    with pytest.raises(SentinelError) as caught:
        await Review.open(ReviewOptions(), data_dir, url)
    assert "\n" not in str(caught.value)
    return str(caught.value)


async def test_a_bad_file_or_url_is_named(tmp_path):
    (tmp_path / "sentinel.db").write_text("not a database, " * 100)
    assert "sentinel.db: file is not a database" in await refusal(tmp_path)
    assert "cannot create the database" in await refusal(tmp_path / "sentinel.db" / "below")
    for url in ("mysql://u:hunter2@db/x", "hunter2", "postgresql://u:a@hunter2@db:port/x"):
        message = await refusal(tmp_path, url)
        assert "database_url must be" in message
        assert "hunter2" not in message


async def test_postgresql_that_cannot_be_used_is_named_without_the_password(tmp_path):
    cluster = shared_postgres()
    latin = cluster.create_database("ENCODING 'LATIN1' TEMPLATE template0")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        refusing = cluster.url().replace(str(cluster.port), str(silent.getsockname()[1]))
        for url, cause in [
            (refusing, "Connection refused"),
            (cluster.url().replace(PASSWORD, f"{PASSWORD}2"), "password authentication failed"),
            (cluster.url("missing").replace("postgresql:", "postgres:"), "does not exist"),
            (latin, "LATIN1"),
        ]:
            message = await refusal(tmp_path, url)
            assert cause in message
            assert PASSWORD not in message
