"""What the overview's figures mean: whether a share has moved, and why a route holds nothing."""

import math
from collections.abc import Iterable
from typing import Literal

from sentinel.policy.route import Route
from sentinel.review.cases.overview import DailyCost, ModelCounts, PeriodCounts
from sentinel.telemetry.labels import OTHER, UNKNOWN
from sentinel.text.formats import compact, percent

FEW = 20
"""Fewer checked requests than this say little of a share."""
MOST_MODELS = 25
_Z = 2.58
_LEAST_CHANGE = 0.1
"""Of the earlier share. Alerts come in bursts, so the test alone would find too many changes."""


def trend(now: PeriodCounts, before: PeriodCounts) -> Literal["worse", "better", "steady"] | None:
    """Of the escalated share, by a two-proportion test at the 1% level. None if it is unknown."""
    if min(now.checked, before.checked) < FEW:
        return None
    share, earlier = now.escalated / now.checked, before.escalated / before.checked
    pooled = (now.escalated + before.escalated) / (now.checked + before.checked)
    error = math.sqrt(pooled * (1 - pooled) * (1 / now.checked + 1 / before.checked))
    if abs(share - earlier) <= max(_Z * error, _LEAST_CHANGE * earlier):
        return "steady"
    return "worse" if share > earlier else "better"


def worsening(models: Iterable[ModelCounts]) -> list[ModelCounts]:
    """The total can be steady while one of these is not."""
    return [one for one in models if trend(one.total, one.previous) == "worse"]


def overhead(extra: float, primary: float) -> str:
    return f"+{percent(extra, primary)}" if primary else "–"


def money(amount: float) -> str:
    """In the currency of the route's prices, which Sentinel is not told."""
    return f"{amount:,.2f}" if amount >= 0.01 else "<0.01"


def as_filter(model: str) -> str | None:
    """No case has the names under which the nameless and the overflow are counted."""
    return None if model in (OTHER, UNKNOWN) else model


def route_note(route: Route | None, day: DailyCost) -> str:
    """Settings are in backticks."""
    if route is None:
        return "This route is not in this replica's settings."
    said = [] if route.enforces else ["In `observe` no client waits or is blocked."]
    if "hold" not in route.actions:
        would = "holds" if route.enforces else "would hold"
        said.append(
            f"`enforce` {would} nothing here, because `on_inconsistent` is "
            f"`{', '.join(route.on_inconsistent)}`."
        )
        if day.cases >= 0.5:
            said.append(f"With `hold`, about {compact(day.cases)} a day would wait for an analyst.")
    elif not route.enforces:
        said.append("These are the holds that `enforce` would make.")
    if route.sample_rate < 1:
        said.append(f"`sample_rate` checks {percent(route.sample_rate, 1)}; the rest pass unseen.")
    return " ".join(said)
