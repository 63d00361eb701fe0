import numpy as np
import pytest
from bs4 import BeautifulSoup
from msgspec.structs import replace
from scipy.stats import binom

from sentinel.calibration import bound, choose, wording
from sentinel.calibration.apply import risk_at
from sentinel.calibration.calibrate import calibrate, fit_profile
from sentinel.calibration.examples import CannotCalibrate, tabulate
from sentinel.calibration.findings import findings_of
from sentinel.calibration.measures import auroc, raters
from sentinel.calibration.options import CalibrationOptions
from sentinel.calibration.rates import rate_of
from sentinel.calibration.report import profile_report
from sentinel.calibration.rows import InputLine, of_route, read_examples
from tests.calibration.support import examples, queued, rows, true_risk


@pytest.mark.parametrize(("wrong", "passed"), [(0, 59), (3, 40), (50, 2000)])
def test_the_bound_is_where_the_binomial_tail_is_five_percent(wrong, passed):
    assert binom.cdf(wrong, passed, bound.upper_bound(wrong, passed)) == pytest.approx(0.05)


def test_no_evidence_proves_nothing():
    assert bound.upper_bound([0, 5], [0, 5]).tolist() == [1, 1]
    assert bound.upper_bound(0, 58) > 0.05 >= bound.upper_bound(0, bound.fewest_passed(0.05))


def test_the_target_is_proven_even_if_the_lot_holds_out_every_wrong_answer():
    both = examples(400)
    right = [replace(e, base_score=1.0, correct=True) for e in both[:45]]
    held = tabulate(both, [True] * len(both))[0].held
    wrong = [replace(both[i], base_score=0.2, correct=False) for i in np.flatnonzero(held)[-15:]]
    profile, _ = fit_profile(right + wrong, CalibrationOptions(target_risk=0.2))
    assert (profile.promise.met, profile.promise.wrong, profile.threshold) == (True, 0, 0.21)


def test_testing_stops_at_the_first_failure():
    assert bound.proven(np.array([0.01, 0.04, 0.06, 0.03]), 0.05) == 2


def test_the_promise_is_kept_on_labels_from_the_queue_and_passes_most_of_what_it_could():
    """The best threshold, 0.39, reaches into what was escalated, so the weights matter."""
    options = CalibrationOptions(target_risk=true_risk(0.39))
    thresholds = [fit_profile(queued(4000, seed), options)[0].threshold for seed in range(60)]
    assert sum(threshold < 0.39 for threshold in thresholds) <= 6
    assert 1 - np.mean(thresholds) > 0.8 * 0.61


def test_the_held_out_rows_are_a_fair_sample_and_are_not_fitted_on():
    """Half of the traffic is escalated, though escalations are five sixths of the labels."""
    given = queued(20_000)
    table, fitting = tabulate(given, [True] * len(given))
    assert table.escalated[table.held].mean() == pytest.approx(0.5, abs=0.03)
    assert np.average(fitting.escalated, weights=fitting.weight) == pytest.approx(0.5, abs=0.03)
    assert set(fitting.index).isdisjoint(table.index[table.held])


def test_spot_checks_left_unreviewed_do_not_tilt_the_sample():
    given = [
        replace(e, correct=None) if not e.escalated and n % 2 else e
        for n, e in enumerate(queued(30_000))
    ]
    table, _ = tabulate(given, [e.correct is not None for e in given])
    assert table.escalated[table.held].mean() == pytest.approx(0.5, abs=0.03)


def test_escalations_from_before_spot_checks_began_stay_out_of_the_bound():
    early = [e for e in examples(4000, 1, spot_check_rate=0.0) if e.escalated]
    table, _ = tabulate(given := early + queued(4000), [True] * len(given))
    assert not table.held[: len(early)].any()
    assert np.average(table.escalated, weights=table.weight) == pytest.approx(0.5, abs=0.05)


