"""How well the samples support each sentence of the primary."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from statistics import fmean

from sentinel.domain.assessment import Sentence
from sentinel.scoring.clusters import SAME
from sentinel.scoring.prose.claims import Claim
from sentinel.scoring.prose.disputes import disputed
from sentinel.scoring.prose.overlap import coverage
from sentinel.scoring.prose.prompts import PromptTerms
from sentinel.scoring.prose.terms import Kind, Term
from sentinel.scoring.weights import Logistic


def support(
    prompt: PromptTerms, claims: Sequence[Claim], backing: Sequence[float], model: Logistic
) -> tuple[Sentence, ...]:
    """`claims` has the primary's first, and `backing` each sample's agreement with it.

    A sample that disputes a sentence gives it nothing, however many of its words it repeats.
    """
    primary, *samples = claims
    rows = sentence_features(prompt, claims, fmean(backing))
    against = Counter(
        index
        for sample, backs in zip(samples, backing, strict=True)
        for index in disputed(primary, sample, backs >= SAME)
    )
    return tuple(
        Sentence(s.start, s.end, round(model(row) * (1 - against[index] / len(samples)), 4))
        for index, (s, row) in enumerate(zip(primary.sentences, rows, strict=True))
    )


def sentence_features(
    prompt: PromptTerms, claims: Sequence[Claim], agreement: float
) -> list[dict[str, float]]:
    """A model that invents one fact invents its neighbours too, so the whole passage counts."""
    primary, *samples = ([t for s in claim.sentences for t in s.terms] for claim in claims)
    used = [{term.key for term in terms} for terms in samples]
    by_sense = {
        negated: [{term.key for term in terms if term.negated is negated} for terms in samples]
        for negated in (True, False)
    }
    anywhere = set().union(*used)
    added = list({term.key: term for term in primary if term.key not in prompt.given}.values())
    named = [term for term in added if term.kind is not Kind.WORD]
    passage = _repeated(named or added or primary, used)

    rows = []
    for sentence in claims[0].sentences:
        terms = [term for term in sentence.terms if term.key not in prompt.given] or sentence.terms
        denies = 2 * sum(term.negated for term in terms) > len(terms)
        unseen = {t.key for t in terms if t.kind is not Kind.WORD and t.key not in anywhere}
        rows.append(
            {
                "words": _repeated(terms, by_sense[denies]) if terms else agreement,
                "unseen_entities": math.log1p(len(unseen)),
                "passage": passage if primary else agreement,
                "agreement": agreement,
            }
        )
    return rows


def _repeated(terms: Sequence[Term], vocabularies: Sequence[Collection[str]]) -> float:
    return fmean(coverage(terms, keys) for keys in vocabularies)
