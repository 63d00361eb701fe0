"""Which requests the scorer will have time for, decided before they are sampled. It has no clock.

A request holds a `Ticket` from its admission until it has been scored, so work that is still
upstream counts before it reaches the queue. By Little's law, a route with `work` seconds of open
tickets, which spend `transit` seconds upstream and may wait `limit` for the scorer, needs

    work / (transit + limit)

workers. That is its claim. Costs and transit are measured, and the work in the queue is counted,
so a wrong estimate does not add up over time.

A request is shed if the claims exceed the workers, where no other claim counts for more than
the request's own. That shares the scorer max-min fairly: between the callers of a route, then
between routes, then between `enforce` and `observe`.

Until a route's first requests are scored, a flood of dear ones looks just like a burst of cheap
ones. So it starts slowly: what would not fit if it were dear is *deferred*, neither shed nor
sampled. A deferred ticket counts for nothing until it is readmitted.
"""

from __future__ import annotations

import math
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, field

from cachetools import LRUCache

from sentinel.models.estimates import Cost, Mean, Rate, Spread

URGENT_WEIGHT = 9
"""`enforce` gets this much of the scorer for each part that `observe` gets, if both want it all."""

# The limit on waiting, as a share of the route's timeout. As in CoDel, a burst may fill the
# queue, but a standing queue is drained: the limit falls for as long as requests are shed.
_BURST, _STANDING = 0.5, 0.1
_TOO_LATE = 0.7
"""The share of the timeout at which a request that was admitted is still shed."""
_FALL, _RISE = 0.2, 2.0
"""In seconds a second."""
_CALM_SECONDS = 2.0
_STANDING_JOBS = 4
"""With a shorter queue, a worker would often find it empty."""

_FIRST_COST = 0.005
_CAUTIOUS_COST = 0.15
"""What a slow start allows for: a little more than the default models take for paragraphs."""
_KNOWN_WEIGHT = 12.0
"""Of a mean cost that is trusted. It takes 17 requests."""
_READMIT = 0.5
"""The share of the limit that deferred requests may fill. The rest is for new arrivals."""
_USE_SECONDS, _PRESSURE_SECONDS = 2.0, 5.0
_MOST_CALLERS = 64
"""Of a route, with tickets open. Further callers share one place."""
_MOST_COSTS = 10_000


@dataclass(slots=True)
class _CallerLoad:
    own_cost: Cost
    route_cost: Cost
    queued: int = 0
    upstream: int = 0
    left_at: float = 0.0
    """The sum of the times at which those upstream left."""

    @property
    def cost(self) -> float:
        return (self.own_cost if self.own_cost.weight else self.route_cost).value

    @property
    def tickets(self) -> int:
        return self.queued + self.upstream


@dataclass(slots=True)
class _RouteLoad:
    urgent: bool
    cost: Cost = field(default_factory=lambda: Cost(_FIRST_COST))
    transit: Mean = field(default_factory=lambda: Mean(math.inf))
    spread: Spread = field(default_factory=Spread)
    use: Rate = field(default_factory=lambda: Rate(_USE_SECONDS))
    callers: dict[Hashable, _CallerLoad] = field(default_factory=dict)
    upstream: OrderedDict[Ticket, float] = field(default_factory=OrderedDict)
    limit: float = math.inf
    transit_now: float = 0.0
    """As of the last `claim`."""
    arrived_at: float = -math.inf
    shed_at: float = -math.inf
    known_at: float = math.inf
    """When its slow start ended."""

    @property
    def cautious_cost(self) -> float:
        """It falls to 0 as costs are measured."""
        return _CAUTIOUS_COST * max(0.0, 1 - self.cost.weight / _KNOWN_WEIGHT)

    @property
    def longest_transit(self) -> float:
        """A ticket that has been upstream for longer is left out, since it may never return."""
        return 3 * self.transit.value + 1

    def adjust_limit(self, timeout: float, now: float) -> None:
        elapsed = now - self.arrived_at
        shedding = max(0.0, min(elapsed, self.shed_at + _CALM_SECONDS - self.arrived_at))
        least = max(_STANDING * timeout, _STANDING_JOBS * self.cost.value)
        fallen = max(least, self.limit - _FALL * shedding)
        self.limit = min(_BURST * timeout, fallen + _RISE * (elapsed - shedding))
        self.arrived_at = now

    def claim(self, now: float, most: float = math.inf, least_cost: float = 0.0) -> float:
        """The workers that its tickets need, if no caller's work counts for more than `most`."""
        while self.upstream:
            ticket, left_at = next(iter(self.upstream.items()))
            if now - left_at < self.longest_transit:
                break
            ticket.uncount()
        work = upstream = ages = 0.0
        for caller in self.callers.values():
            cost = max(caller.cost, least_cost)
            work += min(cost * caller.tickets, most)
            upstream += cost * caller.upstream
            ages += cost * (now * caller.upstream - caller.left_at)
        # In steady traffic the mean age is from half of the transit to all of it. A burst is
        # younger, and has only its spread to reach the queue; a slowed upstream makes it older.
        age = max(0.0, ages / upstream) if upstream else 0.0
        self.transit_now = min(max(self.transit.value, age), max(2 * age, self.spread.value))
        return work / (self.transit_now + self.limit)


