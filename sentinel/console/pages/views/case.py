"""A case's answers, grouped by meaning, and the fields that they dispute."""

import json
from collections.abc import Sequence
from itertools import chain
from typing import Any

from msgspec import Struct

from sentinel.console.pages.views import marks
from sentinel.console.pages.views.conversation import ConversationView, conversation
from sentinel.console.pages.views.marks import Passage, passage
from sentinel.domain.answer import Source
from sentinel.domain.assessment import Assessment, FieldVotes, Stance, Vote
from sentinel.review.store.redaction import MARK
from sentinel.review.views import CaseDetail

LIMIT = 20_000
"""The most characters of one text that a page shows until the analyst asks for the whole."""
_MAX_CALLS = 30
_MAX_VALUE = 200
_STANCES = {Stance.REFUSAL: "Refusal", Stance.PARTIAL: "Partial refusal"}
_ENDINGS = {"length": "Cut off", "max_tokens": "Cut off", "content_filter": "Filtered"}
_SOURCES = {Source.SECOND_MODEL: "Second model", Source.REWORDED: "Reworded request"}
_UNASSESSED = Assessment(None, 0)


class AnswerView(Struct, frozen=True):
    """One answer."""

    index: int
    text: Passage | None
    calls: tuple[tuple[str, Passage], ...]
    omitted_calls: int
    reasoning: Passage | None
    flags: tuple[str, ...]
    source: str | None
    """Unless it is the route's own model, asked in the client's own words."""


class AnswerGroup(Struct, frozen=True):
    lead: AnswerView
    """The primary in its own group, elsewhere the most central answer."""
    others: tuple[AnswerView, ...]
    members: tuple[int, ...]
    identical: bool


class Field(Struct, frozen=True):
    path: str
    choices: tuple[Vote, ...]
    """The primary's first, each with its value as text."""
    decision: bool
    veto: bool


class CaseView(Struct, frozen=True):
    conversation: ConversationView
    groups: tuple[AnswerGroup, ...]
    """The primary's first, then by votes."""
    disputed: tuple[Field, ...]
    agreed: tuple[Field, ...]
    marked: frozenset[str]
    """The kinds of mark that need a legend."""
    template: str
    """The primary's text, to start a written answer from; empty if it is too long."""


def case_view(case: CaseDetail, *, whole: bool = False) -> CaseView:
    limit, assessment = None if whole else LIMIT, case.assessment or _UNASSESSED
    clusters = _clusters(case, assessment)
    # The primary's group is set against its strongest rival, and every other against the primary.
    rival = case.answers[clusters[1][0]].text if len(clusters) > 1 else ""
    primary = case.answers[0].text if case.answers else ""
    groups = tuple(_group(case, one, rival if 0 in one else primary, limit) for one in clusters)
    ranked = sorted(assessment.fields, key=lambda field: (not field.decision, field.agreement))
    fields = [_field(field, assessment.vetoes) for field in ranked]
    answers = [one for group in groups for one in (group.lead, *group.others)]
    texts = [text for one in answers for text in (one.text, *(c[1] for c in one.calls)) if text]
    return CaseView(
        conversation=conversation(case.request, limit),
        groups=groups,
        disputed=tuple(field for field in fields if len(field.choices) > 1),
        agreed=tuple(field for field in fields if len(field.choices) == 1 and field.decision),
        marked=frozenset(kind for text in texts for run in text.runs for kind in run.kinds),
        template=primary if len(primary) <= LIMIT and MARK not in primary else "",
    )


def _clusters(case: CaseDetail, assessment: Assessment) -> list[list[int]]:
    """Every answer, once. Those that the scorer did not group go with their exact copies."""
    left = dict(enumerate(case.answers))
    clusters = [[i for i in one if left.pop(i, None) is not None] for one in assessment.clusters]
    copies: dict[Any, list[int]] = {}
    for index, answer in left.items():
        copies.setdefault((answer.text, answer.tool_calls, answer.refusal), []).append(index)
    found = [sorted(one, key=bool) for one in (*clusters, *copies.values()) if one]
    return sorted(found, key=lambda members: (members[0] != 0, -len(members)))


def _group(
    case: CaseDetail, members: Sequence[int], against: str, limit: int | None
) -> AnswerGroup:
    lead, *others = (_shown(case, index, against, limit) for index in members)
    said = {(case.answers[i].text, case.answers[i].tool_calls) for i in members}
    return AnswerGroup(lead, tuple(others), tuple(sorted(members)), len(said) == 1)


def _shown(case: CaseDetail, index: int, against: str, limit: int | None) -> AnswerView:
    answer, assessment = case.answers[index], case.assessment or _UNASSESSED
    # The primary seldom has logprobs, but a sample that says the very same has them for it.
    twins = (a for a in case.answers if (a.text, a.tool_calls) == (answer.text, answer.tool_calls))
    tokens = answer.tokens or next((twin.tokens for twin in twins if twin.tokens), ())
    found = chain(
        marks.weak_sentences(assessment.sentences) if index == 0 else (),
        marks.differences(answer.text, against),
        marks.unsure_tokens(answer.text, tokens),
    )
    stance = assessment.refusals[index] if index < len(assessment.refusals) else Stance.COMPLIANCE
    flags = (
        _STANCES.get(Stance.REFUSAL if answer.refusal else stance),
        _ENDINGS.get(answer.finish_reason or ""),
        None if answer.usable else "Empty",
    )
    calls = answer.tool_calls[:_MAX_CALLS] if limit else answer.tool_calls
    return AnswerView(
        index=index,
        text=passage(answer.text, limit, found) if answer.text.strip() else None,
        calls=tuple(
            (c.name[:100], passage(c.arguments, limit, marks.unsure_tokens(c.arguments, tokens)))
            for c in calls
        ),
        omitted_calls=len(answer.tool_calls) - len(calls),
        reasoning=passage(answer.reasoning, limit) if answer.reasoning.strip() else None,
        flags=tuple(filter(None, flags)),
        source=_SOURCES.get(answer.source),
    )


def _field(field: FieldVotes, vetoes: Sequence[str]) -> Field:
    votes = sorted(field.votes, key=lambda vote: 0 not in vote.answers)
    choices = tuple(Vote(_value(vote.value), vote.count, vote.answers) for vote in votes)
    veto = field.path in vetoes
    return Field(field.path, choices, field.decision or veto, veto)


def _value(value: Any) -> str:
    if value is None:
        return "(absent)"
    text = value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _MAX_VALUE else text[:_MAX_VALUE] + "…"
