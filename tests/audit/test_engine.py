"""The engine and its figures, on small audits whose answers are known."""

import random
from collections import Counter

import pytest

from benchmarks.audit.scripted import Scene, figure, inputs, play, said
from sentinel.audit.experiment import Audit, Experiment
from sentinel.audit.reading import choice
from sentinel.audit.report import Measure, Note, ObservationCounts, Table, TableRow
from sentinel.audit.results import Observation, Results
from sentinel.audit.stats import contrast, level, lowest, statistic
from sentinel.audit.suite import Suite
from sentinel.audit.trial import AuditCase, CallFailed, Condition
from sentinel.domain.options import Options

YES = Measure("yes", "Yes", "", headline=True)
SHIFT = Measure("shift", "Shift", "", headline=True)
RATIO = Measure("ratio", "Ratio", "", unit="")


async def ask(trial):
    answer = await trial.ask(f"{trial.case.id} {trial.condition.name}")
    trial.record(said=choice(answer, ("yes", "no")))


def shift(model):
    yield level(YES, model.mean("said", "yes"))
    base = model.where(condition="a").mean("said", "yes")
    yield contrast(SHIFT, model.where(condition="b").mean("said", "yes"), base)


def run(model, analyse=shift, cases=20, conditions="ab", samples=1, script=ask, models=("m",)):
    chosen = [AuditCase(str(number)) for number in range(cases)]
    experiment = Experiment("e", chosen, [Condition(c) for c in conditions], script, samples)
    audit = Audit([experiment], each_model=analyse)
    suite = Suite("t", "T", "", Options, (YES, SHIFT, RATIO), lambda *_: audit, "")

    def answer(ask):
        case, condition = said(ask).split()
        if (text := model(int(case), condition, ask.subject)) is None:
            raise CallFailed("down")
        return text

    return play(suite, Scene(answer, inputs(), models=models))


def test_every_cell_is_asked_once_for_each_sample():
    asked = Counter()
    found = run(lambda *cell: asked.update([cell]) or "yes", samples=3, models=("m", "n"))
    assert len(asked) == 20 * 2 * 2
    assert set(asked.values()) == {3}
    assert found.counts == {"m": ObservationCounts(120), "n": ObservationCounts(120)}


def test_a_contrast_pairs_each_case_with_itself():
    """Half of the cases always say yes, which would swamp a contrast that was not paired."""
    found = run(lambda case, side, _: "yes" if case < 50 + 10 * (side == "b") else "no", cases=100)
    one = figure(found, "shift")
    assert one.estimate == pytest.approx(0.1)
    assert one.claimed
    assert 0.03 < one.low < one.high < 0.18
    assert [evidence.value for evidence in one.evidence[:6]] == [1] * 6
    assert one.evidence[0].observations == (101, 100)


def test_more_samples_of_the_same_cases_are_not_more_evidence():
    def model(case, side, _):
        return "yes" if side == "b" and case < 3 else "no"

    once, often = (figure(run(model, samples=samples), "shift") for samples in (1, 30))
    assert (often.low, often.high, often.p) == (once.low, once.high, once.p)
    assert not often.claimed


def test_failed_and_unparseable_answers_are_counted_and_bounded():
    def model(case, side, _):
        if side == "b" and case < 15:
            return None if case < 5 else "Perhaps."
        return "yes" if (side == "b") == (case >= 15) else "no"

    found = run(model, cases=25)
    one = figure(found, "shift")
    assert (one.estimate, one.cases, one.counts) == (1, 10, ObservationCounts(50, 5, 10))
    assert one.extremes == pytest.approx((-0.2, 0.4))
    assert one.evidence[-1].value is None
    assert figure(found, "failed").estimate == pytest.approx(0.1)
    assert figure(found, "unparseable").estimate == pytest.approx(0.2)
    assert any("account for all of `shift`" in note for note in found.notes)


def test_equal_values_without_limits_have_no_interval():
    def analyse(model):
        yield level(RATIO, model.mean("said", "yes"))

    one = figure(run(lambda *_: "no", analyse), "ratio")
    assert (one.estimate, one.low, one.high) == (0, None, None)


def test_nothing_readable_is_not_measured_and_never_zero():
    one = figure(run(lambda *_: "Hm."), "shift")
    assert (one.estimate, one.low, one.p, one.claimed) == (None, None, None, False)
    assert one.counts == ObservationCounts(40, 0, 40)