class Ticket:
    """An admitted request's place. It is upstream whenever it is not at the scorer."""

    def __init__(
        self, route: _RouteLoad, key: Hashable, caller: _CallerLoad, wait: float, now: float
    ) -> None:
        self.urgent = route.urgent
        self.wait = wait
        """How long its jobs should wait: the less, the further it is under its fair share."""
        self.route, self._key, self.caller = route, key, caller
        self.deferred = False
        """Its samples must not start yet."""
        self._spent = self._transit = 0.0
        self._queued = self._closed = False
        self._typical = True
        self._leave(now)

    @property
    def cost(self) -> float:
        return self.caller.cost

    def defer(self) -> None:
        self.deferred = True
        self.uncount()

    def undefer(self, now: float) -> None:
        self.deferred = False
        if not self._closed:
            self._leave(now)

    def queue(self, now: float) -> None:
        self._transit = now - self._left_at
        self.uncount()
        self._count().queued += 1
        self._queued = True

    def ran(self, seconds: float, now: float) -> None:
        """A worker has finished its job, perhaps after the request has given up."""
        self._spent += seconds
        self.route.use.add(seconds, now)
        if self._closed or not self.route.cost.weight:
            self._learn()
        if not self.route.cautious_cost:
            self.route.known_at = min(self.route.known_at, now)

    def resume(self, now: float, *, scored: bool) -> None:
        self._typical &= scored
        self.uncount()
        if not self._closed:
            self._leave(now)

    def close(self, *, typical: bool = False) -> None:
        """`typical` if the request ran its course, so that others will cost about as much."""
        if not self._closed:
            self._closed = True
            self.uncount()
            if typical and self._typical:
                self._learn()

    def uncount(self) -> None:
        route, caller = self.route, self.caller
        if self._queued:
            caller.queued -= 1
            self._queued = False
        elif route.upstream.pop(self, None) is not None:
            caller.upstream -= 1
            caller.left_at -= self._left_at
        else:
            return
        if not caller.tickets:
            del route.callers[self._key]

    def _count(self) -> _CallerLoad:
        self.caller = self.route.callers.setdefault(self._key, self.caller)
        return self.caller

    def _leave(self, now: float) -> None:
        self.route.upstream[self] = now
        self._left_at = now - self._transit  # its age goes on from its earlier waves
        self._count().upstream += 1
        self.caller.left_at += self._left_at

    def _learn(self) -> None:
        route = self.route
        route.cost.learn(self._spent)
        self.caller.own_cost.learn(self._spent)
        if self._spent and not route.transit.weight:
            route.transit.value = self._transit
        route.transit.add(min(self._transit, route.longest_transit), self._spent)
        if self._spent:
            route.spread.add(self._transit)


