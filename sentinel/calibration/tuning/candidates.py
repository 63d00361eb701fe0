"""The settings worth trying: few enough that the best is not the luckiest.

Each keeps the vetoes, tolerances, types and fields' own agreements that the route has, since those
are its owner's policy.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from sentinel.calibration.tuning.rejudge import Rejudge
from sentinel.calibration.tuning.traffic import Flags
from sentinel.domain.verdict import Criteria
from sentinel.scoring.clusters import CONSENSUS
from sentinel.scoring.decisions.documents import TOOL
from sentinel.scoring.decisions.hashes import hash_value
from sentinel.scoring.decisions.nearness import infer_scale
from sentinel.scoring.decisions.values import canonical

_NAMEABLE = re.compile(r"[\w$@][\w .:/$@-]*")
"""No hash, and nothing that a path would take for a wildcard."""
_MOST_FIELDS = 32
_MOST_TRIED = 8
_QUIET = 0.01
"""A field that splits on fewer of the requests costs next to nothing, and is always kept."""
_MOST_VETOES = 6
_MOST_CLASSES = 12
_LEVELS = (0.4, 0.6, CONSENSUS, 1.0)
_THRESHOLDS = tuple(step / 100 for step in (*range(10, 80, 5), *range(80, 101, 2)))


class Candidates:
    def __init__(self, rejudge: Rejudge, present: Criteria) -> None:
        self._present, self._traffic = present, rejudge.traffic
        traffic, entries = rejudge.traffic, rejudge.traffic.entries
        agreement = rejudge.count(present.samples).agreement
        deciding = entries["inferred"] | rejudge.named(present.fields.decide)
        seen, decides = np.bincount(entries["column"]), np.bincount(entries["column"], deciding)
        columns = [
            int(column)
            for column in np.argsort(-seen, kind="stable")
            if 2 * decides[column] > seen[column]
            and _NAMEABLE.fullmatch(path := traffic.columns[column].path)
            and path != TOOL
            and path not in present.fields.ignore
        ]
        # Among many tools' arguments, `decide` would be a long list that the next tool is not on.
        self._listable = bool(present.fields.decide) or len(columns) <= _MOST_FIELDS
        columns = columns[:_MOST_FIELDS]
        self._columns = {traffic.columns[column].path: column for column in reversed(columns)}
        splits = {
            traffic.columns[column].path: traffic.any_entry(
                (entries["column"] == column) & (agreement < CONSENSUS)
            )
            for column in columns
        }
        self.splits: dict[str, Flags] = {p: s for p, s in splits.items() if s.mean() >= _QUIET}
        """By path, the rows in which each field that may be left out splits."""
        self._seen = {path for path in present.fields.decide if rejudge.named([path]).any()}
        self._seen |= self._columns.keys()
        kept = (path for path in splits if path in (present.fields.decide or splits))
        self._quiet = [path for path in kept if path not in self.splits]
        self.vetoes = list(self._vetoes(agreement < 1))[:_MOST_VETOES]

    def all(self, ranked: Sequence[str]) -> Iterator[Criteria]:
        """`ranked` has the paths of `splits`, the one whose splits tell most of errors first."""
        present, tried = self._present, ranked[:_MOST_TRIED]
        sets = [tried[:n] for n in range(1, len(tried) + 1)] + [[path] for path in tried[1:]]
        if self._quiet and ranked:
            sets.append([])
        bases = [self._deciding(present, paths) for paths in sets]
        if not self._listable:
            bases = [self._waiving(present, ranked[-n:]) for n in range(1, len(tried) + 1)]
        for base in (present, *bases):
            for level in self.levels(base):
                yield level
                yield from self.with_a_veto(level)
            yield from self.with_a_lenient_field(base)
        for level in self.levels(present):
            yield from (replace(level, threshold=threshold) for threshold in _THRESHOLDS)

    def with_other_fields(self, base: Criteria, ranked: Sequence[str]) -> list[Criteria]:
        """With one field more, or one fewer."""
        if not self._listable:
            return [self._waiving(base, [path]) for path in reversed(ranked)]
        kept = [path for path in ranked if path in base.fields.decide]
        sets = [[*kept, path] for path in ranked if path not in kept]
        sets += [[one for one in kept if one != path] for path in kept[1:]]
        return [self._deciding(base, paths) for paths in sets]

    def _deciding(self, base: Criteria, paths: Sequence[str]) -> Criteria:
        """A score measured under other fields says nothing of a threshold, so that is dropped."""
        wanted = {*paths, *self._quiet}
        unseen = [path for path in base.fields.decide if path not in self._seen]
        if {*wanted, *unseen} == set(base.fields.decide):
            return base
        decide = (*(path for path in reversed(self._columns) if path in wanted), *unseen)
        return replace(base, threshold=None, fields=replace(base.fields, decide=decide))

    def _waiving(self, base: Criteria, paths: Sequence[str]) -> Criteria:
        own = dict.fromkeys(sorted(paths), 0.0) | base.fields.min_agreement
        return replace(base, threshold=None, fields=replace(base.fields, min_agreement=own))

    def levels(self, base: Criteria) -> Iterator[Criteria]:
        """One `min_agreement` for each number of votes that it could take."""
        needed = {1, math.ceil(base.min_agreement * base.samples)}
        yield base
        for level in _LEVELS:
            if (votes := math.ceil(level * base.samples)) not in needed:
                needed.add(votes)
                yield replace(base, min_agreement=level)

    def with_a_veto(self, base: Criteria) -> Iterator[Criteria]:
        fields, secret = base.fields, self._traffic.secret
        for path, value in self.vetoes:
            known = fields.veto.get(path, ())
            new = hash_value(secret, value) not in [hash_value(secret, one) for one in known]
            if new and (path in fields.decide or not fields.decide):
                veto = fields.veto | {path: (*known, value)}
                yield replace(base, fields=replace(fields, veto=veto))

    def with_a_lenient_field(self, base: Criteria) -> Iterator[Criteria]:
        """One more field, which splits only where the primary stands nearly alone."""
        fields = base.fields
        for path in list(self.splits)[:_MOST_TRIED] if fields.decide else ():
            if path not in (*fields.decide, *fields.min_agreement):
                own, scales = {path: _LEVELS[0]}, self._scale(path) | fields.scales
                changed = replace(fields, min_agreement=fields.min_agreement | own, scales=scales)
                yield replace(base, threshold=None, fields=changed)

    def _scale(self, path: str) -> dict[str, tuple[Any, ...]]:
        """Its values in order, if they are steps. That ranks the queue, and moves no vote."""
        column = self._traffic.columns[self._columns[path]]
        steps = {canonical(value): value for value in column.readable.values()}
        if not 2 < len(steps) <= _MOST_CLASSES or not (scale := infer_scale(column.keys, {*steps})):
            return {}
        return {path: tuple(steps[form] for form in sorted(steps, key=scale.__getitem__))}

    def _vetoes(self, contested: Flags) -> Iterator[tuple[str, Any]]:
        """The common values of fields that have few, those fields with the fewest first."""
        traffic, classes = self._traffic, {}
        for path, column in reversed(self._columns.items()):
            own = traffic.entries["column"] == column
            codes, counts = np.unique(traffic.values[own, 0], return_counts=True)
            order = np.argsort(-counts, kind="stable")[:_MOST_CLASSES]
            closed = counts[order].sum() >= 0.9 * own.sum()
            if closed and (own & contested).any() and not traffic.entries["listed"][own].any():
                common = order[counts[order] >= _QUIET * own.sum()]
                classes[path] = [traffic.value_of(column, int(code)) for code in codes[common]]
        for path in sorted(classes, key=lambda path: len(classes[path])):
            yield from ((path, value) for value in classes[path] if _is_plain(value))


def _is_plain(value: Any) -> bool:
    """A settings file would take `${NAME}` from the environment."""
    return value is not None and str(value).isprintable() and "${" not in str(value)


def changes(present: Criteria, other: Criteria) -> int:
    """How many settings differ. A scale moves no verdict, and comes with its field."""
    ours, theirs = present.fields, other.fields
    return (
        (ours.decide != theirs.decide)
        + (ours.veto != theirs.veto)
        + (ours.min_agreement != theirs.min_agreement)
        + (present.min_agreement != other.min_agreement)
        + (other.threshold not in (None, present.threshold))
    )