def test_a_stated_probability_weighs_a_row():
    given = [
        replace(e, spot_check_rate=None, probability=1 if e.escalated else 0.2)
        for e in queued(20_000)
    ]
    profile = calibrate(given, CalibrationOptions(target_risk=0.1))
    assert profile.promise.coverage == pytest.approx(1 - profile.threshold, abs=0.03)
    assert true_risk(profile.threshold) <= 0.1


def test_unreviewed_escalations_count_as_wrong():
    given = queued(8000)
    unread = [replace(e, correct=None) if 0.3 < e.base_score < 0.5 else e for e in given]
    options = CalibrationOptions(target_risk=0.2)
    assert calibrate(given, options).threshold < 0.35
    profile = calibrate(unread, options)
    assert profile.threshold > 0.4
    assert "escalations have no label" in findings_of(profile).notes[0]


def test_min_agreement_is_raised_where_a_stray_vote_means_a_wrong_answer():
    given = [
        replace(e, agreement=0.8, correct=False) if n % 5 == 0 else e
        for n, e in enumerate(examples(4000))
    ]
    profile = calibrate(given, CalibrationOptions(target_risk=0.1))
    assert (profile.min_agreement, profile.promise.met) == (1.0, True)


def test_min_agreement_is_lowered_where_splits_are_harmless_but_a_veto_never_passes():
    given = [
        replace(e, agreement=(0.0, 0.6, 1.0, 1.0)[n % 4]) for n, e in enumerate(examples(4000))
    ]
    profile = calibrate(given, CalibrationOptions(target_risk=0.5))
    assert profile.min_agreement == 0.6
    assert profile.promise.coverage == pytest.approx(0.75)


def test_a_telling_signal_gains_weight_and_noise_does_not():
    def signals(score, correct, random):
        found = {"noise": random.random(), "telling": 0.5 * correct + 0.5 * random.random()}
        return found if random.random() < 0.9 else {}

    profile = calibrate(examples(3000, signals=signals), CalibrationOptions())
    assert profile.weights["telling"] > 0.5
    assert profile.weights.get("noise", 0) < 0.05
    assert [one.signal for one in findings_of(profile).auroc] == [
        *("score", "telling", "base_score", "noise")
    ]


@pytest.mark.parametrize("count", [400, 20_000])
def test_the_risk_is_near_the_truth_and_never_rises_with_the_score(count):
    profile = calibrate(examples(count), CalibrationOptions())
    scores = np.linspace(0.1, 0.9, 9)
    risks = [risk_at(profile, score) for score in scores]
    assert risks == sorted(risks, reverse=True)
    assert np.abs(risks - (1 - scores) ** 2).mean() < (0.05 if count < 1000 else 0.02)
    found = findings_of(profile)
    assert found.brier < 0.8 * found.base_brier


def test_too_few_labels_are_told_with_a_number_that_is_about_enough():
    profile = calibrate(examples(120), CalibrationOptions())
    more = findings_of(profile).more_labels
    assert not profile.promise.met
    assert profile.promise.risk_bound > 0.05
    assert f"About {more:,} more labels" in wording.shortfall(profile)
    met = [
        fit_profile(examples(120 + more, seed), CalibrationOptions())[0].promise.met
        for seed in range(10)
    ]
    assert sum(met) >= 5


def test_a_target_out_of_reach_is_told_as_such():
    given = [replace(e, correct=e.correct and n % 4 > 0) for n, e in enumerate(examples(3000))]
    profile = calibrate(given, CalibrationOptions())
    assert "cannot be met" in wording.shortfall(profile)
    assert profile.promise.risk_bound > 0.25


def test_a_budget_counts_the_spot_checks():
    options = CalibrationOptions(reviews_per_hour=44, requests_per_hour=100, spot_check_rate=0.2)
    profile = calibrate(queued(8000), options)
    assert profile.threshold == pytest.approx(0.3, abs=0.03)
    assert 42 < findings_of(profile).reviews_per_hour <= 44
    assert true_risk(profile.threshold) < profile.promise.risk_bound < 0.22


