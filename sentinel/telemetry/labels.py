"""The names that clients choose, bounded in number so that they can label a count."""

from collections.abc import Iterable

from sentinel.domain.record import Record

MAX_MODELS = 100
# Names that no upstream has accepted get a small share, so that typos cannot use up the rest.
MAX_UNPROVEN_MODELS = 20
MAX_FIELDS = 100
MAX_FIELD_SERIES = 1000
"""Of a route, a model and a field together, or the caps above would multiply."""
OTHER, UNKNOWN = "other", "unknown"

_MAX_FIELD_CHARS = 128


class CappedLabel:
    """A label whose values come from outside. Those past the cap all become `other`."""

    def __init__(self) -> None:
        self._known: set[tuple[str, ...]] = set()

    def admit(self, value: str, cap: int, *within: str) -> str:
        if (key := (value, *within)) not in self._known:
            if len(self._known) >= cap:
                return OTHER
            self._known.add(key)
        return value


class RecordLabels:
    def __init__(self) -> None:
        self._models, self._fields, self._series = CappedLabel(), CappedLabel(), CappedLabel()

    def model(self, record: Record) -> str:
        cap = MAX_MODELS if record.status == 200 else MAX_UNPROVEN_MODELS
        return self._models.admit(record.model or UNKNOWN, cap)

    def fields(self, paths: Iterable[str], route: str, model: str) -> set[str]:
        names = (self._fields.admit(path[:_MAX_FIELD_CHARS], MAX_FIELDS) for path in paths)
        return {self._series.admit(name, MAX_FIELD_SERIES, route, model) for name in names}
