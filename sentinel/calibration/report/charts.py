"""Where things go in the report's charts. The template draws them."""

from collections.abc import Iterable
from dataclasses import dataclass

from sentinel.calibration.findings import Findings
from sentinel.domain.profile import Promise

_TOPS = (0.02, 0.04, 0.08, 0.12, 0.2, 0.4, 0.6, 0.8, 1.0)


@dataclass(frozen=True)
class Plot:
    """Both axes start at 0, and show shares."""

    x_top: float
    y_top: float
    width = 480
    height = 320
    left = 54
    right = 464
    top = 12
    bottom = 274

    def x(self, value: float) -> float:
        return round(self.left + (self.right - self.left) * min(value / self.x_top, 1), 1)

    def y(self, value: float) -> float:
        return round(self.bottom - (self.bottom - self.top) * min(value / self.y_top, 1), 1)

    def ticks(self, top: float) -> list[float]:
        return [top * step / 4 for step in range(5)]

    def line(self, points: Iterable[object], y: str) -> str:
        """Against coverage. What lies above the chart is left out."""
        pairs = ((getattr(point, "coverage"), getattr(point, y)) for point in points)  # noqa: B009
        return " ".join(f"{self.x(a)},{self.y(b)}" for a, b in pairs if b <= self.y_top)


def _top(values: Iterable[float]) -> float:
    most = max(values, default=0.0)
    return next((top for top in _TOPS if top >= most), 1.0)


def risk_plot(found: Findings, promise: Promise) -> Plot:
    widest = [point.bound for point in found.curve[-1:]]
    return Plot(1.0, _top([*widest, 1.2 * promise.risk_bound, 1.2 * (promise.target_risk or 0)]))


def reliability_plot(found: Findings) -> Plot:
    top = _top(max(one.predicted, one.observed.upper) for one in found.reliability)
    return Plot(top, top)


def along(value: float, low: float) -> float:
    """The place of a value on an interval's bar, which runs from `low` to 1."""
    return round(6 + 228 * (min(max(value, low), 1) - low) / (1 - low), 1)
