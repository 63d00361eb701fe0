"""What a calibration found. A profile carries it, so that its report can be drawn anywhere."""

import msgspec
from msgspec import Struct

from sentinel.calibration.rates import Rate
from sentinel.domain.profile import Profile

SCORE = "score"
"""Among the measured signals: the score under the new weights."""


class ThresholdPoint(Struct, frozen=True, array_like=True):
    """One threshold, tried on the held-out rows."""

    threshold: float
    coverage: float
    risk: float
    bound: float


class Bin(Struct, frozen=True):
    predicted: float
    observed: Rate


class SignalFigure(Struct, frozen=True):
    """A figure for one signal, with its 95% interval."""

    signal: str
    value: Rate


class Move(Struct, frozen=True):
    """The requests that the old policy and the new treat in one way."""

    was_escalated: bool
    is_escalated: bool
    share: float
    """Of the traffic."""
    labels: int
    wrong: float | None
    """The share of the labelled ones that is wrong."""
    ids: tuple[str, ...] = ()


class Raters(Struct, frozen=True):
    """Over the rows that two or more people rated."""

    rows: int
    alpha: float | None
    """Krippendorff's, for interval data."""
    spearman: float | None
    """Of one rating with the mean of the others: the figure for a signal to match."""


class Findings(Struct, frozen=True, kw_only=True):
    wrong: int = 0
    held_out: int = 0
    spot_checks: int | None = None
    """None unless the labels came through Sentinel's queue."""
    more_labels: int | None = None
    """For a target that was not met; None if more would not help."""
    lowest_risk: float | None = None
    requests_per_hour: float | None = None
    reviews_per_hour: float | None = None
    curve: tuple[ThresholdPoint, ...] = ()
    reliability: tuple[Bin, ...] = ()
    brier: float | None = None
    base_brier: float | None = None
    auroc: tuple[SignalFigure, ...] = ()
    moves: tuple[Move, ...] = ()
    rated: int = 0
    fitted_to_ratings: bool = False
    spearman: tuple[SignalFigure, ...] = ()
    raters: Raters | None = None
    notes: tuple[str, ...] = ()


def findings_of(profile: Profile) -> Findings:
    """Empty where a profile has none that this release can read."""
    try:
        return msgspec.convert(profile.findings or {}, Findings)
    except msgspec.ValidationError:
        return Findings()
