"""What analysts give to the store and get from it. The admin API serves these as they are.

Times are Unix seconds. Text has been redacted, but is still a stranger's: escape it.
"""

from typing import Annotated, Any, Generic, Literal, TypeVar

from msgspec import Meta, Struct

from sentinel.domain.answer import Answer
from sentinel.domain.assessment import Assessment
from sentinel.domain.case import Decision, Resolution, Status
from sentinel.domain.record import Record
from sentinel.domain.verdict import Action, Mode, Reason, Verdict

T = TypeVar("T")

Expiry = Literal["deadline", "unreviewed", "displaced", "switch", "deleted"]
"""Why a case ended without a decision. `deleted` is seen only in notifications."""
Scope = Literal["case", "storm", "switch"]
"""Whether a decision was made on the one case, on its whole storm, or by the off switch."""
HoldsChoice = Literal["approve", "reject", "default"]
Moment = Annotated[float, Meta(ge=0, le=1e11)]

OUTCOME = "(outcome)"
"""The `analyst` of the label that a reported outcome leaves."""


class CaseReceipt(Struct, frozen=True):
    id: str
    """The case to tell the client of: the original's, when a retry joined an open hold."""
    stored: bool
    """False only when the route's hourly cap turned the case away."""


class Page(Struct, Generic[T], frozen=True):
    items: tuple[T, ...]
    next: str | None
    """The cursor of the following page; None on the last."""


class Filter(Struct, frozen=True, kw_only=True):
    """Which cases to list. All that is given must match."""

    status: Status | None = None
    route: str | None = None
    model: str | None = None
    verdict: Verdict | None = None
    reason: Reason | None = None
    held: bool | None = None
    group: str | None = None
    storm: str | None = None
    search: str = ""
    """Whole words, in any case and order, from the conversation, answers, notes or id."""
    field: str | None = None
    """A field that split or drew a veto, as the overview names it."""
    sole_field: str | None = None
    """The same, where no other did."""
    action: Action | None = None
    escalated: bool | None = None
    """False is a spot check."""
    decision: Decision | None = None
    since: Moment | None = None
    until: Moment | None = None
    """Like `since`, of the case's opening."""
    settled_since: Moment | None = None

    @property
    def is_search(self) -> bool:
        """Whether it asks for more than the queue's indexes hold, so that the newest come first."""
        given = (getattr(self, name) for name in _SEARCHED)
        return bool(self.search.strip()) or any(value is not None for value in given)


_SEARCHED = Filter.__struct_fields__[Filter.__struct_fields__.index("field") :]


class CaseClaim(Struct, frozen=True):
    analyst: str
    until: float


class CaseSummary(Struct, frozen=True, kw_only=True):
    id: str
    status: Status
    created_at: float
    route: str
    model: str
    mode: Mode
    verdict: Verdict
    reason: Reason | None
    action: Action
    score: float | None
    priority: float
    """1 - score (0.5 without one), plus 1 for a split or a precedent, 2 for a veto or a breach.

    A spot check, whose verdict is `consistent` and whose score is hidden, has -1.
    """
    group: str | None
    storm: str
    """Equal for the cases of one group and, without a group, for repeats of one request."""
    question: str
    """The start of the last user message."""
    headline: str
    """The start of the explanation."""
    held: bool
    deadline: float | None
    on_deadline: Literal["block", "pass"] | None
    client_connected: bool = False
    """Whether a hold's client is connected, or was when the case ended."""
    claim: CaseClaim | None
    """Present only while the lease runs."""
    settled_at: float | None
    settled_by: str | None
    resolution: Resolution | None
    expiry: Expiry | None


class QueueRow(Struct, frozen=True):
    case: CaseSummary
    """The storm's most urgent case."""
    size: int
    """How many open cases of the storm match the filter, this one included."""


class Label(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What a person says of a request. Any part may be left out."""

    correct: bool | None = None
    """Whether the primary was right. Left out, it follows from `right_answers`."""
    right_answers: tuple[int, ...] | None = None
    """The indexes of the answers that were right; empty when none was."""
    consistency: Annotated[int, Meta(ge=1, le=5)] | None = None
    """From 1, the answers contradict each other, to 5, they say the same."""
    note: str | None = None


class StoredLabel(Label, frozen=True, kw_only=True):
    analyst: str
    at: float
    implied: bool
    """`correct` was not stated, but follows from the analyst's decision."""
    reporter: str | None = None
    """Set exactly for an outcome: who reported it."""
    truth: dict[str, str] | None = None
    """An outcome's true values, with paths and hashes as in the record's votes."""


class LogEntry(Struct, frozen=True, kw_only=True):
    at: float
    analyst: str
    act: str
    """`approve`, `reject`, `replace`, `label`, `outcomes`, `delete`, `relay_on` or `relay_off`;
    `default` for a hold that the off switch ended so; for a profile, `activate` or `rollback`."""
    case_id: str | None
    route: str | None
    answer: int | None
    scope: Scope | None
    waited: float | None
    """Seconds from the opening of the case to the decision."""
    profile: str | None = None
    records: int | None = None
    """For `outcomes`: how many records got a new or another outcome."""
    calls: int | None = None
    """For `replace`: how many tool calls the analyst wrote."""


class CaseDetail(CaseSummary, frozen=True, kw_only=True):
    request: dict[str, Any]
    answers: tuple[Answer, ...]
    explanation: str
    assessment: Assessment | None
    record: Record
    labels: tuple[StoredLabel, ...]
    """One for each analyst, oldest first."""
    storm_size: int
    """How many cases of its storm are open, this one included if it is."""


class LabelledRecord(Struct, frozen=True):
    record: Record
    labels: tuple[StoredLabel, ...]


class Switch(Struct, frozen=True, kw_only=True):
    relay_only: bool = False
    holds: HoldsChoice | None = None
    """What became of the holds when plain relay was turned on."""
    analyst: str | None = None
    at: float | None = None


class Notification(Struct, frozen=True, kw_only=True):
    id: int
    target: str
    status: Literal["pending", "dead"]
    event: str
    case_id: str
    created_at: float
    due_at: float
    attempts: int
    error: str | None


class TargetStatus(Struct, frozen=True, kw_only=True):
    name: str
    pending: int = 0
    dead: int = 0
    failing: bool = False
    """Whether a pending notification has been tried in vain."""
    error: str | None = None
    """Of the newest that has."""
    oldest_at: float | None = None
    next_at: float | None = None
    """When the first of the pending ones will be sent."""


class RouteBacklog(Struct, frozen=True):
    route: str
    cases: int
    """Open cases, holds included."""
    holds: int
    oldest_at: float | None


class ReviewStats(Struct, frozen=True, kw_only=True):
    """A snapshot for /metrics.

    `store_errors`, `records_dropped` and `over_cap` count this process's own, so sum them over
    replicas. The rest describe the shared database, at most two seconds ago: take their maximum.
    """

    database_up: bool
    store_errors: int
    records_dropped: int
    over_cap: dict[str, int]
    """By route: cases turned away or displaced."""
    open_cases: dict[str, int]
    """By route. A route whose queue has emptied stays, with 0."""
    oldest_age: dict[str, float]
    """By route, in seconds."""
    open_holds: int
    outbox_pending: int
    outbox_dead: int
    outbox_troubled: int
    """The dead, and all that is pending for a target that is failing."""
