"""The labels of a row of recorded answers: `correct`, `truth` and `group`."""

import json
from typing import Any

from msgspec import Struct

from sentinel.calibration.rows import is_empty, read_truth
from sentinel.domain.assessment import FieldRules
from sentinel.domain.votes import Votes
from sentinel.engine.check import Result
from sentinel.files.columns import column_name
from sentinel.files.records import BadRow
from sentinel.offline.recorded import Recording
from sentinel.review.outcomes.labelling import OutcomeTarget, propose
from sentinel.review.outcomes.reports import Outcome, OutcomeReport, read_outcome
from sentinel.scoring.decisions.recorded import record_votes
from sentinel.scoring.decisions.truth import TruthReader
from sentinel.wire.document import Document

SECRET = b""
"""Hashes of a file's values are never stored, and the same file should give the same results."""

_LABELS = ("correct", "truth", "group")
_reader = TruthReader(SECRET)


class RowLabels(Struct, frozen=True):
    group: str
    correct: bool | None
    truth: dict[str, Any]
    """By path."""

    def judge(
        self, result: Result, votes: Votes | None
    ) -> tuple[bool | None, dict[str, str] | None]:
        """Whether the primary is right, and the true values as votes. `correct` goes first."""
        outcome = Outcome(row=0, truth=self.truth)
        target = OutcomeTarget("", "", 0, result.judgement.verdict, votes=votes)
        for proposal in propose(_reader, outcome, [target], OutcomeReport()) if self.truth else ():
            label = proposal.label()
            return label.correct if self.correct is None else self.correct, label.truth
        return self.correct, None


def labels_of(row: Document) -> dict[str, Any]:
    """As `sentinel calibrate` reads them: `Correct` is `correct`."""
    typed = {name: row[key] for key in row if (name := column_name(key)) in _LABELS}
    return typed | {name: row[name] for name in _LABELS if name in row}


def read_labels(row: Document) -> RowLabels:
    """Raises `BadRow`."""
    labels = labels_of(row)
    if not (is_empty(truth := labels.get("truth")) or isinstance(truth, dict)):
        raise BadRow('`truth` should be an object, such as {"verdict": "benign"}')
    try:
        correct = read_truth(labels, "correct")
    except ValueError as error:
        raise BadRow(str(error)) from None
    paths = {}
    if truth and isinstance(truth, dict):
        paths = read_outcome(0, {"id": "row", "truth": truth}).truth
    return RowLabels(name_of(labels.get("group")), correct, paths)


def name_of(value: Any) -> str:
    """The number 7, 7.0 and the text "7" are one id."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else value.strip() if isinstance(value, str) else json.dumps(value)


def votes_of(recording: Recording, result: Result, rules: FieldRules) -> Votes | None:
    if not (result.assessment and result.assessment.primary_usable):
        return None
    question = recording.request.question
    return record_votes(SECRET, question, result.answers, result.assessment, rules)
