"""Write the stored database of the newest schema: python -m tests.review.stored

Run it again whenever that schema's migration changes, and never once the schema is released.
"""

import asyncio
import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from sentinel.domain.answer import Question
from sentinel.review.options import ReviewOptions
from sentinel.review.service import Review
from sentinel.review.store.schema import VERSION_TABLE
from sentinel.review.views import Label
from tests.review.support import REJECT
from tests.review.voting import classes, keep, open_case, report

FOLDER = Path(__file__).with_name("schemas")
OUTCOMES = [
    {"group": "alert-1", "truth": {"classification": "TP"}},
    {"group": "alert-2", "truth": {"classification": "FP", "host": "10.0.0.5", "port": "443"}},
    {"id": "prose", "correct": False},
]
IDS = ("escalated", "passed", "prose")


async def fill(review):
    await open_case(review, classes("FP", "TP", "TP"), id="escalated", group="alert-1")
    await review.case_service.resolve("escalated", REJECT, "analyst", label=Label(consistency=2))
    schema = {"properties": {"classification": {"enum": ["TP", "FP"]}}}
    said = [{"classification": "FP", "host": "10.0.0.5", "port": 443}] * 3
    keep(review, said, Question(schema=schema), id="passed", group="alert-2")
    keep(review, ["Paris."] * 3, id="prose")
    await report(review, *OUTCOMES)


async def contents(review):
    """What users see of it, which every later release must still show."""
    cases = review.case_service
    found = {
        "records": [await cases.record(id) for id in IDS],
        "case": await cases.case("escalated"),
        "log": (await cases.log()).items,
    }
    return json.loads(msgspec.json.encode(found))


async def make(folder):
    review = await Review.open(ReviewOptions(), folder, None)
    try:
        await fill(review)
        return await contents(review)
    finally:
        await review.close()


def main():
    with TemporaryDirectory() as folder:
        shown = asyncio.run(make(Path(folder)))
        path = Path(folder, "sentinel.db")
        with closing(sqlite3.connect(path)) as database:
            (version,) = database.execute(f"SELECT version_num FROM {VERSION_TABLE}").fetchone()
            database.execute("PRAGMA journal_mode = DELETE")
        (FOLDER / f"{version}.sqlite.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
        (FOLDER / f"{version}.json").write_text(json.dumps(shown) + "\n")
        print(f"wrote schema {version} into {FOLDER}")


if __name__ == "__main__":
    main()
