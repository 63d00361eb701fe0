"""Put a pair of answers to the NLI model, within a budget of work."""

from itertools import islice, takewhile
from operator import eq

import regex

from sentinel.scoring.models import Models
from sentinel.scoring.prose import lexicon
from sentinel.scoring.prose.claims import Claim
from sentinel.scoring.prose.embeddings import Embeddings
from sentinel.scoring.prose.overlap import jaccard
from sentinel.scoring.prose.prompts import PromptTerms
from sentinel.scoring.prose.rules import twins

BUDGET = 1_600
"""For one assessment, in characters. Work stands in for time, so a score is repeatable."""
_CALL_COST = 60
_WHOLE = 200
"""An answer up to this long is read whole."""
_MAX_SENTENCE = 320
_CONTEXT = 4
"""The shared words kept on each side of a difference."""
_LATIN = regex.compile(r"\p{Latin}")
_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)


def readable(claim: Claim) -> bool:
    """To an English model, any two texts in another script look alike."""
    start = claim.text[:_WHOLE]
    return len(_LATIN.findall(start)) >= len(_OTHER_SCRIPT.findall(start)) and bool(start)


class Reader:
    def __init__(self, prompt: PromptTerms, models: Models) -> None:
        self._question = prompt.text.strip().rpartition("\n")[2][-_WHOLE:]
        self._models, self.embeddings = models, Embeddings(models)
        self._left = BUDGET

    def read(self, a: Claim, b: Claim) -> dict[str, float]:
        """The NLI features of the most contradictory passages; none if the budget is spent."""
        if _is_bare(a) != _is_bare(b):
            return self._read_bare(*sorted((a, b), key=_is_bare, reverse=True))
        passages = [(_lead(a), _lead(b), jaccard(a.keys, b.keys))]
        if max(len(a.text), len(b.text)) > _WHOLE:
            passages += [(x.text, y.text, 1.0) for x, y in islice(twins(a, b), 1)]
        readings = []
        for x, y, likeness in passages:
            # The longer is the premise: a longer form of an answer entails the shorter.
            hypothesis, premise = sorted(_trimmed(x, y), key=lambda text: (len(text), text))
            if premise != hypothesis and (found := self._ask(premise, hypothesis)):
                readings.append((*found, likeness))
        return _features(*max(readings)) if readings else {}

    def _read_bare(self, bare: Claim, other: Claim) -> dict[str, float]:
        """A bare yes states what the question asks, and a bare no denies it."""
        if not (found := self._ask(_lead(other), self._question.rstrip("?") + ".")):
            return {}
        return _features(*(found if bare.polarity else found[::-1]), 0.0)

    def _ask(self, premise: str, hypothesis: str) -> tuple[float, float] | None:
        premise, hypothesis = (
            text[:_MAX_SENTENCE].encode(errors="replace").decode() for text in (premise, hypothesis)
        )
        if (cost := _CALL_COST + len(premise) + len(hypothesis)) > self._left:
            return None
        self._left -= cost
        contradiction, entailment, _ = self._models.entail([(premise, hypothesis)])[0].tolist()
        return contradiction, entailment


def _features(contradiction: float, entailment: float, likeness: float) -> dict[str, float]:
    return {
        "contradiction": contradiction,
        "entailment": entailment,
        # Shared words count for agreement, unless they only frame a contradiction.
        "framed_contradiction": contradiction * likeness,
    }


def _trimmed(a: str, b: str) -> tuple[str, str]:
    """Without most of the words that both begin or end with, which cost time and decide nothing."""
    ours, theirs = a.split(), b.split()
    head = sum(1 for _ in takewhile(bool, map(eq, ours, theirs)))
    tail = sum(1 for _ in takewhile(bool, map(eq, ours[head:][::-1], theirs[head:][::-1])))
    head, tail = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    return " ".join(ours[head : len(ours) - tail]), " ".join(theirs[head : len(theirs) - tail])


def _is_bare(claim: Claim) -> bool:
    return claim.plain in lexicon.YES or claim.plain in lexicon.NO


def _lead(claim: Claim) -> str:
    """The answer if it is short, else its first sentence that adds something."""
    if len(claim.text) <= _WHOLE:
        return claim.text
    adding = (s.text for s in claim.statements if any(term.key in claim.new for term in s.terms))
    return next(adding, claim.text)
