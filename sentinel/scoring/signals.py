"""The named signals. Each runs from 0 to 1, higher is steadier; docs/scoring.md defines them."""

import math
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

from sentinel.domain.answer import Answer, Question
from sentinel.scoring.clusters import CONSENSUS, entropy
from sentinel.scoring.comparison import Comparison
from sentinel.scoring.decisions.grounding import grounding, literal_grounding
from sentinel.scoring.decisions.roles import Role
from sentinel.scoring.logits import logit_features
from sentinel.scoring.prose.embeddings import Embeddings
from sentinel.scoring.readings import Readings
from sentinel.scoring.weights import Logistic

Signals = dict[str, float]

_MAX_COHESION = 10


def logit_signal(
    answers: Sequence[Answer], readings: Readings, backing: Sequence[float], model: Logistic
) -> Signals:
    """Each answer's confidence, counted as far as that answer backs the primary.

    So the samples can stand in for a primary that has no logprobs, as is usual in the proxy.
    """
    votes = [max(backs, 1e-6) for backs in (1.0, *backing)]
    found = [
        (model(features), vote)
        for index, vote in zip(readings.claims, votes, strict=True)
        if answers[index].tokens
        and (features := logit_features(answers[index], readings.keys(index)))
    ]
    if not found:
        return {}
    confidences, parts = zip(*found, strict=True)
    return {"logit": fmean(confidences, parts) * fmean(votes)}


def embedding_signal(readings: Readings, embeddings: Embeddings) -> Signals:
    """Of the samples in other words, those already embedded stand for all, or else the first."""
    primary, *samples = map(readings.embedded, readings.claims)
    if not (others := [text for text in samples if text != primary]):
        return {"embedding": 1.0}
    known = [text for text in others if text in embeddings] or others[:1]
    cosine = fmean(embeddings.cosine(primary, text) for text in known)
    return {"embedding": 1 - (1 - cosine) * len(others) / len(samples)}


def agreement_signals(
    question: Question,
    readings: Readings,
    comparison: Comparison,
    clusters: Sequence[Sequence[int]],
) -> Signals:
    """`clusters` has the primary's first."""
    samples = list(readings.claims)[1:]
    total = len(samples) + 1
    share = len(clusters[0]) / total
    signals = {
        "cluster_share": share,
        "cluster_order": 1 - entropy(clusters) / math.log(total),
    }
    if readings.decided:
        # As in the verdict, each field has its own vote: one stray on each of two is no split.
        backed = [
            (1 + backers) / total >= (CONSENSUS if c.min_agreement is None else c.min_agreement)
            for c, backers in comparison.backers(readings.decisions)
        ]
        signals["consensus"] = float(min(backed, default=False))
        signals["agreement"] = signals["compatibility"] = comparison.backing(readings.decisions)
        if any(claim.text for claim in readings.claims.values()):
            signals["free_text"] = fmean(comparison.free_text(0, index) for index in samples)
    else:
        matches = [comparison.match(0, index) for index in samples]
        signals["agreement"] = fmean(match.agreement for match in matches)
        signals["compatibility"] = fmean(match.compatibility for match in matches)
        signals["consensus"] = float(share >= CONSENSUS)
    return signals | _wording_signals(question, readings, comparison, len(clusters[0]) > 1)


def _wording_signals(
    question: Question, readings: Readings, comparison: Comparison, backed: bool
) -> Signals:
    claims, samples = readings.claims, list(readings.claims)[1:]
    if (document := readings.documents[0]) is None:
        pairs = combinations(list(claims)[:_MAX_COHESION], 2)
        firm = [
            0.0 if claims[i].hedged or claims[j].hedged else comparison.likeness(i, j)
            for i, j in pairs
        ]
        return {
            "overlap": fmean(comparison.likeness(0, index) for index in samples),
            # Samples that agree only with each other are no credit to the primary.
            "cohesion": fmean(firm) if backed else 0.0,
        } | literal_grounding(question, claims[0])
    content = [column for column in readings.columns if column.role is not Role.REMARK]
    # A rating that the route leaves out of `decide` cannot split, but still shows doubt.
    rated = [c for c in readings.columns if c.role is Role.REMARK and c.on_scale]
    grounded = grounding(question, readings.prompt, document, {column.path for column in content})
    return {
        "overlap": comparison.backing([*content, *rated]),
        "cohesion": comparison.backing(content),
        "grounding": 1.0 if grounded is None else grounded,
    }
