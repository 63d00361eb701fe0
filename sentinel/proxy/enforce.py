"""`enforce`: the client gets nothing until the verdict is in and its action is chosen."""

import asyncio
from collections.abc import AsyncIterator

from aiohttp import web

from sentinel.domain.hold import HoldState
from sentinel.domain.verdict import Action, Verdict
from sentinel.engine.check import Result
from sentinel.engine.inquiry import Engine, Inquiry
from sentinel.policy.actions import in_place_of_hold, majority
from sentinel.proxy.background import Background
from sentinel.proxy.buffered import BufferedReply
from sentinel.proxy.errors import blocked, upstream_problem
from sentinel.proxy.headers import CASE, verdict_headers
from sentinel.proxy.holds import Holds
from sentinel.proxy.observe import NO_REPLY, TOO_LARGE
from sentinel.proxy.primary import Primary, send_primary
from sentinel.proxy.relay import pump
from sentinel.proxy.reroute import reroute
from sentinel.upstream.client import TRANSPORT_ERRORS
from sentinel.wire.document import Document


class Enforcement:
    """One request in `enforce`."""

    def __init__(
        self,
        request: web.BaseRequest,
        inquiry: Inquiry,
        engine: Engine,
        holds: Holds,
        background: Background,
    ) -> None:
        self._request, self._inquiry, self._engine = request, inquiry, engine
        self._holds, self._background = holds, background
        self._hold_key = ""
        self._settling: asyncio.Task[web.Response | HoldState] | None = None

    async def run(self, raw: bytes) -> web.StreamResponse | HoldState:
        """A hold is the caller's to wait on, by when the request's body can be freed."""
        inquiry = self._inquiry
        try:
            return await self._join(raw) or await self._decide(raw)
        finally:
            if self._settling and not self._settling.done():
                self._settling.add_done_callback(lambda _: inquiry.close())
            else:
                inquiry.close()

    async def _join(self, raw: bytes) -> HoldState | None:
        if "hold" not in self._inquiry.route.actions:
            return None
        self._hold_key = self._holds.key(self._inquiry, self._request, raw)
        if state := await self._holds.find(self._hold_key):
            self._inquiry.withdraw()
        return state

    async def _decide(self, raw: bytes) -> web.StreamResponse | HoldState:
        inquiry = self._inquiry
        inquiry.start()
        try:
            primary = await send_primary(self._engine.sampler, inquiry, raw)
            async with primary.response:
                if primary.response.status != 200:
                    inquiry.stop_sampling()
                chunks, buffered = primary.chunks(), []
                async for chunk in chunks:
                    buffered.append(chunk)
                    if primary.overflowed:
                        return await self._overflow(primary, buffered, chunks)
        except TRANSPORT_ERRORS as error:
            inquiry.file(NO_REPLY, Action.PASS)
            headers = verdict_headers(inquiry.id, NO_REPLY, Action.PASS)
            return upstream_problem(error).response(inquiry.call.dialect, headers)
        result = await inquiry.judge(primary.take_copy())
        kept = BufferedReply(
            inquiry.call.dialect.NAME,
            inquiry.call.body,
            primary.response.status,
            list(primary.headers.items()),
            b"".join(buffered),
            [reply.document for reply in inquiry.replies],
        )
        action, document = Action.REROUTE, None  # the only choice that can be interrupted
        try:
            action, document = await self._choose(result, kept)
        finally:  # once there is a verdict, its case is stored even if the client leaves
            self._settling = self._background.spawn(self._settle(result, kept, action, document))
        return await asyncio.shield(self._settling)

    async def _overflow(
        self, primary: Primary, buffered: list[bytes], rest: AsyncIterator[bytes]
    ) -> web.StreamResponse:
        async def everything() -> AsyncIterator[bytes]:
            while buffered:
                yield buffered.pop(0)
            async for chunk in rest:
                yield chunk

        inquiry = self._inquiry
        [action] = inquiry.plan(TOO_LARGE)
        inquiry.file(TOO_LARGE, action)
        headers = verdict_headers(inquiry.id, TOO_LARGE, action)
        if action is Action.BLOCK:
            return blocked(headers).response(inquiry.call.dialect, headers)
        primary.headers.update(headers)
        return await pump(self._request, primary.response, primary.headers, everything())

    async def _choose(self, result: Result, kept: BufferedReply) -> tuple[Action, Document | None]:
        """The first action that works, and the reply that it serves in the primary's place."""
        for action in self._inquiry.plan(result):
            if action is Action.MAJORITY:
                assert result.assessment
                index = majority(self._inquiry.route, result.answers, result.assessment)
                return action, kept.answer(index or 0)
            if action is not Action.REROUTE:
                return action, None
            if document := await reroute(self._engine.sampler, self._inquiry, kept):
                return action, document
        raise AssertionError("a plan ends in an action that cannot fail")

    async def _settle(
        self, result: Result, kept: BufferedReply, action: Action, document: Document | None
    ) -> web.Response | HoldState:
        inquiry = self._inquiry
        needs_case = result.judgement.verdict is Verdict.INCONSISTENT or action is Action.HOLD
        if action is Action.HOLD:
            state = await self._holds.open(inquiry, result, kept, self._hold_key, self._request)
            if state:
                inquiry.file(result, action)
                return state
            action = in_place_of_hold(inquiry.route)
        headers = verdict_headers(inquiry.id, result, action)
        if needs_case and (case_id := await inquiry.open_case(result, action, None)):
            headers[CASE] = case_id
        inquiry.file(result, action)
        if action is Action.BLOCK:
            return blocked(headers).response(kept.dialect, headers)
        return kept.response(document, headers)
