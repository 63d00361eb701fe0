"""Count a run's calls and tokens without making one. Every real run starts with this."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from sentinel.audit.calls.endpoints import ModelEndpoint, RunEndpoints
from sentinel.audit.calls.journal import Journal
from sentinel.audit.reading import NULL_MODELS
from sentinel.audit.trial import PlannedCall
from sentinel.domain.answer import Answer, Usage
from sentinel.domain.errors import SentinelError
from sentinel.scoring.models import Models
from sentinel.wire.body import estimate_usage, read_parameters
from sentinel.wire.document import Document, encode
from sentinel.wire.translation import Loss, losses

T = TypeVar("T")

_STAND_IN = re.compile(rb"unasked(\d{1,10})x")
# Without one of these, the model would be asked another question than the audit's.
_ESSENTIAL = (Loss.TOOLS, Loss.MEDIA, Loss.SCHEMA)


@dataclass
class Cost:
    calls: int = 0
    reused: int = 0
    usage: Usage = field(default_factory=Usage)
    """Of the calls still to make, if each answer runs to its limit."""


class DryRun:
    dry_run = True

    def __init__(self, endpoints: RunEndpoints, journal: Journal) -> None:
        self._endpoints, self._journal = endpoints, journal
        self._shared: set[bytes] = set()
        self.costs: defaultdict[tuple[ModelEndpoint, bool], Cost] = defaultdict(Cost)
        """By endpoint, and whether it is asked as the judge."""

    async def call(self, ask: PlannedCall, trail: list[Any]) -> Answer:
        endpoint, ask, key = self._endpoints.prepare(ask)
        _require_essentials(endpoint, ask.body)
        reply = entry.reply if (entry := self._journal.find(key)) else None
        guess = estimate_usage(ask.body)
        limit = read_parameters(ask.body).token_limit or guess.output_tokens
        if key not in self._shared:
            cost = self.costs[endpoint, ask.judge]
            if reply:
                cost.reused += 1
            else:
                quoted = sum(map(int, _STAND_IN.findall(encode(ask.body))))
                cost.calls += 1
                cost.usage += Usage(guess.input_tokens + quoted, limit)
        if not ask.draw:
            self._shared.add(key)
        # Each stand-in differs, so that all the calls that quote it are counted, at its full size.
        return reply.answer if reply else Answer(f"unasked{limit}x{key[:4].hex()}")

    async def score(self, work: Callable[[Models], T]) -> T:
        return work(NULL_MODELS)


def _require_essentials(endpoint: ModelEndpoint, body: Document) -> None:
    for loss in losses(body, endpoint.dialect):
        if loss in _ESSENTIAL:
            raise SentinelError(
                f"{endpoint.name}: this audit's requests have {loss.value}, for which the "
                f"{endpoint.dialect.name} API has no place. Choose another --api"
            )
