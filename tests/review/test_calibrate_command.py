"""`sentinel calibrate` and `sentinel profiles` on the store, and on what it exports."""

import asyncio
import json

import pytest
from typer.testing import CliRunner

from sentinel.cli import app
from sentinel.domain.errors import SentinelError
from sentinel.domain.verdict import Verdict
from sentinel.review.views import Label
from tests.calibration.support import queued
from tests.review.support import make_record

EXAMPLES = queued(150, rate=0.5)


@pytest.fixture
def sentinel(review, tmp_path, database_url, monkeypatch):
    monkeypatch.chdir(tmp_path)
    where = ["--database-url", database_url] if database_url else ["--data-dir", "."]

    async def command(*arguments):
        run = CliRunner().invoke
        result = await asyncio.to_thread(run, app, [*arguments, *where], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        # The replica in this process logs to the same standard output.
        return "\n".join(line for line in result.output.splitlines() if "[info" not in line)

    for example in EXAMPLES:
        record = make_record(
            id=example.id,
            route="default",
            verdict=Verdict.INCONSISTENT if example.escalated else Verdict.CONSISTENT,
            score=example.base_score,
            base_score=example.base_score,
            signals={"overlap": example.base_score**2},
            agreement=1.0,
            spot_check=not example.escalated,
            spot_check_rate=0.5,
        )
        review.keep(record)
    return command


async def test_the_store_its_exports_and_a_sheet_of_ids_give_one_policy(sentinel, review, tmp_path):
    async def policy(*arguments):
        await sentinel("calibrate", "--target-risk", "0.3", *arguments)
        profile = json.loads((tmp_path / "profile.json").read_text())
        return [profile[key] for key in ("weights", "threshold", "promise")]

    reviewed, sheet = EXAMPLES[10:], tmp_path / "labels.csv"
    await review.case_service.record(EXAMPLES[0].id)
    sheet.write_text("id,correct\n" + "".join(f"{e.id},{e.correct}\n" for e in reviewed))
    expected = await policy("labels.csv")
    for example in reviewed:
        await review.case_service.label(example.id, Label(correct=example.correct), "analyst")
    for name in ("records.csv", "records.jsonl"):
        await sentinel("export", "--records", "--output", name)
        assert await policy(name) == expected
    assert await policy("--activate") == expected

    listed = await sentinel("profiles", "list")
    sheet.write_text("id,correct\nnever-seen,true\n")
    with pytest.raises(SentinelError, match="line 2: unknown id 'never-seen'"):
        await policy("labels.csv", "--activate")
    assert await sentinel("profiles", "list") == listed
    assert listed.startswith("* ")

    id = listed.split()[1]
    assert "back on its settings" in await sentinel("profiles", "rollback")
    assert f"{id} is active" in await sentinel("profiles", "activate", id)
    with pytest.raises(SentinelError, match="no stored profile"):
        await sentinel("profiles", "activate", "0123")
