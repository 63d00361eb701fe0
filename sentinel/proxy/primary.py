"""The client's own call. It goes out untouched, unless the route needs more of its reply."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping

from msgspec import structs
from multidict import CIMultiDict

from sentinel.domain.trace import Span
from sentinel.engine.check import Check
from sentinel.engine.stream import StreamReading
from sentinel.inbound.uploads import Upload
from sentinel.proxy.headers import end_to_end, without_body
from sentinel.sampling.limits import SMALL_BYTES
from sentinel.sampling.sampler import Sampler
from sentinel.upstream.call import Call, Received
from sentinel.upstream.capabilities import Feature, suspect
from sentinel.upstream.client import TRANSPORT_ERRORS
from sentinel.upstream.offload import READ_BUFFER_BYTES, offload
from sentinel.upstream.response import Response
from sentinel.wire.document import Document
from sentinel.wire.stripping import LogprobStripper

_READ_HERE_BYTES = 4096
"""Of a stream that is parsed as it passes. Another request needs a dozen turns of the loop."""
_PAUSE_SECONDS = 0.001
"""After each such step, since the loop accepts only one new connection a turn."""


class Primary:
    """The upstream's reply, which the check gets too for as long as the limits allow.

    A stream is read while it arrives. Of any other reply a copy is kept, and read at its end.
    """

    def __init__(
        self,
        check: Check,
        response: Response,
        span: Span,
        limit: int,
        upload: Upload,
        *,
        strip: bool,
    ) -> None:
        self.response = response
        self.headers = end_to_end(response.headers)
        self._ended = self._too_large = False
        self._check, self._span, self._limit, self._upload = check, span, limit, upload
        self._copy: list[bytes] | None = None
        self._stream: StreamReading | None = None
        if check.admission.reads_primary:
            if _is_arriving_stream(check.arrival.call, response):
                self._stream = check.read_stream(
                    response.headers.get("content-encoding", ""), limit
                )
            else:
                self._copy = []
        self._size, self._memory = 0, upload.memory
        self._stripper = None
        if strip and response.status == 200 and "content-encoding" not in self.headers:
            call = check.arrival.call
            self._stripper = LogprobStripper(call.dialect, call.body, limit)
            self.headers.popall("content-length", None)
        check.hear(response.status, response.headers)

    @property
    def compressed(self) -> bool:
        return self.headers.get("content-encoding", "identity").lower() != "identity"

    @property
    def overflowed(self) -> bool:
        return self._too_large or bool(self._stream and self._stream.overflowed)

    @property
    def abandoned(self) -> bool:
        """Whether reading stopped early through no fault of the upstream's."""
        return not self._ended and not self.overflowed

    def whole(self) -> bytes | None:
        """In place of `chunks`, for a reply that has all come and goes on as it is."""
        if self._stripper or not self.response.is_whole:
            return None
        self._keep(body := self.response.content.read_nowait())
        self._span.end()
        self._ended = True
        return body

    async def chunks(self) -> AsyncIterator[bytes]:
        """What the client is to get, in chunks that are small enough to read on the loop."""
        content, route = self.response.content, self._check.arrival.route
        read_here = self._stripper or route.verdict_in_body or route.stream == "live"
        step = _READ_HERE_BYTES if read_here else READ_BUFFER_BYTES
        try:
            with self._span:
                while chunk := await content.read(step):
                    self._keep(chunk)
                    yield self._strip(chunk) if self._stripper else chunk
                    if len(chunk) == step:
                        await self._upload.pace(self.response)
                        if read_here and self.response.content_type != "application/json":
                            await asyncio.sleep(_PAUSE_SECONDS)
        except TRANSPORT_ERRORS:
            self._ended = True
            raise
        self._ended = True
        if self._stripper:
            yield await offload(self._size, self._stripper.close)

    def _strip(self, chunk: bytes) -> bytes:
        assert self._stripper
        self._memory.charge(len(chunk))  # it may be kept back, and is then parsed and written
        if stripped := self._stripper.feed(chunk):
            self._memory.give(len(chunk))
        return stripped

    def _keep(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if not (self._stream or self._copy is not None) or self.overflowed:
            return
        # In `enforce` the caller keeps a stream's bytes, to serve them unaltered.
        kept = not self._stream or self._check.admission.enforcing
        if self._size > self._limit or (kept and not self._reserve(len(chunk), self._size)):
            self._copy, self._too_large = None, True
            self._check.stop_sampling()
            if self._stream:
                self._stream.close()
        elif self._stream:
            self._stream.feed(chunk)
        elif self._copy is not None:
            self._copy.append(chunk)

    def _reserve(self, size: int, total: int) -> bool:
        """A small reply is always kept, or a full budget would block what should be held."""
        if total > SMALL_BYTES:
            return self._check.reserve(size)
        self._memory.charge(size)
        return True

    async def take(self) -> Received | StreamReading | None:
        """What the check needs of the reply. None if it is too large to keep, or to parse."""
        if self._stream:
            await self._stream.catch_up()
            return None if self.overflowed else self._stream
        if self._copy is None:
            return None
        body, self._copy = await offload(self._size, b"".join, self._copy), None
        received = Received(self.response.status, self.response.headers, body)
        weight = await received.weight(self._limit)
        self._too_large = not self._reserve(weight, weight)
        return None if self._too_large else received

    async def joined(self, chunks: list[bytes], taken: Received | StreamReading) -> bytes:
        """All that `chunks` gave, without a second copy where the check has the same bytes."""
        if isinstance(taken, Received) and not self._stripper:
            return taken.body
        return await offload(self._size, b"".join, chunks)


def _is_arriving_stream(call: Call, response: Response) -> bool:
    """One that is all here goes to the client in one write, and must not be read before it."""
    return (
        not response.content.is_eof()
        and response.status == 200
        and call.dialect.is_streamed(call.body)
    )


async def send_primary(sampler: Sampler, check: Check, upload: Upload) -> Primary:
    call, limit = check.arrival.call, sampler.limits.max_reply_bytes
    failed = None
    if body := _with_logprobs(sampler, check):
        target = structs.replace(call.target, headers=_plain(call.target.headers))
        span = call.span("primary")
        response = await sampler.client.send(
            *await structs.replace(call, target=target, body=body).encoded(), span
        )
        if not suspect(response.status, b"", [Feature.LOGPROBS]):
            upload.sent()
            return Primary(check, response, span, limit, upload, strip=True)
        failed = response.status
        response.close()
        span.end()
    span, target = call.span("primary"), call.target
    route = check.arrival.route
    # Such a reply is read as it passes.
    if route.writes_verdict or (route.streams_live and call.dialect.is_streamed(call.body)):
        headers = CIMultiDict(target.headers)
        headers["accept-encoding"] = "identity"
        target = structs.replace(target, headers=headers)
    response = await sampler.client.send(target, upload.take(), span)
    upload.sent()
    if failed and response.status == 200:
        sampler.capabilities(call).refused(Feature.LOGPROBS, time.monotonic(), certain=failed < 500)
    return Primary(check, response, span, limit, upload, strip=False)


def _with_logprobs(sampler: Sampler, check: Check) -> Document | None:
    call = check.arrival.call
    wanted = (
        check.arrival.route.primary_logprobs
        and not check.admission.skip
        and Feature.LOGPROBS in call.dialect.features
        and Feature.LOGPROBS in sampler.capabilities(call).usable(time.monotonic())
        # A refusal of logprobs is followed by the untouched call, which would be a repeat.
        and not call.request.unsafe_to_repeat
    )
    return call.dialect.ask_logprobs(call.body) if wanted else None


def _plain(headers: Mapping[str, str]) -> CIMultiDict[str]:
    plain = without_body(headers)
    plain.update({"content-type": "application/json", "accept-encoding": "identity"})
    return plain
