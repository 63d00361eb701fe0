"""Compare any two answers of a set, whatever their forms: refusal, document or prose."""

from collections.abc import Sequence
from statistics import fmean

from sentinel.domain.assessment import Stance
from sentinel.scoring.clusters import CONSENSUS, SAME
from sentinel.scoring.decisions.columns import Column
from sentinel.scoring.decisions.documents import TOOL
from sentinel.scoring.decisions.votes import matches
from sentinel.scoring.prose.inference import Reader
from sentinel.scoring.prose.overlap import overlaps
from sentinel.scoring.prose.pairs import SILENT, PairMatch, Pairs
from sentinel.scoring.prose.rules import settle, written_result
from sentinel.scoring.readings import Readings
from sentinel.scoring.weights import Weights

_WORST = 0.8
_RESPELT = 0.75
"""A model that is sure of a value also writes it, and its sentence, the same way each time."""


class Comparison:
    """The methods take the indexes of usable answers."""

    def __init__(
        self, readings: Readings, stances: Sequence[Stance], reader: Reader | None, weights: Weights
    ) -> None:
        self._readings = readings
        self._stances = stances
        self._pairs = Pairs(readings.claims, reader, weights)
        self._decisions = readings.decisions
        self._likeness: dict[tuple[int, int], float] = {}
        if not readings.decided:
            same = {index: self._same(0, index) for index in list(readings.claims)[1:]}
            may_dissent = int((1 - CONSENSUS) * len(readings.claims)) - list(same.values()).count(0)
            self._pairs.read_doubtful([i for i in same if same[i] is None], may_dissent)

    def likeness(self, i: int, j: int) -> float:
        """Of their words. Of two results it is whether they are one, and written in one way."""
        if (key := (min(i, j), max(i, j))) not in self._likeness:
            a, b = self._readings.claims[i], self._readings.claims[j]
            if (ours := written_result(a)) and (theirs := written_result(b)):
                same = self.agreement(i, j) >= SAME
                self._likeness[key] = same * _RESPELT ** ((ours != theirs) + (a.plain != b.plain))
            else:
                self._likeness[key] = fmean(overlaps(a, b))
        return self._likeness[key]

    def agreement(self, i: int, j: int) -> float:
        return self.match(i, j).agreement

    def match(self, i: int, j: int) -> PairMatch:
        if (same := self._same(i, j)) is None:
            return self._pairs.match(i, j)
        declined = (self._stances[i] is Stance.COMPLIANCE) != (
            self._stances[j] is Stance.COMPLIANCE
        )
        return PairMatch(same, SILENT if declined else same)

    def _same(self, i: int, j: int) -> float | None:
        """None where it is for the wording to say."""
        stances = {self._stances[i], self._stances[j]}
        claims, documents = self._readings.claims, self._readings.documents
        if Stance.COMPLIANCE not in stances:
            # However it is worded, a refusal is a refusal; two partial answers can still conflict.
            return float(Stance.REFUSAL in stances or settle(claims[i], claims[j]) is not False)
        if len(stances) > 1 or (documents[i] is None) != (documents[j] is None):
            return 0.0
        if documents[i] is not None and self._decisions:
            shown = (
                matches(c, i, j) and (i in c.cut_off) == (j in c.cut_off) for c in self._decisions
            )
            return float(all(shown))
        return None

    def free_text(self, i: int, j: int) -> float:
        a, b = self._readings.claims[i], self._readings.claims[j]
        if a.text == b.text or not a.text or not b.text:
            return float(a.text == b.text)
        return fmean(overlaps(a, b))

    def agreement_among(self, samples: Sequence[int]) -> float:
        """How well some of the samples back the primary. None of them may be cut off."""
        if not self._readings.decided:
            return fmean(self.agreement(0, index) for index in samples)
        comparable = self._comparable(samples)
        counts = [
            sum(column.nearness.get(index, 1.0) for index in comparable)
            for column in self._decisions
            if 0 in column.forms
        ]
        return _mostly_worst(counts or [0.0]) / len(samples)

    def _comparable(self, samples: Sequence[int]) -> list[int]:
        """Prose, a call to another tool, or the other side of a refusal backs nothing."""
        documents = self._readings.documents
        tools = [column for column in self._decisions if column.path == TOOL]
        return [
            index
            for index in samples
            if documents[index] and all(matches(column, 0, index) for column in tools)
            if (self._stances[index] is Stance.COMPLIANCE)
            == (self._stances[0] is Stance.COMPLIANCE)
        ]

    def backers(self, columns: Sequence[Column]) -> list[tuple[Column, float]]:
        """How many samples back the primary on each of its fields. A near value counts partly."""
        documents = self._readings.documents
        samples = self._comparable([index for index in documents if index])

        def count(column: Column) -> float:
            """A cut-off answer has no vote, so the share is that among the others."""
            backers = sum(column.nearness.get(i, 1.0) for i in samples if i not in column.cut_off)
            voters = len(documents) - len(column.cut_off)
            return (
                (1 + backers) * len(documents) / voters - 1
                if column.cut_off and backers
                else backers
            )

        return [(column, count(column)) for column in columns if 0 in column.forms]

    def backing(self, columns: Sequence[Column]) -> float:
        """The share of samples behind the primary on these fields."""
        others = [document for index, document in self._readings.documents.items() if index]
        if not (counts := [count for _, count in self.backers(columns)]):
            # A primary that was cut off before all of these has nothing to be backed in.
            return 0.0 if columns else fmean(map(bool, others))
        return _mostly_worst(counts) / len(others)


def _mostly_worst(counts: Sequence[float]) -> float:
    """So that many settled fields cannot hide the most disputed one."""
    return _WORST * min(counts) + (1 - _WORST) * fmean(counts)
