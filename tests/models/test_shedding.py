"""Overload, simulated. Unless a test says otherwise, the scorer can do 10 requests a second."""

import pytest

from tests.models.simulation import LINES, PATIENCE, Traffic, simulate


def mostly_json(draw, now):
    return 0.5 if draw.random() < 0.1 else 0.005


def some_hang(draw, now):
    return 600 if draw.random() < 0.1 else 1


@pytest.mark.parametrize("transit", [0.05, 2, 8])
@pytest.mark.parametrize(
    ("rate", "urgent", "least"), [(15, True, 0.85), (30, True, 0.7), (30, False, 0.7)]
)
def test_the_scorer_stays_useful_from_a_cold_start(rate, urgent, least, transit):
    outcomes = simulate(Traffic(rate, transit=transit, urgent=urgent), seed=rate)
    assert min(outcomes.used, outcomes.of(start=30).used) > least
    assert outcomes.wasted < 0.1


@pytest.mark.parametrize(
    ("traffic", "workers"),
    [
        (Traffic(30, waves=3), 1),
        (Traffic(30, timeout=2), 1),
        (Traffic(3, cost=1.0), 1),
        (Traffic(50, cost=mostly_json), 1),
        (Traffic(30, cost=lambda draw, now: 0.001 if now < 10 else 0.1), 1),
        (Traffic(30, transit=lambda draw, now: draw.expovariate(0.2)), 1),
        (Traffic(30, transit=some_hang), 1),
        (Traffic(30, caller=None, transit=5), 1),
        (Traffic(30, cost=0.4), 4),
    ],
)
def test_so_it_does_under_three_times_its_capacity_of_any_kind(traffic, workers):
    outcomes = simulate(traffic, workers=workers)
    assert outcomes.of(start=25).used > 0.85 * workers
    assert outcomes.wasted < 0.05


def test_a_flood_that_was_admitted_at_an_unknown_cost_is_shed_before_its_samples():
    outcomes = simulate(Traffic(30, primary=8, transit=1, urgent=False))
    assert outcomes.used > 0.85
    assert outcomes.wasted < 0.02


def always(seconds):
    return lambda draw, now: seconds


def test_a_flood_that_is_not_started_slowly_is_sampled_in_vain():
    assert simulate(Traffic(100, transit=15), slow_start=False).wasted > 0.2


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "flood",
    [
        Traffic(100, transit=15),
        Traffic(100, transit=always(15)),
        Traffic(100, transit=15, primary=0.5, urgent=False),
        Traffic(100, transit=15, caller=None),
        Traffic(45, cost=0.22, transit=15),
    ],
)
def test_a_flood_on_a_new_route_with_a_slow_upstream_wastes_little(flood, seed):
    outcomes = simulate(flood, seed=seed)
    assert outcomes.wasted < 0.05
    assert outcomes.used > 0.85
    assert not any(one.deferred for one in outcomes.of(start=20))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "traffic",
    [
        Traffic(1, 0.0024, 15, burst=1000, end=1),
        Traffic(1, 0.009, always(2), burst=1000, end=1),
        Traffic(1, 0.0024, always(90), primary=1, urgent=False, burst=500, end=1),
        Traffic(100, 0.0024, 15),
        Traffic(30, 0.023, 15),
    ],
)
def test_a_slow_start_sheds_nothing_that_proves_to_fit(traffic, seed):
    outcomes = simulate(traffic, seed=seed)
    assert any(one.deferred for one in outcomes)
    assert outcomes.scored == 1


def test_a_cheap_burst_is_deferred_only_until_its_first_requests_are_scored():
    outcomes = simulate(Traffic(1, 0.0024, always(15), burst=1000, end=1))
    assert 15 < max(one.deferred for one in outcomes) < 16


def test_a_dear_burst_waits_no_longer_than_the_timeout_once_its_cost_is_known():
    outcomes = simulate(Traffic(1, 0.1, always(2), burst=1000, end=1))
    assert (outcomes.wasted, outcomes.scored > 0.1) == (0, True)
    assert max(one.deferred for one in outcomes) < 15


def test_deferred_requests_are_shed_without_a_wait_once_the_route_is_known_to_be_overloaded():
    outcomes = simulate(Traffic(100, transit=always(15)))
    assert max(one.deferred for one in outcomes) < 18


def test_deferred_requests_do_not_wait_out_a_stalled_worker():
    outcomes = simulate(Traffic(1, transit=always(1), burst=1000, end=1), stall=(0, 600))
    assert max(one.deferred for one in outcomes) == pytest.approx(1 + PATIENCE, abs=0.1)


@pytest.mark.parametrize("apart", ["route", "caller"])
def test_a_flood_on_a_new_route_defers_no_light_user(apart):
    light = Traffic(0.5, transit=15, **{apart: "light"})
    outcomes = simulate(Traffic(100, transit=15, end=20), light).of(light)
    assert not any(one.deferred for one in outcomes)


def test_the_only_request_of_a_new_route_is_not_deferred():
    lone = Traffic(1, route="new", urgent=False, timeout=1, burst=1, start=20, end=21)
    [outcome] = simulate(Traffic(30, end=25), Traffic(30, route="other", end=25), lone).of(lone)
    assert (outcome.deferred, outcome.sampled) == (0, True)


