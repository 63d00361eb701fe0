"""Is the promise kept, and how much traffic does it cost, where the truth is known?"""

import numpy as np

from benchmarks.calibration.worlds import WORLDS
from sentinel.calibration.calibrate import fit_profile
from sentinel.calibration.options import CalibrationOptions
from sentinel.domain.profile import BASE_SCORE

TARGET = 0.05


def promise_table(streams, labels):
    """The worlds after the first are there to find the limits, and get a fifth of the streams."""
    yield ("Traffic", "Streams", "Target met", "Promise broken", "Passed", "Oracle", "Ratio")
    for number, world in enumerate(WORLDS):
        oracle, results = world.oracle({BASE_SCORE: 1}, TARGET), []
        for seed in range(streams if number == 0 else streams // 5):
            examples = world.stream(1000 * number + seed, labels)
            profile, _ = fit_profile(examples, CalibrationOptions(target_risk=TARGET))
            coverage, risk = world.truth(profile)
            met, broken = profile.promise.met, risk > profile.promise.risk_bound
            # The oracle may use the fitted weights too. A missed target passes nothing.
            best = max(oracle, world.oracle(profile.weights, TARGET))
            results.append((met, broken, coverage * met, best))
        yield _row(world.name, results)


def _row(name, results):
    met, broken, passed, oracle = np.sum(results, axis=0)
    shares = (passed / len(results), oracle / len(results), passed / oracle)
    return (name, len(results), int(met), int(broken), *(f"{share:.0%}" for share in shares))
