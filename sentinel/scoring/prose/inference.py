"""Put a pair of answers to the NLI model, within a budget of work."""

from itertools import islice

import regex

from sentinel.scoring.models import Models
from sentinel.scoring.prose.claims import Claim, Prompt
from sentinel.scoring.prose.rules import twins

BUDGET = 3_000
"""For one assessment, in characters. Work stands in for time, so a score is repeatable."""
_CALL_COST = 60
_WHOLE = 200
"""An answer up to this long is read whole."""
_MAX_SENTENCE = 320
_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)


class Reader:
    def __init__(self, prompt: Prompt, models: Models) -> None:
        self._question = prompt.text.strip().rpartition("\n")[2][-_WHOLE:]
        self._models = models
        self._left = BUDGET

    def read(self, a: Claim, b: Claim) -> dict[str, float]:
        """The NLI features, or none when the budget is spent or the model cannot read the script."""
        if any(
            2 * len(_OTHER_SCRIPT.findall(c.text[:_WHOLE])) > len(c.text[:_WHOLE]) for c in (a, b)
        ):
            return {}
        pairs = [(_lead(a), _lead(b))]
        if max(len(a.text), len(b.text)) > _WHOLE:
            pairs += [(x.text, y.text) for x, y in islice(twins(a, b), 1)]
        asked = []
        for pair in dict.fromkeys(pairs):
            # The longer is the premise: a longer form of an answer entails the shorter.
            hypothesis, premise = sorted(
                (t[:_MAX_SENTENCE] for t in pair), key=lambda t: (len(t), t)
            )
            cost = _CALL_COST + len(premise) + len(hypothesis)
            if premise != hypothesis and cost <= self._left:
                self._left -= cost
                asked.append((premise, hypothesis))
        if not asked:
            return {}
        contradiction, entailment, _ = max(self._models.entail(asked).tolist())
        return {"contradiction": contradiction, "entailment": entailment}


def _lead(claim: Claim) -> str:
    """The answer if it is short, else its first sentence that adds something."""
    if len(claim.text) <= _WHOLE:
        return claim.text
    adding = (s.text for s in claim.statements if any(term.key in claim.new for term in s.terms))
    return next(adding, claim.text)
