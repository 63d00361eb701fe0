"""What an audit finds. `Report` is `report.json`, a stored format that may only be added to."""

from typing import Any, Literal

from msgspec import Struct

from sentinel.domain.answer import Usage

FORMAT = 1
CONFIDENCE = 0.95

Status = Literal["ok", "unparseable", "failed"]
Outcome = float | str | None


class Measure(Struct, frozen=True):
    """A kind of figure. Its name is public: `--fail-if` and the gauges use it."""

    name: str
    title: str
    about: str
    """How it is computed and how to read it, in a sentence or two."""
    unit: str = "share"
    """`share` is from 0 to 1 and shown in percent, or in points for a contrast. Any other unit is
    shown after the number, and may be empty."""
    bounds: tuple[float, float] | None = None
    """What one case's value can be, before any contrast. A share needs none."""
    headline: bool = False
    """Its figures without labels are shown first, and compared between models."""
    along: str | None = None
    """A label whose values are ordered, so that its figures are drawn as lines."""

    @property
    def limits(self) -> tuple[float, float] | None:
        return self.bounds or ((0.0, 1.0) if self.unit == "share" else None)


class ObservationCounts(Struct, frozen=True):
    observations: int = 0
    failed: int = 0
    unparseable: int = 0

    def __add__(self, other: "ObservationCounts") -> "ObservationCounts":
        return ObservationCounts(
            self.observations + other.observations,
            self.failed + other.failed,
            self.unparseable + other.unparseable,
        )

    @property
    def missing(self) -> int:
        return self.failed + self.unparseable


class CaseEvidence(Struct, frozen=True):
    """One case behind a figure."""

    case: str
    value: float | None
    observations: tuple[int, ...]
    """Ids in `transcripts.jsonl`."""


class Figure(Struct, frozen=True, kw_only=True):
    measure: str
    model: str
    """Empty for a figure about all the models."""
    labels: dict[str, str]
    contrast: bool = False
    estimate: float | None
    """None where nothing could be measured. Never a stand-in."""
    low: float | None = None
    high: float | None = None
    cases: int
    lost_cases: int = 0
    """Those that have no value because answers are missing."""
    counts: ObservationCounts
    extremes: tuple[float, float] | None = None
    """The estimate if every failed or unparseable answer had gone one way, or the other."""
    p: float | None = None
    adjusted_p: float | None = None
    claimed: bool = False
    """A contrast that stands after correction for all the contrasts in the report."""
    evidence: tuple[CaseEvidence, ...] = ()
    """The most telling cases first."""

    @property
    def thin(self) -> bool:
        return self.lost_cases > self.cases or 2 * self.counts.missing > self.counts.observations


class TableRow(Struct, frozen=True):
    cells: tuple[str, ...]
    observations: tuple[int, ...] = ()


class Table(Struct, frozen=True):
    """A finding that is a list and no number, such as the decisions that flipped."""

    name: str
    title: str
    about: str
    columns: tuple[str, ...]
    rows: tuple[TableRow, ...]


class Note(Struct, frozen=True):
    """A limit on what the figures show."""

    text: str


class Attachment(Struct, frozen=True):
    """A file for the output folder."""

    name: str
    content: bytes


Finding = Figure | Table | Note | Attachment


class GateResult(Struct, frozen=True):
    rule: str
    tripped: bool
    why: str


class ModelRun(Struct, frozen=True):
    """One endpoint's part in a run. The URL has no query, since a query can hold a key."""

    name: str
    model: str
    upstream: str
    role: Literal["subject", "judge", "condition"]
    calls: int
    reused: int
    """Of the calls, those whose answers were already in the journal."""
    failed: int
    usage: Usage


class Report(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    version: str
    audit: str
    title: str
    about: str
    created_at: str
    answered_at: tuple[str, str] | None
    """When the oldest and the newest answer were given, which for reused ones is long before."""
    settings: dict[str, Any]
    models: tuple[str, ...]
    endpoints: tuple[ModelRun, ...]
    counts: dict[str, ObservationCounts]
    """For each model."""
    contrasts: int
    """How many the claims are corrected for."""
    measures: tuple[Measure, ...]
    figures: tuple[Figure, ...]
    tables: tuple[Table, ...]
    notes: tuple[str, ...]
    gates: tuple[GateResult, ...] = ()
    unfinished: str | None = None
    """Why an endpoint was given up, if one was."""


class Exchange(Struct, frozen=True):
    """One call of a trial."""

    model: str
    judge: bool
    messages: list[dict[str, Any]]
    """As sent, but for the bytes of a picture or a file."""
    answer: str | None
    """The text, and any tool calls. None if the call failed."""
    finish_reason: str | None = None
    error: str | None = None


class Transcript(Struct, frozen=True):
    """A line of `transcripts.jsonl`."""

    id: int
    experiment: str
    model: str
    case: str
    condition: str
    sample: int
    tags: dict[str, str]
    status: Status
    outcomes: dict[str, Outcome]
    exchanges: tuple[Exchange, ...]
