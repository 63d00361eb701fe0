"""Cases, labels and records in SQLite or PostgreSQL, and the notifications about them.

    service.Review   what the proxy calls, and the background work
    desk.Desk        what the console calls
    watcher          the one poll that wakes held clients and sees the off switch
    database         threads, time limits, and whether the database is up
    change           the lock under which cases change, and how one is settled
    admission, casework, holds, labels, listing, overview, upkeep
                     the SQL, as plain functions of a connection or a change
    shelf.Shelf      the active profiles, the miss rate and the precision
    profiles, evidence, spot_checks
                     what calibration stores and reads
    direct.Store     the database as a command uses it
    redaction        applied to all text on its way in
    notify           the outbox and its delivery

A replica keeps nothing of its own but records that wait for their batch, so it may die at any time.
"""

from sentinel.review.desk import Desk
from sentinel.review.errors import AlreadySettled, Claimed, Invalid, NotFound, StoreUnavailable
from sentinel.review.options import ReviewOptions
from sentinel.review.overview import Counts, DailyCost, Overview, TimeToDecision
from sentinel.review.service import Review
from sentinel.review.views import (
    Admission,
    Backlog,
    CaseDetail,
    CaseSummary,
    Claim,
    Filter,
    HoldsChoice,
    Label,
    LabelledRecord,
    LogEntry,
    Notification,
    Page,
    QueueRow,
    ReviewStats,
    StoredLabel,
    Switch,
)

__all__ = [
    "Admission", "AlreadySettled", "Backlog", "CaseDetail", "CaseSummary", "Claim", "Claimed",
    "Counts", "DailyCost", "Desk", "Filter", "HoldsChoice", "Invalid", "Label", "LabelledRecord",
    "LogEntry", "NotFound", "Notification", "Overview", "Page", "QueueRow", "Review",
    "ReviewOptions", "ReviewStats", "StoreUnavailable", "StoredLabel", "Switch", "TimeToDecision",
]  # fmt: skip
