"""Cases, labels and records in SQLite or PostgreSQL, and the notifications about them.

    service.Review       what the proxy calls, and the background work
    cases/service        `CaseService`: what the console calls
    store/               the tables, migrations and connections, records, redaction and search
    cases/               the queue, decisions, labels, holds and profiles
    notify/              the outbox and its delivery

A replica keeps nothing of its own but records that wait for their batch, so it may die at any time.
"""

from sentinel.review.cases.overview import DailyCost, Overview, PeriodCounts, TimeToDecision
from sentinel.review.cases.service import CaseService
from sentinel.review.errors import AlreadySettled, Claimed, Invalid, NotFound, StoreUnavailable
from sentinel.review.options import ReviewOptions
from sentinel.review.service import Review
from sentinel.review.views import (
    CaseClaim,
    CaseDetail,
    CaseReceipt,
    CaseSummary,
    Filter,
    HoldsChoice,
    Label,
    LabelledRecord,
    LogEntry,
    Notification,
    Page,
    QueueRow,
    ReviewStats,
    RouteBacklog,
    StoredLabel,
    Switch,
)

__all__ = [
    "AlreadySettled",
    "CaseClaim",
    "CaseDetail",
    "CaseReceipt",
    "CaseService",
    "CaseSummary",
    "Claimed",
    "DailyCost",
    "Filter",
    "HoldsChoice",
    "Invalid",
    "Label",
    "LabelledRecord",
    "LogEntry",
    "NotFound",
    "Notification",
    "Overview",
    "Page",
    "PeriodCounts",
    "QueueRow",
    "Review",
    "ReviewOptions",
    "ReviewStats",
    "RouteBacklog",
    "StoreUnavailable",
    "StoredLabel",
    "Switch",
    "TimeToDecision",
]  # fmt: skip
