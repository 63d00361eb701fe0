"""Holds: open one, find one again, and learn how it ends. `waiting` attends to the clients.

Every hold ends in an analyst's decision or, at its deadline, in the route's declared default.
"""

import asyncio
import hmac
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from sentinel.domain.case import Resolution, Status
from sentinel.domain.hold import Hold, HoldState
from sentinel.domain.verdict import Action
from sentinel.engine.check import Result
from sentinel.engine.inquiry import Engine, Inquiry
from sentinel.proxy.headers import verdict_headers
from sentinel.proxy.sealed import Held, seal, unseal
from sentinel.proxy.serving import Kept
from sentinel.review import StoreUnavailable
from sentinel.sampling.target import credential_of

Ending = asyncio.Future[Resolution | None]
"""Gives None when the hold expired."""


class Holds:
    def __init__(self, engine: Engine, count: Callable[[str, str], None]) -> None:
        self._engine = engine
        self._count = count
        self._endings: dict[str, Ending] = {}
        self._opening = 0

    def key(self, inquiry: Inquiry, headers: Mapping[str, str], raw: bytes) -> str:
        route, path = inquiry.route.name, inquiry.call.target.path
        parts = (route.encode(), path.encode(errors="surrogateescape"), raw)
        return self._engine.digest(b"hold", credential_of(headers), *parts)

    async def find(self, key: str) -> HoldState | None:
        """The hold that a retry joins. Without the database, the retry is a new request."""
        with suppress(StoreUnavailable):
            return await self._engine.review.find_hold(key)
        return None

    async def fetch(self, case_id: str, headers: Mapping[str, str]) -> HoldState | None:
        state = await self._engine.review.hold_state(case_id)
        if state and hmac.compare_digest(state.hold.owner, self._owner(headers)):
            return state
        return None

    async def open(
        self, inquiry: Inquiry, result: Result, kept: Kept, key: str, headers: Mapping[str, str]
    ) -> HoldState | None:
        """None if there is no room or no database; the caller then takes the default."""
        route = inquiry.route
        if len(self._endings) + self._opening >= self._engine.sampler.limits.max_holds:
            self._count(route.name, "overflow")
            return None
        held = Held(kept, verdict_headers(inquiry.id, result, Action.HOLD))
        hold = Hold(
            key=key,
            owner=self._owner(headers),
            deadline=time.time() + route.hold.timeout,
            default=route.hold.default,
            sealed=seal(held, self._seal_key(headers)),
        )
        self._opening += 1
        try:
            case_id = await inquiry.open_case(result, Action.HOLD, hold)
        finally:
            self._opening -= 1
        if case_id is None:
            self._count(route.name, "store_error")
            return None
        if case_id != inquiry.id:  # a twin of this request got there first
            return await self.find(key)
        state = HoldState(id=case_id, hold=hold, status=Status.OPEN)
        self.ending(state).add_done_callback(lambda ending: self._ended(route.name, ending))
        return state

    def _ended(self, route: str, ending: Ending) -> None:
        if not ending.cancelled() and not ending.exception():
            resolution = ending.result()
            self._count(route, resolution.decision.value if resolution else "expired")

    def ending(self, state: HoldState) -> Ending:
        """Shared by every client of the hold, so do not cancel it."""
        if state.status is not Status.OPEN:
            ended: Ending = asyncio.get_running_loop().create_future()
            ended.set_result(state.resolution)
            return ended
        if state.id not in self._endings:
            task = asyncio.create_task(self._engine.review.wait(state.id, state.hold.deadline))
            task.add_done_callback(lambda _: self._endings.pop(state.id))
            self._endings[state.id] = task
        return self._endings[state.id]

    def unseal(self, state: HoldState, headers: Mapping[str, str]) -> Held:
        return unseal(state.hold.sealed, self._seal_key(headers))

    async def delivered(self, case_id: str) -> None:
        """From now on the same request is a new question, not a retry."""
        await self._engine.review.mark_delivered(case_id)

    async def close(self) -> None:
        """Stop watching. The holds stay open in the database, for another replica or a restart."""
        endings = list(self._endings.values())
        for ending in endings:
            ending.cancel()
        await asyncio.gather(*endings, return_exceptions=True)

    def _owner(self, headers: Mapping[str, str]) -> str:
        return self._engine.digest(b"owner", credential_of(headers))

    def _seal_key(self, headers: Mapping[str, str]) -> bytes:
        return bytes.fromhex(self._engine.digest(b"seal", credential_of(headers)))