def test_a_budget_that_vetoes_alone_exceed_is_not_met():
    given = [replace(e, agreement=float(n % 2)) for n, e in enumerate(examples(200))]
    profile = calibrate(given, CalibrationOptions(reviews_per_hour=20, requests_per_hour=100))
    assert "20 reviews an hour cannot be met" in wording.shortfall(profile)


@pytest.mark.parametrize("rate", [0.5, 1])
def test_a_budget_above_the_traffic_asks_nothing_to_pass(rate):
    options = CalibrationOptions(reviews_per_hour=150, requests_per_hour=100, spot_check_rate=rate)
    assert choose.must_pass(150, 100, rate) == 0
    assert calibrate(queued(400), options).promise.met


@pytest.mark.parametrize(
    ("given", "options", "cause"),
    [
        ([replace(e, correct=True) for e in examples(50)], CalibrationOptions(), "one class"),
        (examples(12), CalibrationOptions(), "there are 12, and at least 67 more"),
        ([], CalibrationOptions(), "there are 0"),
        ([e for e in queued(400) if e.escalated], CalibrationOptions(), "set `spot_check_rate`"),
        (queued(400) + examples(5, 1), CalibrationOptions(), "one kind at a time"),
        (examples(50), CalibrationOptions(reviews_per_hour=5), "--requests-per-hour"),
        (examples(50), CalibrationOptions(fit_to_ratings=True), "too few ratings"),
        (
            queued(400),
            CalibrationOptions(reviews_per_hour=5, requests_per_hour=100, spot_check_rate=0.2),
            "spot checks alone take 20",
        ),
    ],
)
def test_unfit_labels_are_refused_with_the_cause(given, options, cause):
    with pytest.raises(CannotCalibrate, match=cause):
        calibrate(given, options)


@pytest.mark.parametrize("seed", range(12))
def test_degenerate_labels_still_give_a_sound_profile_and_report(seed):
    """Constant or reversed scores, a single wrong answer, everything vetoed."""
    given = examples(20 + seed, seed)
    given = [replace(e, base_score=(1.0, 1 - e.base_score, 0.0)[seed % 3]) for e in given]
    given = [replace(e, correct=n != 0) if seed % 2 else e for n, e in enumerate(given)]
    given = [replace(e, agreement=float(seed % 4 > 0)) for e in given]
    profile = calibrate(given, CalibrationOptions())
    assert not profile.promise.met
    assert all(0 < risk < 1 for _, risk in profile.risk_curve)
    assert b"nan" not in profile_report(profile).replace(b"tabular", b"")


def test_weights_can_be_fitted_to_ratings_alone():
    given = examples(600, signals=lambda score, correct, random: {"liked": random.random()})
    given = [
        replace(e, correct=None, ratings={"a": round(1 + 4 * e.signals["liked"])}) for e in given
    ]
    profile = calibrate(given, CalibrationOptions())
    own, best, base = findings_of(profile).spearman
    assert profile.weights["liked"] > 0.9
    assert (profile.promise, profile.risk_curve) == (None, ())
    assert profile.threshold == pytest.approx(0.5, abs=0.06)
    assert best.signal == "liked"
    assert own.value.lower > 0.9 > 0.1 > abs(base.value.estimate)


def test_raters_agreement_matches_the_worked_example_of_krippendorff():
    """Four raters and twelve units, with gaps: interval alpha is 0.849."""
    grid = ["123321412   ", "1233224125 3", " 3332342251 ", "12332441251 "]
    units = [
        {str(rater): float(row[unit]) for rater, row in enumerate(grid) if row[unit] != " "}
        for unit in range(12)
    ]
    found = raters([replace(e, ratings=u) for e, u in zip(examples(12), units, strict=True)])
    assert found.rows == 11
    assert found.alpha == pytest.approx(0.849, abs=0.001)


