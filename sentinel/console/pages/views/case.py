"""A case's answers, grouped by meaning, and the fields that they dispute."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from msgspec import Struct

from sentinel.console.pages.views import marks
from sentinel.console.pages.views.conversation import ConversationView, conversation
from sentinel.console.pages.views.editor import EditorView, editor_view
from sentinel.console.pages.views.facts import leading
from sentinel.console.pages.views.marks import Passage, passage
from sentinel.domain.answer import Answer, Source, ToolCall
from sentinel.domain.assessment import Assessment, FieldVotes, Stance
from sentinel.review.cases.previews import Fact, read_facts, vote_texts
from sentinel.review.views import CaseDetail
from sentinel.wire import read_request

LIMIT = 20_000
"""The most characters of one text that a page shows until the analyst asks for the whole."""
_MAX_CALLS = 30
_MAX_VALUE = 240
_MAX_RIVALS = 8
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


class Choice(Struct, frozen=True):
    value: Passage
    """If it is long, only the places where it differs from the field's other values."""
    count: int
    answers: tuple[int, ...]


class FieldChoices(Struct, frozen=True):
    path: str
    choices: tuple[Choice, ...]
    """The primary's first."""
    decision: bool
    veto: bool


class CaseView(Struct, frozen=True):
    conversation: ConversationView
    groups: tuple[AnswerGroup, ...]
    """The primary's first, then by votes."""
    disputed: tuple[FieldChoices, ...]
    agreed: tuple[FieldChoices, ...]
    marked: frozenset[str]
    """The kinds of mark that need a legend."""
    asked: tuple[Fact, ...]
    """The leading facts of a question in JSON."""
    editor: EditorView


def case_view(case: CaseDetail, *, whole: bool = False) -> CaseView:
    limit, assessment = None if whole else LIMIT, case.assessment or _UNASSESSED
    clusters = _clusters(case, assessment)
    # The primary's group is set against its strongest rival, and every other against the primary.
    rival = case.answers[clusters[1][0]] if len(clusters) > 1 else Answer()
    primary = case.answers[0] if case.answers else Answer()
    groups = tuple(_group(case, one, rival if 0 in one else primary, limit) for one in clusters)
    ranked = sorted(assessment.fields, key=lambda field: (not field.decision, field.agreement))
    fields = [_field(field, case.answers, assessment.vetoes) for field in ranked]
    answers = [one for group in groups for one in (group.lead, *group.others)]
    texts = [text for one in answers for text in (one.text, *(c[1] for c in one.calls)) if text]
    return CaseView(
        conversation=conversation(case.request, limit),
        groups=groups,
        disputed=tuple(field for field in fields if len(field.choices) > 1),
        agreed=tuple(field for field in fields if len(field.choices) == 1 and field.decision),
        marked=frozenset(kind for text in texts for run in text.runs for kind in run.kinds),
        asked=leading(read_facts(read_request(case.request))),
        editor=editor_view(case, limit),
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
    case: CaseDetail, members: Sequence[int], against: Answer, limit: int | None
) -> AnswerGroup:
    lead, *others = (_shown(case, index, against, limit) for index in members)
    said = {(case.answers[i].text, case.answers[i].tool_calls) for i in members}
    return AnswerGroup(lead, tuple(others), tuple(sorted(members)), len(said) == 1)


def _shown(case: CaseDetail, index: int, against: Answer, limit: int | None) -> AnswerView:
    answer, assessment = case.answers[index], case.assessment or _UNASSESSED
    # The primary seldom has logprobs, but a sample that says the very same has them for it.
    twins = (a for a in case.answers if (a.text, a.tool_calls) == (answer.text, answer.tool_calls))
    tokens = answer.tokens or next((twin.tokens for twin in twins if twin.tokens), ())
    found = chain(
        marks.weak_sentences(assessment.sentences) if index == 0 else (),
        marks.differences(answer.text, against.text),
        marks.unsure_tokens(answer.text, tokens),
    )
    stance = assessment.refusals[index] if index < len(assessment.refusals) else Stance.COMPLIANCE
    flags = (
        _STANCES.get(Stance.REFUSAL if answer.refusal else stance),
        _ENDINGS.get(answer.finish_reason or ""),
        None if answer.usable else "Empty",
    )
    calls = answer.tool_calls[:_MAX_CALLS] if limit else answer.tool_calls
    rivals = list(against.tool_calls)

    def arguments(call: ToolCall) -> Passage:
        found = marks.unsure_tokens(call.arguments, tokens)
        if rival := next((one for one in rivals if one.name == call.name), None):
            rivals.remove(rival)
            differences = marks.value_differences(call.arguments[:limit], rival.arguments[:limit])
            found = chain(differences, found)
        return passage(call.arguments, limit, found)

    return AnswerView(
        index=index,
        text=passage(answer.text, limit, found) if answer.text.strip() else None,
        calls=tuple((call.name[:100], arguments(call)) for call in calls),
        omitted_calls=len(answer.tool_calls) - len(calls),
        reasoning=passage(answer.reasoning, limit) if answer.reasoning.strip() else None,
        flags=tuple(filter(None, flags)),
        source=_SOURCES.get(answer.source),
    )


def _field(field: FieldVotes, answers: Sequence[Answer], vetoes: Sequence[str]) -> FieldChoices:
    votes = zip(vote_texts(field, answers), field.votes, strict=True)
    ranked = sorted(votes, key=lambda pair: 0 not in pair[1].answers)
    texts = [text for text, _ in ranked]
    choices = []
    for at, (text, vote) in enumerate(ranked):
        # The primary's value is marked against the others, and each of those against it.
        rivals = texts[:1] if at else texts[1:_MAX_RIVALS]
        value = marks.value_passage(text, rivals, texts, _MAX_VALUE)
        choices.append(Choice(value, vote.count, vote.answers))
    veto = field.path in vetoes
    return FieldChoices(field.path, tuple(choices), field.decision or veto, veto)
