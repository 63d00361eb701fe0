import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sentinel.audit.stats.bootstrap import interval, mean_interval


@pytest.mark.parametrize(("hits", "cases"), [(3, 100), (50, 100), (380, 400), (20_000, 50_000)])
def test_yes_or_no_values_get_jeffreys_interval(hits, cases):
    values = np.array([1.0] * hits + [0.0] * (cases - hits))
    expected = stats.beta.ppf((0.025, 0.975), hits + 0.5, cases - hits + 0.5)
    assert mean_interval(values, (0, 1)) == pytest.approx(expected, abs=0.06 * np.ptp(expected))


def test_cases_that_all_agree_still_leave_room():
    low, high = mean_interval(np.zeros(20), (-1, 1))
    assert -0.15 < low < -0.05
    assert 0.05 < high < 0.15


@pytest.mark.parametrize(
    ("draw", "truth", "limits"),
    [
        (lambda random: random.normal(3, 2, 6), 3, None),
        (lambda random: random.exponential(1, 30), 1, None),
        (lambda random: random.binomial(1, 0.05, 25).astype(float), 0.05, (0, 1)),
        (lambda random: random.choice([-1.0, 0, 1], 15, p=(0.02, 0.88, 0.1)), 0.08, (-1, 1)),
        (lambda random: random.beta(0.4, 0.4, 8), 0.5, (0, 1)),
    ],
    ids=["few", "skewed", "rare", "paired", "two-humped"],
)
def test_small_samples_are_covered(draw, truth, limits):
    random = np.random.default_rng(1)
    ends = [mean_interval(draw(random), limits) for _ in range(200)]
    assert sum(low <= truth <= high for low, high in ends) >= 180


@given(st.lists(st.floats(0, 1), min_size=2, max_size=30), st.randoms())
def test_an_interval_holds_its_mean_within_its_limits_in_any_order(values, random):
    low, high = mean_interval(np.array(values), (0, 1))
    assert 0 <= low <= np.mean(values) + 1e-12
    assert np.mean(values) - 1e-12 <= high <= 1
    assert low < high
    random.shuffle(values)
    assert mean_interval(np.array(values), (0, 1)) == pytest.approx((low, high))


def test_a_statistic_that_is_undefined_in_some_draws_has_no_interval():
    def sometimes(weights):
        return np.where(weights[:, 0] > 0.5, np.nan, 1.0)

    assert interval(sometimes, 3, 1.0, None) is None
