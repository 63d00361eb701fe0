"""Precedents from a file of labelled rows, for `--precedents`."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from msgspec import structs

from sentinel.calibration.rows import fail
from sentinel.domain.answer import Answer
from sentinel.domain.assessment import FieldRules
from sentinel.domain.errors import SentinelError
from sentinel.domain.precedent import Precedent
from sentinel.files.records import BadRow
from sentinel.files.rows import read_rows
from sentinel.offline.recorded import Recording, read_recording
from sentinel.offline.row_labels import SECRET, labels_of, name_of, read_labels
from sentinel.scoring.precedents.index import Index
from sentinel.scoring.precedents.marks import Marker, precedent_of
from sentinel.scoring.precedents.signal import consult
from sentinel.scoring.precedents.vectors import vector_of
from sentinel.wire import read_request
from sentinel.wire.document import Document, WireError

_MAX_NAME_CHARS = 80


class FilePrecedents:
    """A row is never judged by its own label, nor by one of its `group`."""

    def __init__(self, rows: Iterable[tuple[int, Document | BadRow]], rules: FieldRules) -> None:
        """Each row comes with its line. Those with no label are passed over."""
        self._rules = rules
        self.problems: list[str] = []
        self.labelled = 0
        self._by_id: defaultdict[str, list[str]] = defaultdict(list)
        self._by_group: defaultdict[str, list[str]] = defaultdict(list)
        self._unnamed: defaultdict[tuple[bytes, int], list[str]] = defaultdict(list)
        self._names: set[str] = set()
        self._index = Index(filter(None, (self._take(line, row) for line, row in rows)))

    def consult(self, row: Document, recording: Recording) -> Recording:
        """With what they say of it. It was read from `row`, whose `id` and `group` are left out."""
        request, answers = recording.request, recording.answers
        vector = vector_of(SECRET, request)
        id, group = name_of(row.get("id")), name_of(labels_of(row).get("group"))
        own = [*self._by_id.get(id, ()), *self._by_group.get(group, ())]
        if not id and _has_label(row):  # Then only its request can show that it is in both files.
            own += self._unnamed.get((vector.entries, vector.digest), ())
        near = self._index.near(vector, without=own)
        marker = Marker(SECRET, request.question, self._rules)
        return structs.replace(recording, precedents=consult(vector, near, answers, marker))

    def _take(self, line: int, row: Document | BadRow) -> Precedent | None:
        try:
            if isinstance(row, BadRow):
                raise row
            id = name_of(row.get("id"))
            name = id[:_MAX_NAME_CHARS] or f"line {line}"
            while name in self._names:
                name += f" on line {line}"
            precedent = self._read(name, row)
        except (BadRow, WireError, ValueError) as error:
            self.problems.append(f"line {line}: {error}")
            return None
        if precedent:
            self._names.add(name)
            if id:
                self._by_id[id].append(name)
            else:
                self._unnamed[precedent.vector.entries, precedent.vector.digest].append(name)
            if group := name_of(labels_of(row).get("group")):
                self._by_group[group].append(name)
        return precedent

    def _read(self, name: str, row: Document) -> Precedent | None:
        labels = read_labels(row)
        correct, truth = labels.correct, labels.truth
        if correct is None and not truth:
            return None
        self.labelled += 1
        if truth and not row.get("choices") and isinstance(row.get("request"), dict):
            request, primary = read_request(row["request"]), Answer()
        else:
            recording = read_recording(row, 1)
            request, primary = recording.request, recording.answers[0]
        marks = Marker(SECRET, request.question, self._rules)(primary)
        vector = vector_of(SECRET, request)
        return precedent_of(
            SECRET, name, vector, marks, self._rules, correct=correct, truth=truth or None
        )


def load_precedents(path: Path, rules: FieldRules, judged: Path) -> FilePrecedents:
    """For the rows in `judged`. Any bad row is an error, since each result may rest on it."""
    if str(path) == str(judged) == "-":
        raise SentinelError("--precedents: standard input can be read only once; name a file")
    found = FilePrecedents(read_rows(path, ("request",), "Precedents", tables=False), rules)
    fail([f"{path}, {problem}" for problem in found.problems])
    if not found.labelled:
        raise SentinelError(f"{path}: no row has a `correct` or a `truth`, so none is a precedent")
    return found


def _has_label(row: Document) -> bool:
    labels = labels_of(row)
    return labels.get("correct") is not None or bool(labels.get("truth"))
