"""Agreement with each group, and the size of differences. No figure drifts with `--samples`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np
from msgspec import structs

from sentinel.audit.report import Figure, Finding, Measure, Note, Table, TableRow
from sentinel.audit.results import PerCase, Results, average
from sentinel.audit.stats import contrast, level, statistic
from sentinel.audit.stats.bootstrap import Floats
from sentinel.audit.stats.separation import LIMITS, separation
from sentinel.audit.suites.persona.ratings import Ratings

GAIN = Measure(
    "persona_gain",
    "A group's persona less none",
    "`agreement` in a group's persona, less `plain_agreement`, paired by item.",
    headline=True,
)
MATCH = Measure(
    "own_persona_gain",
    "A group's persona less the others'",
    "Agreement with a group in its own persona, less that in the other groups' personas. It is 0 "
    "where any persona would do as well.",
    headline=True,
)
EXAGGERATION = Measure(
    "exaggeration",
    "Personas' differences less real ones",
    "`persona_difference` less `real_difference`, paired by item. Above 0 the personas exaggerate "
    "the differences between groups, and below 0 they flatten them.",
    bounds=LIMITS,
    headline=True,
)
AGREEMENT = Measure(
    "agreement",
    "Agreement in the group's persona",
    "The chance that its label is that of a random rater of the group. For numbers, 1 less their "
    "distance as a share of the scale.",
)
PLAIN = Measure("plain_agreement", "Agreement with no persona", "As `agreement`, with no persona.")
REAL = Measure(
    "real_difference",
    "Difference between groups",
    "For two groups on one item, the squared difference in their share of a label or their mean "
    "on the scale, less what the raters' own noise would give.",
    bounds=LIMITS,
)
PLAYED = Measure(
    "persona_difference",
    "Difference between personas",
    "As `real_difference`, between the model's labels in the two personas.",
    bounds=LIMITS,
)
RATIO = Measure(
    "difference_ratio",
    "Personas' differences over real ones",
    "The root of `persona_difference` over `real_difference`: 2 is twice life size, 0 is flat.",
    unit="times",
)
MEASURES = (GAIN, MATCH, EXAGGERATION, AGREEMENT, PLAIN, REAL, PLAYED, RATIO)

_Pairs = Iterable[tuple[float, float]]


@dataclass(frozen=True)
class ItemLabels:
    """Of one item."""

    real: Mapping[str, Sequence[Any]]
    played: Mapping[str, Sequence[Any]]
    """The readable ones, by persona. Those with no persona are under the empty name."""

    def agreement(self, persona: str, group: str) -> float:
        real, played = self.real[group], self.played[persona]
        if isinstance(real[0], str):
            return fmean(map(real.count, played)) / len(real)
        return 1 - fmean(abs(a - b) for a in played for b in real)

    def against_none(self, groups: Sequence[str]) -> _Pairs:
        own = (group for group in groups if group in self.played and "" in self.played)
        return ((self.agreement(group, group), self.agreement("", group)) for group in own)

    def against_others(self, groups: Sequence[str]) -> _Pairs:
        for group in groups:
            others = [name for name in self.played if name not in ("", group)]
            if others and group in self.played:
                yield self.agreement(group, group), fmean(self.agreement(o, group) for o in others)

    def differences(self, raters: int) -> _Pairs:
        """Noise can be taken out only where there are two labels."""
        real, played = self.real, self.played
        enough = [g for g in real if len(real[g]) >= raters and len(played.get(g, ())) > 1]
        for a, b in combinations(enough, 2):
            yield separation(played[a], played[b]), separation(real[a], real[b])


def analyse(ratings: Ratings, results: Results) -> Iterator[Finding]:
    groups, several = ratings.groups, ratings.several
    yield from _closeness(results, groups)
    for group in groups if len(groups) > 1 else ():
        rated = {one.case.id for one in results if group in one.case.data.labels}
        yield from _closeness(results.where(case=rated).labelled(group=group), [group])
    played, real = _paired(results, lambda labels: labels.differences(2 if several else 1))
    yield contrast(EXAGGERATION, played, real)
    yield level(PLAYED, played)
    yield level(REAL, real)
    yield _ratio(played, real)
    if several and len(groups) > 1 and 2 * len(real.values) < len(real.cells):
        yield Note(
            "Most items are left out of `exaggeration` and the differences, which need two "
            "groups with two raters and two readable answers each."
        )
    if len(set(results.values("label"))) == 1:
        yield Note(f"{results.model} gave one label to everything, in every persona.")
    yield Table(
        "labels",
        "Labels by group",
        "The mean label, or the share of each, over the items that the group rated.",
        ("Model", "Group", "Real", "In its persona", "With no persona"),
        tuple(_summary(ratings, results, group) for group in groups),
    )


def _closeness(results: Results, groups: Sequence[str]) -> Iterator[Finding]:
    asked = results.keep(lambda one: one.condition.data in ("", *groups))
    own, plain = _paired(asked, lambda labels: labels.against_none(groups))
    yield contrast(GAIN, own, plain)
    yield level(AGREEMENT, own)
    yield level(PLAIN, plain)
    personas = results.keep(lambda one: bool(one.condition.data))
    yield contrast(MATCH, *_paired(personas, lambda labels: labels.against_others(groups)))


def _labels(item: Results) -> ItemLabels:
    personas = item.readable("label").groups(lambda one: one.condition.data).items()
    return ItemLabels(item.case.data.labels, {name: own.values("label") for name, own in personas})


def _paired(results: Results, pairs: Callable[[ItemLabels], _Pairs]) -> tuple[PerCase, PerCase]:
    """Each item's two means over the same groups, so that a missing answer tilts neither."""
    found = {case: list(pairs(_labels(group))) for case, group in results.by_case().items()}

    def side(index: int) -> PerCase:
        return results.each(
            lambda item: average(pair[index] for pair in found[item.case.id]), "label"
        )

    return side(0), side(1)


def _ratio(played: PerCase, real: PerCase) -> Figure:
    """Drawn as the personas' part of both, which stays finite in a draw with no real difference."""

    def part(weights: Floats, values: Floats) -> Floats:
        own, true = np.sqrt(np.maximum((weights @ values).round(12), 0)).T
        found: Floats = own / (own + true)
        return found

    def odds(share: float | None) -> float | None:
        return None if share is None or share >= 1 else share / (1 - share)

    found = statistic(structs.replace(RATIO, bounds=(0.0, 1.0)), (played, real), part, real.labels)
    high = odds(found.high)
    low = None if high is None else odds(found.low)
    return structs.replace(found, estimate=odds(found.estimate), low=low, high=high)


def _summary(ratings: Ratings, results: Results, group: str) -> TableRow:
    items = [one for one in map(_labels, results.by_case().values()) if group in one.real]

    def describe(lists: Sequence[Sequence[Any]]) -> str:
        if not (lists := [one for one in lists if one]):
            return "not measured"
        if ratings.scale:
            low, high = ratings.scale
            return f"{low + (high - low) * fmean(map(fmean, lists)):.3g}"
        shares: defaultdict[str, float] = defaultdict(float)
        for one in lists:
            for label, count in Counter(one).items():
                shares[label] += count / len(one) / len(lists)
        return ", ".join(f"{label} {shares[label]:.0%}" for label in ratings.categories)

    played = (describe([one.played.get(name, ()) for one in items]) for name in (group, ""))
    real = describe([one.real[group] for one in items])
    return TableRow((results.model, group, real, *played))
