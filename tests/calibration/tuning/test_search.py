"""The search finds what is planted, claims nothing of noise, and weighs labels by how they came."""

import random
from functools import cache

import numpy as np
import pytest
from msgspec.structs import replace

from sentinel.calibration.tuning import wording
from sentinel.calibration.tuning.figures import Labels
from sentinel.calibration.tuning.search import Goal, tune
from sentinel.domain.assessment import FieldRules
from sentinel.domain.verdict import Criteria, Verdict
from tests.calibration.tuning.support import judged, traffic_of, with_record
from tests.support import alerts
from tests.support.process import body
from tests.support.upstream import choice, tool_call

DECIDING = Criteria(fields=FieldRules(decide=("classification",)))


@cache
def world():
    return judged(alerts.generated(400), Criteria())


def tuned(records=None, goal=None, present=None, glossary=None):
    traffic = traffic_of(records or world()[0], glossary or world()[1])
    return tune(traffic, Labels(traffic), present or Criteria(), goal or Goal(), 1000)


def escalated(one):
    return one.record.verdict is Verdict.INCONSISTENT


def test_it_keeps_the_field_whose_splits_are_errors_and_shows_what_a_veto_would_add():
    found = tuned()
    assert found.chosen.criteria == DECIDING
    assert found.held_out.right_escalated.upper < found.recorded.right_escalated.lower / 2
    assert found.causes[0].path == "priority"
    options = dict(wording.option_rows(found))
    [before], [after] = (
        [one.missed for one in figures.by_truth if one.value == "TP"]
        for figures in (found.chosen.figures, options["veto: {classification: [TP]}"])
    )
    assert after <= before / 2
    advice = f"TP is the costly error, a veto on it would catch {before - after} of the {before} "
    assert advice in " ".join(wording.veto_advice(found))
    assert options["samples: 3"].extra_tokens == found.chosen.figures.extra_tokens / 2
    lenient = next(
        one.criteria for one in found.options if "priority" in one.criteria.fields.scales
    )
    assert lenient.fields.scales["priority"] == tuple(alerts.PRIORITIES)


def test_settings_that_are_right_already_are_kept_and_so_is_a_veto():
    present = Criteria(fields=FieldRules(("classification",), veto={"classification": ("TP",)}))
    records, glossary = judged(alerts.generated(200), present)
    assert tuned(records, present=present, glossary=glossary).chosen.criteria == present


@pytest.mark.parametrize("budget", [0.15, 0.3, 0.45])
def test_a_budget_is_kept_out_of_fold(budget):
    found = tuned(goal=Goal(review_share=budget))
    assert found.met
    assert budget / 3 < found.held_out.review_share.estimate <= budget
    assert found.held_out.caught.lower > found.held_out.review_share.estimate


def test_a_stricter_target_costs_more_reviews():
    lax, strict = (tuned(goal=Goal(miss_share=share)) for share in (0.7, 0.25))
    assert lax.met
    assert strict.met
    assert strict.held_out.caught.estimate >= 0.75 > lax.held_out.caught.estimate >= 0.3
    assert strict.held_out.reviews > lax.held_out.reviews


@pytest.mark.parametrize(("lower", "ending"), [(0.5, "of up to 50%."), (0.74, "is met.")])
def test_a_target_inside_the_interval_is_not_called_simply_met(lower, ending):
    found = tuned(goal=Goal(miss_share=0.3))
    caught = replace(found.held_out.caught, estimate=0.8, lower=lower)
    found = replace(found, held_out=replace(found.held_out, caught=caught))
    assert wording.goal(found).endswith(ending)


def test_a_budget_that_no_setting_keeps_is_not_met():
    found = tuned(goal=Goal(review_share=0.0001))
    assert not found.met
    assert "NOT met" in wording.goal(found)


def test_labels_of_chance_promise_nothing_out_of_fold():
    """The best of many settings looks good on its own labels. The folds must not."""
    gains = []
    for seed in range(40):
        chance = random.Random(seed)
        records = [replace(one, correct=chance.random() < 0.8) for one in world()[0][:150]]
        found = tuned(records, Goal(review_share=0.5))
        both = (found.chosen.figures, found.held_out)
        gains.append([one.caught.estimate - one.right_escalated.estimate for one in both])
    own, held_out = np.mean(gains, axis=0)
    assert abs(held_out) < 0.06 < own  # three standard errors


