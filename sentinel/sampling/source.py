"""Where a check's samples come from: an upstream (`fanout`), or a recording."""

from collections.abc import Sequence
from typing import Protocol

from sentinel.domain.answer import Answer
from sentinel.domain.verdict import Reason


class SampleSource(Protocol):
    @property
    def drawn(self) -> int:
        """How many samples have been asked for, failed ones included."""

    @property
    def shortfall(self) -> Reason | None: ...

    @property
    def notes(self) -> tuple[str, ...]: ...

    def start(self, count: int) -> bool:
        """Start a wave, and return whether that was possible."""

    async def collect(self) -> list[Answer]:
        """The answers that have come since the last call."""


class RecordedSamples:
    shortfall = None
    notes = ()

    def __init__(self, samples: Sequence[Answer]) -> None:
        self._samples = samples
        self._collected = 0
        self.drawn = 0

    def start(self, count: int) -> bool:
        before, self.drawn = self.drawn, min(self.drawn + count, len(self._samples))
        return self.drawn > before

    async def collect(self) -> list[Answer]:
        before, self._collected = self._collected, self.drawn
        return list(self._samples[before : self.drawn])
