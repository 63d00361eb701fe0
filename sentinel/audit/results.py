"""Observations, and the way from them to one value for each case."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import Struct

from sentinel.audit.report import ObservationCounts, Outcome, Status
from sentinel.audit.trial import AuditCase, Condition


class Observation(Struct, frozen=True):
    id: int
    experiment: str
    model: str
    case: AuditCase
    condition: Condition
    sample: int
    outcomes: dict[str, Outcome]
    failed: bool = False
    trail: Sequence[Any] = ()

    @property
    def status(self) -> Status:
        if self.failed:
            return "failed"
        return "unparseable" if None in self.outcomes.values() else "ok"

    def tag(self, name: str) -> str | None:
        """A tag of the condition or the case, or an outcome that is text."""
        if name in ("model", "experiment"):
            return self.model if name == "model" else self.experiment
        if name in ("condition", "case"):
            return self.condition.name if name == "condition" else self.case.id
        found = self.condition.tags.get(name, self.case.tags.get(name, self.outcomes.get(name)))
        return found if isinstance(found, str) else None


class Cell(Struct, frozen=True):
    """What one case gives to a figure."""

    value: float | None
    observations: tuple[int, ...]
    counts: ObservationCounts
    extremes: tuple[float, float] | None = None
    """The least and the most that the value could be, had no answer gone missing."""


def tally(observations: Collection[Observation], *outcomes: str) -> ObservationCounts:
    """An observation lacks only the outcomes that it did not get to, or could not read."""
    if not outcomes:
        statuses = [one.status for one in observations]
        return ObservationCounts(
            len(statuses), statuses.count("failed"), statuses.count("unparseable")
        )
    failed = unparseable = 0
    for one in observations:
        if one.failed and any(name not in one.outcomes for name in outcomes):
            failed += 1
        elif any(one.outcomes.get(name, 0.0) is None for name in outcomes):
            unparseable += 1
    return ObservationCounts(len(observations), failed, unparseable)


@dataclass(frozen=True)
class PerCase:
    cells: Mapping[str, Cell]
    labels: Mapping[str, str]
    """They become the figure's. `model` is among them."""

    @property
    def values(self) -> dict[str, float]:
        return {case: cell.value for case, cell in self.cells.items() if cell.value is not None}

    @property
    def counts(self) -> ObservationCounts:
        return sum((cell.counts for cell in self.cells.values()), ObservationCounts())

    def labelled(self, **labels: str) -> "PerCase":
        return replace(self, labels={**self.labels, **labels})

    def only(self, cases: Collection[str]) -> "PerCase":
        return replace(self, cells={c: cell for c, cell in self.cells.items() if c in cases})

    def map(self, function: Callable[[float], float | None]) -> "PerCase":
        cells = {
            case: Cell(None if c.value is None else function(c.value), c.observations, c.counts)
            for case, c in self.cells.items()
        }
        return replace(self, cells=cells)

    def combine(
        self, other: "PerCase", function: Callable[[float, float], float | None]
    ) -> "PerCase":
        """Pair each case with itself. A case that only one side has is no pair."""
        return self._pair(other, function, lambda a, b: None)

    def __sub__(self, other: "PerCase") -> "PerCase":
        return self._pair(other, lambda a, b: a - b, lambda a, b: (a[0] - b[1], a[1] - b[0]))

    def _pair(
        self,
        other: "PerCase",
        function: Callable[[float, float], float | None],
        extremes: Callable[[tuple[float, float], tuple[float, float]], tuple[float, float] | None],
    ) -> "PerCase":
        cells = {}
        for case, a in self.cells.items():
            if (b := other.cells.get(case)) is not None:
                same = a.observations == b.observations  # two outcomes of the same answers
                cells[case] = Cell(
                    None if a.value is None or b.value is None else function(a.value, b.value),
                    a.observations if same else _alternate(a.observations, b.observations),
                    max(a.counts, b.counts, key=_missing) if same else a.counts + b.counts,
                    extremes(a.extremes, b.extremes) if a.extremes and b.extremes else None,
                )
        return replace(self, cells=cells)


def _missing(counts: ObservationCounts) -> int:
    return counts.missing


