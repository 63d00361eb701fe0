"""A profile is fitted to one version of the scorer, so within a version results may not change."""

import json

from sentinel.scoring import VERSION
from tests.released.support import differences
from tests.scoring.golden.runs import RUNS, path_of, results

REGENERATE = "run `python -m tests.scoring.golden`, and commit the new file"
# Results have six digits. The real models are quantised, and differ a little between processors.
EXACT, QUANTISED = 3e-6, 0.03


def test_results_change_only_with_the_version():
    assert path_of(VERSION).exists(), f"Version {VERSION} has no golden scores: {REGENERATE}."
    golden = [json.loads(line) for line in path_of(VERSION).read_bytes().splitlines()]
    assert {line["run"] for line in golden} == set(RUNS)
    scored, changed = results(), []
    for then in golden:
        run = then.pop("run")
        now, tolerance = scored[run][then["id"]], EXACT if RUNS[run][0] else QUANTISED
        # A new signal is a change too: calibration may come to weigh it.
        now, then = (one | {"signal names": sorted(one["signals"])} for one in (now, then))
        changed += differences(now, then, tolerance, f"{run}: {then['id']}")
    assert not changed, (
        f"The scorer's results differ from those of version {VERSION}. If that is meant, raise "
        f"sentinel.scoring.VERSION, {REGENERATE}.\n" + "\n".join(changed[:40])
    )
