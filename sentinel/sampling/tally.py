"""What one request's extra calls have brought and cost so far."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from sentinel.domain.answer import Usage
from sentinel.policy.route import Price
from sentinel.wire.dialect import Reply

_SEED_RANGE = 2**30


@dataclass
class Tally:
    replies: list[Reply] = field(default_factory=list)
    calls: int = 0
    failures: int = 0
    usage: Usage = field(default_factory=Usage)
    cost: float | None = None
    notes: dict[str, None] = field(default_factory=dict)
    """What an analyst should know about the samples, in order and without repeats."""
    seed: int = field(default_factory=lambda: secrets.randbelow(_SEED_RANGE))

    def note(self, text: str) -> None:
        self.notes[text] = None

    def spend(self, usage: Usage, model: str, prices: Mapping[str, Price]) -> None:
        self.usage += usage
        if (cost := _cost_of(usage, model, prices)) is not None:
            self.cost = (self.cost or 0.0) + cost


def _cost_of(usage: Usage, model: str, prices: Mapping[str, Price]) -> float | None:
    # The longest pattern and not the first, since Helm and other tools reorder a mapping.
    globs = [glob for glob in prices if fnmatchcase(model, glob)]
    if not globs:
        return None
    price = prices[max(globs, key=len)]
    cached = min(usage.cached_tokens, usage.input_tokens)
    return (
        (usage.input_tokens - cached) * price.input
        + cached * (price.input if price.cached_input is None else price.cached_input)
        + usage.output_tokens * price.output
    ) / 1e6
