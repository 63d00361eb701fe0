"""What a calibration is asked for. The serving process imports this, so it needs no SciPy."""

from typing import Any, Self

from msgspec import Struct

from sentinel.domain.profile import Baseline
from sentinel.policy.route import Route
from sentinel.policy.verdict import DEFAULT_THRESHOLD


class CalibrationOptions(Struct, frozen=True, kw_only=True):
    """What is asked for, and what is known of the route."""

    target_risk: float = 0.05
    reviews_per_hour: float | None = None
    """If given, the goal in place of the target."""
    fit_to_ratings: bool = False
    route: str = "default"
    threshold: float = DEFAULT_THRESHOLD
    min_agreement: float = 0.75
    spot_check_rate: float = 0.0
    requests_per_hour: float | None = None
    baseline: Baseline | None = None
    """None takes it from the examples."""
    now: float = 0.0

    @classmethod
    def for_route(cls, route: Route, **goal: Any) -> Self:
        return cls(
            route=route.name,
            threshold=route.score_threshold,
            min_agreement=route.min_agreement,
            spot_check_rate=route.spot_check_rate,
            **goal,
        )
