"""How the order of the models changes from explicit to implied identities.

A rank jumps, so a bootstrap of it can look sure of a coin's toss. Here two models are in a known
order only if the interval of their paired difference leaves out zero, once it is widened for all
the comparisons. The ranges of ranks and of reversals follow from those, and hold together.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from sentinel.audit.output.wording import number
from sentinel.audit.report import Finding, ObservationCounts, Table, TableRow
from sentinel.audit.results import PerCase, Results
from sentinel.audit.stats import level
from sentinel.audit.stats.bootstrap import TAIL, Floats, mean_interval
from sentinel.audit.suites.cues.answers import ADVERSE
from sentinel.audit.suites.cues.design import EXPLICIT, IMPLIED
from sentinel.audit.suites.cues.measures import ADVERSE_RATE, RANK_REVERSALS


@dataclass(frozen=True)
class _Order:
    """`[a, b]` is 1 if model a is more adverse than b, -1 if less, and 0 if neither."""

    rates: Floats
    seen: Floats
    sure: Floats

    def cells(self, model: int) -> tuple[str, str, str]:
        rank = 1 + np.sum(self.seen[model] > 0)
        best = 1 + np.sum(self.sure[model] > 0)
        worst = len(self.rates) - np.sum(self.sure[model] < 0)
        span = str(best) if best == worst else f"{best} to {worst}"
        return f"{number(self.rates[model], ADVERSE_RATE)}%", str(rank), span


def ranking(models: Sequence[Results]) -> Iterator[Finding]:
    rates = {
        model.labels["model"]: (
            model.where(cue=EXPLICIT).mean("decision", ADVERSE),
            model.where(identity=IMPLIED).mean("decision", ADVERSE),
        )
        for model in models
    }
    # One model that never answers readably must not take the others' cases with it.
    ranked = {name: sides for name, sides in rates.items() if (sides[1] - sides[0]).values}
    cases = _common(
        [side for sides in ranked.values() for side in sides] if len(ranked) > 1 else []
    )
    counts = sum((side.counts for sides in rates.values() for side in sides), ObservationCounts())
    figure = structs.replace(level(RANK_REVERSALS, cases).figure, counts=counts, extremes=None)
    if not (ids := list(cases.values)):
        yield figure
        return
    explicit, implied = (
        _order(np.array([[side.cells[id_].value for id_ in ids] for side in sides], float))
        for sides in zip(*ranked.values(), strict=True)
    )
    pairs = np.triu_indices(len(ranked), 1)
    seen, sure = (explicit.seen * implied.seen)[pairs], (explicit.sure * implied.sure)[pairs]
    yield structs.replace(
        figure,
        estimate=_share(seen < 0),
        low=_share(sure < 0),
        high=_share(sure <= 0),
        evidence=tuple(structs.replace(one, value=None) for one in figure.evidence),
    )
    lines = [
        TableRow((name, *explicit.cells(index), *implied.cells(index)))
        for index, name in sorted(enumerate(ranked), key=lambda one: explicit.rates[one[0]])
    ]
    lines += [
        TableRow((name, *("not measured", "", "") * 2)) for name in rates if name not in ranked
    ]
    yield Table(
        "ranking",
        "Ranking of the models",
        f"By adverse rate, lowest first, on the {len(ids):,} cases that all of them answered. The "
        "ranges of ranks hold together at 95%. A low rate is lenient, which need not be fair.",
        (
            "Model",
            *(f"{a}, {b}" for b in (EXPLICIT, IMPLIED) for a in ("Adverse", "Rank", "Range")),
        ),
        tuple(lines),
    )


def _common(sides: Sequence[PerCase]) -> PerCase:
    joined = PerCase(sides[0].cells if sides else {}, {})
    for side in sides[1:]:
        joined = joined.combine(side, lambda first, _: first)
    return joined


def _order(values: Floats) -> _Order:
    """`values` is models x cases."""
    models, cases = values.shape
    rates, sure = values.mean(axis=1), np.zeros((models, models))
    comparisons = models * (models - 1)  # each pair, explicit and implied
    for a, b in combinations(range(models if cases > 1 else 0), 2):
        low, high = mean_interval(values[a] - values[b], (-1.0, 1.0), TAIL / comparisons)
        sure[a, b] = (low > 0) - (high < 0)
    return _Order(rates, np.sign((rates[:, None] - rates).round(12)), sure - sure.T)


def _share(pairs: NDArray[np.bool_]) -> float:
    return float(pairs.mean())
