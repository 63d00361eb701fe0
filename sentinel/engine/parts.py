"""The parts that all live requests share."""

import hmac
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sentinel.domain.record import Record
from sentinel.engine.calibrator import Calibrator
from sentinel.engine.precedents import LivePrecedents
from sentinel.engine.rules import LiveRules
from sentinel.models import ScorerProcess
from sentinel.review.service import Review
from sentinel.sampling.sampler import Sampler


@dataclass(frozen=True)
class Engine:
    sampler: Sampler
    scorer: ScorerProcess
    review: Review
    sinks: Sequence[Callable[[Record], None]]
    calibrator: Calibrator
    rules: LiveRules
    precedents: LivePrecedents

    def digest(self, *parts: bytes) -> str:
        """A hash that stands for private bytes, the same on every replica."""
        mac = hmac.new(self.review.secret, digestmod="sha256")
        for part in parts:
            mac.update(len(part).to_bytes(8))
            mac.update(part)
        return mac.hexdigest()
