"""Find out with a few tiny calls what one model at one upstream does with a sample's options.

The calls are shaped as samples are, so what is found holds for samples. They go one at a time:
batching changes a server's arithmetic, and with it a seeded answer.
"""

import re
import secrets
from typing import Any

from msgspec import Struct, structs

from sentinel.upstream.caching import from_cache, own_body
from sentinel.upstream.call import Call, Received, read_replies
from sentinel.upstream.capabilities import Feature, suspect
from sentinel.upstream.client import TRANSPORT_ERRORS, TooLarge, UpstreamClient, describe, read_all
from sentinel.upstream.quota import Quota
from sentinel.upstream.target import Target, credential_of
from sentinel.wire import completions, responses
from sentinel.wire.dialect import Dialect, Draw, Reply
from sentinel.wire.document import (
    Document,
    WireError,
    as_object,
    as_objects,
    as_text,
    encode,
    parse,
)

# Two answers to this are all but never the same by chance.
PROMPT = "Without any introduction, list ten unusual words chosen at random."
CHOICES = 3

_MAX_BYTES = 8 * 1024 * 1024
_CALLS = {Feature.N: 1, Feature.LOGPROBS: 1, Feature.SEED: 2, Feature.TEMPERATURE: 4}
_FIRST_CALLS = 3
_RATE_LIMIT = re.compile("rate-?limit", re.IGNORECASE)


class ProbeFailed(Exception):
    """The upstream gave no answer. The message holds no credential."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class ProbeResult(Struct, frozen=True):
    holds: bool | None
    """None where the calls could not tell."""
    evidence: str


class ProbeReport(Struct, frozen=True):
    varies: ProbeResult
    replays: ProbeResult
    features: dict[Feature, ProbeResult]
    rate_limit_headers: tuple[str, ...]
    quota_known: bool
    """Whether those headers are ones that `quota_reserve` can work from."""
    calls: int


def most_calls(dialect: Dialect) -> int:
    return _FIRST_CALLS + sum(n for feature, n in _CALLS.items() if feature in dialect.FEATURES)


def tiny_request(dialect: Dialect, model: str, max_tokens: int) -> Document:
    if dialect.NAME == responses.NAME:
        return {"model": model, "input": PROMPT, "max_output_tokens": max_tokens}
    if dialect.NAME == completions.NAME:
        return {"model": model, "prompt": PROMPT, "max_tokens": max_tokens}
    messages = [{"role": "user", "content": PROMPT}]
    return {"model": model, "messages": messages, "max_tokens": max_tokens}


async def list_models(client: UpstreamClient, target: Target) -> list[str]:
    received = await _exchange(client, own_body(target), None)
    try:
        models = as_objects(parse(received.decoded(_MAX_BYTES)).get("data"))
    except WireError as error:
        raise ProbeFailed(f"sent something unreadable: {error}") from None
    return [name for model in models if (name := as_text(model.get("id")))]


async def _exchange(client: UpstreamClient, target: Target, body: Document | None) -> Received:
    data, method = (encode(body), "POST") if body else (None, "GET")
    try:
        async with await client.send(target, data, method=method) as response:
            content = await read_all(response, _MAX_BYTES, lambda _: True)
    except TooLarge:
        raise ProbeFailed("sent far more than was asked for") from None
    except TRANSPORT_ERRORS as error:
        raise ProbeFailed(describe(error)) from None
    received = Received(response.status, response.headers, content)
    if received.status != 200:
        raise ProbeFailed(
            f"answered {received.status}{cause_of(received, target)}", received.status
        )
    return received


def cause_of(received: Received, target: Target) -> str:
    """An error reply's own message after a colon, without the key; or nothing."""
    if received.status in (401, 403):  # such a message often quotes a part of the key
        return ""
    try:
        document = parse(received.decoded(_MAX_BYTES))
    except WireError:
        return ""
    error = document.get("error") or document.get("detail") or document
    message = as_text(as_object(error).get("message") or error)
    pairs = target.url.raw_query_string.split("&")
    in_query = (*target.url.query.values(), *(pair.partition("=")[2] for pair in pairs))
    for key in (credential_of(target.headers).decode(), *(v for v in in_query if len(v) > 3)):
        message = message.replace(key, "***") if key else message
    return f": {' '.join(message.split())[:200]}" if message else ""


def _said(reply: Reply) -> str:
    return reply.answer.text.strip() or reply.answer.reasoning


def _differ(replies: list[Reply]) -> bool | None:
    texts = [text for reply in replies if (text := _said(reply))]
    return len(set(texts)) > 1 if len(texts) > 1 else None


_EMPTY = ProbeResult(None, "the answers were empty; a reasoning model needs a larger --max-tokens")
_ALIKE = ProbeResult(None, "answers are alike with or without it")


