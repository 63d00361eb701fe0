"""The HTTP client. It adds, follows, remembers and decodes nothing on its own."""

import asyncio
import ssl
from functools import lru_cache
from pathlib import Path
from typing import Self

import aiohttp
from aiohttp.client import IDEMPOTENT_METHODS
from aiohttp.http_exceptions import HttpProcessingError
from multidict import CIMultiDict
from yarl import URL

from sentinel.domain.errors import SentinelError
from sentinel.domain.trace import NO_SPAN, Span
from sentinel.upstream.connections import ConnectionPool
from sentinel.upstream.offload import READ_BUFFER_BYTES
from sentinel.upstream.response import MAX_HEADER_BYTES, Body, Response, respond_to
from sentinel.upstream.signing import SigningError, signed
from sentinel.upstream.target import Target

CONNECT_TIMEOUT = 10.0

TRANSPORT_ERRORS = (aiohttp.ClientError, HttpProcessingError, TimeoutError, OSError)

_AUTOMATIC_HEADERS = ("Accept", "Accept-Encoding", "Content-Type", "User-Agent")


class UpstreamClient:
    def __init__(self) -> None:
        self._loop, self._pool = asyncio.get_running_loop(), ConnectionPool()
        self._destination = lru_cache(maxsize=256)(_destination)
        self.sockets = aiohttp.ClientSession(
            connector=self._pool,
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=_AUTOMATIC_HEADERS,
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_TIMEOUT),
            max_field_size=MAX_HEADER_BYTES,
            read_bufsize=READ_BUFFER_BYTES,
            middlewares=[_no_redirect],
        )
        """For WebSockets, whose handshake has no option to stay put."""

    async def send(
        self, target: Target, body: Body, span: Span = NO_SPAN, method: str = "POST"
    ) -> Response:
        """Return once the headers are in. The timeout limits each silence, not a whole stream.

        A signature covers the body, so a target with `aws` needs it whole.
        """
        headers, url, deadline = target.headers, target.url, self._loop.time() + target.timeout
        if context := span.context():
            headers = headers.copy()
            headers.update(context)
        to, limits = self._destination(
            target.upstream, target.ca_file, target.proxy, target.timeout
        )
        resource = str(url) if to.proxy and not to.is_ssl() else url.raw_path_qs
        # The upstream may have closed a pooled connection just as the call set out.
        may_repeat = method in IDEMPOTENT_METHODS and (body is None or isinstance(body, bytes))
        try:
            if target.aws:
                assert body is None or isinstance(body, bytes)
                async with asyncio.timeout_at(deadline):
                    headers = await signed(target.aws, method, url, headers, body)
            while True:
                connection = await self._pool.connect(to, [], limits)
                sent = CIMultiDict(to.headers)
                sent.extend(headers)
                try:
                    response = await respond_to(
                        connection, method, resource, sent, body, deadline, target.timeout
                    )
                    break
                except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
                    if not may_repeat:
                        raise
                    may_repeat = False
        except BaseException as error:
            span.end(error)
            raise
        span.answered(response.status)
        return response

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.sockets.close()  # and with it the pool


def _destination(
    upstream: str, ca_file: Path | None, proxy: str | None, timeout: float
) -> tuple[aiohttp.ClientRequest, aiohttp.ClientTimeout]:
    """What the pool needs to connect. The request is never sent, but has the headers that name
    the host and, once connected, those that an outbound proxy wants."""
    request = aiohttp.ClientRequest(
        "GET",
        URL(upstream).origin(),
        skip_auto_headers=_AUTOMATIC_HEADERS,
        loop=asyncio.get_running_loop(),
        ssl=trust(ca_file),
        proxy=URL(proxy) if proxy else None,
    )
    return request, aiohttp.ClientTimeout(connect=timeout, sock_connect=CONNECT_TIMEOUT)


async def _no_redirect(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    response = await handler(request)
    if 300 <= response.status < 400:
        response.close()
        raise aiohttp.WSServerHandshakeError(request.request_info, (), status=response.status)
    return response


@lru_cache(maxsize=64)
def trust(ca_file: Path | None) -> ssl.SSLContext | bool:
    """The system's authorities, and a private one beside them."""
    if ca_file is None:
        return True
    context = ssl.create_default_context()
    try:
        context.load_verify_locations(ca_file)
    except OSError:
        raise SentinelError(f"ca_file: {ca_file} holds no readable PEM certificate") from None
    return context


def describe(error: BaseException) -> str:
    """The cause in words. aiohttp's own messages may quote a URL's query or a reply's bytes."""
    if isinstance(error, TimeoutError):
        return "did not answer in time"
    if isinstance(error, SigningError):
        return str(error)
    if isinstance(error, aiohttp.ClientSSLError):
        return "failed the TLS handshake; a private authority needs `ca_file`"
    if isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError):
        return "could not be reached through the outbound proxy"
    if isinstance(error, aiohttp.ClientConnectorError):
        return "could not be reached"
    return "broke off its reply"
