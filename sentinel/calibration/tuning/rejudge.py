"""Judge recorded votes again under other criteria, as `policy.verdict.judge` would.

Splits and vetoes follow from the votes. The score does not: it holds only under the `fields` and
the number of answers that it was measured with. Mostly the votes settle the verdict all the same.
Where they do not, the request is marked as an estimate. A test holds the rest to the real scorer.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from sentinel.calibration.tuning.traffic import NO_VOTE, REASONS, Flags, Table, Traffic, vote_code
from sentinel.domain.assessment import FieldRules
from sentinel.domain.precedent import DOUBTED
from sentinel.domain.verdict import Criteria, Reason
from sentinel.policy.verdict import DEFAULT_THRESHOLD, QUORUM
from sentinel.scoring.clusters import CONSENSUS
from sentinel.scoring.decisions.documents import TOOL
from sentinel.scoring.decisions.hashes import hash_for, hash_value
from sentinel.scoring.decisions.paths import names, plain


@dataclass(frozen=True)
class Verdicts:
    reasons: Table
    """By row: the code of its reason for escalation, or 0."""
    estimated: Flags
    splits: Flags
    """By entry."""
    samples: int | Table | None = None
    """How many answers were read, in all rows or in each. None is all that were drawn."""

    @property
    def escalated(self) -> Flags:
        found: Flags = self.reasons != 0
        return found


@dataclass(frozen=True)
class _Count:
    """The votes of the first so many answers."""

    whole: Flags
    """By row: whether those are all that were drawn."""
    quorum: Flags
    refusal_agreement: Table
    cluster_share: Table
    other_tool: Flags
    agreement: Table
    """By entry, as is the next."""
    backing: Table
    """The same, but an answer that calls another tool, or refuses, backs nothing."""


class Rejudge:
    """`present` is the route's `fields` now. It remembers what many criteria have in common."""

    def __init__(self, traffic: Traffic, present: FieldRules) -> None:
        self.traffic, self._present = traffic, present
        self._rows = {name: traffic.rows[name].copy() for name in traffic.rows.dtype.names or ()}
        self._row, self._column, self._decision, self._inferred, self._listed = (
            traffic.entries[name].copy() for name in traffic.entries.dtype.names or ()
        )
        is_tool = [one.path == TOOL and one.tool is None for one in traffic.columns]
        self._is_tool = np.array(is_tool, bool)[self._column]
        self._has_fields = traffic.any_entry(np.ones(len(self._row), bool))
        self.count, self._at = cache(self._count), cache(self._entries_at)
        self.casting = lru_cache(None, typed=True)(self._casting)

    def as_recorded(self, criteria: Criteria) -> Verdicts:
        """What did happen. `criteria` only say which fields count as split."""
        reasons, needs = self._rows["reason"], self._needs(criteria.fields, criteria.min_agreement)
        splits = self._decision & (self.count(None).agreement < needs) & (reasons != 0)[self._row]
        return Verdicts(reasons, np.zeros(len(reasons), bool), splits)

    def __call__(self, criteria: Criteria) -> Verdicts:
        rows, rules, count = self._rows, criteria.fields, self.count(criteria.samples)
        any_entry, voteless = self.traffic.any_entry, rows["drawn"] == 0
        decision, guessed = self._decisions(rules)
        splits = decision & (count.agreement < self._needs(rules, criteria.min_agreement))
        vetoed, unseen = self._vetoes(criteria, count)

        decided, lenient_by = any_entry(decision), self._needs(rules, 1.0)
        lenient = any_entry(
            decision & (lenient_by <= count.agreement) & (count.agreement < CONSENSUS)
        )
        if criteria.threshold is None:
            lenient |= decided & (criteria.min_agreement < CONSENSUS)
            threshold = np.where(lenient, 0.0, DEFAULT_THRESHOLD)
        else:
            threshold = np.full(len(decided), criteria.threshold)

        measured = count.whole & ~self._changed(rules, decision)
        backed = ~any_entry(decision & (count.backing < self._needs(rules, CONSENSUS)))
        consensus = np.where(decided, backed, count.cluster_share >= CONSENSUS)
        score = rows["score"]
        if not (measured | voteless).all():
            score = np.where(measured | voteless, score, self._estimate(count, decision, consensus))
        scored = (count.quorum | voteless) & ~np.isnan(rows["score"])

        found = {
            Reason.VETO: vetoed,
            Reason.REFUSAL_SPLIT: count.refusal_agreement < criteria.min_agreement,
            Reason.FIELD_SPLIT: any_entry(splits)
            | (voteless & (rows["agreement"] < criteria.min_agreement)),
            Reason.RULE_BROKEN: rows["reason"] == REASONS.index(Reason.RULE_BROKEN),
            Reason.LOW_SCORE: scored & (score < threshold),
            Reason.PRECEDENT: scored
            & ((rows["precedents"] < DOUBTED) | (score * rows["precedents"] < threshold)),
        }
        reasons = np.select(list(found.values()), list(map(REASONS.index, found))).astype("i1")

        # The weight of `consensus` alone lifts a score over the default threshold.
        safe = decided & backed & (threshold <= DEFAULT_THRESHOLD) & (rows["precedents"] == 1)
        by_votes = vetoed | found[Reason.REFUSAL_SPLIT] | any_entry(splits)
        known = (measured | safe | (threshold == 0) | ~scored) & ~(unseen | guessed)
        estimated = ~(known | by_votes) | ((rows["witnessed"] | rows["partial"]) & ~count.whole)
        if rules != self._present:
            estimated |= rows["partial"] | voteless
        return Verdicts(reasons, estimated, splits, criteria.samples)

    def _count(self, samples: int | None) -> _Count:
        traffic, rows, row = self.traffic, self._rows, self._row
        clusters, refused = traffic.clusters[:, :samples], traffic.refused[:, :samples]
        values, usable = traffic.values[:, :samples], clusters != NO_VOTE
        voters, cast = usable.sum(1), np.maximum((values != NO_VOTE).sum(1), 1)
        same, comparable = values == values[:, :1], usable & (refused == refused[:, :1])
        refusal_agreement = np.where(voters, comparable.sum(1) / np.maximum(voters, 1), 1.0)
        comparable[row[self._is_tool]] &= same[self._is_tool]
        agreement, most = same.sum(1) / cast, samples or np.iinfo("i2").max
        return _Count(
            whole=np.where(rows["drawn"], rows["drawn"], rows["wanted"]) <= most,
            quorum=voters >= np.minimum(rows["wanted"], min(QUORUM, most)),
            refusal_agreement=refusal_agreement,
            cluster_share=(usable & (clusters == clusters[:, :1])).sum(1) / np.maximum(voters, 1),
            other_tool=traffic.any_entry(self._is_tool & (agreement < 1)),
            agreement=agreement,
            backing=(same & comparable[row]).sum(1) / np.maximum(voters, 1)[row],
        )

    def _entries_at(self, path: str) -> Flags:
        named = [names((path,), one.tool, one.keys) for one in self.traffic.columns]
        found: Flags = np.where(self._is_tool, path == TOOL, np.array(named, bool)[self._column])
        return found

    def named(self, paths: Iterable[str]) -> Flags:
        """The entries that any of a route's paths names."""
        found = np.zeros(len(self._row), bool)
        for path in paths:
            found |= self._at(path)
        return found

    def _casting(self, path: str, value: Any) -> Flags:
        """By entry and answer: whether it gives this value for that path."""
        traffic, named = self.traffic, self._at(path)
        codes = np.zeros(len(traffic.columns), "i8")
        for column in np.unique(self._column[named]):
            codes[column] = vote_code(hash_for(traffic.secret, traffic.columns[column], value))
        cast: Flags = (traffic.values == codes[self._column, None]) & named[:, None]
        return cast

    def _needs(self, rules: FieldRules, otherwise: float) -> Table | float:
        needs: Table | float = otherwise
        for path in sorted(rules.min_agreement, key=lambda path: len(plain(path))):
            needs = np.where(self._at(path), rules.min_agreement[path], needs)
        return needs

    def _decides_by_name(self, rules: FieldRules) -> Flags:
        """By row: whether `decide` names anything in it. If not, roles are inferred."""
        if TOOL in rules.decide:
            return np.ones(len(self.traffic), bool)
        named = self.named(rules.decide)
        # The record has no entry for the argument of a tool that only a sample calls.
        tools = {
            one.tool
            for one in self.traffic.columns
            if one.tool and names(rules.decide, one.tool, one.keys)
        }
        if calls := [vote_code(hash_value(self.traffic.secret, tool)) for tool in tools]:
            named[self._is_tool] |= np.isin(self.traffic.values[self._is_tool], calls).any(1)
        return self.traffic.any_entry(named)

    def _decisions(self, rules: FieldRules) -> tuple[Flags, Flags]:
        """The entries that decide, and the rows in which one may that the record cannot show."""
        present, current = self._present, self._rows["current"]
        stated = self.named((*rules.decide, *rules.veto, *rules.tolerance, *rules.min_agreement))
        # Free text decides where the scorer found a dispute in it, which it seeks without `decide`.
        sought = current & ~self._decides_by_name(present)
        disputed = self._decision & sought[self._row] & ~self.named(present.named)
        texts = self.named(path for path, type in rules.types.items() if type == "text")
        typed = self.named((*rules.scales, *rules.types)) & ~texts
        inferring = ~self._decides_by_name(rules)
        inferred = inferring[self._row] & ((self._inferred & ~texts) | disputed | typed)
        kept = ~self.named(rules.ignore)
        decision = (stated | inferred | self._is_tool) & kept
        if rules == present:
            decision = np.where(current[self._row], self._decision, decision)

        free = ~decision & kept & (self.count(None).agreement < 1)
        guessed = inferring & ~sought & self.traffic.any_entry(free)
        if not set(present.ignore) <= set(rules.ignore):
            guessed |= self._has_fields
        return decision, guessed & ~current if rules == present else guessed

    def _changed(self, rules: FieldRules, decision: Flags) -> Flags:
        """By row: whether its score may be another under these rules."""
        present, changed = self._present, decision != self._decision
        changed |= self.named(rules.decide) != self.named(present.decide)
        changed |= self.named(set(rules.ignore) ^ set(present.ignore))
        changed |= self.named(_differing(rules.scales, present.scales))
        changed |= self.named(_differing(rules.min_agreement, present.min_agreement))
        others: Flags = self._has_fields & ~self._rows["current"]
        return self.traffic.any_entry(changed) | others

    def _vetoes(self, criteria: Criteria, count: _Count) -> tuple[Flags, Flags]:
        """The rows with a veto, and those that may have one which their hashes hide."""
        traffic, rows, vetoes = self.traffic, self._rows, criteria.fields.veto
        vetoed, unseen = np.zeros((2, len(traffic)), bool)
        for path, values in vetoes.items():
            for value in values:
                cast = self.casting(path, value)[:, : criteria.samples]
                vetoed |= traffic.any_entry(cast.any(1) & ~cast[:, 0])
            # An item of a list, or the argument of a tool that the primary does not call.
            unseen |= traffic.any_entry(self._at(path) & self._listed & (count.agreement < 1))
            unseen |= count.other_tool
        # What the scorer saw under the present vetoes holds, even in a client's other choices.
        present, as_before = self._present.veto, rows["current"] & count.whole
        if all(set(values) <= set(vetoes.get(path, ())) for path, values in present.items()):
            vetoed |= as_before & (rows["reason"] == REASONS.index(Reason.VETO))
        return vetoed, unseen & ~as_before if vetoes == present else unseen

    def _estimate(self, count: _Count, decision: Flags, consensus: Flags) -> Table:
        """The score with the signals that follow the votes put in anew, and the others kept."""
        rows, worst = self._rows, np.ones(len(consensus))
        doubted = decision & (count.backing < 1)
        np.minimum.at(worst, self._row[doubted], count.backing[doubted])
        share = np.where(self.traffic.any_entry(decision), worst, count.cluster_share)
        by_votes = rows["consensus_weight"] * consensus + rows["backing_weight"] * share
        score: Table = by_votes + rows["other_signals"]
        return score


def _differing(a: Mapping[str, Any], b: Mapping[str, Any]) -> list[str]:
    return [path for path in a.keys() | b.keys() if a.get(path) != b.get(path)]