class LoadShedder:
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._routes: dict[tuple[str, bool], _RouteLoad] = {}
        self._costs: LRUCache[Hashable, Cost] = LRUCache(_MOST_COSTS)
        self._demand = Rate(_PRESSURE_SECONDS)

    def pressure(self, now: float) -> float:
        """The work asked for, shed requests included, over what the workers can do."""
        return self._demand.read(now) / self._workers

    def admit(
        self, name: str, key: Hashable, now: float, *, urgent: bool, timeout: float, overdue: float
    ) -> Ticket | None:
        """`overdue` is how much longer than foreseen the head of the queue has waited."""
        ticket = self.enter(name, key, now, urgent=urgent, timeout=timeout)
        route = self._routes[name, urgent]
        if ticket.wait < route.limit and ticket.wait + 2 * overdue < timeout:
            return ticket
        route.shed_at = now
        ticket.close()
        return None

    def start_slowly(self, ticket: Ticket, now: float) -> None:
        """Defer a new ticket if it fits only on the hope that its route's requests are cheap."""
        route = ticket.route
        if route.cautious_cost and not self._fits_cautiously(ticket, now, route.limit):
            ticket.defer()

    def should_wait(self, ticket: Ticket, now: float, *, since: float, timeout: float) -> bool:
        """Whether a deferred ticket, which began to wait at `since`, lacks room that may come."""
        route = ticket.route
        overloaded = route.shed_at > max(route.known_at, now - _CALM_SECONDS)
        if overloaded or now > max(route.known_at, since) + timeout:
            return False
        ticket.undefer(now)
        fits = self._fits_cautiously(ticket, now, _READMIT * route.limit)
        ticket.defer()
        return not fits

    def readmit(self, ticket: Ticket, now: float) -> bool:
        """Judge a deferred ticket like a new one."""
        route = ticket.route
        ticket.undefer(now)
        ticket.wait = self._load(route, ticket.caller, now) * route.limit
        return ticket.wait < route.limit

    def confirm(self, ticket: Ticket, now: float, *, timeout: float) -> bool:
        """A second look, for samples that start late: costs may have proved higher since."""
        return ticket.deferred or self._foreseen_wait(ticket, now) < _TOO_LATE * timeout

    def enter(
        self, name: str, key: Hashable, now: float, *, urgent: bool, timeout: float
    ) -> Ticket:
        """A ticket whatever the load, for the caller `key` of the route of this name."""
        if not (route := self._routes.get((name, urgent))):
            route = self._routes[name, urgent] = _RouteLoad(urgent)
        route.adjust_limit(timeout, now)
        if key not in route.callers and len(route.callers) >= _MOST_CALLERS:
            key = None
        if not (caller := route.callers.get(key)):
            caller = _CallerLoad(self._costs.setdefault((name, key), Cost(0.0)), route.cost)
        self._demand.add(caller.cost, now)
        return Ticket(route, key, caller, self._load(route, caller, now) * route.limit, now)

    def _fits_cautiously(self, ticket: Ticket, now: float, limit: float) -> bool:
        """A route's only ticket always does, or its cost might never be measured."""
        route = ticket.route
        alone = len(route.callers) == ticket.caller.tickets == 1
        return alone or self._foreseen_wait(ticket, now, route.cautious_cost) < limit

    def _foreseen_wait(self, ticket: Ticket, now: float, least_cost: float = 0.0) -> float:
        route = ticket.route
        load = self._load(route, ticket.caller, now, least_cost)
        # Without its own cost, or an estimate that is too high would never be corrected.
        own = max(ticket.cost, least_cost) / self._workers
        return load * (route.transit_now + route.limit) - own - route.transit_now

    def _load(
        self, route: _RouteLoad, caller: _CallerLoad, now: float, least_cost: float = 0.0
    ) -> float:
        """Of the workers, the share that has as good a right to them as this caller."""
        most = max(caller.cost, least_cost) * (caller.tickets + 1)
        own = peers = route.claim(now, most, least_cost)
        other_mode = 0.0
        for other in self._routes.values():
            if other is not route and (other.callers or now - other.arrived_at < 10 * _USE_SECONDS):
                # A route that never waits uses more than it claims.
                needs = max(other.claim(now), other.use.read(now))
                if other.urgent == route.urgent:
                    peers += min(needs, own)
                else:
                    other_mode += needs
        weight = 1 / URGENT_WEIGHT if route.urgent else URGENT_WEIGHT
        return (peers + min(other_mode, weight * peers)) / self._workers
