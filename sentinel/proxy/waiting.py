"""The client's side of a hold: wait for its end, keep a stream alive, or hand over the id."""

import asyncio
import math
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Self

import structlog
from aiohttp import web
from msgspec.structs import replace

from sentinel.domain.case import Decision, Resolution
from sentinel.domain.hold import HoldState
from sentinel.inbound.connections import connection_of, write
from sentinel.inbound.uploads import NoRoom, await_room
from sentinel.proxy.buffered import stream_headers
from sentinel.proxy.delivery import Delivery, Outcome
from sentinel.proxy.errors import Problem, blocked
from sentinel.proxy.headers import CASE, DECISION, WAIT, without_body
from sentinel.proxy.holds import Holds
from sentinel.proxy.live import begun, forget
from sentinel.proxy.relay import prepare, send
from sentinel.proxy.sealed import PACKING, HeldReply, decrypt, seal, unpack
from sentinel.review.errors import StoreUnavailable
from sentinel.sampling.limits import SMALL_BYTES, Lease
from sentinel.upstream.offload import offload, weighed
from sentinel.wire import error_dialect

log = structlog.get_logger()

HOLDS_PATH = "/_sentinel/holds/"

# Well under the 60 s idle timeout of the usual load balancers.
KEEP_ALIVE_SECONDS = 5.0
_KEPT_WHOLE_BYTES = 2048
_WAITER_BYTES = 8 * 1024
"""Its tasks and its request's headers."""
_REPLACED_BY_NOTHING = Resolution(Decision.REPLACE)
"""All that the decision log says of a replacement whose case has been deleted."""

BAD_WAIT = Problem(400, "sentinel_bad_header", f"{WAIT} should be a number of seconds, 0 or more.")
_NO_HOLD = Problem(404, "sentinel_not_found", "This credential has no hold with that id.")
_NO_STORE = Problem(503, "sentinel_unavailable", "Sentinel cannot reach its database. Try again.")
_STOPPING = Problem(
    503, "sentinel_unavailable", "Sentinel is stopping. Send the request again to rejoin its hold."
)
_NOT_FETCHED = Problem(
    503,
    "sentinel_unavailable",
    "The hold is decided, but its reply could not be fetched. Send the request again to get it.",
)
_DELETED = Problem(
    503,
    "sentinel_unavailable",
    "The hold was decided, but its case was deleted with the answer. Send the request again.",
)
_ENDED: dict[str | None, str] = {
    "deadline": " No analyst decided in time.",
    "switch": " An operator switched Sentinel off, and chose the route's default.",
    "deleted": " Its case was deleted before a decision, so the route's default applies.",
}


def patience_of(request: web.BaseRequest) -> float | None:
    """How long the client will wait for an analyst, if it says. Raises ValueError."""
    if WAIT not in request.headers:
        return None
    seconds = float(request.headers[WAIT])
    if not 0 <= seconds < math.inf:
        raise ValueError(seconds)
    return seconds


async def collect(request: web.BaseRequest, holds: Holds, limit: int) -> web.StreamResponse:
    case_id = request.path.removeprefix(HOLDS_PATH)
    shape = error_dialect(request.path, request.headers)
    try:
        state = await holds.fetch(case_id, request) if case_id.isalnum() else None
    except StoreUnavailable:
        return _NO_STORE.response(shape)
    if state is None:
        return _NO_HOLD.response(shape)
    with Waiter(request, holds, state, limit) as waiter:
        del state
        return await waiter.attend(patience_of(request) or 0.0)


