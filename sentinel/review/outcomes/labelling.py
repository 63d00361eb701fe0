"""Which of the records that an outcome names it labels, and as what.

A label is given only where the truth can be set against the primary. All else is a problem that
the reporter is told of.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from sentinel.domain.verdict import Verdict
from sentinel.domain.votes import Votes
from sentinel.review.outcomes.reports import Outcome, OutcomeReport, quoted
from sentinel.scoring.decisions.documents import TOOL
from sentinel.scoring.decisions.truth import FieldTruth, Incomparable, TruthReader, known_values

ESTABLISHED = 50
"""After this many records with a field, a value that none of them has is likely a slip."""

_INCOMPARABLE = {
    Incomparable.FREE_TEXT: "is free text, which has no one true value",
    Incomparable.TOLERANCE: "has a tolerance, which hashed values cannot be held to",
    Incomparable.BATCH: "has a value for each item of a batch, and the truth is no answer's list",
}


class OutcomeTarget(Struct, frozen=True, gc=False):
    """As much of a record as an outcome needs."""

    id: str
    route: str
    created_at: float
    verdict: Verdict
    case: bool = False
    votes: Votes | None = None


class OutcomeLabel(Struct, frozen=True):
    """As it is stored."""

    correct: bool
    right_answers: str | None = None
    truth: dict[str, str] | None = None


class ProposedLabel(Struct, frozen=True):
    outcome: Outcome
    id: str
    route: str
    fields: Sequence[FieldTruth] = ()
    """Empty if the outcome only says `correct`."""

    def label(self) -> OutcomeLabel:
        if not self.fields:
            return OutcomeLabel(bool(self.outcome.correct))
        answers = range(len(self.fields[0].field.values))
        right = [n for n in answers if all(f.field.values[n] == f.value for f in self.fields)]
        return OutcomeLabel(0 in right, str(right), {f.field.path: f.value for f in self.fields})


def propose(
    reader: TruthReader, outcome: Outcome, targets: Sequence[OutcomeTarget], report: OutcomeReport
) -> list[ProposedLabel]:
    """`targets` are the records that it names, oldest first."""

    def problem(message: str) -> None:
        report.problems[message].add(outcome.row)

    found = [(t, reader.read(t.votes, outcome.truth) if t.votes else []) for t in targets]
    if not outcome.guessed and any(target.votes for target in targets):
        for name in outcome.truth.keys() - {f.name for _, fields in found for f in fields}:
            problem(f"{quoted(name)} names no field of the answer, so it was not compared")
    proposals, told = [], not outcome.guessed
    for target, fields in found:
        for one in fields:
            why = one.incomparable
            if why and not (outcome.guessed and why is Incomparable.FREE_TEXT):
                problem(f"{quoted(one.name)} {_INCOMPARABLE[why]}; report `correct` instead")
                told = True
        comparable = [one for one in fields if not one.incomparable]
        in_doubt = any(f.incomparable not in (None, Incomparable.FREE_TEXT) for f in fields)
        if comparable and not (in_doubt and all(one.right for one in comparable)):
            proposals.append(ProposedLabel(outcome, target.id, target.route, comparable))
    if proposals:
        kept = _without_look_ups(proposals)
        if len(kept) < len(proposals):
            problem("earlier calls of other tools in the group may be look-ups: not labelled")
        if outcome.correct is not None and all(p.label().correct != outcome.correct for p in kept):
            problem("`correct` contradicts the true values, which were used")
        return kept
    if outcome.correct is not None:
        # A group's look-up turns are not scored, and `correct` is not about them.
        meant = [t for t in targets if outcome.id or t.verdict is not Verdict.UNSCORED]
        if not meant:
            problem("no request of the group was scored, so none was labelled")
        return [ProposedLabel(outcome, target.id, target.route) for target in meant]
    if not any(target.votes for target in targets):
        problem("the record has no votes, being unsampled or older; report `correct` instead")
    elif not told:
        problem("no column with a value names a field of the answer; say which is which")
    return []


def _without_look_ups(proposals: list[ProposedLabel]) -> list[ProposedLabel]:
    """The true `tool` is about a group's last call on a route, and about repeats of that call."""
    calls = {p.id: f for p in proposals for f in p.fields if f.field.path == TOOL}
    last = {p.route: calls[p.id].field.values[0] for p in proposals if p.id in calls}
    return [
        p
        for p in proposals
        if p.id not in calls or calls[p.id].right or calls[p.id].field.values[0] == last[p.route]
    ]


class Vocabulary:
    """The values that each field is known to take on a route, from the records seen so far."""

    def __init__(self) -> None:
        self._values: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        self._records: Counter[tuple[str, str]] = Counter()
        self.seen: set[str] = set()

    def learn(self, targets: Iterable[OutcomeTarget]) -> None:
        for target in targets:
            if target.votes and target.id not in self.seen:
                self.seen.add(target.id)
                for field in target.votes.fields:
                    if field.decision or field.inferred:
                        self._values[target.route, field.path] |= known_values(field)
                        self._records[target.route, field.path] += 1

    def new_in(self, proposal: ProposedLabel) -> list[FieldTruth]:
        route = proposal.route
        return [f for f in proposal.fields if f.value not in self._values[route, f.field.path]]

    def is_established(self, route: str, one: FieldTruth) -> bool:
        return one.field.closed or self._records[route, one.field.path] >= ESTABLISHED


def settle(
    proposals: Iterable[ProposedLabel],
    vocabulary: Vocabulary,
    new_values: bool | None,
    report: OutcomeReport,
) -> dict[str, OutcomeLabel]:
    """Each record's label.

    `new_values` says whether a value that the route has never seen labels an answer wrong. With
    None it does only while too little is known of the field to call the value foreign.
    """
    chosen: dict[str, ProposedLabel] = {}
    for proposal in sorted(proposals, key=lambda one: one.outcome.row):
        outcome, new = proposal.outcome, [] if new_values else vocabulary.new_in(proposal)
        held = any(new_values is False or vocabulary.is_established(proposal.route, f) for f in new)
        for one in new:
            said = f"no answer on the route has given {quoted(outcome.truth[one.name])}"
            done = "not labelled; map it, or allow new values" if held else "labelled wrong"
            report.problems[f"{said} for {quoted(one.name)}: {done}"].add(outcome.row)
        if held:
            continue
        if (earlier := chosen.get(proposal.id)) and earlier.label() != proposal.label():
            report.problems["a later row says otherwise, and was used"].add(earlier.outcome.row)
        chosen[proposal.id] = proposal
    labels = {id: proposal.label() for id, proposal in chosen.items()}
    report.right = sum(label.correct for label in labels.values())
    report.wrong = len(labels) - report.right
    for proposal in chosen.values():
        report.compared.update(one.name for one in proposal.fields)
        report.differing.update(one.name for one in proposal.fields if not one.right)
    return labels
