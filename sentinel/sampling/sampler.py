"""What all requests' samples share: the caps, the budgets, and what is known of each upstream."""

import hashlib
import secrets
import time
from collections import Counter
from collections.abc import Mapping

from cachetools import LRUCache

from sentinel.policy.route import Route
from sentinel.sampling.limits import Limits, Pool, TokenBudget
from sentinel.sampling.precedence import Precedence
from sentinel.upstream.call import Call
from sentinel.upstream.capabilities import UpstreamCapabilities
from sentinel.upstream.client import UpstreamClient
from sentinel.upstream.quota import Quota
from sentinel.upstream.target import identity_of

MAX_CREDENTIALS = 10_000
MAX_MODELS = 1_000

_ALL_ROUTES = ""


class Sampler:
    def __init__(self, client: UpstreamClient, limits: Limits) -> None:
        self.client = client
        self.limits = limits
        self.slots = Pool(limits.max_samples_in_flight)
        self.memory = Pool(limits.max_buffered_bytes)
        self.tls_connections: set[object] = set()
        """Those that are open to upstreams, which `memory` counts."""
        self._key = secrets.token_bytes(32)
        self._quotas: LRUCache[tuple[str, str, bytes], Quota] = LRUCache(MAX_CREDENTIALS)
        self._capabilities: LRUCache[tuple[str, str, str], UpstreamCapabilities] = LRUCache(
            MAX_MODELS
        )
        self._precedences: LRUCache[tuple[str, str], Precedence] = LRUCache(MAX_MODELS)
        self._budgets: dict[str, TokenBudget] = {}
        self.untranslatable: Counter[tuple[str, str]] = Counter()
        """The requests that a second model's dialect could not hold, by route and loss."""
        self.reworded_missing: Counter[tuple[str, str]] = Counter()
        """The reworded samples that requests went without, by route and cause."""

    def configure(self, limits: Limits) -> None:
        self.limits = limits
        self.slots.size = limits.max_samples_in_flight
        self.memory.size = limits.max_buffered_bytes

    def quota(self, call: Call) -> Quota:
        target = call.target
        credential = hashlib.blake2s(
            identity_of(target.headers, target.path), key=self._key
        ).digest()
        key = (target.upstream, call.model[:256], credential)
        if (quota := self._quotas.get(key)) is None:
            quota = self._quotas[key] = Quota()
        return quota

    def hear(self, call: Call, status: int, headers: Mapping[str, str]) -> None:
        self.quota(call).hear(status, headers, time.time())

    def precedence(self, call: Call) -> Precedence:
        """By host and model: one server has several APIs, and one gateway several servers."""
        key = (call.target.upstream.split("/")[2], call.model[:256])
        if (precedence := self._precedences.get(key)) is None:
            precedence = self._precedences[key] = Precedence()
        return precedence

    def capabilities(self, call: Call) -> UpstreamCapabilities:
        # The path tells dialects apart, and Azure's deployments.
        key = (call.target.upstream, call.target.path.partition("?")[0][:256], call.model[:256])
        if (capabilities := self._capabilities.get(key)) is None:
            capabilities = self._capabilities[key] = UpstreamCapabilities()
        return capabilities

    def budgets(self, route: Route) -> list[TokenBudget]:
        caps = {
            _ALL_ROUTES: self.limits.sample_tokens_per_minute,
            route.name: route.sample_tokens_per_minute,
        }
        return [self._budget(name, cap) for name, cap in caps.items() if cap]

    def _budget(self, name: str, per_minute: int) -> TokenBudget:
        budget = self._budgets.get(name)
        if budget is None or budget.per_minute != per_minute:
            budget = self._budgets[name] = TokenBudget(per_minute, time.monotonic())
        return budget
