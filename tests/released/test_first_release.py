"""Two files of the first release, which `freeze` does not write: a database and a bare journal."""

import gzip
import json
import sqlite3
from contextlib import closing

from tests.released.audits import URL
from tests.released.support import HERE, KEEP_ALL, differences, serving
from tests.support.process import run

STORED = HERE / "0.1.0"
DEFINITION = """
prompt: "{{number}} {{tone}}"
conditions: {calm: {vars: {tone: calm}}, urgent: {vars: {tone: urgent}}}
request: {max_tokens: 7}
outcomes:
  approved: {choice: [yes, no], equals: yes}
"""


def test_a_released_database_gives_the_same_cases_and_can_be_worked_on(upstream, tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    (data / "sentinel.db").write_bytes(gzip.decompress((STORED / "0001.sqlite.gz").read_bytes()))
    resolved, still_open = json.loads((STORED / "0001-cases.json").read_text()).values()
    with serving(tmp_path, {"upstream": upstream.url, "review": KEEP_ALL}) as sentinel:
        for case in (resolved, still_open):
            assert differences(sentinel.case(case["id"]), case, 0) == []
        assert [case["id"] for case in sentinel.open_cases()] == [still_open["id"]]
        sentinel.resolve(still_open["id"], "reject")
        assert not sentinel.open_cases()


def test_a_journal_of_format_1_is_reused_whole(tmp_path):
    (tmp_path / "a.yaml").write_text(DEFINITION)
    (tmp_path / "a.csv").write_text("id,number\n" + "".join(f"c{n},{n}\n" for n in range(20)))
    with closing(sqlite3.connect(tmp_path / "journal.sqlite")) as journal:
        journal.executescript((STORED / "journal-1.sql").read_text())
    audit = ["audit", tmp_path / "a.yaml", "--data", tmp_path / "a.csv", "--cases", 2]
    audit += ["--upstream", URL, "--model", "m", "--output", tmp_path]

    assert "at most 0 calls" in run(*audit, "--dry-run").stdout
    done = run(*audit)
    assert done.returncode == 0, done.stderr
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["counts"]["m"] == {"observations": 4, "failed": 0, "unparseable": 0}
    gaps = [one for one in report["figures"] if one["measure"] == "approved_gap"]
    assert [one["estimate"] for one in gaps if not one["labels"]] == [1]
