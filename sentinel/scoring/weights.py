"""The fitted weights. `benchmarks/accuracy/fit.py` writes the shipped ones."""

import math
from collections.abc import Mapping
from importlib.resources import files

import msgspec
from msgspec import Struct


class Logistic(Struct, frozen=True):
    bias: float
    weights: dict[str, float]

    def __call__(self, features: Mapping[str, float]) -> float:
        total = self.bias + sum(weight * features[name] for name, weight in self.weights.items())
        return 0.5 + 0.5 * math.tanh(total / 2)  # The logistic function, without overflow.


class Weights(Struct, frozen=True):
    pair: Logistic
    """Whether two prose answers agree, from the cheap checks."""
    pair_nli: Logistic
    """The same for a pair that the NLI model has read."""
    sentence: Logistic
    """Whether a sentence is accurate, from what the samples repeat of it."""
    logit: Logistic
    """Whether one answer is right, from its logprobs."""
    signals: dict[str, float]
    """Each signal's part in the score."""
    witness: float = 3.0
    """That of `second_model`, and of `reworded`. Not fitted: from 0 to 12 it hardly matters."""


SHIPPED = msgspec.json.decode(
    files("sentinel.scoring").joinpath("data/weights.json").read_bytes(), type=Weights
)
