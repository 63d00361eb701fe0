"""`reroute`: a fixed reply, or the answer of a safer model."""

import structlog

from sentinel.engine.inquiry import Inquiry
from sentinel.policy.actions import may_reroute_to
from sentinel.proxy.buffered import BufferedReply
from sentinel.sampling.sampler import Sampler
from sentinel.upstream.caching import own_body
from sentinel.upstream.call import Received, read_primary
from sentinel.upstream.client import TRANSPORT_ERRORS, TooLarge, read_all
from sentinel.wire.document import Document, WireError, encode

log = structlog.get_logger()


async def reroute(sampler: Sampler, inquiry: Inquiry, kept: BufferedReply) -> Document | None:
    """The reply to serve, or None if the other model gave no whole answer."""
    endpoint = inquiry.route.reroute
    assert endpoint
    if endpoint.reply:
        return kept.text(endpoint.reply)
    call, limit = inquiry.call.to(endpoint), sampler.limits.max_reply_bytes
    # Unstreamed, so that a failure halfway can still fall to the next action.
    body = {k: v for k, v in call.body.items() if k not in ("stream", "stream_options", "n")}
    try:
        with call.span("reroute") as span:
            response = await sampler.client.send(own_body(call.target), encode(body), span)
            async with response:
                content = await read_all(response, limit, inquiry.reserve)
        reply = await read_primary(
            call, Received(response.status, response.headers, content), limit
        )
    except (*TRANSPORT_ERRORS, TooLarge, WireError) as error:
        cause = str(error) if isinstance(error, WireError) else type(error).__name__
        log.warning("reroute_failed", id=inquiry.id, route=inquiry.route.name, cause=cause)
        return None
    inquiry.spend(reply.usage, call.model)
    assert inquiry.primary
    allowed = may_reroute_to(inquiry.route, inquiry.primary.answer, reply.answer)
    whole = response.status == 200 and reply.answer.usable
    return kept.swap(reply.document) if whole and allowed else None
