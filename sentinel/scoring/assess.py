"""Measure a set of answers: compare, cluster, take the signals, and say what was found."""

import math
from collections.abc import Sequence
from statistics import fmean

from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import Assessment, FieldRules, FieldVotes, Sentence, Stance
from sentinel.scoring import summary
from sentinel.scoring.clusters import cluster, entropy, ranked
from sentinel.scoring.comparison import Comparison
from sentinel.scoring.decisions.votes import count_votes, find_vetoes
from sentinel.scoring.ensemble import combine
from sentinel.scoring.logits import logit_features
from sentinel.scoring.models import Models
from sentinel.scoring.prose.claims import MAX_CHARS
from sentinel.scoring.prose.overlap import overlaps
from sentinel.scoring.prose.support import support
from sentinel.scoring.readings import Readings, read
from sentinel.scoring.refusal import classify
from sentinel.scoring.weights import SHIPPED, Weights

_MAX_FIELDS = 200
_SPLIT, _CARRIED = 0.6, 0.75
"""The shares of the answers at which `consensus` is 0 and 1: three of five, and three of four."""


def texts_to_embed(question: Question, answers: Sequence[Answer], rules: FieldRules) -> list[str]:
    """What `assess` will embed, so that a caller can batch the work of several requests."""
    if not answers or not answers[0].usable or not any(a.usable for a in answers[1:]):
        return []
    readings = read(question, answers, rules)
    texts = list(dict.fromkeys(map(readings.embedded, readings.claims)))
    return texts if len(texts) > 1 else []


def assess(
    question: Question,
    answers: Sequence[Answer],
    rules: FieldRules,
    models: Models,
    weights: Weights = SHIPPED,
) -> Assessment:
    """Measure how well the other answers support the first. The same input gives the same result."""
    stances = tuple(
        classify(answer, question, models) if answer.usable else Stance.COMPLIANCE
        for answer in answers
    )
    usable = [index for index, answer in enumerate(answers) if answer.usable]
    if 0 not in usable:
        return Assessment(
            None, len(usable), "the primary is empty", refusals=stances, primary_usable=False
        )

    readings = read(question, answers, rules)
    counted = [votes for column in readings.columns if (votes := count_votes(column, 0))]
    if len(counted) > _MAX_FIELDS:
        counted = sorted(counted, key=lambda f: (not f.decision, f.agreement))[:_MAX_FIELDS]
    signals = _logit_signal(answers, readings, weights)
    if len(usable) == 1:
        return Assessment(
            score=signals.get("logit"),
            usable=1,
            summary="one answer, scored by its logprobs" if signals else "",
            signals=signals,
            refusals=stances,
            fields=tuple(counted),
            clusters=((0,),),
        )

    comparison = Comparison(readings, stances, models, weights)
    backing = tuple(comparison.agreement(0, index) for index in usable[1:])
    clusters = cluster(usable, comparison.agreement)
    refused = [stances[index] is not Stance.COMPLIANCE for index in usable]
    refusal_agreement = refused.count(refused[0]) / len(usable)
    signals |= {
        "embedding": fmean(comparison.cosine(0, index) for index in usable[1:]),
        "refusal_stability": refusal_agreement,
        "cluster_share": len(clusters[0]) / len(usable),
        "cluster_order": 1 - entropy(clusters) / math.log(len(usable)),
    }
    if readings.decisions and readings.documents[0] is not None:
        signals |= _decision_signals(readings, comparison, usable[1:])
    else:
        signals |= _prose_signals(readings, comparison, backing, signals["cluster_share"])
    signals = {name: round(min(max(value, 0.0), 1.0), 6) for name, value in signals.items()}

    sentences: tuple[Sentence, ...] = ()
    if readings.documents[0] is None:
        samples = [readings.claims[index] for index in usable[1:]]
        sentences = support(readings.claims[0], samples, readings.prompt.given, weights.sentence)
    score = combine(signals, weights.signals)
    return Assessment(
        score=None if score is None else round(score, 6),
        usable=len(usable),
        summary=_describe(answers, readings, refused, counted, clusters, sentences),
        signals=signals,
        refusals=stances,
        refusal_agreement=refusal_agreement,
        fields=tuple(counted),
        vetoes=find_vetoes(answers, rules),
        sentences=sentences,
        clusters=ranked(clusters, comparison.cosine),
        support=backing,
        semantic_entropy=entropy(clusters),
    )


def _logit_signal(
    answers: Sequence[Answer], readings: Readings, weights: Weights
) -> dict[str, float]:
    """The mean over the answers that have logprobs: in the proxy, the primary usually has none."""
    found = [
        weights.logit(features)
        for index in readings.claims
        if answers[index].tokens
        and (features := logit_features(answers[index], readings.keys(index)))
    ]
    return {"logit": round(fmean(found), 6)} if found else {}


def _decision_signals(
    readings: Readings, comparison: Comparison, samples: Sequence[int]
) -> dict[str, float]:
    signals = {"agreement": comparison.least_agreed_field()}
    if any(claim.text for claim in readings.claims.values()):
        signals["free_text"] = fmean(comparison.free_text(0, index) for index in samples)
    return signals


def _prose_signals(
    readings: Readings, comparison: Comparison, backing: Sequence[float], share: float
) -> dict[str, float]:
    primary, *samples = readings.claims.values()
    return {
        "consensus": (share - _SPLIT) / (_CARRIED - _SPLIT),
        "agreement": (1 + sum(backing)) / (1 + len(backing)),
        "overlap": fmean(fmean(overlaps(primary, sample)) for sample in samples),
        "commitment": 1 - fmean(claim.hedged for claim in readings.claims.values()),
    }


def _describe(
    answers: Sequence[Answer],
    readings: Readings,
    refused: Sequence[bool],
    fields: Sequence[FieldVotes],
    clusters: Sequence[Sequence[int]],
    sentences: Sequence[Sentence],
) -> str:
    parts = [f"refused {sum(refused)}, complied {refused.count(False)}"] if any(refused) else []
    if not all(refused):
        parts += summary.describe_fields(fields)
        if readings.documents[0] is None or not readings.decisions:
            texts = {i: claim.text or readings.embedded(i) for i, claim in readings.claims.items()}
            parts.append(summary.describe_clusters(clusters, texts))
            parts += summary.describe_weakest(answers[0].text, sentences)
    if any(
        len(answers[i].text) > MAX_CHARS for i, doc in readings.documents.items() if doc is None
    ):
        parts.append(f"only the first and last {MAX_CHARS // 2:,} characters were compared")
    return "; ".join(parts)
