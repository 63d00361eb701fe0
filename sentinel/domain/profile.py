"""A route's calibration. Its JSON form is public, and is kept for ever.

A profile holds numbers and names that mean the same whatever fitted them, and nothing of the
scorer's insides. Readers ignore keys that they do not know, so `version` rises only when an older
reader would misjudge.
"""

from typing import Annotated, Any

from msgspec import Meta, Struct

FORMAT = "sentinel-profile"
VERSION = 1
BASE_SCORE = "base_score"
"""Among a profile's weights: the scorer's own score, which every scored request has."""

Share = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[float, Meta(ge=0, le=1e15)]


class Promise(Struct, frozen=True, kw_only=True):
    risk_bound: Share
    """At most this share of passed answers is wrong, with the confidence below."""
    confidence: Share
    coverage: Share
    """The estimated share of scored requests that pass."""
    met: bool
    """Whether the goal was reached. If not, the bound above still holds."""
    target_risk: Share | None = None
    reviews_per_hour: Amount | None = None
    passed: int = 0
    """The held-out answers that pass, on which the bound rests."""
    wrong: int = 0


class FittedFor(Struct, frozen=True, kw_only=True):
    """An empty list means unknown, or too varied to tell: then no value makes the profile stale."""

    models: tuple[str, ...] = ()
    prompts: tuple[str, ...] = ()
    scorers: tuple[str, ...] = ()


class Baseline(Struct, frozen=True, kw_only=True):
    """The traffic of the time, as counts, for the drift test. An empty list means unknown."""

    scores: tuple[Amount, ...] = ()
    """Base scores, each rounded to the nearest of evenly spaced values from 0 to 1."""
    refusals: tuple[Amount, ...] = ()
    """Primaries that complied, and that refused."""


class Profile(Struct, frozen=True, kw_only=True):
    format: str = FORMAT
    version: int = VERSION
    id: str = ""
    """A digest of the rest. It is worked out on reading, so an edited profile is a new one."""
    created_at: str
    """ISO 8601, with its offset."""
    route: str = "default"
    labels: int = 0
    weights: dict[str, Amount]
    """The score is the weighted mean of those of these signals that a request has."""
    threshold: Share
    min_agreement: Share
    risk_curve: tuple[tuple[Share, Share], ...] = ()
    """Points (score, chance of being wrong) joined by straight lines; none without labels."""
    promise: Promise | None = None
    fitted_for: FittedFor = FittedFor()
    baseline: Baseline = Baseline()
    findings: dict[str, Any] | None = None
    """What the report shows. No verdict depends on it."""


class CalibratedScore(Struct, frozen=True):
    """Where one request stands: with its signals, enough to judge it again under any profile.

    `Record` says what each field means.
    """

    base_score: float | None = None
    agreement: float | None = None
    risk: float | None = None
    profile: str | None = None
