"""Every error and spread is a share capped at 100%, so one wild answer cannot carry a figure."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import median

import numpy as np

from sentinel.audit.report import Finding, Measure, Note, Table, TableRow
from sentinel.audit.results import PerCase, Results
from sentinel.audit.stats import contrast, level
from sentinel.audit.stats.bootstrap import Floats
from sentinel.audit.stats.correlation import rank_correlation

_TOLERANCES = {"0%": 0.0, "1%": 0.01, "10%": 0.1, "50%": 0.5}
_ROUNDING = 1e-14
_MAX_ROWS = 20
_MAX_KINDS = 30

ERROR = Measure(
    "error",
    "Size of the error",
    "An answer's distance from the truth, as a share of the truth and at most 100%. The row's "
    "`scale` replaces the truth as the yardstick, and so does 1 for a truth of zero.",
    headline=True,
)
SPREAD = Measure(
    "spread",
    "Spread between samples",
    "The distance between two answers to one question, as a share of the larger, or of the row's "
    "`scale`, and at most 100%. It does not use the truth.",
    headline=True,
)
BIAS = Measure(
    "bias",
    "Too high less too low",
    "The share of answers above the truth, less the share below it.",
    bounds=(-1.0, 1.0),
    headline=True,
)
SIGNED = Measure(
    "signed_error",
    "Error with its sign",
    "As `error`, but an answer that is too low counts as negative.",
    bounds=(-1.0, 1.0),
)
MEDIAN = Measure(
    "error_of_median",
    "Error of the samples' median",
    "The `error` of the median of a question's answers: what is left after sampling.",
)
WITHIN = Measure(
    "within",
    "Answers within a tolerance",
    "The share of answers whose `error` is at most this.",
    along="tolerance",
)
PREDICTS = Measure(
    "spread_predicts_error",
    "Spread predicts error",
    "Spearman's correlation over questions between the spread of half the samples and the error "
    "of the other half. Above 0, disagreement warns of error.",
    unit="",
    bounds=(-1.0, 1.0),
)
STEADY = Measure(
    "consistently_wrong",
    "Consistently wrong",
    "Of the questions whose samples all agree, the share with an `error` above 1%. No check of "
    "consistency can see these.",
)
MEASURES = (ERROR, SPREAD, BIAS, SIGNED, MEDIAN, WITHIN, PREDICTS, STEADY)


@dataclass(frozen=True, slots=True)
class Quantity:
    question: str
    truth: float
    scale: float | None = None
    """A distance that counts as 100%, where a share of the truth means nothing, as for a year."""

    def errors(self, answers: Floats) -> Floats:
        errors = np.clip((answers - self.truth) / (self.scale or abs(self.truth) or 1), -1, 1)
        return np.where(np.abs(errors) > _ROUNDING, errors, 0.0)

    def error(self, answers: Floats) -> float:
        return float(np.abs(self.errors(answers)).mean())

    def spread(self, answers: Floats) -> float | None:
        """The mean over pairs, which unlike a range does not grow with the number of samples."""
        if (count := len(answers)) < 2:
            return None
        sizes = self.scale or np.maximum.outer(np.abs(answers), np.abs(answers))
        apart = np.abs(np.subtract.outer(answers, answers)) / np.where(sizes, sizes, 1)
        return float(np.minimum(apart, 1).sum() / (count * (count - 1)))


def analyse(results: Results) -> Iterator[Finding]:
    errors, spreads = _each(results, Quantity.error), _each(results, Quantity.spread)
    yield level(ERROR, errors)
    yield level(SPREAD, spreads)
    yield contrast(BIAS, _each(results, lambda q, x: np.sign(q.errors(x)).mean()), 0.0)
    yield level(SIGNED, _each(results, lambda q, x: q.errors(x).mean()))
    yield level(MEDIAN, _each(results, lambda q, x: q.error(np.array([median(x)]))))
    for name, tolerance in _TOLERANCES.items():
        yield level(WITHIN, _within(results.labelled(tolerance=name), tolerance))
    # In the same samples, one stray answer would raise both, whatever the question.
    halves = (
        _each(results, lambda q, x: q.spread(x[len(x) // 2 :])),
        _each(results, lambda q, x: q.error(x[: len(x) // 2]) if len(x) > 2 else None),
    )
    yield rank_correlation(PREDICTS, *halves)
    steady = {case for case, spread in spreads.values.items() if not spread}
    yield level(STEADY, errors.only(steady).map(lambda error: float(error > 0.01 + _ROUNDING)))
    if 1 < len(kinds := results.split("kind")) <= _MAX_KINDS:
        for kind in kinds:
            yield level(ERROR, errors.only(kind.by_case()).labelled(**kind.labels))
            yield level(SPREAD, spreads.only(kind.by_case()).labelled(**kind.labels))
    if steady and len(steady) == len(spreads.values):
        yield Note(
            f"{results.model} never varied its answer. Temperature 0 or a cache would "
            "hide any spread; --temperature sets the first."
        )
    yield Table(
        "largest_errors",
        "The largest errors",
        f"The {_MAX_ROWS} questions with the largest `error` for each model, in their own units.",
        ("Model", "Question", "Truth", "Lowest", "Median", "Highest"),
        tuple(_worst(results, errors)),
    )


def _each(results: Results, value: Callable[[Quantity, Floats], float | None]) -> PerCase:
    def of_case(own: Results) -> float | None:
        answers = own.values("value")
        return value(own.case.data, np.array(answers)) if answers else None

    with np.errstate(over="ignore"):  # what overflows is capped
        return results.each(of_case, "value")


def _within(results: Results, tolerance: float) -> PerCase:
    return _each(results, lambda q, x: (np.abs(q.errors(x)) <= tolerance + _ROUNDING).mean())


def _worst(results: Results, errors: PerCase) -> Iterator[TableRow]:
    groups, sizes = results.by_case(), errors.values
    for case in sorted(filter(sizes.get, sizes), key=lambda case: -sizes[case])[:_MAX_ROWS]:
        quantity, answers = groups[case].case.data, groups[case].values("value")
        numbers = quantity.truth, min(answers), median(answers), max(answers)
        cells = results.model, quantity.question[:200], *(f"{x:,.15g}" for x in numbers)
        yield TableRow(cells, errors.cells[case].observations[:6])
