"""From signals to the score."""

from collections.abc import Mapping


def combine(signals: Mapping[str, float], weights: Mapping[str, float]) -> float | None:
    """The weighted mean of the signals that are present; None if none of them has a weight."""
    present = {name: weight for name, weight in weights.items() if name in signals and weight > 0}
    if not present:
        return None
    return sum(weight * signals[name] for name, weight in present.items()) / sum(present.values())