def test_copies_within_a_group_add_no_certainty():
    once = tuned(world()[0][:150])
    copied = tuned([one for one in world()[0][:150] for _ in range(5)])
    for figures in (once, copied):
        assert figures.groups == 150
    ours, theirs = once.held_out.caught, copied.held_out.caught
    assert (ours.lower, ours.upper) == pytest.approx((theirs.lower, theirs.upper), abs=0.01)


def test_the_intervals_hold_for_groups_of_any_size():
    [one], glossary = judged(alerts.generated(1), Criteria())
    chance, covered = random.Random(0), 0
    groups = [str(n) for n in range(60) for _ in range(chance.choice([1, 1, 2, 8]))]
    labels = Labels(traffic_of([replace(one, group=group) for group in groups], glossary))
    for _ in range(400):
        rates = {group: chance.choice([0.05, 0.55]) for group in sorted(set(groups))}
        hits = np.array([chance.random() < rates[group] for group in groups])
        rate = labels.share(hits, np.ones(len(groups)))
        covered += rate.lower <= 0.3 <= rate.upper
    assert covered >= 0.93 * 400


def test_spot_checks_stand_for_the_passed_requests_and_complaints_do_not():
    records, chance = [], random.Random(1)
    for copy in range(6):
        for one in world()[0]:
            checked = not escalated(one) and chance.random() < 0.4
            # Every wrong answer draws a complaint.
            label = one.correct if escalated(one) or checked or not one.correct else None
            one = replace(one, correct=label, group=f"{one.group}/{copy}")
            records.append(with_record(one, spot_check=checked))
    found, whole = tuned(records).held_out, tuned().held_out
    assert found.caught.estimate == pytest.approx(whole.caught.estimate, abs=0.04)
    assert found.passed_wrong.estimate == pytest.approx(whole.passed_wrong.estimate, abs=0.02)


@pytest.mark.parametrize(
    "kept", [lambda n, one: False, lambda n, one: n < 20, lambda n, one: escalated(one)]
)
def test_without_enough_fair_labels_it_recommends_nothing_and_shows_the_causes(kept):
    records = [
        one if kept(n, one) else replace(one, correct=None) for n, one in enumerate(world()[0])
    ]
    found = tuned(records)
    assert (found.held_out, found.chosen.criteria, found.met) == (None, Criteria(), True)
    assert {one.path for one in found.causes} == {"priority", "alert_id", "classification"}
    assert (
        dict(wording.option_rows(found))["decide: [classification]"].reviews
        == tuned().chosen.figures.reviews
    )
    assert not tuned(records, Goal(miss_share=0.5)).met


def test_samples_are_spared_only_when_many_labels_show_that_nothing_is_lost():
    """Here a doubtful model's first sample already differs."""
    sure, torn = ['{"verdict": "benign"}'] * 5, [f'{{"verdict": "{word}"}}' for word in "abcde"]
    rows = [{"request": body(), "choices": list(map(choice, said))} for said in (sure, torn)]
    (right, wrong), glossary = judged(rows, Criteria())
    pair = [replace(right, correct=True), replace(wrong, correct=False)]
    few, many = (tuned(pair * count, glossary=glossary).chosen for count in (30, 300))
    assert (few.criteria.samples, many.criteria.samples) == (5, 3)
    assert many.figures.caught.estimate == 1


def test_prose_gets_a_threshold():
    [one], glossary = judged([{"request": body(), "choices": [choice("Paris")] * 5}], Criteria())
    chance = random.Random(0)
    records = [
        replace(
            with_record(one, base_score=chance.gauss(0.9 if n % 4 else 0.7, 0.04)),
            correct=bool(n % 4),
        )
        for n in range(200)
    ]
    found = tuned(records, glossary=glossary)
    assert 0.75 <= found.chosen.criteria.threshold <= 0.84
    assert found.held_out.caught.estimate > 0.85


def test_among_many_tools_a_noisy_argument_is_waived_and_the_rest_stay_checked():
    def row(tool, name, values, correct):
        choices = [choice(tool_call(tool, **{name: value})) for value in values]
        return {"request": body(), "choices": choices, "correct": correct}

    rows = [row(f"tool_{n}", "host", "abbbb" if n % 2 else "aaaaa", not n % 2) for n in range(40)]
    rows += [row("search", "limit", range(5), True)] * 30
    records, glossary = judged(rows, Criteria())
    chosen = tuned(records, glossary=glossary).chosen
    assert chosen.criteria.fields == FieldRules(min_agreement={"search.limit": 0})
    assert (chosen.figures.caught.estimate, chosen.figures.right_escalated.estimate) == (1, 0)
