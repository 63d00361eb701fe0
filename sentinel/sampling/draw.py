"""Draw samples from one model, going without whatever it turns out to refuse."""

import asyncio
import time

from msgspec import structs

from sentinel.domain.answer import Answer
from sentinel.domain.trace import Span
from sentinel.policy.route import Route
from sentinel.sampling.limits import Lease
from sentinel.sampling.sampler import Sampler
from sentinel.sampling.tally import Tally
from sentinel.upstream.caching import from_cache, own_body
from sentinel.upstream.call import Call, Received, read_replies
from sentinel.upstream.capabilities import Feature, named_in, suspect
from sentinel.upstream.client import TRANSPORT_ERRORS, TooLarge, describe, read_all
from sentinel.wire.dialect import Draw, Reply
from sentinel.wire.document import Document, WireError, encode

# Seeds in one request are consecutive multiples of this from a random start: vLLM and llama.cpp
# give the choices of one call `seed + index`.
_SEED_STEP = 64


class ModelSampler:
    def __init__(
        self, sampler: Sampler, route: Route, call: Call, tally: Tally, memory: Lease
    ) -> None:
        self._sampler, self._route, self._tally, self._memory = sampler, route, tally, memory
        self._call = structs.replace(call, target=own_body(call.target))
        self._support = sampler.support(call)
        self.quota = sampler.quota(call.target)
        self._choices: list[Answer] = []

    async def draw(self, count: int) -> None:
        """Add up to `count` replies to the tally. Failures are noted there, never raised."""
        n_error = None
        if count > 1 and self._may_use_n() and self._support.try_n(time.monotonic()):
            got, n_error = await self._attempt(count)
            if got is None:
                return
            count -= got
        if count:
            results = await asyncio.gather(*(self._attempt(1) for _ in range(count)))
            if n_error is not None and any(got for got, _ in results):
                self._support.refused(Feature.N, time.monotonic(), certain=n_error < 500)

    def compare(self, primary: Answer) -> None:
        """Identical choices beside a primary that differs suggest that `n` only makes copies."""
        choices, self._choices = self._choices, []
        if said := {(choice.text, choice.tool_calls) for choice in choices}:
            copied = len(choices) > 2 and (primary.text, primary.tool_calls) not in said
            self._support.n_worked(time.monotonic(), varied=len(said) > 1, copied=copied)

    def _may_use_n(self) -> bool:
        return (
            Feature.N in self._call.dialect.FEATURES
            # A client that pins a seed has a server that obeys seeds: give each sample its own.
            and self._call.body.get("seed") is None
            # `majority` reports the served answer's own usage, which a shared call does not give.
            and "majority" not in self._route.actions
        )

    async def _attempt(self, n: int) -> tuple[int | None, int | None]:
        """Return how many answers came (None if more calls are no use), and an error's status."""
        dialect, support = self._call.dialect, self._support
        features = {f for f in support.usable(time.monotonic()) if f in dialect.FEATURES}
        features -= {Feature.N} if n == 1 else set()
        blamed: dict[Feature, bool] = {}
        guess: dict[Feature, bool] = {}
        while received := await self._send(features, n, span := self._call.span("sample")):
            if replies := await self._read(received):
                span.used(replies[0].usage)
                for feature, certain in (blamed | guess).items():
                    support.refused(feature, time.monotonic(), certain=certain)
                support.worked(features - {Feature.N})
                return self._accept(replies[:n], n, features), None
            error = self._error_text(received)
            culprit = suspect(received.status, error, self._in_effect(features))
            if culprit is None:
                if received.status != 200:
                    self._tally.note(f"a sample got status {received.status}")
                break
            if culprit is Feature.N:
                return 0, received.status
            features.discard(culprit)
            if named_in(error, [culprit]):
                blamed[culprit] = True
            else:  # of several guesses, only the last is shown to matter
                guess = {culprit: received.status < 500}
        self._tally.failures += 1
        return None, None

    def _in_effect(self, features: set[Feature]) -> set[Feature]:
        own = self._call.body.get("temperature")
        warmed = self._body(set(Feature), 1).get("temperature")
        return features - {Feature.TEMPERATURE} if warmed == own else features

    def _body(self, features: set[Feature], n: int) -> Document:
        draw = Draw(
            seed=self._tally.seed if Feature.SEED in features else None,
            logprobs=Feature.LOGPROBS in features,
            temperature=self._route.sample_temperature,
            n=n,
            stored=self._route.store_samples,
        )
        body = self._call.dialect.sample_body(self._call.body, draw)
        warmed = body.get("temperature") != self._call.body.get("temperature")
        if warmed and Feature.TEMPERATURE not in features:
            # The model's own default, since the client's cold value would fake agreement.
            del body["temperature"]
        return body

    async def _send(self, features: set[Feature], n: int, span: Span) -> Received | None:
        tally, call = self._tally, self._call
        tally.seed += _SEED_STEP
        body = encode(self._body(features, n))
        tally.calls += 1
        try:
            with span:
                async with await self._sampler.client.send(call.target, body, span) as response:
                    self.quota.hear(response.status, response.headers, time.time())
                    limit = self._sampler.limits.max_reply_bytes
                    content = await read_all(response, limit, self._memory.take)
        except TooLarge:
            tally.note("a sample's reply was too large to keep")
        except TRANSPORT_ERRORS as error:
            tally.note(f"for a sample the upstream {describe(error)}")
        else:
            return Received(response.status, response.headers, content)
        return None

    async def _read(self, received: Received) -> list[Reply]:
        if from_cache(received.headers):
            self._tally.note("a sample came from a response cache and was left out")
            return []
        try:
            return await read_replies(self._call, received, self._sampler.limits.max_reply_bytes)
        except WireError as error:
            if received.status == 200:
                self._tally.note(f"a sample could not be read: {error}")
            return []

    def _error_text(self, received: Received) -> bytes:
        try:
            return received.decoded(1024 * 1024)
        except WireError:
            return b""

    def _accept(self, replies: list[Reply], n: int, features: set[Feature]) -> int:
        tally = self._tally
        tally.replies += replies
        tally.spend(replies[0].usage, self._call.model, self._route.prices)
        if Feature.TEMPERATURE not in features and self._in_effect({Feature.TEMPERATURE}):
            tally.note("the upstream refused `sample_temperature`, so samples had its default")
        if n > 1 and len(replies) > 1:
            self._choices = [reply.answer for reply in replies]
        elif n > 1 and not replies[0].answer.refusal:
            self._support.refused(Feature.N, time.monotonic(), certain=True)
        return len(replies)
