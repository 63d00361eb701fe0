"""`reroute`: a fixed reply, or the answer of a safer model."""

import structlog
from msgspec import structs

from sentinel.engine.check import Check
from sentinel.policy.actions import may_reroute_to
from sentinel.proxy.buffered import BufferedReply
from sentinel.sampling.sampler import Sampler
from sentinel.upstream.caching import own_body
from sentinel.upstream.exchange import UpstreamError, ask
from sentinel.wire.document import Document

log = structlog.get_logger()


async def reroute(sampler: Sampler, check: Check, buffered: BufferedReply) -> Document | None:
    """The reply to serve, or None if the other model gave no whole answer."""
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
