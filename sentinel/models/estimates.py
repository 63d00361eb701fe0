"""The running estimates that `shedding` decides by: of costs, of transits and of rates."""

import math
from collections import deque
from dataclasses import dataclass, field

_PLAUSIBLE_COST = 0.5
_MEMORY = 0.96
"""Of a mean's weight, what stays with the earlier requests at each new one."""
_FEWEST_TRANSITS, _MOST_TRANSITS = 8, 32


@dataclass(slots=True)
class Mean:
    value: float
    weight: float = 0.0

    def add(self, value: float, weight: float = 1.0) -> None:
        if weight:
            self.weight = self.weight * _MEMORY + weight
            self.value += (value - self.value) * weight / self.weight


@dataclass(slots=True)
class Cost(Mean):
    """Of one request, in a worker's seconds."""

    peak: float = 0.0

    def learn(self, seconds: float) -> None:
        """One very slow job may be a stall, so it takes a second to be believed."""
        self.add(min(seconds, max(_PLAUSIBLE_COST, 2 * self.peak)))
        self.peak = max(seconds, self.peak * _MEMORY)


@dataclass(slots=True)
class Spread:
    """Over how long the requests of one burst come back from the upstream."""

    value: float = 0.0
    _recent: deque[float] = field(default_factory=lambda: deque(maxlen=_MOST_TRANSITS))

    def add(self, transit: float) -> None:
        """By the narrower of the two middle quarters, so that a few stragglers add nothing."""
        self._recent.append(transit)
        if (count := len(self._recent)) >= _FEWEST_TRANSITS:
            ranked = sorted(self._recent)
            low, middle, high = ranked[count // 4], ranked[count // 2], ranked[3 * count // 4]
            self.value = 2 * min(middle - low, high - middle)


@dataclass(slots=True)
class Rate:
    """An amount a second, over about the last `seconds`."""

    seconds: float
    _value: float = 0.0
    _at: float = -math.inf

    def read(self, now: float) -> float:
        return self._value * math.exp((self._at - now) / self.seconds)

    def add(self, amount: float, now: float) -> None:
        self._value, self._at = self.read(now) + amount / self.seconds, now
