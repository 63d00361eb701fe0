"""Answers that are no plain samples: a second model's, and those to a reworded request.

They vote like any sample. But they do not repeat the model's mistakes as its own samples do, so
each source also has a signal of its own, and the explanation says who disagrees.
"""

from collections.abc import Collection, Mapping, Sequence

from sentinel.domain.answer import Answer, Source
from sentinel.scoring.comparison import Comparison
from sentinel.scoring.readings import Readings
from sentinel.scoring.signals import Signals
from sentinel.scoring.weights import Weights

_WITNESSES = (Source.SECOND_MODEL, Source.REWORDED)
_SIGNALS = {
    Source.SAMPLE: "agreement",
    Source.SECOND_MODEL: "second_model",
    Source.REWORDED: "reworded",
}

Voters = Mapping[Source, Sequence[int]]
"""The indexes of each source's answers, without the primary. Empty where there is no witness."""


def voters_by_source(answers: Sequence[Answer], readings: Readings) -> Voters:
    """An answer that is empty, or was cut off before a decision, is no vote either way."""
    cut_off = {index for column in readings.decisions for index in column.cut_off}
    voters: dict[Source, list[int]] = {}
    for index in readings.claims:
        if index and cut_off.isdisjoint((0, index)):
            voters.setdefault(answers[index].source, []).append(index)
    return {} if voters.keys().isdisjoint(_WITNESSES) else voters


def by_source(signals: Signals, voters: Voters, comparison: Comparison) -> Signals:
    """Beside a witness, `agreement` is that of the model's own samples, and absent without any."""
    if not voters:
        return signals
    others = {name: value for name, value in signals.items() if name not in _SIGNALS.values()}
    return others | {
        name: comparison.agreement_among(voters[source])
        for source, name in _SIGNALS.items()
        if source in voters
    }


def signal_weights(signals: Signals, weights: Weights) -> dict[str, float]:
    """`consensus` gains as much as the witnesses weigh, so that the vote still sets the verdict."""
    added = {_SIGNALS[s]: weights.witness for s in _WITNESSES if _SIGNALS[s] in signals}
    consensus = weights.signals.get("consensus", 0.0) + sum(added.values())
    return weights.signals | added | {"consensus": consensus}


def describe_witnesses(voters: Voters, backers: Collection[int]) -> list[str]:
    """`backers` is the primary's cluster."""
    return [
        describe(sum(index in backers for index in voters[source]), len(voters[source]))
        for source, describe in _WORDS.items()
        if source in voters
    ]


def _own(agreeing: int, total: int) -> str:
    state = "is sure" if agreeing == total else "wavers"
    return f"the model {state} ({agreeing + 1} of its {total + 1} answers agree)"


def _second_model(agreeing: int, total: int) -> str:
    state = "agrees" if agreeing == total else "is divided" if agreeing else "disagrees"
    return f"the second model {state} ({agreeing} of {total} with the primary)"


def _reworded(agreeing: int, total: int) -> str:
    state, count = ("holds", agreeing) if agreeing == total else ("flips", total - agreeing)
    return f"the answer {state} when the request is reworded ({count} of {total})"


_WORDS = {Source.SAMPLE: _own, Source.SECOND_MODEL: _second_model, Source.REWORDED: _reworded}
