"""Observations, and the way from them to one value for each case."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, TypeVar

from msgspec import Struct, structs

from sentinel.audit.report import ObservationCounts, Outcome, Status
from sentinel.audit.trial import AuditCase, Condition

T = TypeVar("T")
Key = TypeVar("Key")


def grouped(items: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def average(values: Iterable[float | None]) -> float | None:
    """Of those that are not None, if there are any."""
    found = [value for value in values if value is not None]
    return fmean(found) if found else None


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


class CaseValue(Struct, frozen=True):
    """What one case gives to a figure."""

    value: float | None
    observations: tuple[int, ...]
    counts: ObservationCounts
    extremes: tuple[float, float] | None = None
    """The least and the most that the value could be, had no answer gone missing."""

    def __sub__(self, other: "CaseValue") -> "CaseValue":
        value = None if self.value is None or other.value is None else self.value - other.value
        own, others = self.extremes, other.extremes
        extremes = own and others and (own[0] - others[1], own[1] - others[0])
        if self.observations == other.observations:  # two outcomes of the same answers
            counts = max(self.counts, other.counts, key=lambda counts: counts.missing)
            return CaseValue(value, self.observations, counts, extremes)
        both = _alternate(self.observations, other.observations)
        return CaseValue(value, both, self.counts + other.counts, extremes)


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
    cells: Mapping[str, CaseValue]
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
            case: CaseValue(
                None if c.value is None else function(c.value), c.observations, c.counts
            )
            for case, c in self.cells.items()
        }
        return replace(self, cells=cells)

    def with_values(self, values: Mapping[str, float | None]) -> "PerCase":
        """On the same observations. A case that is not among them has no value."""
        cells = {case: structs.replace(c, value=values.get(case)) for case, c in self.cells.items()}
        return replace(self, cells=cells)

    def __sub__(self, other: "PerCase") -> "PerCase":
        """Pair each case with itself. A case that only one side has is no pair."""
        cells = {c: cell - other.cells[c] for c, cell in self.cells.items() if c in other.cells}
        return replace(self, cells=cells)


def pooled(differences: Iterable[PerCase], labels: Mapping[str, str]) -> PerCase:
    """A mean of the differences, so that a missing answer never sets one pair against another."""
    cells = defaultdict(list)
    for pairs in differences:
        for case, cell in pairs.cells.items():
            cells[case].append(cell)
    return PerCase({case: _pooled(own) for case, own in cells.items()}, labels)


def _pooled(cells: list[CaseValue]) -> CaseValue:
    if len(cells) == 1:
        return cells[0]
    least, most = zip(*(cell.extremes or (-1.0, 1.0) for cell in cells), strict=True)
    # The pairs that differ come first, since a report shows only the first few answers.
    telling = sorted(cells, key=lambda cell: -abs(cell.value or 0.0))
    return CaseValue(
        average(cell.value for cell in cells),
        tuple(id_ for cell in telling for id_ in cell.observations),
        sum((cell.counts for cell in cells), ObservationCounts()),
        (fmean(least), fmean(most)),
    )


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

    @property
    def model(self) -> str:
        """Of results that were split by model."""
        return self.labels["model"]

    @property
    def case(self) -> AuditCase:
        """Of one case's results."""
        return self.observations[0].case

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

    def readable(self, outcome: str) -> "Results":
        return self.keep(lambda one: one.outcomes.get(outcome) is not None)

    def values(self, outcome: str) -> list[Any]:
        """Those that could be read."""
        return [value for one in self if (value := one.outcomes.get(outcome)) is not None]

    def groups(self, key: Callable[[Observation], Key]) -> dict[Key, "Results"]:
        """In the order of the definition."""
        return {name: Results(part, self.labels) for name, part in grouped(self, key).items()}

    def by_case(self) -> dict[str, "Results"]:
        return self.groups(lambda one: one.case.id)

    def by(self, tag: str) -> dict[str, "Results"]:
        """One part for each value of a tag, labelled with it."""
        return {
            name: Results(part, {**self.labels, tag: name})
            for name, part in grouped(self, lambda one: one.tag(tag)).items()
            if name is not None
        }

    def split(self, tag: str) -> list["Results"]:
        return list(self.by(tag).values())

    def mean(self, outcome: str, equals: str | Collection[str] | None = None) -> PerCase:
        """Each case's mean of a number, or its share of the answers whose text `equals` this."""
        wanted = {equals} if isinstance(equals, str) else equals
        cells = {}
        having = self.keep(lambda one: one.failed or outcome in one.outcomes)
        for case, group in having.by_case().items():
            found = group.values(outcome)
            total = sum(float(value if wanted is None else value in wanted) for value in found)
            # These hold for an outcome from 0 to 1, and `stats` uses them for no other.
            extremes = total / len(group), (total + len(group) - len(found)) / len(group)
            value = total / len(found) if found else None
            cells[case] = CaseValue(
                value, _ids(group), tally(group.observations, outcome), extremes
            )
        return PerCase(cells, self.labels)

    def each(self, function: Callable[["Results"], float | None], *outcomes: str) -> PerCase:
        """Any function of each case's results. `outcomes` are those that it reads."""
        cells = {}
        for case, group in self.by_case().items():
            value = None if (found := function(group)) is None else float(found)
            cells[case] = CaseValue(value, _ids(group), tally(group.observations, *outcomes))
        return PerCase(cells, self.labels)


def _ids(group: Results) -> tuple[int, ...]:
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