def _alternate(first: Sequence[int], second: Sequence[int]) -> tuple[int, ...]:
    """So that the first few show both sides."""
    pairs = (one for pair in zip(first, second, strict=False) for one in pair)
    return tuple(dict.fromkeys((*pairs, *first, *second)))


@dataclass(frozen=True)
class Results:
    observations: Sequence[Observation]
    labels: Mapping[str, str] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Observation]:
        return iter(self.observations)

    def __len__(self) -> int:
        return len(self.observations)

    def where(self, **tags: str | Collection[str]) -> "Results":
        """Those whose tags have this value, or one of these."""
        kept = self.observations
        for name, value in tags.items():
            wanted = {value} if isinstance(value, str) else set(value)
            kept = [one for one in kept if one.tag(name) in wanted]
        return Results(kept, self.labels)

    def keep(self, test: Callable[[Observation], bool]) -> "Results":
        return Results([one for one in self.observations if test(one)], self.labels)

    def labelled(self, **labels: str) -> "Results":
        return Results(self.observations, {**self.labels, **labels})

    def split(self, name: str) -> list["Results"]:
        """One part for each value of a tag, labelled with it, in the order of the definition."""
        parts: defaultdict[str | None, list[Observation]] = defaultdict(list)
        for one in self.observations:
            parts[one.tag(name)].append(one)
        return [
            Results(part, {**self.labels, name: value})
            for value, part in parts.items()
            if value is not None
        ]

    def by_case(self) -> dict[str, list[Observation]]:
        cases = defaultdict(list)
        for one in self.observations:
            cases[one.case.id].append(one)
        return cases

    def mean(self, outcome: str, equals: str | Collection[str] | None = None) -> PerCase:
        """Each case's mean of a number, or its share of the answers whose text `equals` this."""
        wanted = {equals} if isinstance(equals, str) else equals
        cells = {}
        for case, group in self._having(outcome).items():
            found = [value for one in group if (value := one.outcomes.get(outcome)) is not None]
            total = sum(float(value if wanted is None else value in wanted) for value in found)
            # These hold for an outcome from 0 to 1, and `stats` uses them for no other.
            extremes = total / len(group), (total + len(group) - len(found)) / len(group)
            value = total / len(found) if found else None
            cells[case] = Cell(value, _ids(group), tally(group, outcome), extremes)
        return PerCase(cells, self.labels)

    def reduce(self, outcome: str, function: Callable[[list[Any]], float | None]) -> PerCase:
        """Any function of each case's readable values of one outcome. It never gets none."""

        def of_values(group: list[Observation]) -> float | None:
            found = [value for one in group if (value := one.outcomes.get(outcome)) is not None]
            return function(found) if found else None

        return self._each(self._having(outcome), of_values, (outcome,))

    def each(
        self, function: Callable[[list[Observation]], float | None], *outcomes: str
    ) -> PerCase:
        """Any function of each case's observations. `outcomes` are those that it reads."""
        return self._each(self.by_case(), function, outcomes)

    def _each(
        self,
        cases: Mapping[str, list[Observation]],
        function: Callable[[list[Observation]], float | None],
        outcomes: Sequence[str],
    ) -> PerCase:
        cells = {}
        for case, group in cases.items():
            value = function(group)
            number = None if value is None else float(value)
            cells[case] = Cell(number, _ids(group), tally(group, *outcomes))
        return PerCase(cells, self.labels)

    def _having(self, outcome: str) -> dict[str, list[Observation]]:
        return self.keep(lambda one: one.failed or outcome in one.outcomes).by_case()


def _ids(group: Sequence[Observation]) -> tuple[int, ...]:
    """So that the first few show each condition, and in each a missing answer and each outcome."""
    alike: Counter[Hashable] = Counter()
    novel = []
    for one in group:
        kind = one.condition.name, one.failed, *one.outcomes.items()
        novel.append((alike[kind], one.status == "ok", one.id, one.condition.name))
        alike[kind] += 1
    shown: Counter[str] = Counter()
    ranked = []
    for *_, id_, condition in sorted(novel):
        ranked.append((shown[condition], id_))
        shown[condition] += 1
    return tuple(id_ for _, id_ in sorted(ranked))
