"""Measure a set of answers: compare, cluster, take the signals, and say what was found."""

from collections.abc import Sequence

from msgspec.structs import replace

from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import Assessment, FieldRules, FieldVotes, Sentence, Stance
from sentinel.scoring.clusters import cluster, entropy, ranked
from sentinel.scoring.comparison import Comparison
from sentinel.scoring.decisions.unmatched import find_unmatched
from sentinel.scoring.decisions.votes import count_cut_off, count_votes, find_vetoes
from sentinel.scoring.ensemble import combine
from sentinel.scoring.models import Models
from sentinel.scoring.prose.inference import Reader
from sentinel.scoring.prose.prompts import read_prompt
from sentinel.scoring.prose.support import support
from sentinel.scoring.readings import Readings, read
from sentinel.scoring.refusal import classify
from sentinel.scoring.signals import Signals, agreement_signals, embedding_signal, logit_signal
from sentinel.scoring.summary import describe
from sentinel.scoring.weights import SHIPPED, Weights
from sentinel.scoring.witnesses import (
    by_source,
    describe_witnesses,
    signal_weights,
    voters_by_source,
)

_MAX_FIELDS = 200
_DIGITS = 6


def assess(
    question: Question,
    answers: Sequence[Answer],
    rules: FieldRules,
    models: Models | None,
    weights: Weights = SHIPPED,
) -> Assessment:
    """How well the other answers support the first. The same input gives the same result.

    Without `models`, what rules and shared words cannot show to agree counts as differing.
    """
    stances = tuple(
        classify(answer, question, models) if answer.usable else Stance.COMPLIANCE
        for answer in answers
    )
    usable = [index for index, answer in enumerate(answers) if answer.usable]
    if 0 not in usable:
        return Assessment(None, len(usable), refusals=stances, primary_usable=False)

    reader = Reader(read_prompt(question), models) if models else None
    readings = read(question, answers, rules, reader)
    usable = list(readings.claims)
    fields = _fields(readings)
    unmatched = find_unmatched(question, readings.documents, rules)
    unread = any(document and document.unread for document in readings.documents.values())
    if len(usable) == 1:
        signals = _tidy(logit_signal(answers, readings, (), weights.logit))
        summary = "one answer, scored by its logprobs" if signals else ""
        alone = Assessment(signals.get("logit"), 1, summary, signals, stances, clusters=((0,),))
        return replace(alone, fields=fields, unmatched=unmatched, unread=unread)

    comparison = Comparison(readings, stances, reader, weights)
    backing = tuple(comparison.agreement(0, index) for index in usable[1:])
    clusters = cluster(
        usable, comparison.agreement, lambda i, j: comparison.match(i, j).contradicted
    )
    refused = [stances[index] is not Stance.COMPLIANCE for index in usable]
    refusal_agreement = refused.count(refused[0]) / len(usable)
    voters = voters_by_source(answers, readings)
    signals = _tidy(
        by_source(agreement_signals(question, readings, comparison, clusters), voters, comparison)
        | (embedding_signal(readings, reader.embeddings) if reader else {})
        | logit_signal(answers, readings, backing, weights.logit)
        | {"refusal_stability": refusal_agreement}
    )
    sentences: tuple[Sentence, ...] = ()
    if readings.documents[0] is None:
        claims = list(readings.claims.values())
        sentences = support(readings.prompt, claims, backing, weights.sentence)
    score = combine(signals, signal_weights(signals, weights))
    summary = describe(answers, readings, refused, fields, clusters, sentences)
    return Assessment(
        score=None if score is None else round(score, _DIGITS),
        usable=len(usable),
        summary="; ".join(filter(None, [summary, *describe_witnesses(voters, clusters[0])])),
        signals=signals,
        refusals=stances,
        refusal_agreement=refusal_agreement,
        fields=fields,
        vetoes=tuple(find_vetoes(question, readings.documents, rules)),
        sentences=sentences,
        clusters=ranked(
            clusters, comparison.free_text if readings.decided else comparison.likeness
        ),
        support=tuple(round(value, _DIGITS) for value in backing),
        semantic_entropy=entropy(clusters),
        unmatched=unmatched,
        unread=unread,
        cut_off=count_cut_off(readings.documents, readings.columns, rules),
    )


def _fields(readings: Readings) -> tuple[FieldVotes, ...]:
    fields = [votes for column in readings.columns if (votes := count_votes(column, 0))]
    if len(fields) > _MAX_FIELDS:  # Keep the ones that the verdict turns on, whatever its route.
        fields.sort(
            key=lambda f: (not f.decision, not f.is_split(0), not f.is_split(1), f.agreement)
        )
    return tuple(fields[:_MAX_FIELDS])


def _tidy(signals: Signals) -> Signals:
    return {name: round(min(max(signals[name], 0.0), 1.0), _DIGITS) for name in sorted(signals)}
