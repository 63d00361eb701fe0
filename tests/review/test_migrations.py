"""Each stored schema opens whole, on both databases."""

import gzip
import json

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.script import ScriptDirectory

from sentinel.review.store import schema
from sentinel.review.store.connections import connect, locate
from sentinel.review.store.tables import metadata
from tests.released.support import HERE, KEEP_ALL, differences
from tests.review import stored
from tests.review.support import REJECT
from tests.review.voting import report

FIRST = HERE / "0.1.0" / "0001.sqlite.gz"
RESOLVED, OPEN = json.loads(FIRST.with_name("0001-cases.json").read_text())


@pytest.fixture
def restore(tmp_path, database_url):
    """Puts a stored SQLite file in place, or its rows into PostgreSQL at the same schema."""

    def copy(old, new):
        config = schema._config()
        config.attributes["connection"] = new
        command.upgrade(config, old.scalar(sa.text(f"SELECT * FROM {schema.VERSION_TABLE}")))
        new.execute(sa.text("DELETE FROM state"))
        found = sa.MetaData()
        found.reflect(old, only=lambda name, _: name in metadata.tables)
        for table in found.sorted_tables:
            if rows := [dict(row) for row in old.execute(table.select()).mappings()]:
                new.execute(table.insert(), rows)
                if "seq" in table.c:
                    sequence = f"pg_get_serial_sequence('{table.name}', 'seq')"
                    new.execute(sa.text(f"SELECT setval({sequence}, max(seq)) FROM {table.name}"))

    def run(archive):
        (tmp_path / "sentinel.db").write_bytes(gzip.decompress(archive.read_bytes()))
        if database_url:
            source, target = (
                connect(locate(tmp_path, None)),
                connect(locate(tmp_path, database_url)),
            )
            with source.connect() as old, target.begin() as new:
                copy(old, new)
            source.dispose()
            target.dispose()

    return run


def test_the_newest_schema_is_stored():
    head = ScriptDirectory.from_config(schema._config()).get_current_head()
    assert (stored.FOLDER / f"{head}.sqlite.gz").exists(), "run python -m tests.review.stored"


@pytest.mark.parametrize("archive", sorted(stored.FOLDER.glob("*.gz")), ids=lambda p: p.name[:4])
async def test_a_stored_schema_opens_whole_and_its_hashes_still_match(
    archive, restore, open_review
):
    restore(archive)
    review = await open_review(**KEEP_ALL)
    then = json.loads(archive.with_name(f"{archive.name[:4]}.json").read_text())
    assert differences(await stored.contents(review), then, 0) == []
    again = await report(review, *stored.OUTCOMES)
    assert (again.right, again.wrong, again.changed, again.problems) == (1, 2, 0, {})


async def test_the_first_schemas_cases_take_outcomes(restore, open_review):
    restore(FIRST)
    review = await open_review(**KEEP_ALL)
    old = await review.case_service.record(RESOLVED)
    assert (old.record.votes, [label.correct for label in old.labels]) == (None, [False])
    found = await report(review, {"id": RESOLVED, "truth": {"verdict": "Benign"}})
    assert (found.right, found.problems) == (1, {})
    await review.case_service.resolve(OPEN, REJECT, "analyst")
    acts = [entry.act for entry in (await review.case_service.log()).items]
    assert acts == ["reject", "outcomes", "replace"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("UPDATE cases SET answer = 1", (True, None)),
        ("""UPDATE cases SET answer = NULL, content = '{"verdict": "benign"}'""", (True, None)),
        ("UPDATE labels SET implied = FALSE, right_answers = '[1]'", (True, (0, 1))),
        ("UPDATE cases SET answer = 2", (False, None)),
        ("UPDATE labels SET implied = FALSE", (False, None)),
    ],
)
async def test_labels_of_picking_the_primarys_equal_are_mended(
    change, expected, restore, open_review, sql
):
    restore(FIRST)
    [(seq, data)] = sql("SELECT seq, data FROM case_bodies ORDER BY seq LIMIT 1")
    body = json.loads(data)
    body["answers"][1] = body["answers"][0]
    body["assessment"]["clusters"] = [[2, 3, 4], [0, 1]]
    sql("UPDATE case_bodies SET data = :data WHERE seq = :seq", data=json.dumps(body), seq=seq)
    sql(f"{change} WHERE id = :id", id=RESOLVED)
    [label] = (await (await open_review(**KEEP_ALL)).case_service.record(RESOLVED)).labels
    assert (label.correct, label.right_answers) == expected
