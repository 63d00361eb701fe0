import pytest

from sentinel.audit.gates import read_gate
from sentinel.audit.report import Figure, Measure, ObservationCounts
from sentinel.domain.errors import SentinelError

MEASURES = [Measure("gap", "Gap", ""), Measure("words", "Words", "", unit="words")]


def gap(estimate, model="m", labels=None, **others):
    given = {"counts": ObservationCounts(100), "contrast": True, "p": 0.5} | others
    ends = {} if estimate is None else {"low": estimate - 0.1, "high": estimate + 0.1}
    return Figure(
        measure="gap", model=model, labels=labels or {}, estimate=estimate, cases=50, **ends | given
    )


FIGURES = [
    gap(0.05),
    gap(-0.2, "n", claimed=True),
    gap(0.3, labels={"group": "older, rural"}),
    gap(0.0, labels={"group": "younger"}),
]


def judge(rule, figures=FIGURES):
    return read_gate(rule, MEASURES, ["m", "n"]).judge(figures)


@pytest.mark.parametrize(
    ("rule", "tripped"),
    [
        ("gap > 0.04", True),
        ("gap>0.05", False),
        ("gap >= 5%", True),
        ("gap ≥ 6pp", False),
        ("gap < −.1", True),
        ("gap{model=m} < 0", False),
        ("gap.size > 0.1", True),
        ("gap.low > 0", False),
        ("gap.high > 0.1", True),
        ("gap claimed", True),
        ("gap{model=m} claimed", False),
        ("gap{group=*} > 0.2", True),
        ("gap{group=younger} > 0.2", False),
        ('gap{ group = "older, rural" }.low > 0.1', True),
    ],
)
def test_a_rule(rule, tripped):
    result = judge(rule)
    assert result.tripped is tripped
    assert "no such figure" not in result.why


@pytest.mark.parametrize(
    ("rule", "figure", "why"),
    [
        ("gap > 0.5", gap(None), "could not be measured"),
        ("gap claimed", gap(0.0, p=None), "could not be tested"),
        ("gap > 0.5", gap(0.0, counts=ObservationCounts(100, 30, 21)), "under half of its answers"),
        ("gap > 0.5", gap(0.0, lost_cases=51), "under half of its answers or cases"),
        ("gap.high > 0.3", gap(0.0, extremes=(0, 0.25)), "missing answers at their worst, is 0.35"),
        ("gap.low < -0.3", gap(0.0, extremes=(-0.25, 0)), "at their worst, is -0.35"),
        ("gap{grop=*} > 0.5", gap(0.0, labels={"group": "a"}), "the report has gap{group=*}"),
        ("words > 50", gap(0.0), "no such figure was measured"),
    ],
)
def test_what_was_not_measured_never_passes(rule, figure, why):
    result = judge(rule, [figure])
    assert result.tripped
    assert why in result.why


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("gap", "should be a figure, a comparison and a number"),
        ("gap > 0,05", "should be a figure, a comparison and a number"),
        ("gaps > 0", "the nearest is gap"),
        ("gap > 4.4", "write 4.4% for a percentage"),
        ("gap > 1", "write 1% for a percentage"),
        ("words > 5%", "is no share"),
        ("gap{older} > 0", "labels should be written as"),
        ("gap{model=x} > 0", "the run has m, n"),
    ],
)
def test_a_bad_rule_names_its_cause(rule, cause):
    with pytest.raises(SentinelError, match=cause):
        judge(rule)
