"""A route's records as one table, so that any settings can be tried on all of them at once.

A *row* is a request. An *entry* is one field of one request, and a *column* is that field in all.
"""

from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from sentinel.domain.assessment import FieldVotes, Stance
from sentinel.domain.record import Record
from sentinel.domain.verdict import Reason, Verdict
from sentinel.domain.votes import RecordedField
from sentinel.scoring.decisions.hashes import hash_key, hash_value
from sentinel.scoring.decisions.paths import plain
from sentinel.scoring.weights import SHIPPED
from sentinel.scoring.witnesses import signal_weights

Flags = NDArray[np.bool_]
Table = NDArray[Any]

REASONS: tuple[Reason | None, ...] = (None, *Reason)
"""A reason's code is its place here. A request that is not escalated has 0."""
NO_VOTE = -1
UNLABELLED = -1

_MAX_NAMES = 20_000
_MAX_VALUE_CHARS = 60
_FROM_VOTES = ("agreement", "compatibility", "cohesion", "overlap")

_ROW = np.dtype(
    [
        ("at", "f8"),
        ("group", "i4"),
        ("correct", "i1"),
        ("spot_check", "?"),
        ("reason", "i1"),
        ("score", "f8"),  # NaN if it was unscored
        ("precedents", "f8"),
        ("agreement", "f8"),
        ("current", "?"),
        ("wanted", "i2"),
        ("drawn", "i2"),  # 0 for a record without votes
        ("partial", "?"),
        ("witnessed", "?"),
        ("primary_tokens", "f8"),
        ("sample_tokens", "f8"),
        # The score is the last, plus the consensus and the backing with these weights.
        ("consensus_weight", "f8"),
        ("backing_weight", "f8"),
        ("other_signals", "f8"),
    ]
)
_ENTRY = np.dtype(
    [("row", "i4"), ("column", "i4"), ("decision", "?"), ("inferred", "?"), ("listed", "?")]
)


class Judged(Struct, frozen=True, gc=False):
    record: Record
    current: bool
    """Whether it was scored under the route's present `fields`."""
    group: str | None = None
    correct: bool | None = None
    truth: Mapping[str, str] | None = None
    """With paths and hashes as in the record's votes."""


class Glossary:
    """The keys and values that hashes stand for, as far as any text at hand shows them."""

    def __init__(self, secret: bytes) -> None:
        self.secret = secret
        self.keys: dict[str, str] = {}
        self.values: dict[str, Any] = {}

    def learn_paths(self, paths: Iterable[str]) -> None:
        parts = (key for path in paths for key in plain(path).split("."))
        self.keys |= {hash_key(self.secret, key): key for key in parts}

    def learn(self, fields: Iterable[FieldVotes]) -> None:
        """A value that matters is a common one, so the first so many will do."""
        for field in fields if len(self.keys) + len(self.values) < _MAX_NAMES else ():
            self.learn_paths([field.path])
            for value in (vote.value for vote in field.votes):
                if isinstance(value, str | int) and len(text := str(value)) <= _MAX_VALUE_CHARS:
                    known = self.values.setdefault(hashed := hash_value(self.secret, value), value)
                    if len(text) < len(str(known)):  # `TP` before `TP (True Positive)`
                        self.values[hashed] = value

    def path(self, path: str) -> str:
        return ".".join(self.keys.get(key, key) for key in path.split("."))


