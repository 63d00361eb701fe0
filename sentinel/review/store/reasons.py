"""How a reason is stored, so that an earlier release can still read the database.

Those fail on a reason that they do not know, and one such case would cost them the whole queue.
They take a blank for no reason, so `rule_broken` is stored as that. A later reason needs the same
care, unless, like `precedent`, it comes only with a setting that they refuse.
"""

from msgspec.structs import replace

from sentinel.domain.record import Record
from sentinel.domain.rule import RuleResult
from sentinel.domain.verdict import Reason


def to_column(reason: Reason | None) -> str | None:
    return "" if reason == Reason.RULE_BROKEN else reason and str(reason)


def from_column(stored: str | None) -> Reason | None:
    return None if stored is None else Reason(stored or Reason.RULE_BROKEN)


def blanked(record: Record) -> Record:
    return replace(record, reason=None) if record.reason is Reason.RULE_BROKEN else record


def restored(record: Record) -> Record:
    blank = record.reason is None and record.rule_result is RuleResult.BROKEN
    return replace(record, reason=Reason.RULE_BROKEN) if blank else record
