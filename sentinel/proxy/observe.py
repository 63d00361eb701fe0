"""`observe`: the client gets the upstream's reply as it arrives, and the check follows."""

from collections.abc import AsyncIterator

from aiohttp import web

from sentinel.domain.verdict import Action, Reason, Verdict
from sentinel.engine.check import Result, unscored
from sentinel.engine.inquiry import Engine, Inquiry
from sentinel.proxy.background import Background
from sentinel.proxy.errors import upstream_problem
from sentinel.proxy.headers import ID, VERDICT, verdict_headers
from sentinel.proxy.primary import Primary, send_primary
from sentinel.proxy.relay import pump
from sentinel.upstream.client import TRANSPORT_ERRORS

NO_REPLY = unscored(Reason.PRIMARY_FAILED, "the upstream gave no whole reply")
TOO_LARGE = unscored(Reason.BUDGET, "the reply is too large to keep")


async def observe(
    request: web.BaseRequest, raw: bytes, inquiry: Inquiry, engine: Engine, background: Background
) -> web.StreamResponse:
    """Also serves `enforce` when the request is known in advance to pass unscored."""
    primary = None
    try:
        primary = await send_primary(engine.sampler, inquiry, raw)
        async with primary.response:
            primary.headers.update(_own_headers(inquiry, _known_result(inquiry)))
            chunks = _chunks(inquiry, primary)
            return await pump(request, primary.response, primary.headers, chunks)
    except TRANSPORT_ERRORS as error:
        inquiry.file(NO_REPLY, Action.PASS)
        headers = _own_headers(inquiry, NO_REPLY)
        return upstream_problem(error).response(inquiry.call.dialect, headers)
    finally:
        if primary and inquiry.wants_primary:
            background.spawn(_conclude(inquiry, primary))
        else:
            if primary and (result := _known_result(inquiry)):
                inquiry.file(result, Action.PASS)
            inquiry.close()


def _known_result(inquiry: Inquiry) -> Result | None:
    return NO_REPLY if (inquiry.status or 0) >= 300 else inquiry.skipped


def _own_headers(inquiry: Inquiry, result: Result | None) -> dict[str, str]:
    # A client of an enforcing route acts on the verdict, even while Sentinel is switched off.
    if result and inquiry.route.enforces:
        return verdict_headers(inquiry.id, result, Action.PASS)
    return {ID: inquiry.id, VERDICT: "pending"}


async def _chunks(inquiry: Inquiry, primary: Primary) -> AsyncIterator[bytes]:
    """Samples start once the client has the first bytes: the call has been accepted by then,
    and the prompt is in the upstream's cache."""
    # A reply that is already whole is sent first; `judge` starts its samples.
    waiting = primary.response.status == 200 and not primary.response.content.is_eof()
    async for chunk in primary.chunks():
        yield chunk
        if waiting and not primary.overflowed:
            waiting = False
            inquiry.start()


async def _conclude(inquiry: Inquiry, primary: Primary) -> None:
    try:
        # SDKs hang up on seeing a stream's last event, so an unfinished body may still be whole.
        result = TOO_LARGE if primary.overflowed else await inquiry.judge(primary.take_copy())
        if not result.answers and primary.abandoned:
            return
        action = inquiry.plan(result)[0]
        if result.judgement.verdict is Verdict.INCONSISTENT:
            await inquiry.open_case(result, action, None)
        inquiry.file(result, action)
    finally:
        inquiry.close()
