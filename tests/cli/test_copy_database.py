import asyncio
import gzip
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import psycopg
import pytest

from sentinel.domain.errors import SentinelError
from sentinel.offline import copy_database as copying
from sentinel.review.options import ReviewOptions
from sentinel.review.service import Review
from sentinel.review.store.connections import locate
from sentinel.review.views import Filter
from tests.released.support import KEEP_ALL, differences
from tests.review import stored
from tests.review.support import APPROVE, add, damage, make_hold
from tests.review.voting import report
from tests.support.database import PASSWORD, shared_postgres
from tests.support.process import COMMAND, environment, eventually, run


@pytest.fixture
def url():
    url = shared_postgres().create_database()
    yield url
    shared_postgres().drop_database(url)


@pytest.fixture
def file(tmp_path):
    file = tmp_path / "sentinel.db"
    file.write_bytes(gzip.decompress(max(stored.FOLDER.glob("*.gz")).read_bytes()))
    return file


@pytest.fixture
def copy(file, url):
    return lambda: copying.copy_database(file, locate(file.parent, url))


def tables_in(url):
    with psycopg.connect(url) as connection:
        return connection.execute("SELECT * FROM pg_tables WHERE schemaname = 'public'").fetchall()


def rows_in(connection, tables):
    return {name: connection.execute(f'SELECT * FROM "{name}"').fetchall() for name in tables}


def both(file, url):
    """Each table's rows in SQLite and in PostgreSQL, read without Sentinel's code."""
    names = """SELECT name FROM sqlite_master WHERE type = 'table'
        AND name NOT LIKE 'sqlite%' AND name NOT LIKE 'case_search%'"""  # an index in PostgreSQL
    with closing(sqlite3.connect(file)) as source, psycopg.connect(url) as target:
        tables = [name for (name,) in source.execute(names)]
        return rows_in(source, tables), rows_in(target, tables)


async def opened(folder, url=None):
    return await Review.open(ReviewOptions(**KEEP_ALL), folder, url)


async def test_a_team_goes_on_in_postgresql_where_it_left_off(file, url):
    review = await opened(file.parent)
    held = await add(review, "Is zebra\t\\N \0 é\n malicious?", hold=make_hold(key="retry"))
    await review.case_service.delete(await add(review), "analyst-1")
    before = await stored.contents(review)
    await review.close()

    done = run("copy-database", "--data-dir", file.parent, env={"SENTINEL_DATABASE_URL": url})
    assert (done.returncode, PASSWORD in done.stdout + done.stderr) == (0, False), done.stderr
    assert "  2  cases\n" in done.stdout

    review = await opened(file.parent, url)
    try:
        assert differences(await stored.contents(review), before, 0) == []
        again = await report(review, *stored.OUTCOMES)
        assert (again.right, again.wrong, again.changed) == (1, 2, 0)
        found = await review.case_service.cases(Filter(search="zebra"))
        assert [case.id for case in found.items] == [held]
        assert (await review.find_hold("retry")).hold.sealed == make_hold().sealed
        waiter = asyncio.create_task(review.wait(held, time.time() + 60))
        await review.case_service.resolve(held, APPROVE, "analyst-1")
        assert await waiter == APPROVE
        await add(review)
    finally:
        await review.close()
    with psycopg.connect(url) as connection:
        assert connection.execute("SELECT max(seq) FROM cases").fetchone() == (4,)
        assert connection.execute("SELECT act FROM accesses").fetchall() == [("export",)]


def test_a_copy_that_is_killed_leaves_nothing_and_can_be_run_again(file, url):
    stop_halfway = """
        CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END $$;
        CREATE FUNCTION attach() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
            IF to_regclass('records') IS NOT NULL THEN
                CREATE OR REPLACE TRIGGER pause AFTER INSERT ON records EXECUTE FUNCTION pause();
            END IF; END $$;
        CREATE EVENT TRIGGER attach ON ddl_command_end WHEN TAG IN ('CREATE TABLE')
            EXECUTE FUNCTION attach();
        SELECT pg_advisory_lock(7)"""
    paused = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'advisory' AND query LIKE 'COPY%'"
    with psycopg.connect(url, autocommit=True) as holder:
        holder.execute(stop_halfway)
        command = [*COMMAND, "copy-database", file, "--database-url", url]
        with subprocess.Popen(command, env=environment()) as process:
            try:
                eventually(lambda: holder.execute(paused).fetchall(), 120)
            finally:
                process.send_signal(signal.SIGKILL)
    assert (process.returncode, tables_in(url)) == (-signal.SIGKILL, [])

    done = run("copy-database", file, "--database-url", url)
    assert (done.returncode, "\nCopied to " in done.stdout) == (0, True), done.stderr
    source, target = both(file, url)
    assert source["records"] and source["labels"]
    assert {name: len(target[name]) for name in target} == {
        name: len(source[name]) for name in source
    }

    again = run("copy-database", file, "--database-url", url)
    assert (again.returncode, again.stdout) == (0, done.stdout.replace("Copied", "Already copied"))
    assert both(file, url) == (source, target)


def test_a_copy_that_differs_is_undone(url, copy, monkeypatch):
    def with_a_flipped_label(source, target, table):
        yield from copy_table(source, target, table)
        if table.name == "labels":
            target.execute(table.update().where(table.c.id == "prose").values(correct=True))

    copy_table = copying.copy_table
    monkeypatch.setattr(copying, "copy_table", with_a_flipped_label)
    with pytest.raises(SentinelError, match="differs from its source in labels, so"):
        copy()
    assert tables_in(url) == []


async def test_a_file_in_use_is_refused(file, url):
    review = await opened(file.parent)
    done = await asyncio.to_thread(run, "copy-database", file, "--database-url", url)
    await review.close()
    assert (done.returncode, tables_in(url)) == (2, [])
    assert "is in use; stop `sentinel serve`" in done.stderr


async def test_another_sentinels_database_is_left_alone(tmp_path, url, copy):
    await (await opened(tmp_path, url)).close()
    with pytest.raises(SentinelError, match="already another Sentinel's database"):
        copy()


async def test_what_was_stored_after_a_copy_is_not_passed_over(file, copy):
    copy()
    review = await opened(file.parent)
    await add(review)
    await review.close()
    with pytest.raises(SentinelError, match=r"copied before.*differ in .*cases"):
        copy()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: damage(file, "labels"), "is damaged"),
        (lambda file: file.write_text("id,label\n" * 200), "file is not a database"),
        (lambda file: file.write_bytes(b""), "is not a Sentinel database"),
        (lambda file: file.unlink(), "there is no database at"),
    ],
)
def test_a_file_that_cannot_be_copied_gets_its_cause(spoil, cause, file, url, copy):
    spoil(file)
    with pytest.raises(SentinelError, match=cause):
        copy()
    assert tables_in(url) == []


def test_the_target_must_be_postgresql(file):
    with pytest.raises(SentinelError, match="give the PostgreSQL database"):
        copying.copy_database(file, locate(file.parent, None))