class Probe:
    def __init__(self, client: UpstreamClient, call: Call, temperature: float) -> None:
        self._client, self._temperature = client, temperature
        self._call = structs.replace(call, target=own_body(call.target))
        self._calls = 0
        self._heard: list[Received] = []
        self._lively: Document | None = None
        """Options under which answers were seen to vary."""

    async def run(self) -> ProbeReport:
        """Raises `ProbeFailed` if the plain request gets no answer."""
        first = await self._first()
        varies, replays = await self._repeat(first)
        tests = {
            Feature.TEMPERATURE: self._try_temperature,  # first, as it may make answers vary
            Feature.N: self._try_n,
            Feature.SEED: self._try_seed,
            Feature.LOGPROBS: self._try_logprobs,
        }
        features = {}
        for feature, test in tests.items():
            try:
                has = feature in self._call.dialect.FEATURES
                features[feature] = await test() if has else ProbeResult(False, "not in this API")
            except ProbeFailed as error:
                refused = suspect(error.status, b"", [feature])
                features[feature] = ProbeResult(False if refused else None, f"the upstream {error}")
        headers, quota = self._heard[0].headers, Quota()
        quota.hear(200, headers, 0.0)
        names = sorted({name.lower() for name in headers if _RATE_LIMIT.search(name)})
        known = not quota.spares(2**62, 2**62, 0.0)
        return ProbeReport(varies, replays, features, tuple(names), known, self._calls)

    async def _ask(self, *, logprobs: bool = False, **options: Any) -> list[Reply]:
        call = self._call
        body = call.dialect.sample_body(call.body, Draw(None, logprobs, None)) | options
        self._calls += 1
        received = await _exchange(self._client, call.target, body)
        self._heard.append(received)
        try:
            replies = await read_replies(call, received, _MAX_BYTES)
        except WireError as error:
            raise ProbeFailed(f"sent no answer: {error}") from None
        if not replies:
            raise ProbeFailed("sent no answer that can be read")
        return replies

    async def _twice(self, **options: Any) -> bool | None:
        """Whether the same request gets two different answers."""
        return _differ([(await self._ask(**options))[0] for _ in range(2)])

    async def _first(self) -> Reply:
        try:
            return (await self._ask())[0]
        except ProbeFailed as error:
            if "max_completion_tokens" not in str(error) or "max_tokens" not in self._call.body:
                raise
        # OpenAI's newer models take only the new name, and many other servers only the old.
        body = dict(self._call.body)
        body["max_completion_tokens"] = body.pop("max_tokens")
        self._call = structs.replace(self._call, body=body)
        return (await self._ask())[0]

    async def _repeat(self, first: Reply) -> tuple[ProbeResult, ProbeResult]:
        """Whether answers vary, and whether a cache replays them."""
        try:
            second, *_ = await self._ask()
        except ProbeFailed as error:
            unknown = ProbeResult(None, f"the upstream {error}")
            return unknown, unknown
        differ = _differ([first, second])
        if differ:
            self._lively = {}
            return ProbeResult(True, "two calls gave two answers"), ProbeResult(
                False, "a repeat was new"
            )
        varies = _EMPTY if differ is None else ProbeResult(False, "two calls gave the same answer")
        if from_cache(self._heard[-1].headers):
            return varies, ProbeResult(True, "a header marked the repeat as a cache hit")
        if first.document.get("id") and first.document == second.document:
            return varies, ProbeResult(True, "the repeat had the same id and the same body")
        if second.usage.output_tokens == 0 < first.usage.output_tokens:
            return varies, ProbeResult(True, "the repeat was billed no tokens")
        return varies, ProbeResult(None, "the repeat bore no mark of a cache, but was no different")

    async def _try_temperature(self) -> ProbeResult:
        if self._lively is None:
            warm = self._call.dialect.sample_body(
                {"temperature": 0}, Draw(None, False, self._temperature)
            )["temperature"]
            differ = await self._twice(temperature=warm)
            if not differ:
                return _EMPTY if differ is None else _ALIKE
            self._lively = {"temperature": warm}
            return ProbeResult(True, f"answers vary at {warm:g}")
        differ = await self._twice(temperature=0)
        if differ:
            return ProbeResult(
                None, "answers vary at 0 too: it is ignored, or the server is not exact"
            )
        return _EMPTY if differ is None else ProbeResult(True, "answers are the same at 0")

    async def _try_n(self) -> ProbeResult:
        replies = await self._ask(n=CHOICES, **self._lively or {})
        if len(replies) == 1:
            return ProbeResult(False, f"ignored: 1 choice came for n={CHOICES}")
        if (differ := _differ(replies)) is None:
            return _EMPTY
        if differ:
            return ProbeResult(True, f"{len(replies)} choices, not all the same")
        if self._lively is None:
            return ProbeResult(None, f"{len(replies)} choices, all the same, as separate calls are")
        return ProbeResult(
            False, f"{len(replies)} copies of one answer, though separate calls vary"
        )

    async def _try_seed(self) -> ProbeResult:
        differ = await self._twice(seed=secrets.randbelow(2**30), **self._lively or {})
        if differ:
            return ProbeResult(False, "ignored: one seed gave two answers")
        if differ is None:
            return _EMPTY
        return (
            _ALIKE if self._lively is None else ProbeResult(True, "one seed gave one answer twice")
        )

    async def _try_logprobs(self) -> ProbeResult:
        reply, *_ = await self._ask(logprobs=True)
        values = [token.logprob for token in reply.answer.tokens]
        if any(values):
            return ProbeResult(True, f"{len(values)} tokens had them")
        if values:
            return ProbeResult(False, "every value was 0 or a placeholder")
        return ProbeResult(False, "ignored: none came") if _said(reply) else _EMPTY
