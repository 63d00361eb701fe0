"""One HTTP request on a pooled connection, and its response.

aiohttp opens the connection, writes the head and parses the reply. Its `ClientSession` is left
out: with its cookies, redirects, payloads and a task for each body, it would make a relayed
request about 40% dearer.
"""

import asyncio
from collections.abc import AsyncIterator
from typing import Self

import aiohttp
from aiohttp.connector import Connection
from aiohttp.http import RawResponseMessage, StreamWriter
from multidict import CIMultiDict

from sentinel.upstream.connections import UpstreamConnection
from sentinel.upstream.offload import READ_BUFFER_BYTES, SLICE_BYTES, in_slices

Body = bytes | AsyncIterator[bytes] | None

MAX_HEADER_BYTES = 64 * 1024


class Response:
    """Close it, or use it as a context. Once all of it has come, its connection serves others."""

    __slots__ = ("_upload", "connection", "content", "headers", "reason", "status")

    def __init__(
        self,
        connection: Connection,
        head: RawResponseMessage,
        content: aiohttp.StreamReader,
        upload: asyncio.Task[None] | None,
    ) -> None:
        self.status, self.reason, self.headers = head.code, head.reason, head.headers
        self.content, self._upload = content, upload
        self.connection: Connection | None = connection
        content.on_eof(self.close)

    @property
    def is_whole(self) -> bool:
        """Whether all of it has come."""
        return self.content.is_eof() and not self.content.exception()

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    def close(self) -> None:
        if connection := self.connection:
            self.connection = None
            if not (self.content.is_eof() or self.content.exception()):
                self.content.set_exception(aiohttp.ClientConnectionError("the call was closed"))
            if self._upload and self._upload.cancel():  # the upstream answered before its end
                connection.close()
            else:  # the pool closes one whose reply is unfinished
                connection.release()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()


async def respond_to(
    connection: Connection,
    method: str,
    resource: str,
    headers: CIMultiDict[str],
    body: Body,
    deadline: float,
    silence: float,
) -> Response:
    """The response's head is due by `deadline`, and each later part within `silence` seconds.

    This adds the body's length to `headers`, and closes the connection if it fails.
    """
    protocol, upload = connection.protocol, None
    assert isinstance(protocol, UpstreamConnection)
    try:
        protocol.set_response_params(
            skip_payload=method == "HEAD",
            read_until_eof=True,
            auto_decompress=False,
            read_timeout=silence,
            read_bufsize=READ_BUFFER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
        )
        protocol.expect_head(deadline)
        writer = StreamWriter(protocol, protocol._loop)
        if isinstance(body, bytes):
            headers["Content-Length"] = str(len(body))
            body = in_slices(body) if len(body) > SLICE_BYTES else body
        elif body is None:
            body = b""
            if method not in aiohttp.ClientRequest.GET_METHODS:
                headers["Content-Length"] = "0"
        elif "content-length" not in headers:
            headers["Transfer-Encoding"] = "chunked"
            writer.enable_chunking()
        await writer.write_headers(f"{method} {resource} HTTP/1.1", headers)
        if isinstance(body, bytes):
            await writer.write(body, drain=False)
        else:  # beside the reading, since an upstream may refuse a body without taking it
            upload = asyncio.create_task(_upload(protocol, writer, body))
        head, content = await protocol.read()
        while 100 <= head.code < 200 and head.code != 101:
            head, content = await protocol.read()
        protocol.head_arrived(whole=content.is_eof())
    except BaseException:
        if upload:
            upload.cancel()
        connection.close()
        raise
    return Response(connection, head, content, upload)


async def _upload(
    protocol: UpstreamConnection, writer: StreamWriter, body: AsyncIterator[bytes]
) -> None:
    try:
        async for part in body:
            await writer.write(part)
        await writer.write_eof()
    except Exception as error:  # this also keeps the connection out of the pool
        protocol.set_exception(aiohttp.ClientConnectionError("the body was not sent"), error)
