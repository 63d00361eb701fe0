"""A request that can be sent again, and the reading of what comes back."""

from collections.abc import Mapping

from msgspec import Struct, structs

from sentinel.domain.answer import Answer, Usage
from sentinel.domain.caching import kept
from sentinel.domain.request import Request
from sentinel.domain.trace import NO_TRACE, Span, Trace
from sentinel.policy.route import Endpoint, SecondModel
from sentinel.upstream.offload import INLINE_BYTES, encoder_for, likely_size, offload, weighed
from sentinel.upstream.target import Target, redirect, same_origin, to_dialect
from sentinel.wire import DIALECTS
from sentinel.wire.body import estimate_usage
from sentinel.wire.compression import decompress
from sentinel.wire.credentials import for_another_origin
from sentinel.wire.crossing import Untranslatable, translate
from sentinel.wire.dialect import Dialect, Reply
from sentinel.wire.document import Document, WireError, parse
from sentinel.wire.reading import read_document

_ERROR_BYTES = 8 * 1024 * 1024


class Call(Struct, frozen=True, dict=True):
    dialect: Dialect
    target: Target
    body: Document
    """Only its dialect looks into it."""
    size: int = 0
    trace: Trace = NO_TRACE
    no_room: bool = False
    """Whether the body is empty because the budget had no room to read it."""

    @property
    def request(self) -> Request:
        """Read once, and only if needed: a request that is not sampled costs no reading."""
        return kept(self, "request", self.dialect.read_request, self.body)

    @property
    def likely_usage(self) -> Usage:
        return kept(self, "likely_usage", estimate_usage, self.body)

    @property
    def parsed(self) -> list[object]:
        """The large values that it keeps."""
        return [self.body, self.request.turns if "request" in vars(self) else ()]

    async def read_ahead(self, second: SecondModel | None = None) -> None:
        """Do in a thread what a check of a large request would otherwise do on the event loop."""

        def read() -> object:
            other = second and self.to_second(second)
            return (
                self.request.question,
                self.likely_usage,
                isinstance(other, Call) and other.request,
            )

        if self.size > INLINE_BYTES:
            await offload(self.size, read)

    def to_second(self, model: SecondModel) -> "Call | Untranslatable":
        """Worked out once, since a call's route has one second model."""

        def translated() -> Call | Untranslatable:
            try:
                return self.to(model)
            except Untranslatable as error:  # a copy, as a traceback would keep this in a cycle
                return Untranslatable(error.loss, str(error))

        return kept(self, "second", translated)

    @property
    def model(self) -> str:
        return self.dialect.read_model(self.body)

    async def encoded(self) -> tuple[Target, bytes]:
        """Where this body goes, and its bytes."""
        body, path = self.dialect.to_path(self.body, self.target.path)
        data = await offload(self.size, encoder_for(self.size), body)
        return structs.replace(self.target, path=path), data

    def span(self, role: str) -> Span:
        api = self.dialect
        return self.trace.call(role, api.operation, api.provider, self.target.upstream, self.model)

    def to(self, endpoint: Endpoint) -> "Call":
        """Raises `Untranslatable` if it speaks another dialect, which cannot hold this request."""
        api = endpoint.api if isinstance(endpoint, SecondModel) else None
        dialect = DIALECTS[api] if api else self.dialect
        if dialect is self.dialect:
            target, body = redirect(self.target, endpoint), self.body
        else:
            target = to_dialect(self.target, endpoint, self.dialect, dialect)
            body = translate(self.request, dialect)
        if not same_origin(target.upstream, self.target.upstream):
            body = for_another_origin(body)
        body = dialect.with_model(body, endpoint.model) if endpoint.model else body
        return structs.replace(self, dialect=dialect, target=target, body=body)


class Received(Struct, frozen=True):
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def encoding(self) -> str:
        return self.headers.get("content-encoding", "")

    @property
    def likely_size(self) -> int:
        return likely_size(self.body, self.encoding)

    def decoded(self, limit: int) -> bytes:
        return decompress(self.body, self.encoding, limit)

    async def weight(self, limit: int) -> int:
        """The memory that reading it takes. One that cannot be read takes none."""
        try:
            weight = await weighed(self.body, self.encoding, limit, max_values=limit)
        except WireError:
            return 0
        return weight.memory + (weight.size if self.encoding else 0)

    @property
    def error_text(self) -> bytes:
        """The body, or nothing if it cannot be decoded."""
        try:
            return self.decoded(_ERROR_BYTES)
        except WireError:
            return b""


async def read_primary(call: Call, received: Received, limit: int) -> Reply:
    """The first answer, with the whole reply's document."""

    def read() -> Reply:
        return call.dialect.read_reply(_document(call, received, limit), call.body)

    return await offload(received.likely_size, read)


def read_other_choices(call: Call, primary: Reply) -> list[Answer]:
    """The answers beside the primary, in order. One that ended in an error is empty."""
    answers = []
    for document in call.dialect.split_choices(primary.document):
        try:
            answers.append(call.dialect.read_reply(document, call.body).answer)
        except WireError:
            answers.append(Answer())
    answers.remove(primary.answer)
    return answers


async def read_replies(call: Call, received: Received, limit: int) -> list[Reply]:
    """At least one answer. A choice that cannot be read does not spoil the others."""

    def read() -> list[Reply]:
        replies, failure = [], WireError("no choices")
        for document in call.dialect.split_choices(_document(call, received, limit)):
            try:
                replies.append(call.dialect.read_reply(document, call.body))
            except WireError as error:
                failure = error
        if not replies:
            raise failure
        return replies

    return await offload(received.likely_size, read)


def _document(call: Call, received: Received, limit: int) -> Document:
    body = received.decoded(limit)
    if received.status == 200:
        return read_document(call.dialect, body, call.body)
    if refusal := call.dialect.read_block(call.body, received.status, parse(body)):
        return refusal
    raise WireError(f"the upstream answered {received.status}")