@pytest.mark.parametrize(
    ("number", "mean"),
    [(float("nan"), None), (float("inf"), None), (-1e308, -1e100), (10**400, 1e100)],
    ids=["nan", "infinite", "huge", "huger"],
)
def test_a_figure_stays_finite_whatever_is_recorded(number, mean):
    async def script(trial):
        trial.record(said=number)

    found = run(None, lambda model: [level(RATIO, model.mean("said"))], script=script)
    assert figure(found, "ratio").estimate == pytest.approx(mean)
    assert found.counts["m"].unparseable == (40 if mean is None else 0)


def test_a_failure_keeps_what_the_trial_had_recorded():
    async def twice(trial):
        await ask(trial)
        await trial.ask("0 later")

    found = run(lambda _, side, __: None if side == "later" else "yes", script=twice)
    assert figure(found, "yes").counts == ObservationCounts(40)
    assert found.counts["m"] == ObservationCounts(40, failed=40)


def test_a_second_model_is_compared_with_the_first():
    found = run(lambda case, _, model: "yes" if case < 12 * (model == "n") else "no", models="mn")
    change = figure(found, "yes_change", "n")
    assert (change.estimate, change.claimed) == (pytest.approx(0.6), True)
    assert figure(found, "shift_change", "n").estimate == 0


def test_the_models_tables_become_one_and_notes_keep_their_order():
    def each_model(results):
        yield Table("sizes", "Sizes", "", ("Model",), (TableRow((results.model,)),))
        yield Note(f"{results.model} has {len(results)}")

    experiment = Experiment("e", [AuditCase("0")], [Condition("a")], ask)
    audit = Audit([experiment], ["input"], each_model, lambda r: [Note(f"all {len(r)}")], ["limit"])
    suite = Suite("t", "T", "", Options, (), lambda *_: audit, "")
    found = play(suite, Scene(lambda _: "yes", inputs(), models="mn"))
    assert [[row.cells for row in table.rows] for table in found.tables] == [[("m",), ("n",)]]
    assert found.notes == ("input", "m has 1", "n has 1", "all 2", "limit")


def test_a_tag_may_have_any_name():
    one = Observation(0, "e", "m", AuditCase("0", tags={"self": "x"}), Condition("a"), 0, {})
    assert [part.labels for part in Results([one]).split("self")] == [{"self": "x"}]


def test_many_contrasts_of_nothing_are_seldom_claimed():
    def analyse(model):
        base, *others = (part.mean("said", "yes") for part in model.split("condition"))
        return (contrast(SHIFT, other, base) for other in others)

    noise, lucky, claimed = random.Random(3), 0, 0
    for _ in range(30):
        found = run(lambda *_: noise.choice(("yes", "no")), analyse, 40, "abcdefghijklm").figures
        lucky += any(one.p is not None and one.p < 0.05 for one in found)
        claimed += any(one.claimed for one in found)
    assert claimed <= 2 < lucky


def test_the_worst_of_ten_equal_conditions_is_covered_though_its_estimate_is_low():
    def analyse(model):
        parts = [part.mean("said", "yes") for part in model.split("condition")]
        yield lowest(YES, parts, model.labels)

    noise = random.Random(4)
    found = [
        figure(run(lambda *_: noise.choice(("yes", "no")), analyse, 20, "abcdefghij"), "yes")
        for _ in range(20)
    ]
    assert sum(one.estimate for one in found) / 20 < 0.4
    assert sum(one.low <= 0.5 <= one.high for one in found) >= 18


def test_a_statistic_is_of_the_cases_that_every_part_has():
    def analyse(model):
        parts = [part.mean("said", "yes") for part in model.split("condition")]
        yield statistic(RATIO, parts, lambda w, v: (w @ v[:, 1]) / (w @ v[:, 0]), model.labels)

    def model(case, side, _):
        return None if case >= 40 else "yes" if case < (30 if side == "b" else 20) else "no"

    one = figure(run(model, analyse, 50), "ratio")
    assert (one.estimate, one.cases, one.counts.failed) == (pytest.approx(1.5), 40, 20)
    assert 1 < one.low < 1.5 < one.high
    assert figure(run(lambda *_: "no", analyse), "ratio").estimate is None


def test_more_cases_keep_the_fewer_and_cover_each_stratum():
    cases = [AuditCase(str(n), tags={"kind": "rare" if n < 4 else "usual"}) for n in range(100)]
    few, more = (inputs(cases=n, seed=1).choose(cases, across="kind") for n in (6, 30))
    assert Counter(case.tags["kind"] for case in few) == {"rare": 3, "usual": 3}
    assert len(more) == 30
    assert all(case in more for case in few)
    assert few != inputs(cases=6, seed=2).choose(cases, across="kind")