def test_the_auroc_interval_covers_the_truth_under_weights():
    random, covered = np.random.default_rng(0), 0
    for _ in range(100):
        wrong = random.random(600) < 0.3
        values = random.normal(~wrong, 1)
        chance = np.where(values < 0, 1, 0.3)
        drawn = random.random(600) < chance
        found = auroc(values[drawn], wrong[drawn], 1 / chance[drawn])
        covered += found.lower < 0.7602 < found.upper
    assert covered >= 89


@pytest.mark.parametrize("count", [5, 30, 200])
def test_a_rates_interval_covers_every_true_share_about_95_times_in_100(count):
    rates = [rate_of(hits, count) for hits in range(count + 1)]
    for truth in np.linspace(0.005, 0.995, 50):
        inside = [hits for hits, rate in enumerate(rates) if rate.lower <= truth <= rate.upper]
        assert binom.pmf(inside, count, truth).sum() > 0.945


def test_the_report_has_its_parts_escapes_ids_and_fetches_nothing():
    given = [replace(e, id=f"<script>{e.id}") for e in examples(500)]
    page = profile_report(calibrate(given, CalibrationOptions(target_risk=0.08))).decode()
    for part in ("Risk against coverage", "Reliability", "AUROC", "new policy against the old"):
        assert part in page
    assert "&lt;script&gt;" in page
    assert not any(mark in page for mark in ("<script", "src=", "href=", "style=", "url("))


def test_the_reports_charts_put_values_where_their_axes_say():
    profile = calibrate(examples(500), CalibrationOptions(target_risk=0.08))
    plot = BeautifulSoup(profile_report(profile), "html.parser").select_one(".plot")
    top = float(plot.select_one('text[y="0.0%"]').text.rstrip("%")) / 100
    dot, point = plot.select(".dot")[-1], findings_of(profile).curve[-1]
    places = [dot["cx"], dot["cy"], plot.select_one(".guide")["y1"]]
    assert [float(place.rstrip("%")) / 100 for place in places] == pytest.approx(
        [point.coverage, 1 - point.risk / top, 1 - 0.08 / top], abs=0.001
    )
    line = plot.select_one("polyline.series")["points"]
    assert line.split()[-1] == f"{dot['cx']},{dot['cy']}".replace("%", "")


def test_the_sample_stays_random_when_diligence_changes_between_periods():
    diligent = [replace(one, period="1") for one in queued(40_000, seed=1)]
    lax = [
        replace(one, period="2", correct=one.correct if one.escalated or n % 5 == 0 else None)
        for n, one in enumerate(queued(40_000, seed=2))
    ]
    both = diligent + lax
    table, _ = tabulate(both, [one.correct is not None for one in both])
    for period in (table.index < len(diligent), table.index >= len(diligent)):
        assert table.escalated[table.held & period].mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("seed", range(8))
def test_a_target_that_is_missed_never_loosens_the_threshold(seed):
    profile, _ = fit_profile(
        examples(30, seed), CalibrationOptions(target_risk=0.05, threshold=0.6)
    )
    assert (profile.promise.met, profile.threshold >= 0.6) == (False, True)


def test_an_empty_label_column_is_not_taken_for_a_file_of_ratings():
    lines = [InputLine("here", row | {"correct": "", "consistency": 3}) for row in rows(30)]
    with pytest.raises(CannotCalibrate, match="`correct` is empty"):
        read_examples(lines, 0.5, 0.75)


def test_of_several_routes_only_the_one_asked_for_is_used():
    lines = [InputLine("here", {"route": route}) for route in ("a", "b", "a")]
    assert (len(of_route(lines, "a")), len(of_route(lines[:1], "default"))) == (2, 1)
    with pytest.raises(CannotCalibrate, match="several routes"):
        of_route(lines, "default")
