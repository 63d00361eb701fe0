"""`observe`: the client gets the upstream's reply as it arrives, and the check follows."""

from collections.abc import AsyncIterator

from aiohttp import web

from sentinel.domain.verdict import Action, Reason
from sentinel.engine.check import Check, Result, Skip, unscored
from sentinel.engine.recorder import Recorder
from sentinel.inbound.uploads import Upload
from sentinel.proxy.background import Background
from sentinel.proxy.errors import upstream_problem
from sentinel.proxy.headers import ID, VERDICT, verdict_headers
from sentinel.proxy.primary import Primary, send_primary
from sentinel.proxy.relay import pump, send_whole
from sentinel.proxy.verdicts import relay_with_verdict, with_verdict
from sentinel.sampling.limits import SMALL_BYTES, Lease
from sentinel.sampling.sampler import Sampler
from sentinel.upstream.client import TRANSPORT_ERRORS
from sentinel.upstream.offload import discard

NO_REPLY = unscored(Skip(Reason.PRIMARY_FAILED, "the upstream gave no whole reply"))
TOO_LARGE = Skip(Reason.BUDGET, "the reply is too large to keep")

_TOKEN_BYTES = 2048
"""What a token's logprobs take in a parsed reply."""


async def observe(
    request: web.BaseRequest,
    upload: Upload,
    check: Check,
    recorder: Recorder,
    sampler: Sampler,
    background: Background,
) -> web.StreamResponse:
    """Also serves `enforce` when the request is known in advance to pass unscored."""
    primary = known = None
    writes_verdict, limit = check.arrival.route.writes_verdict, sampler.limits.max_reply_bytes
    call = check.arrival.call
    try:
        primary = await send_primary(sampler, check, upload)
        async with primary.response:
            skip = check.admission.skip
            known = NO_REPLY if primary.response.status >= 300 else unscored(skip) if skip else None
            primary.headers.update(_own_headers(check, known))
            # A reply that is already whole is sent first; `Check.run` starts its samples.
            if not writes_verdict and (body := primary.whole()) is not None:
                return await send_whole(request, primary.response, primary.headers, body)
            sampling = primary.response.status == 200 and not (known or primary.response.is_whole)
            chunks = _starting_samples(check, primary) if sampling else primary.chunks()
            if writes_verdict:
                chunks = relay_with_verdict(primary, chunks, call, limit, upload.memory)
            return await pump(request, primary.response, primary.headers, chunks)
    except TRANSPORT_ERRORS as error:
        recorder.file(NO_REPLY, Action.PASS)
        response = upstream_problem(error).response(call.dialect, _own_headers(check, NO_REPLY))
        return (
            with_verdict(response, call.dialect, call.body, limit) if writes_verdict else response
        )
    finally:
        if primary and check.admission.reads_primary:
            background.spawn(_conclude(check, recorder, primary, upload.hand_over()))
        else:
            if known:
                recorder.file(known, Action.PASS)
            close(check, recorder, upload.memory)


def _own_headers(check: Check, result: Result | None) -> dict[str, str]:
    # A client of an enforcing route acts on the verdict, even while Sentinel is switched off.
    if result and check.arrival.route.enforces:
        return verdict_headers(check.arrival.id, result, Action.PASS)
    return {ID: check.arrival.id, VERDICT: "pending"}


async def _starting_samples(check: Check, primary: Primary) -> AsyncIterator[bytes]:
    """Samples start once the client has the first bytes: the call has been accepted by then,
    and the prompt is in the upstream's cache."""
    waiting = True
    async for chunk in primary.chunks():
        yield chunk
        if waiting and not primary.overflowed:
            waiting = False
            check.start_sampling()


async def _conclude(check: Check, recorder: Recorder, primary: Primary, memory: Lease) -> None:
    try:
        # SDKs hang up on seeing a stream's last event, so an unfinished body may still be whole.
        taken = await primary.take()
        result = await check.run(taken) if taken else check.give_up(TOO_LARGE)
        if result.answers or not primary.abandoned:
            await recorder.watch(result)
    finally:
        close(check, recorder, memory)


def close(check: Check, recorder: Recorder, memory: Lease) -> None:
    """`memory` is what the request's body takes."""
    if check.fanout or memory.held > SMALL_BYTES:
        replies = [check.primary, *(check.fanout.tally.replies if check.fanout else ())]
        tokens = [reply.answer.tokens for reply in replies if reply]
        parsed = [*check.arrival.call.parsed, *(reply.document for reply in replies if reply)]
        discard(memory.held + sum(map(len, tokens)) * _TOKEN_BYTES, [*parsed, *tokens])
    recorder.close()
    memory.close()