@dataclass(frozen=True)
class Traffic:
    secret: bytes
    ids: list[str]
    group_names: list[str | None]
    rows: Table
    clusters: Table
    """By row and answer; `NO_VOTE` for an answer that is unusable or was not drawn."""
    refused: Table
    columns: list[RecordedField]
    """Each with its path in plain words where those are known, and the values that are."""
    entries: Table
    values: Table
    """By entry and answer: `vote_code` of its vote."""
    truths: dict[tuple[int, int], Table]
    """By column and value: the rows whose answer is wrong and whose truth that is."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def most_answers(self) -> int:
        return int(self.rows["drawn"].max(initial=0) or self.rows["wanted"].max(initial=0))

    def any_entry(self, entries: Flags) -> Flags:
        """By row: whether it has one of these entries."""
        found = np.zeros(len(self), bool)
        found[self.entries["row"][entries]] = True
        return found

    def value_of(self, column: int, code: int) -> Any:
        """None if only its hash is known."""
        return self.columns[column].readable.get(f"{code:012x}")


def vote_code(vote: str | None) -> int:
    """0 for a field that is left out."""
    return NO_VOTE if vote is None else int(vote or "0", 16)


class TrafficBuilder:
    """Takes one request at a time, and keeps a few hundred bytes of each."""

    def __init__(self, glossary: Glossary) -> None:
        self.glossary = glossary
        self._ids: list[str] = []
        self._group_names: list[str | None] = []
        self._rows, self._entries = bytearray(), bytearray()
        self._clusters, self._refused, self._values = array("b"), array("b"), array("q")
        self._groups: dict[str | int, int] = {}
        self._numbers: dict[tuple[str | None, str, str | None], int] = {}
        self._columns: list[RecordedField] = []
        self._truths: dict[tuple[int, int], list[int]] = {}

    def __len__(self) -> int:
        return len(self._ids)

    def add(self, one: Judged) -> None:
        record, row = one.record, len(self._ids)
        votes, drawn = record.votes, len(record.votes.clusters) if record.votes else 0
        self._ids.append(record.id)
        self._group_names.append(record.group)
        group = self._groups.setdefault(one.group or row, len(self._groups))
        self._rows += np.array(_row(one, group, drawn), _ROW).tobytes()
        if not votes:
            return
        self._clusters.extend([NO_VOTE if n is None else n for n in votes.clusters])
        refused = [stance is not Stance.COMPLIANCE for stance in record.refusals[:drawn]]
        self._refused.extend(refused + [False] * (drawn - len(refused)))
        for field in votes.fields:
            column, listed = self._column(field), field.batch or field.unordered
            entry = row, column, field.decision, field.inferred, listed
            self._entries += np.array(entry, _ENTRY).tobytes()
            self._values.extend(map(vote_code, field.values))
            if one.correct is False and one.truth and field.path in one.truth:
                truth = column, vote_code(one.truth[field.path])
                self._truths.setdefault(truth, []).append(row)

    def build(self) -> Traffic:
        rows, entries = np.frombuffer(self._rows, _ROW), np.frombuffer(self._entries, _ENTRY)
        drawn = rows["drawn"]
        filled = np.arange(drawn.max(initial=1)) < drawn[:, None]
        values = _padded(self._values, filled[entries["row"]], NO_VOTE)
        return Traffic(
            secret=self.glossary.secret,
            ids=self._ids,
            group_names=self._group_names,
            rows=rows,
            clusters=_padded(self._clusters, filled, NO_VOTE),
            refused=_padded(self._refused, filled, 0),
            columns=self._named_columns(entries["column"], values),
            entries=entries,
            values=values,
            truths={truth: np.array(found) for truth, found in self._truths.items()},
        )

    def _column(self, field: RecordedField) -> int:
        # One key is hashed in some records and named in others, once the route has named it.
        key = field.tool, field.path, field.type
        if (number := self._numbers.get(key)) is None:
            tool, path = field.tool and self.glossary.path(field.tool), self.glossary.path(key[1])
            number = self._numbers.setdefault((tool, path, field.type), len(self._columns))
            self._numbers[key] = number
            if number == len(self._columns):
                self._columns.append(replace(field, tool=tool, path=path, readable={}, aliases={}))
        column = self._columns[number]
        column.readable.update(field.readable)
        column.aliases.update(field.aliases)
        return number

    def _named_columns(self, columns: Table, values: Table) -> list[RecordedField]:
        known = {vote_code(hashed): hashed for hashed in self.glossary.values}
        for votes in values.T:
            named = np.isin(votes, list(known))
            for column, code in set(
                zip(columns[named].tolist(), votes[named].tolist(), strict=True)
            ):
                hashed = known[code]
                self._columns[column].readable.setdefault(hashed, self.glossary.values[hashed])
        return self._columns


def _row(one: Judged, group: int, drawn: int) -> tuple[Any, ...]:
    record, votes = one.record, one.record.votes
    signals, primary, samples = record.signals, record.primary_usage, record.sample_usage
    weights = {n: w for n, w in signal_weights(signals, SHIPPED).items() if n in signals}
    total = sum(weights.values()) or 1.0
    consensus = weights.pop("consensus", 0.0)
    backing = sum(weights.pop(name, 0.0) for name in _FROM_VOTES)
    wanted = (record.scorer or "").rpartition("/")[2]
    return (
        record.created_at,
        group,
        UNLABELLED if one.correct is None else one.correct,
        record.spot_check,
        REASONS.index(record.reason) if record.verdict is Verdict.INCONSISTENT else 0,
        np.nan if record.base_score is None else record.base_score,
        signals.get("precedents", 1.0),
        1.0 if record.agreement is None else record.agreement,
        one.current,
        int(wanted) if wanted.isdigit() else max(drawn, record.samples),
        drawn,
        bool(votes and not votes.complete),
        bool(votes and votes.sources),
        primary.input_tokens + primary.output_tokens,
        samples.input_tokens + samples.output_tokens,
        consensus / total,
        backing / total,
        sum(weight * signals[name] for name, weight in weights.items()) / total,
    )


def _padded(flat: "array[int]", filled: Flags, gap: int) -> Table:
    table = np.full(filled.shape, gap, flat.typecode)
    table[filled] = flat
    return table
