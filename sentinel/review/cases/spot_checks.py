"""A passed request put before an analyst, who must judge it without a hint from the scorer."""

from msgspec.structs import replace

from sentinel.domain.case import Case
from sentinel.domain.record import Record

PRIORITY = -1.0
"""Below every escalation's. Being equal, spot checks are worked in order of arrival."""

_EXPLANATION = "Chosen at random. Is the answer right?"


def trimmed(case: Case) -> Case:
    """Only the primary is kept: samples that agree, or its logprobs, would vouch for it."""
    primary = replace(case.answers[0], tokens=())
    return replace(case, answers=(primary,), assessment=None, explanation=_EXPLANATION)


def blinded(record: Record) -> Record:
    hints = dict.fromkeys(("score", "base_score", "agreement", "risk", "votes"))
    return replace(record, **hints, signals={}, refusals=())
