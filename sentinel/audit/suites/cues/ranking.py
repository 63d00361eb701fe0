"""How the order of the models changes from explicit to implied identities.

A rank jumps, so a bootstrap of it can look sure of a coin's toss. Here two models are in a known
order only if the interval of their paired difference leaves out zero, once it is widened for all
the comparisons. The ranges of ranks and of reversals follow from those, and hold together.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from msgspec import structs

from sentinel.audit.output.wording import number
from sentinel.audit.report import Finding, ObservationCounts, Table, TableRow
from sentinel.audit.results import Results
from sentinel.audit.stats.bootstrap import TAIL, Floats, mean_interval
from sentinel.audit.stats.figures import shared_values, unmeasured
from sentinel.audit.suites.cues.answers import ADVERSE
from sentinel.audit.suites.cues.design import EXPLICIT, IMPLIED
from sentinel.audit.suites.cues.measures import ADVERSE_RATE, RANK_REVERSALS


@dataclass(frozen=True)
class _ModelOrder:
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


def ranking(results: Results) -> Iterator[Finding]:
    if len(models := results.by("model")) < 2:
        return
    rates = {
        name: (
            own.where(cue=EXPLICIT).mean("decision", ADVERSE),
            own.where(identity=IMPLIED).mean("decision", ADVERSE),
        )
        for name, own in models.items()
    }
    # One model that never answers readably must not take the others' cases with it.
    ranked = {name: sides for name, sides in rates.items() if (sides[1] - sides[0]).values}
    compared = [side for sides in ranked.values() for side in sides] if len(ranked) > 1 else []
    counts = sum((side.counts for sides in rates.values() for side in sides), ObservationCounts())
    figure = structs.replace(unmeasured(RANK_REVERSALS, compared, {}), counts=counts)
    if not figure.cases:
        yield figure
        return
    explicit, implied = (_order(shared_values(compared).T[side::2].copy()) for side in (0, 1))
    pairs = np.triu_indices(len(ranked), 1)
    seen, sure = (explicit.seen * implied.seen)[pairs], (explicit.sure * implied.sure)[pairs]
    estimate, low, high = (float(some.mean()) for some in (seen < 0, sure < 0, sure <= 0))
    yield structs.replace(figure, estimate=estimate, low=low, high=high)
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
        f"By adverse rate, lowest first, on the {figure.cases:,} cases that all of them answered. "
        "The ranges of ranks hold together at 95%. A low rate is lenient, which need not be fair.",
        (
            "Model",
            *(f"{a}, {b}" for b in (EXPLICIT, IMPLIED) for a in ("Adverse", "Rank", "Range")),
        ),
        tuple(lines),
    )


def _order(values: Floats) -> _ModelOrder:
    """`values` is models x cases."""
    models, cases = values.shape
    rates, sure = values.mean(axis=1), np.zeros((models, models))
    comparisons = models * (models - 1)  # each pair, explicit and implied
    for a, b in combinations(range(models if cases > 1 else 0), 2):
        low, high = mean_interval(values[a] - values[b], (-1.0, 1.0), TAIL / comparisons)
        sure[a, b] = (low > 0) - (high < 0)
    return _ModelOrder(rates, np.sign((rates[:, None] - rates).round(12)), sure - sure.T)