def test_a_standing_queue_is_drained():
    outcomes = simulate(Traffic(30))
    assert outcomes.of(start=3, end=8).median_wait > 3
    assert outcomes.of(start=30).median_wait < 1.5


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "traffic",
    [
        Traffic(8),
        Traffic(8, primary=8, transit=8, urgent=False),
        Traffic(7, burst=40, primary=1),
        Traffic(7, waves=3),
        Traffic(7, caller=None, transit=10),
        Traffic(5, cost=mostly_json),
        Traffic(7, transit=some_hang),
        Traffic(7, transit=lambda draw, now: 1 if now < 20 else 30),
    ],
)
def test_nothing_is_shed_below_capacity(traffic, seed):
    assert simulate(traffic, seed=seed).scored == 1


@pytest.mark.parametrize("end", [4, 10, 40])
@pytest.mark.parametrize("transit", [0.05, 5])
def test_the_full_rate_is_back_within_five_seconds(end, transit):
    after = Traffic(6, transit=transit, start=end)
    outcomes = simulate(Traffic(40, transit=transit, end=end), after)
    assert outcomes.of(end=end).scored < 0.9
    assert outcomes.of(start=end + 5).scored == 1


@pytest.mark.parametrize("urgent", [True, False])
@pytest.mark.parametrize(("timeout", "dear"), [(0.5, 0.6), (1, 1.5), (10, 30)])
def test_a_few_dear_requests_do_not_shut_their_caller_out(timeout, dear, urgent):
    def cost(draw, now):
        return dear if now < 12 else 0.02

    traffic = Traffic(0.2, cost, 0.3, urgent=urgent, timeout=timeout, burst=1, end=120)
    assert simulate(traffic).of(start=100, end=120).scored == 1


@pytest.mark.parametrize(
    ("transit", "size", "least"),
    [
        (lambda draw, now: draw.uniform(2, 30), 100, 1),
        (lambda draw, now: draw.uniform(2, 30), 500, 0.2),
        (lambda draw, now: draw.choice((1, 40)), 500, 0.08),
        (lambda draw, now: 10, 500, 0.08),
    ],
)
def test_a_burst_is_admitted_as_far_as_the_upstream_spreads_it(transit, size, least):
    burst = Traffic(1, transit=transit, burst=size, start=150, end=151)
    outcomes = simulate(Traffic(0.5, transit=transit, end=100), burst).of(burst, end=151)
    assert (outcomes.scored >= least, outcomes.wasted) == (True, 0)


def test_a_stalled_worker_stops_the_sampling_and_leaves_no_trace():
    outcomes = simulate(Traffic(30, cost=0.005), stall=(10, 40))
    assert not any(one.sampled for one in outcomes.of(start=20, end=22))
    assert outcomes.of(start=41).scored == 1


def test_enforce_goes_first_and_observe_gets_the_rest():
    enforce, observe = Traffic(7), Traffic(30, route="other", urgent=False)
    outcomes = simulate(enforce, observe)
    assert outcomes.of(enforce).scored == 1
    assert outcomes.of(enforce).median_wait < 0.5
    assert outcomes.of(observe).used > 0.2
    assert outcomes.wasted < 0.05


def test_observe_keeps_a_tenth():
    enforce, observe = Traffic(30), Traffic(30, route="other", urgent=False)
    outcomes = simulate(enforce, observe).of(start=15)
    assert outcomes.of(enforce).used > 0.8
    assert 0.06 < outcomes.of(observe).used < 0.14
    assert outcomes.wasted < 0.02


@pytest.mark.parametrize("apart", ["route", "caller"])
def test_heavy_users_share_the_seconds_and_light_ones_lose_little(apart):
    flood, dear = Traffic(50), Traffic(4, cost=0.25, **{apart: "dear"})
    light, cheap = Traffic(1, **{apart: "light"}), Traffic(20, cost=0.001, **{apart: "cheap"})
    outcomes = simulate(flood, dear, light, cheap).of(start=10)
    assert 0.6 < outcomes.of(dear).used / outcomes.of(flood).used < 1.2
    assert outcomes.of(light).scored > 0.85
    assert outcomes.of(cheap).scored == 1


@pytest.mark.parametrize("flood", [Traffic(50, caller=None), Traffic(30, timeout=120)])
def test_a_route_gains_nothing_by_many_callers_or_a_long_timeout(flood):
    other = Traffic(2, route="other", timeout=2)
    assert simulate(flood, other).of(other, start=5).scored > 0.95


def test_a_batch_job_shares_with_observe():
    observe = Traffic(30, urgent=False)
    outcomes = simulate(observe, batch_cost=0.1).of(start=15)
    assert min(outcomes.of(observe).used, outcomes.of(LINES).used) > 0.4
    assert outcomes.wasted < 0.02


@pytest.mark.parametrize(("rate", "workers"), [(5, 1), (30, 1), (30, 2)])
def test_the_pressure_is_the_load_over_the_capacity(rate, workers):
    seen = [one.pressure for one in simulate(Traffic(rate), workers=workers).of(start=20)]
    assert sum(seen) / len(seen) == pytest.approx(rate / 10 / workers, rel=0.15)