class Waiter:
    """One client of a hold.

    While it waits it keeps a small reply sealed. Of a larger one it keeps only what the route's
    default needs, which must work without the database, and fetches the rest after a decision.
    """

    def __init__(
        self, request: web.BaseRequest, holds: Holds, state: HoldState, limit: int
    ) -> None:
        self._request, self._holds, self._state, self._limit = request, holds, state, limit
        self._connection, self._ending = connection_of(request), holds.ending(state)
        self._memory = Lease(self._connection.peers.memory, urgent=True)
        self._whole = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._memory.close()
        forget(self._request)

    async def attend(self, patience: float | None) -> web.StreamResponse:
        response = await self._attend(patience)
        ended = self._ending.done() and not self._ending.cancelled() and response.status != 202
        decision = _decided(self._ending.result())[DECISION] if ended else None
        log.info("hold_reply", id=self._state.id, status=response.status, decision=decision)
        return response

    async def _attend(self, patience: float | None) -> web.StreamResponse:
        ending = self._ending
        with self._holds.connected(self._state), self._connection.without_primary():
            stream = await self._settle_in(patience)
            if stream:
                return await self._attend_stream(*stream)
            await asyncio.wait([ending], timeout=patience)
        ended = ending.done()
        held, problem = await self._reply()
        client, headers = self._delivery(held), held.headers | {CASE: self._state.id}
        if not ended:
            return client.with_verdict(_still_open(self._state, headers))
        if problem:
            return problem.response(held.buffered.dialect, headers | {"x-should-retry": "true"})
        outcome = await _outcome(self._holds, held, self._state, ending.result())
        response = await client.response(outcome, headers | _decided(ending.result()))
        await send(self._request, response)
        self._holds.delivered(self._state.id)
        return response

    async def _attend_stream(
        self, response: web.StreamResponse, keep_alive: bytes
    ) -> web.StreamResponse:
        ending, live = self._ending, begun(self._request)
        with suppress(ConnectionError):
            await prepare(self._request, response)
            while not ending.done():
                await response.write(keep_alive)
                await asyncio.wait([ending], timeout=KEEP_ALIVE_SECONDS)
            held, problem = await self._reply()
            client = self._delivery(held)
            if problem:
                await response.write(client.error(problem, live))
                return response
            outcome = await _outcome(self._holds, held, self._state, ending.result())
            events = await client.events(outcome, held.headers | _decided(ending.result()), live)
            await write(self._request, response, events)
            if not client.comes_back:
                self._holds.delivered(self._state.id)
        return response

    async def _settle_in(self, patience: float | None) -> tuple[web.StreamResponse, bytes] | None:
        """Let go of all that the wait does not need. Gives a stream's response and keep-alive."""
        state, live = self._state, begun(self._request)
        held = await self._unseal(state.hold.sealed, patient=not live)
        buffered, size = held.buffered, len(state.hold.sealed)
        if size > _KEPT_WHOLE_BYTES and not self._ending.done():
            least = held.for_default(passes=state.hold.default == "pass")
            key = self._holds.seal_key(self._request)
            sealed = await offload(least.buffered.likely_size, seal, least, key)
            self._state = replace(state, hold=replace(state.hold, sealed=sealed))
            self._whole, size = False, len(sealed)
        self._memory.close()
        self._memory.charge(_WAITER_BYTES + size + (live.trim(buffered.request) if live else 0))
        if patience is not None or not buffered.streamed:
            return None
        if live:
            return live.response, buffered.framing.keep_alive
        response = web.StreamResponse(headers=without_body(dict(buffered.headers)))
        response.headers.update(held.headers | {CASE: state.id} | stream_headers(buffered.framing))
        return response, buffered.framing.keep_alive

    async def _reply(self) -> tuple[HeldReply, Problem | None]:
        """As much of the held reply as the hold's end needs, or why the client must ask again."""
        ending, problem = self._ending, None
        if ending.cancelled():
            problem = _STOPPING
        elif ending.done() and ending.result() == _REPLACED_BY_NOTHING:
            problem = _DELETED
        elif ending.done() and not self._has_answer(ending.result()):
            deadline = time.monotonic() + self._connection.peers.limits().client_timeout
            try:
                async with self._holds.fetching:
                    if state := await self._holds.fetch_by(deadline, self._state.id, self._request):
                        return await self._unseal(state.hold.sealed), None
                problem = _DELETED
            except (StoreUnavailable, NoRoom):
                problem = _NOT_FETCHED
        return await self._unseal(self._state.hold.sealed, patient=False), problem

    def _has_answer(self, resolution: Resolution | None) -> bool:
        """Whether what has been kept is enough for this end."""
        if self._whole or resolution is None or resolution.decision is Decision.REJECT:
            return True
        return resolution.decision is Decision.APPROVE and self._state.hold.default == "pass"

    async def _unseal(self, sealed: bytes, *, patient: bool = True) -> HeldReply:
        """Raises `NoRoom` if `patient`."""
        self._memory.charge(len(sealed))
        key = self._holds.seal_key(self._request)
        packed = await offload(len(sealed), decrypt, sealed, key)
        weight = await weighed(packed, PACKING, sys.maxsize, sys.maxsize)
        size = weight.memory + weight.size
        if patient and size > SMALL_BYTES:
            await await_room(self._connection.peers, size, self._memory)
        self._memory.charge(size)
        return await offload(weight.size, unpack, packed)

    def _delivery(self, held: HeldReply) -> Delivery:
        return Delivery(held.buffered, held.verdict_in_body, held.declines, self._limit)


def _decided(resolution: Resolution | None) -> dict[str, str]:
    return {DECISION: resolution.decision.value if resolution else "expired"}


async def _outcome(
    holds: Holds, held: HeldReply, state: HoldState, resolution: Resolution | None
) -> Outcome:
    if resolution is None:
        if state.hold.default == "pass":
            return None
        return blocked(held.headers, _ENDED.get(await holds.expiry(state), " Its review ended."))
    if resolution.decision is Decision.REJECT:
        return blocked(held.headers, " An analyst rejected it.", resolution.agent_note or "")
    if resolution.decision is Decision.APPROVE:
        return None
    if resolution.tool_calls:
        return held.buffered.calls(resolution.tool_calls, resolution.answer or 0)
    if resolution.content is not None:
        return held.buffered.text(resolution.content)
    return held.buffered.answer(resolution.answer or 0)


def _still_open(state: HoldState, headers: dict[str, str]) -> web.Response:
    location = HOLDS_PATH + state.id
    deadline = datetime.fromtimestamp(state.hold.deadline, UTC).isoformat(timespec="seconds")
    return web.json_response(
        {"id": state.id, "status": "open", "deadline": deadline, "result": location},
        status=202,
        headers=headers | {"location": location, "cache-control": "no-store"},
    )
