"""Pass an upstream's reply to the client as it arrives."""

from collections.abc import AsyncIterator, Mapping
from contextlib import suppress

from aiohttp import web

from sentinel.inbound.connections import finish, mark_unfinished
from sentinel.inbound.uploads import Upload
from sentinel.proxy.errors import upstream_problem
from sentinel.proxy.headers import end_to_end
from sentinel.upstream.client import TRANSPORT_ERRORS, UpstreamClient
from sentinel.upstream.offload import READ_BUFFER_BYTES
from sentinel.upstream.response import Response
from sentinel.upstream.target import Target
from sentinel.wire.dialect import Dialect

CLOSING = web.RequestKey("closing", bool)
"""Whether the request arrived during a drain, so that its client must reconnect elsewhere."""


async def relay(
    request: web.BaseRequest,
    upload: Upload,
    client: UpstreamClient,
    target: Target,
    dialect: Dialect,
) -> web.StreamResponse:
    """Stream both ways, so that an upload or a download of any size is never held in memory."""
    try:
        upstream = await client.send(
            target,
            upload.take() if upload.raw or request.can_read_body else None,
            method=request.method,
        )
    except TRANSPORT_ERRORS as error:
        return upstream_problem(error).response(dialect)

    async def chunks() -> AsyncIterator[bytes]:
        while chunk := await upstream.content.read(READ_BUFFER_BYTES):
            yield chunk
            if len(chunk) == READ_BUFFER_BYTES:
                await upload.pace(upstream)

    async with upstream:
        return await pump(request, upstream, end_to_end(upstream.headers), chunks())


async def pump(
    request: web.BaseRequest,
    upstream: Response,
    headers: Mapping[str, str],
    chunks: AsyncIterator[bytes],
) -> web.StreamResponse:
    if upstream.is_whole:
        return await send_whole(request, upstream, headers, b"".join([one async for one in chunks]))
    response = web.StreamResponse(status=upstream.status, reason=upstream.reason, headers=headers)
    return await forward(request, response, chunks)


async def send_whole(
    request: web.BaseRequest, upstream: Response, headers: Mapping[str, str], body: bytes
) -> web.Response:
    """In one write, and now, so that the record is not in the client's way."""
    whole = web.Response(status=upstream.status, reason=upstream.reason, headers=headers, body=body)
    with suppress(ConnectionError):
        await send(request, whole)
    return whole


async def forward(
    request: web.BaseRequest, response: web.StreamResponse, chunks: AsyncIterator[bytes]
) -> web.StreamResponse:
    try:
        await prepare(request, response)
        async for chunk in chunks:
            await response.write(chunk)
    except TRANSPORT_ERRORS:
        # Ending the body in good order would pass a cut reply off as a whole one.
        if request.transport:
            request.transport.close()
    return response


async def prepare(request: web.BaseRequest, response: web.StreamResponse) -> None:
    """Begin a stream, which `send` ends."""
    if request[CLOSING]:
        response.force_close()
    mark_unfinished(request)
    await response.prepare(request)


async def send(request: web.BaseRequest, response: web.StreamResponse) -> None:
    """Write all that is left of a response. Sending one twice does nothing."""
    if request[CLOSING]:
        response.force_close()
    await finish(request, response)
