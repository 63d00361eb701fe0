"""`enforce`: the client gets nothing but `live` text until the verdict's action is chosen."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial

import structlog
from aiohttp import web
from msgspec import structs

from sentinel.domain.hold import HoldState
from sentinel.domain.verdict import Action, Verdict
from sentinel.engine.check import Check, Result
from sentinel.engine.recorder import Recorder
from sentinel.inbound.uploads import Upload
from sentinel.policy.actions import in_place_of_hold, majority, may_reroute_to
from sentinel.proxy.background import Background
from sentinel.proxy.buffered import BufferedReply
from sentinel.proxy.delivery import Delivery
from sentinel.proxy.errors import Problem, blocked, upstream_problem
from sentinel.proxy.headers import CASE, verdict_headers
from sentinel.proxy.holds import Holds
from sentinel.proxy.live import LiveStream, begun, forget, goes_live
from sentinel.proxy.observe import NO_REPLY, TOO_LARGE, close
from sentinel.proxy.primary import Primary, send_primary
from sentinel.proxy.relay import forward, pump
from sentinel.proxy.verdicts import body_verdict, ending_in, relay_with_verdict, with_verdict
from sentinel.sampling.sampler import Sampler
from sentinel.upstream.caching import own_body
from sentinel.upstream.client import TRANSPORT_ERRORS
from sentinel.upstream.exchange import UpstreamError, ask
from sentinel.upstream.offload import offload
from sentinel.wire.document import Document

log = structlog.get_logger()

Settled = tuple[Action, dict[str, str]]
"""The action taken, and the headers that tell of it."""


class Enforcement:
    """One request in `enforce`."""

    def __init__(
        self,
        request: web.BaseRequest,
        upload: Upload,
        check: Check,
        recorder: Recorder,
        sampler: Sampler,
        holds: Holds,
        background: Background,
    ) -> None:
        self._request, self._check, self._recorder = request, check, recorder
        self._sampler, self._holds, self._background = sampler, holds, background
        self._call, self._limit = check.arrival.call, sampler.limits.max_reply_bytes
        self._upload, self._hold_key = upload, ""
        self._settling: asyncio.Task[Settled | HoldState] | None = None

    async def run(self) -> web.StreamResponse | HoldState:
        """A hold is the caller's to wait on, by when the request's body can be freed."""
        outcome = None
        try:
            outcome = await self._join() or await self._enforce()
            return outcome
        finally:
            if not isinstance(outcome, HoldState):
                forget(self._request)
            end = partial(close, self._check, self._recorder, self._upload.hand_over())
            if self._settling and not self._settling.done():
                self._settling.add_done_callback(lambda _: end())
            else:
                end()

    async def _join(self) -> HoldState | None:
        arrival, raw = self._check.arrival, self._upload.raw
        if "hold" not in arrival.route.actions:
            return None
        assert raw is not None
        self._hold_key = await offload(len(raw), self._holds.key, arrival, self._request, raw)
        if state := await self._holds.find(self._hold_key):
            self._recorder.withdraw()
        return state

    async def _enforce(self) -> web.StreamResponse | HoldState:
        check, arrival, live = self._check, self._check.arrival, None
        if goes_live(arrival, self._request):
            live = LiveStream(self._request, arrival, self._upload.memory)
        else:
            check.start_sampling()
        try:
            primary = await send_primary(self._sampler, check, self._upload)
            async with primary.response:
                if primary.response.status != 200:
                    check.stop_sampling()
                    live = None
                chunks, head = primary.chunks(), []
                async for chunk in chunks:
                    head.append(chunk)
                    if primary.overflowed:
                        return await self._overflow(primary, head, chunks)
                    if live:
                        await live.feed(primary, chunk)
                        if len(head) == 1:  # any sooner, and samples could delay the first token
                            check.start_sampling()
        except TRANSPORT_ERRORS as error:
            self._recorder.file(NO_REPLY, Action.PASS)
            headers = verdict_headers(arrival.id, NO_REPLY, Action.PASS)
            return await self._refuse(upstream_problem(error), headers)
        if not (taken := await primary.take()):
            return await self._overflow(primary, head, chunks)
        body = await primary.joined(head, taken)
        head.clear()
        result = await check.run(taken)
        replies = [check.primary, *(check.fanout.tally.replies if check.fanout else ())]
        buffered = BufferedReply(
            arrival.call.dialect.name,
            arrival.call.body,
            primary.response.status,
            list(primary.headers.items()),
            body,
            [reply.document for reply in replies if reply and check.primary],
        )
        action, document = Action.REROUTE, None  # the only choice that can be interrupted
        try:
            action, document = await self._choose(result, buffered)
        finally:  # once there is a verdict, its case is stored even if the client leaves
            self._settling = self._background.spawn(self._settle(result, buffered, action))
        settled = await asyncio.shield(self._settling)
        if isinstance(settled, HoldState):
            return settled
        return await self._serve(buffered, document, *settled)

    async def _overflow(
        self, primary: Primary, head: list[bytes], rest: AsyncIterator[bytes]
    ) -> web.StreamResponse:
        async def everything() -> AsyncIterator[bytes]:
            while head:
                yield head.pop(0)
            async for chunk in rest:
                yield chunk

        arrival, result = self._check.arrival, self._check.give_up(TOO_LARGE)
        [action], memory = result.plan, self._upload.memory
        self._file(result, action)
        headers = verdict_headers(arrival.id, result, action)
        if action is Action.BLOCK:
            return await self._refuse(blocked(headers), headers)
        if live := begun(self._request):
            head[:], chunks = [live.unsent(head)], everything()
            if verdict := self._verdict(headers):
                chunks = ending_in(verdict, chunks, self._call, self._limit, memory)
            return await forward(self._request, live.response, chunks)
        primary.headers.update(headers)
        chunks = everything()
        if arrival.route.verdict_in_body:
            chunks = relay_with_verdict(primary, chunks, self._call, self._limit, memory)
        return await pump(self._request, primary.response, primary.headers, chunks)

    async def _choose(
        self, result: Result, buffered: BufferedReply
    ) -> tuple[Action, Document | None]:
        """The first action that works, and the reply that it serves in the primary's place."""
        for action in result.plan:
            if action is Action.MAJORITY:
                assert result.assessment
                index = majority(self._check.arrival.route, result.answers, result.assessment)
                return action, buffered.answer(index or 0)
            if action is not Action.REROUTE:
                return action, None
            if document := await _reroute(self._sampler, self._check, buffered):
                return action, document
        raise AssertionError("a plan ends in an action that cannot fail")

    async def _settle(
        self, result: Result, buffered: BufferedReply, action: Action
    ) -> Settled | HoldState:
        arrival = self._check.arrival
        needs_case = result.judgement.verdict is Verdict.INCONSISTENT or action is Action.HOLD
        if action is Action.HOLD:
            state = await self._holds.open(
                arrival, self._recorder, result, buffered, self._hold_key, self._request
            )
            if state:
                self._recorder.file(result, action)
                return state
            action = in_place_of_hold(arrival.route)
        headers = verdict_headers(arrival.id, result, action)
        if needs_case and (case_id := await self._recorder.open_case(result, action)):
            headers[CASE] = case_id
        self._file(result, action)
        return action, headers

    def _file(self, result: Result, action: Action) -> None:
        declines = self._check.arrival.route.on_block == "reply" and bool(self._check.primary)
        in_reply = action is Action.BLOCK and (declines or bool(begun(self._request)))
        self._recorder.file(result, action, block_in_reply=in_reply)

    async def _serve(
        self,
        buffered: BufferedReply,
        document: Document | None,
        action: Action,
        headers: dict[str, str],
    ) -> web.StreamResponse:
        route, live = self._check.arrival.route, begun(self._request)
        outcome = blocked(headers) if action is Action.BLOCK else document
        client = Delivery(buffered, route.verdict_in_body, route.on_block == "reply", self._limit)
        if live:
            return await live.end(await client.events(outcome, headers, live))
        return await client.response(outcome, headers)

    async def _refuse(self, problem: Problem, headers: dict[str, str]) -> web.StreamResponse:
        """For a request that has no whole primary."""
        if live := begun(self._request):
            return await live.end(live.with_verdict(live.error(problem), self._verdict(headers)))
        response = problem.response(self._call.dialect, headers)
        if not self._check.arrival.route.verdict_in_body:
            return response
        return with_verdict(response, self._call.dialect, self._call.body, self._limit)

    def _verdict(self, headers: dict[str, str]) -> Document | None:
        return body_verdict(headers) if self._check.arrival.route.verdict_in_body else None


async def _reroute(sampler: Sampler, check: Check, buffered: BufferedReply) -> Document | None:
    """A fixed reply or a safer model's answer; None if that model gave no whole answer."""
    route = check.arrival.route
    assert route.reroute and check.primary
    if route.reroute.reply:
        return buffered.text(route.reroute.reply)
    call, limit = check.arrival.call.to(route.reroute), sampler.limits.max_reply_bytes
    # Unstreamed, so that a failure halfway can still fall to the next action.
    call = structs.replace(
        call, target=own_body(call.target), body=call.dialect.unstreamed(call.body)
    )
    try:
        answered = await ask(sampler.client, call, limit, check.reserve, call.span("reroute"))
    except UpstreamError as error:
        log.warning(
            "reroute_failed", id=check.arrival.id, route=route.name, cause=f"the upstream {error}"
        )
        return None
    reply = answered.replies[0]
    if check.fanout:
        check.fanout.tally.calls += 1
        check.fanout.tally.spend(reply.usage, call.model, route.prices)
    allowed = may_reroute_to(route, check.primary.answer, reply.answer)
    whole = answered.received.status == 200 and reply.answer.usable
    return buffered.swap(reply.document) if whole and allowed else None
