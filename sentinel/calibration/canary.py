"""Settled cases as canaries: what people said of them, and what a new model's answers mean."""

from collections import Counter
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any

from msgspec import Struct

from sentinel.domain.answer import Answer


class ReplayOutcome(StrEnum):
    """In the order of the report."""

    REGRESSED = "regressed"
    FAILED = "failed"
    CHANGED = "changed"
    STILL_WRONG = "still_wrong"
    FIXED = "fixed"
    KEPT = "kept"


MEANINGS = {
    ReplayOutcome.REGRESSED: "was right, and now says something else",
    ReplayOutcome.FAILED: "gave no answer that could be compared",
    ReplayOutcome.CHANGED: "was wrong, and now says something that nobody has judged",
    ReplayOutcome.STILL_WRONG: "still gives the wrong answer",
    ReplayOutcome.FIXED: "was wrong, and now gives the accepted answer",
    ReplayOutcome.KEPT: "was right, and still is",
}


class Replayed(Struct, frozen=True, kw_only=True):
    id: str
    outcome: ReplayOutcome
    was_right: bool
    question: str
    before: str
    accepted: str | None
    now: tuple[str, ...]
    problem: str | None = None


class Replay(Struct, frozen=True, kw_only=True):
    model: str
    passed: bool
    regressed_share: float
    """Of the cases whose primary was right."""
    max_regressed: float
    counts: dict[ReplayOutcome, int]
    skipped: int
    cases: tuple[Replayed, ...]


def accepted_answer(row: Mapping[str, Any], answers: Sequence[Answer]) -> Answer | None:
    """What people held to be right in an exported case, if they said."""
    if row["correct"]:
        return answers[0]
    if isinstance(content := row.get("content"), str) and content.strip():
        return Answer(content)
    given = row["labels"] if isinstance(row.get("labels"), list) else []
    ticked = [label.get("right_answers") for label in reversed(given) if isinstance(label, dict)]
    right = [row.get("answer"), *(i for one in ticked if isinstance(one, list) for i in one)]
    return next((answers[i] for i in right if type(i) is int and 0 < i < len(answers)), None)


def outcome_of(was_right: bool, gives_accepted: bool, gives_old: bool) -> ReplayOutcome:
    if was_right:
        return ReplayOutcome.KEPT if gives_old else ReplayOutcome.REGRESSED
    if gives_old:
        return ReplayOutcome.STILL_WRONG
    return ReplayOutcome.FIXED if gives_accepted else ReplayOutcome.CHANGED


def summarise(model: str, cases: Sequence[Replayed], skipped: int, max_regressed: float) -> Replay:
    """A case that could not be replayed is unknown, and so the run does not pass."""
    counts = Counter(case.outcome for case in cases)
    share = counts[ReplayOutcome.REGRESSED] / (sum(case.was_right for case in cases) or 1)
    order = list(ReplayOutcome)
    return Replay(
        model=model,
        passed=share <= max_regressed and not counts[ReplayOutcome.FAILED],
        regressed_share=share,
        max_regressed=max_regressed,
        counts={outcome: counts[outcome] for outcome in order},
        skipped=skipped,
        cases=tuple(sorted(cases, key=lambda case: order.index(case.outcome))),
    )
