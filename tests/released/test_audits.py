"""An audit that a release ran resumes with no new call, and writes what that release wrote."""

import json
import shutil

import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.released.audits import run_audits
from tests.released.support import differences, unpack


def report(text):
    """Of what is prose, or tells one run from the next, only the type must stay."""
    whole = json.loads(text)
    free = [(whole, ("version", "created_at", "title", "about", "notes"))]
    free += [(one, ("title", "about")) for one in (*whole["measures"], *whole["tables"])]
    free += [(one, ("reused",)) for one in whole["endpoints"]]
    free += [(one, ("why",)) for one in whole["gates"]]
    for part, keys in free:
        part |= {key: type(part[key]).__name__ for key in keys}
    whole["endpoints"].sort(key=lambda one: (one["name"], one["role"], one["calls"]))
    # By name, so that a later release may add a figure.
    for part, keys in (
        ("measures", ("name",)),
        ("tables", ("name",)),
        ("figures", ("measure", "model", "labels")),
    ):
        named = {json.dumps([one[key] for key in keys], sort_keys=True): one for one in whole[part]}
        assert len(named) == len(whole[part])
        whole[part] = named
    return whole


def transcripts(text):
    return [json.loads(line) for line in text.splitlines()]


def gauges(text):
    samples = (one for family in text_string_to_metric_families(text) for one in family.samples)
    return {f"{one.name}{sorted(one.labels.items())}": one.value for one in samples}


READERS = {".json": report, ".jsonl": transcripts, ".prom": gauges, ".yaml": yaml.safe_load}


def test_every_audit_resumes_from_its_journal_alone(release, upstream, tmp_path):
    then = unpack(release / "audits.tar.xz", tmp_path / "then")
    outputs = [path for path in sorted(then.glob("*/*")) if path.name != "journal.sqlite"]
    now = shutil.copytree(then, tmp_path / "now")
    for path in outputs:
        (now / path.relative_to(then)).unlink()

    runs = json.loads((then / "runs.json").read_text())
    statuses, errors = run_audits(now, runs, upstream)
    assert [seen.json for seen in upstream.calls[:3]] == [], "a request or its key has changed"
    assert statuses == dict.fromkeys(runs, 0), errors

    changed = []
    for path in outputs:
        name, read = path.relative_to(then), READERS[path.suffix]
        both = (read((folder / name).read_text(encoding="utf-8")) for folder in (now, then))
        changed += differences(*both, at=f"{name}: ")[:5]
    assert not changed, "\n".join(changed)
