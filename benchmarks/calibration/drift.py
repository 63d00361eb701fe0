"""False alarms on steady traffic, and the delay before a change is noticed."""

import numpy as np

from sentinel.calibration.drift import DriftTest, baseline_of
from sentinel.domain.profile import Baseline

REFUSALS = 0.03
STEADY = 2_000
CHANGES = 100
STREAM = 100_000


def simulated():
    """Pools of scores to draw from."""
    random, size = np.random.default_rng(0), 100_000
    unanimous = random.random(size) < 0.85
    return {
        "Beta(8, 2)": random.beta(8, 2, size),
        "85% at 1, the rest uniform": np.where(unanimous, 1.0, random.random(size)),
    }


def drift_table(pools, streams):
    yield (
        *("Scores", "Steady requests", "False alarms", "Mean run"),
        *("Fall of 0.15: mean delay", "Within 300", "Refusals 3% to 15%: mean delay"),
    )
    for number, (name, pool) in enumerate(pools.items()):
        random = np.random.default_rng(number)
        alarms = 0
        for stream in range(streams):
            test = _started(random, pool, learns=stream % 2)
            _feed(test, random, pool, STREAM)
            alarms += test.raised.total()
        falls, refusals = [], []
        for change in range(CHANGES):
            # Both ways that a mean can fall: every score shrinks, or some collapse.
            kept = 1 - 0.15 / pool.mean()
            fallen = pool * kept if change % 4 < 2 else _collapsed(pool, kept)
            test = _started(random, pool, learns=change % 2)
            falls.append(_feed(test, random, fallen, 5_000, until="score_down"))
            test = _started(random, pool, learns=change % 2)
            refusals.append(_feed(test, random, pool, 5_000, 0.15, until="refusals_up"))
        total = streams * STREAM
        yield (
            *(name, f"{total:,}", alarms, f"{total // alarms:,}" if alarms else "no alarm"),
            *(f"{np.mean(falls):.0f}", f"{np.mean(np.less_equal(falls, 300)):.0%}"),
            f"{np.mean(refusals):.0f}",
        )


def _collapsed(pool, kept):
    copies = np.tile(pool, 100_000 // len(pool))
    return copies * (np.random.default_rng(0).random(len(copies)) < kept)


def _draw(random, pool, count, refusals=REFUSALS):
    refused = random.random(count) < refusals
    return zip(random.choice(pool, count).tolist(), refused.tolist(), strict=True)


def _started(random, pool, learns):
    """Half of the tests get their baseline from a profile, and half learn it."""
    test = DriftTest(Baseline() if learns else baseline_of(_draw(random, pool, STEADY)))
    _feed(test, random, pool, STEADY if learns else 200)
    return test


def _feed(test, random, pool, count, refusals=REFUSALS, until=None):
    for seen, (score, refused) in enumerate(_draw(random, pool, count, refusals), 1):
        test.observe(score, refused)
        if until and until in test.alarms:
            return seen
    return count
