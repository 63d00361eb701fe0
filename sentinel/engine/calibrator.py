"""Calibration in the serving process: profiles, spot checks, staleness and drift, by route."""

import asyncio
import random
import time
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from cachetools import LRUCache
from msgspec import Struct

from sentinel.calibration.drift import DriftTest, Levels
from sentinel.calibration.rates import Rate
from sentinel.calibration.staleness import Freshness, Seen
from sentinel.domain.profile import Baseline, Profile
from sentinel.domain.record import Record
from sentinel.engine.provenance import scorer_id
from sentinel.models import ModelOptions
from sentinel.policy.route import Route
from sentinel.review.cases.reviewed import Rates
from sentinel.review.service import Review

_MOST_WAITING = 100
"""Spot checks on their way to the database. Each holds a request's text."""


class RouteStatus(Struct, frozen=True, kw_only=True):
    route: str
    spot_check_rate: float
    miss_rate: Rate | None
    precision: Rate | None
    profile: Profile | None
    stale: dict[str, str]
    """Each cause, and what is new. Like `drift`, it is as this replica has seen it."""
    stale_since: float | None
    """When the new model or prompt was first seen."""
    drift: list[str] | None
    """The tests in alarm; None until there is a baseline."""
    drift_alarms: dict[str, int]


class _Stored(Struct, frozen=True):
    """A watch as the store keeps it, so that its warnings outlast a restart."""

    seen: Seen = Seen()
    levels: Levels = ()


@dataclass
class _Watch:
    profile: Profile | None
    drift: DriftTest
    freshness: Freshness | None
    used: bool = False


class Calibrator:
    def __init__(self, review: Review, models: ModelOptions) -> None:
        self.routes: Callable[[], Sequence[Route]] = tuple
        """Gives the routes in force, which a reload replaces."""
        self._profile_store, self._models = review.profile_store, models
        self._watches: dict[str, _Watch] = {}
        self._versions: LRUCache[int, tuple[Route, str]] = LRUCache(1024)
        self._waiting: set[asyncio.Task[Any]] = set()
        self._redact = review.redact
        review.profile_store.watching = self._to_store

    def profile(self, route: Route) -> Profile | None:
        return self._profile_store.active.get(route.name)

    def scorer(self, route: Route) -> str:
        # The route is kept beside its version, so that its id cannot pass to another.
        if id(route) not in self._versions:
            self._versions[id(route)] = route, scorer_id(self._models, route.criteria)
        return self._versions[id(route)][1]

    def draws(self, route: Route) -> bool:
        """Whether a request, if it is consistent, is to be a spot check."""
        return random.random() < route.spot_check_rate

    def spot_check(self, open_case: Callable[[], Coroutine[Any, Any, Any]]) -> None:
        """No client waits for it. One that is dropped counts as a spot check left unreviewed."""
        if len(self._waiting) < _MOST_WAITING:
            task = asyncio.create_task(open_case())
            self._waiting.add(task)
            task.add_done_callback(self._waiting.discard)

    async def close(self) -> None:
        await asyncio.gather(*self._waiting, return_exceptions=True)

    def observe(self, record: Record) -> None:
        if record.base_score is not None:
            watch = self._watch(record.route)
            watch.used = True
            watch.drift.observe(record.base_score, record.refused)
            if watch.freshness:
                watch.freshness.observe(record)

    def status(self) -> list[RouteStatus]:
        return [self._status(route) for route in self.routes()]

    def _status(self, route: Route) -> RouteStatus:
        watch, rates = self._watch(route.name), self._profile_store.rates.get(route.name, Rates())
        fresh, days = watch.freshness, route.profile_max_age_days
        return RouteStatus(
            route=route.name,
            spot_check_rate=route.spot_check_rate,
            miss_rate=rates.miss_rate,
            precision=rates.precision,
            profile=watch.profile,
            stale=fresh.stale(time.time(), days, self.scorer(route)) if fresh else {},
            stale_since=fresh.since if fresh else None,
            drift=sorted(watch.drift.alarms) if watch.drift.running else None,
            drift_alarms=dict(watch.drift.raised),
        )

    def _watch(self, route: str) -> _Watch:
        """A new profile brings a new baseline, so its route's tests start again."""
        profile, old = self._profile_store.active.get(route), self._watches.get(route)
        if old and (old.profile and old.profile.id) == (profile and profile.id):
            return old
        kept = self._profile_store.watches.get(profile.id) if profile else None
        stored = msgspec.json.decode(kept or "{}", type=_Stored)
        drift = DriftTest(profile.baseline if profile else Baseline(), stored.levels)
        if old:
            drift.raised = old.drift.raised
        freshness = Freshness(profile, stored.seen) if profile else None
        self._watches[route] = _Watch(profile, drift, freshness)
        return self._watches[route]

    def _to_store(self) -> dict[str, str]:
        found = {}
        for watch in self._watches.values():
            if watch.used and watch.profile and watch.freshness:
                seen = watch.freshness.seen
                latest = {  # A client names its model and its prompt's version.
                    cause: tuple(one and self._redact(one) for one in values)
                    for cause, values in seen.latest.items()
                }
                stored = _Stored(Seen(latest, seen.began), watch.drift.levels)
                found[watch.profile.id] = msgspec.json.encode(stored).decode()
        return found
