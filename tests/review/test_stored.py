"""The files in `stored/` were written by the first release, and must never be made again."""

import gzip
import json
from pathlib import Path

STORED = Path(__file__).parent / "stored"
CENTURY = 36_500


def holds(now, then):
    """Later releases may add keys."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_a_released_database_gives_the_same_cases_and_can_be_worked_on(launch, upstream, tmp_path):
    data = tmp_path / "sentinel" / "data"
    data.mkdir(parents=True)
    (data / "sentinel.db").write_bytes(gzip.decompress((STORED / "0001.sqlite.gz").read_bytes()))
    kept = {"retention_days": CENTURY, "expire_hours": CENTURY * 24}
    sentinel = launch(settings={"upstream": upstream.url, "review": kept})

    resolved, still_open = json.loads((STORED / "0001-cases.json").read_text()).values()
    for case in (resolved, still_open):
        assert holds(sentinel.case(case["id"]), case)
    assert [case["id"] for case in sentinel.open_cases()] == [still_open["id"]]
    sentinel.resolve(still_open["id"], "reject")
    assert not sentinel.open_cases()
