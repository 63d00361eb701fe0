import numpy as np
import pytest

from sentinel.calibration.drift import DriftTest, baseline_of
from sentinel.calibration.profiles import created_at
from sentinel.calibration.staleness import DAY, Freshness, usual_values
from sentinel.domain.profile import Baseline, FittedFor
from tests.calibration.support import profile
from tests.review.support import make_record


def traffic(count, seed, change=lambda scores: scores, refusals=0.03):
    random = np.random.default_rng(seed)
    scores = np.clip(change(random.beta(6, 3, count)), 0, 1)
    return list(zip(scores.tolist(), (random.random(count) < refusals).tolist(), strict=True))


def fed(test, requests):
    for request in requests:
        test.observe(*request)
    return test


@pytest.mark.parametrize("baseline", [Baseline(), baseline_of(traffic(2000, 9))])
def test_steady_traffic_raises_no_alarm(baseline):
    test = fed(DriftTest(baseline), traffic(30_000, 0))
    assert test.running
    assert not test.raised


def test_a_rare_zero_among_perfect_scores_is_no_change():
    requests = [(float(n % 40 > 0), False) for n in range(10_000)]
    assert not fed(DriftTest(Baseline()), requests).raised


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("score_down", {"change": lambda scores: scores - 0.15}),
        ("score_up", {"change": lambda scores: scores + 0.15}),
        ("score_spread", {"change": lambda scores: 0.67 + 2 * (scores - 0.67)}),
        ("refusals_up", {"refusals": 0.25}),
    ],
)
def test_a_change_is_caught_within_300_requests_and_its_end_clears_the_alarm(name, change):
    test = fed(DriftTest(Baseline()), traffic(1500, 0) + traffic(300, 1, **change))
    assert name in test.alarms
    assert not fed(test, traffic(1500, 2)).alarms
    assert test.raised[name] == 1


def test_a_model_that_stops_refusing_is_caught():
    test = DriftTest(baseline_of(traffic(2000, 0, refusals=0.2)))
    assert fed(test, traffic(300, 1, refusals=0)).alarms == {"refusals_down"}


def test_a_lasting_change_becomes_normal_only_where_no_profile_says_otherwise():
    before, after = traffic(1000, 0), traffic(7000, 1, lambda scores: scores - 0.2)
    assert not fed(DriftTest(Baseline()), before + after).alarms
    assert "score_down" in fed(DriftTest(baseline_of(before)), after).alarms


def test_no_test_runs_without_a_baseline():
    assert not fed(DriftTest(baseline_of(traffic(100, 0))), traffic(400, 1)).running


FITTED = profile(fitted_for=FittedFor(models=("m-1",), prompts=("p",), scorers=("s/5",)))


def stale(*changes, days=0, scorer="1:s/5", fitted=FITTED):
    freshness = Freshness(fitted)
    for change in changes:
        usual = {"model": "m", "served_model": "m-1", "prompt_id": "p"}
        freshness.observe(make_record(**usual | change))
    return freshness.stale(created_at(fitted) + days * DAY, 90, scorer)


def test_each_cause_of_staleness_is_named_with_what_is_new():
    assert stale({}, days=89) == {}
    assert stale({"served_model": "m-2"}) == {"model": "m-2"}
    assert stale({"prompt_id": "version:7"}) == {"prompt": "version:7"}
    assert stale(scorer="1:s/3") == {"scorer": "1:s/3"}
    assert stale(scorer="2:s/5") == {"scorer": "2:s/5"}
    assert stale(days=91) == {"age": "91 days"}


def test_a_stray_request_is_no_change_and_a_change_undone_is_forgotten():
    assert stale(*[{}] * 20, {"served_model": "m-2"}) == {}
    assert stale(*[{"served_model": "m-2"}] * 99, *[{}] * 50) == {}


def test_what_a_profile_does_not_know_never_makes_it_stale():
    assert stale({"served_model": "x", "prompt_id": "y"}, scorer="z", fitted=profile()) == {}
    assert usual_values(map(str, range(100))) == ()
    assert usual_values(["a"] * 60 + ["b"] * 38 + ["c", None]) == ("a", "b")


def test_a_new_output_format_is_a_new_prompt_to_a_profile_that_knows_one():
    fitted = profile(fitted_for=FittedFor(prompts=("p-old",)))
    assert stale({"prompt_id": "p-old"}, fitted=fitted) == {}
    assert stale({"prompt_id": "p-new"}, fitted=fitted) == {"prompt": "p-new"}
    assert stale({"prompt_id": "p-new"}) == {}  # it knows only the first digest
    named = profile(fitted_for=FittedFor(prompts=("version:1",)))
    assert stale({"prompt_id": "version:1-b"}, fitted=named) == {"prompt": "version:1-b"}
