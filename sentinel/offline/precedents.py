"""Precedents from a file of labelled rows, for `--precedents` and a route's `precedents`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from msgspec import structs

from sentinel.calibration.rows import fail
from sentinel.domain.answer import Answer
from sentinel.domain.assessment import FieldRules
from sentinel.domain.errors import SentinelError
from sentinel.domain.precedent import FROM_FILE, Precedent
from sentinel.files.records import BadRow
from sentinel.files.rows import read_rows
from sentinel.offline.recorded import Recording, read_recording
from sentinel.offline.row_labels import SECRET, labels_of, name_of, read_labels
from sentinel.policy.route import Route
from sentinel.scoring.precedents.index import PrecedentIndex
from sentinel.scoring.precedents.marks import Marker
from sentinel.scoring.precedents.signal import consult
from sentinel.scoring.precedents.truths import precedent_of, stated_truth
from sentinel.scoring.precedents.vectors import vector_of
from sentinel.wire import read_request
from sentinel.wire.document import Document, WireError

_MAX_NAME_CHARS = 80


class FilePrecedents:
    """A row is never judged by its own label, nor by one of its `group`."""

    def __init__(
        self,
        rows: Iterable[tuple[int, Document | BadRow]],
        rules: FieldRules,
        secret: bytes = SECRET,
        redact: Callable[[str], str] = str,
    ) -> None:
        """Each row comes with its line. Those with no label are passed over.

        These hashes are never stored, so they need a secret only to join those that are.
        """
        self._rules, self._secret, self._redact = rules, secret, redact
        self.problems: list[str] = []
        self.labelled = 0
        self._by_id: defaultdict[str, list[str]] = defaultdict(list)
        self._by_group: defaultdict[str, list[str]] = defaultdict(list)
        self._unnamed: defaultdict[tuple[bytes, int], list[str]] = defaultdict(list)
        self._names: set[str] = set()
        self.precedents = tuple(filter(None, (self._take(line, row) for line, row in rows)))

    def require_fit(self, path: Path) -> None:
        """Any bad row is an error, since each result may rest on it."""
        fail([f"{path}, {problem}" for problem in self.problems])
        if not self.labelled:
            raise SentinelError(
                f"{path}: no row has a `correct` or a `truth`, so none is a precedent"
            )

    @cached_property
    def _index(self) -> PrecedentIndex:
        return PrecedentIndex(self.precedents)

    def consult(self, row: Document, recording: Recording) -> Recording:
        """With what they say of it. It was read from `row`, whose `id` and `group` are left out."""
        request, answers = recording.request, recording.answers
        vector = vector_of(self._secret, request, self._redact)
        id, group = name_of(row.get("id")), name_of(labels_of(row).get("group"))
        own = [*self._by_id.get(id, ()), *self._by_group.get(group, ())]
        if not id and _has_label(row):  # Then only its request can show that it is in both files.
            own += self._unnamed.get((vector.entries, vector.digest), ())
        near = self._index.near(vector, without=own)
        marker = Marker(self._secret, request.question, self._rules)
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
        marks = Marker(self._secret, request.question, self._rules)(primary)
        vector = vector_of(self._secret, request, self._redact)
        stated = stated_truth(self._secret, truth or {}, marks, self._rules)
        return precedent_of(name, vector, marks, correct=correct, truth=stated)


def load_precedents(path: Path, rules: FieldRules, judged: Path) -> FilePrecedents:
    """For the rows in `judged`."""
    if str(path) == str(judged) == "-":
        raise SentinelError("--precedents: standard input can be read only once; name a file")
    found = FilePrecedents(_rows(path), rules)
    found.require_fit(path)
    return found


def route_precedents(
    route: Route, secret: bytes, redact: Callable[[str], str]
) -> tuple[Precedent, ...]:
    """Those of the file that a route names. An export says which route each row belongs to."""
    if not isinstance(path := route.precedents, Path):
        return ()
    others = 0

    def own() -> Iterator[tuple[int, Document | BadRow]]:
        nonlocal others
        for line, row in _rows(path):
            if isinstance(row, BadRow) or row.get("route") in (None, "", route.name):
                yield line, row
            else:
                others += 1

    try:
        found = FilePrecedents(own(), route.criteria.fields, secret, redact)
        if found.problems or not others:
            found.require_fit(path)
    except SentinelError as error:
        raise SentinelError(f"precedents: {error}") from None
    return tuple(structs.replace(one, id=FROM_FILE + one.id) for one in found.precedents)


def _rows(path: Path) -> Iterable[tuple[int, Document | BadRow]]:
    return read_rows(path, ("request",), "Precedents", tables=False)


def _has_label(row: Document) -> bool:
    labels = labels_of(row)
    return labels.get("correct") is not None or bool(labels.get("truth"))
