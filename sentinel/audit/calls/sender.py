"""The calls to one endpoint: retry what may pass, adapt to what it refuses, know when to stop."""

import asyncio
import random
import time
from collections.abc import Callable

from sentinel.audit.calls.endpoints import Endpoint
from sentinel.audit.calls.lane import Lane
from sentinel.audit.trial import CallFailed
from sentinel.sampling.call import Call, Received, read_primary
from sentinel.sampling.probe import cause_of
from sentinel.sampling.quota import MAX_BACKOFF, retry_after
from sentinel.sampling.replay import from_cache
from sentinel.sampling.support import Feature, named_in
from sentinel.sampling.upstream import TRANSPORT_ERRORS, Client, TooLarge, describe, read_all
from sentinel.wire import chat
from sentinel.wire.dialect import Reply
from sentinel.wire.document import Document, WireError, encode

MAX_REPLY_BYTES = 8 * 1024 * 1024
ATTEMPTS = 3
MAX_PAUSES = 10
"""For 429s, with no answer between them."""
GIVE_UP_AFTER = 20
"""Failed calls in a row. Where none has ever been answered, a wrong key or name needs only one."""

_FIRST_WAIT = 0.25
_ADVICE = {
    401: ". Check the key: SENTINEL_API_KEY, or OPENAI_API_KEY",
    404: ". Check the model's name, and the URL's /v1",
}


class _Failure(Exception):
    def __init__(self, message: str, status: int = 0, *, passing: bool) -> None:
        super().__init__(message)
        self.status, self.passing = status, passing


class Sender:
    def __init__(
        self, client: Client, endpoint: Endpoint, lane: Lane, stopping: Callable[[], bool]
    ) -> None:
        self._client, self._endpoint, self._lane, self._stopping = client, endpoint, lane, stopping
        self._answered = False
        self._failures = 0
        self._limit_key = "max_tokens"
        self.refused: set[Feature] = set()
        self.cached = 0
        self.in_flight = 0
        self.gave_up: str | None = None

    async def send(self, body: Document) -> Reply:
        """A 429 is the upstream's state and not this call's fault, so it uses up no attempt."""
        failures = 0
        while True:
            try:
                reply = await self._attempt(body)
            except _Failure as failure:
                failures += failure.status != 429
                if not failure.passing or failures == ATTEMPTS:
                    raise self._failed(failure) from None
                if failure.status != 429:
                    await asyncio.sleep(_FIRST_WAIT * 4 ** (failures - 1) * random.uniform(1, 2))
            else:
                self._answered, self._failures = True, 0
                return reply

    def _failed(self, failure: _Failure) -> CallFailed:
        message = f"the upstream {failure}{_ADVICE.get(failure.status, '')}"
        # A refusal of one request, such as one that is too long, says nothing of the next.
        self._failures += not self._answered or failure.status not in (400, 413, 422)
        hopeless = failure.status == 429 or (failure.status in _ADVICE and not self._answered)
        if hopeless or self._failures >= GIVE_UP_AFTER:
            self.gave_up = self.gave_up or message
        return CallFailed(message)

    async def _attempt(self, body: Document) -> Reply:
        reply = None
        while reply is None:
            async with self._lane.slot():
                if self._stopping():
                    await asyncio.Future()  # cancelled once the calls in flight have landed
                if self.gave_up:
                    raise CallFailed(f"not asked, because {self.gave_up}")
                self.in_flight += 1
                try:
                    reply = await self._exchange(self._adapted(body))
                finally:
                    self.in_flight -= 1
        return reply

    async def _exchange(self, body: Document) -> Reply | None:
        """None where the upstream refused an option, which is now given up."""
        target = self._endpoint.target
        try:
            async with await self._client.send(target, encode(body)) as response:
                content = await read_all(response, MAX_REPLY_BYTES, lambda _: True)
        except TooLarge:
            raise _Failure("sent a reply of over 8 MiB", passing=False) from None
        except TRANSPORT_ERRORS as error:
            raise _Failure(describe(error), passing=True) from None
        received = Received(response.status, response.headers, content)
        if received.status == 429:
            raise self._throttled(received)
        try:
            reply = await read_primary(Call(chat, target, body, 0), received, MAX_REPLY_BYTES)
        except WireError as error:
            if self._adapt(received, body):
                return None
            raise self._unreadable(received, error) from None
        self._lane.answered()
        self.cached += from_cache(received.headers)
        return reply

    def _throttled(self, received: Received) -> _Failure:
        wait = retry_after(received.headers, time.time())
        if b"insufficient_quota" in _plain(received):
            return _Failure("has no quota left for this key", 429, passing=False)
        if wait and wait > MAX_BACKOFF:
            return _Failure(f"asks to wait {wait / 60:.0f} minutes", 429, passing=False)
        self._lane.throttled(wait)
        return _Failure("kept answering 429", 429, passing=self._lane.pauses <= MAX_PAUSES)

    def _unreadable(self, received: Received, error: WireError) -> _Failure:
        status, cause = received.status, cause_of(received, self._endpoint.target)
        if status == 200:
            return _Failure(f"sent no answer{cause or f': {error}'}", passing=True)
        passing = status in (408, 409) or status >= 500
        if (advice := received.headers.get("x-should-retry")) is not None:
            passing = advice == "true"
        return _Failure(f"answered {status}{cause}", status, passing=passing)

    def _adapted(self, body: Document) -> Document:
        renamed = {"max_tokens": self._limit_key}
        return {renamed.get(k, k): value for k, value in body.items() if k not in self.refused}

    def _adapt(self, received: Received, sent: Document) -> bool:
        """Only an error that names an option gives it up, for it changes the experiment."""
        if received.status not in (400, 422):
            return False
        error = _plain(received)
        if feature := named_in(
            error, [f for f in (Feature.SEED, Feature.TEMPERATURE) if f in sent]
        ):
            self.refused.add(feature)
            return True
        if "max_tokens" in sent and b"max_completion_tokens" in error and b"upported" in error:
            self._limit_key = "max_completion_tokens"
            return True
        return False


def _plain(received: Received) -> bytes:
    try:
        return received.decoded(MAX_REPLY_BYTES)[:4096]
    except WireError:
        return b""
