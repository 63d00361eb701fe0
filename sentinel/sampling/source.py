"""Where a check's samples come from: an upstream (`fanout`), or a recording."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol

from sentinel.domain.answer import Answer
from sentinel.domain.verdict import Reason
from sentinel.policy.stopping import Wave
from sentinel.sampling.plan import Allotment


class SampleSource(Protocol):
    @property
    def drawn(self) -> int:
        """How many samples have been asked for, failed ones included."""

    @property
    def shortfall(self) -> Reason | None: ...

    @property
    def notes(self) -> tuple[str, ...]: ...

    def start(self, wave: Wave) -> bool:
        """Start a wave, and return whether that was possible."""

    async def collect(self) -> list[Answer]:
        """The answers that have come since the last call."""


class RecordedSamples:
    """Each source's answers are given in the order of the recording."""

    shortfall = None

    def __init__(self, samples: Sequence[Answer]) -> None:
        self._waiting = list(samples)
        self._allotment = Allotment(Counter(answer.source for answer in samples))
        self._fresh: list[Answer] = []
        self.drawn = 0

    @property
    def notes(self) -> tuple[str, ...]:
        return self._allotment.notes

    def start(self, wave: Wave) -> bool:
        if not (plan := self._allotment.plan(wave)):
            return False
        self._allotment.take(plan, wave)
        self.drawn += sum(plan.values())
        wanted, offered, self._waiting = Counter(plan), self._waiting, []
        for answer in offered:
            (self._fresh if wanted[answer.source] > 0 else self._waiting).append(answer)
            wanted[answer.source] -= 1
        return True

    async def collect(self) -> list[Answer]:
        fresh, self._fresh = self._fresh, []
        return fresh
