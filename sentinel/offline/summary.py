"""What `sentinel score` says on standard error: how far it is, and what it found in all."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sentinel.calibration.apply import criteria_under
from sentinel.domain.profile import Profile
from sentinel.domain.verdict import Criteria, Verdict
from sentinel.engine.check import Result
from sentinel.files.records import BadRow
from sentinel.offline.recorded import Recording
from sentinel.offline.row_labels import read_labels, votes_of
from sentinel.text.formats import count, percent, printable, short
from sentinel.wire.document import Document

PROGRESS_SECONDS = 10.0

_MOST_SHOWN = 8
_MOST_PATHS = 10_000
"""A model can invent keys without end, and the file may be of any size."""


class Progress:
    """A line now and then, where there is no bar: in a log, or for a pipe."""

    def __init__(self, file: Path) -> None:
        self._silent = sys.stderr.isatty() and (file.is_file() or sys.stdout.isatty())
        self._rows, self._due = 0, 0.0

    def step(self) -> None:
        self._rows, now = self._rows + 1, time.monotonic()
        if now >= self._due:
            if self._due and not self._silent:
                print(f"sentinel: {count(self._rows, 'row')} so far", file=sys.stderr)
            self._due = now + PROGRESS_SECONDS


class Summary:
    def __init__(self, criteria: Criteria, profile: Profile | None) -> None:
        self._criteria = criteria_under(profile, criteria)
        self._verdicts, self._reasons, self._splits = Counter[str](), Counter[str](), Counter[str]()
        self._labelled, self._escalated = Counter[bool](), Counter[bool]()
        self._unreadable = 0

    def add(self, row: Document, recording: Recording, result: Result) -> None:
        judgement, criteria = result.judgement, self._criteria
        self._verdicts[judgement.verdict] += 1
        if judgement.reason:
            self._reasons[judgement.reason] += 1
        for field in result.assessment.fields if result.assessment else ():
            known = field.path in self._splits or len(self._splits) < _MOST_PATHS
            if known and field.is_split(criteria.min_agreement):
                self._splits[field.path] += 1
        try:
            labels = read_labels(row)
        except BadRow:
            self._unreadable += 1
            return
        correct = labels.correct
        if correct is None and labels.truth:
            correct, _ = labels.judge(result, votes_of(recording, result, criteria.fields))
        if correct is not None:
            self._labelled[correct] += 1
            self._escalated[correct] += judgement.verdict is Verdict.INCONSISTENT

    def lines(self) -> Iterator[str]:
        if not (rows := self._verdicts.total()):
            return
        shares = (f"{name} {n:,} ({percent(n, rows)})" for name, n in self._verdicts.most_common())
        yield f"Scored {count(rows, 'row')}: {', '.join(shares)}"
        if self._reasons:
            yield f"  Reasons: {_listed(self._reasons)}"
        if self._splits:
            yield f"  Fields that split: {_listed(self._splits)}"
        for correct, name in ((False, "Wrong answers caught"), (True, "Right answers escalated")):
            if of := self._labelled[correct]:
                escalated = self._escalated[correct]
                yield f"  {name}: {escalated:,} of {of:,} ({percent(escalated, of)})"
        if self._unreadable:
            yield f"  Labels that could not be read: {self._unreadable:,}"


def _listed(counts: Counter[str]) -> str:
    shown = [f"{printable(short(name))} {n:,}" for name, n in counts.most_common(_MOST_SHOWN)]
    more = len(counts) - len(shown)
    return ", ".join(shown) + f" and {more:,} more" * bool(more)
