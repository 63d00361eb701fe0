"""How well the samples support each sentence of the primary."""

from collections.abc import Sequence
from statistics import fmean

from sentinel.domain.assessment import Sentence
from sentinel.scoring.prose.claims import Claim
from sentinel.scoring.prose.overlap import coverage
from sentinel.scoring.weights import Logistic


def sentence_features(
    primary: Claim, samples: Sequence[Claim], given: frozenset[str]
) -> list[dict[str, float]]:
    vocabularies = [{t.key for s in sample.sentences for t in s.terms} for sample in samples]
    everything = {t.key: t for s in primary.sentences for t in s.terms if t.key not in given}
    passage = fmean(coverage(everything.values(), keys) for keys in vocabularies)
    rows = []
    for sentence in primary.sentences:
        terms = [term for term in sentence.terms if term.key not in given] or sentence.terms
        rows.append(
            {"words": fmean(coverage(terms, keys) for keys in vocabularies), "passage": passage}
        )
    return rows


def support(
    primary: Claim, samples: Sequence[Claim], given: frozenset[str], model: Logistic
) -> tuple[Sentence, ...]:
    rows = sentence_features(primary, samples, given)
    return tuple(
        Sentence(sentence.start, sentence.end, round(model(row), 4))
        for sentence, row in zip(primary.sentences, rows, strict=True)
    )
