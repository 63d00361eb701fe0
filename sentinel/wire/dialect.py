"""What the rest of Sentinel needs of an API dialect. `docs/adding-a-dialect.md` is the guide.

In these signatures `body` is the client's request and `document` is an unstreamed reply.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

from msgspec import Struct

from sentinel.domain.answer import Answer, ToolCall, Usage
from sentinel.domain.request import Request
from sentinel.wire import body as bodies
from sentinel.wire.document import Document, as_text, parse
from sentinel.wire.editing import Editable
from sentinel.wire.framing import Framing
from sentinel.wire.sse import SSE


class Draw(Struct, frozen=True):
    """How one sample's request differs from the client's."""

    seed: int | None = None
    logprobs: bool = False
    temperature: float | None = None
    """Replaces a cold one. None keeps the client's sampling settings."""
    n: int = 1
    stored: bool = False
    """Whether the provider may keep the sample, so that a client can go on from it by its id."""
    default_temperature: bool = False
    """Send none, because the upstream refuses `temperature` and a cold one would fake agreement."""
    streamed: bool = False
    """For an upstream that answers only in streams."""
    declines_storage: bool = False
    """Say that it is not to be stored, in an API where some servers refuse to hear that."""


class Reply(Struct, frozen=True):
    document: Document
    """The reply in its unstreamed form, from which it can be served again."""
    answer: Answer
    usage: Usage
    id_key: str = "id"
    model_key: str = "model"

    @property
    def id(self) -> str:
        return as_text(self.document.get(self.id_key))

    @property
    def model(self) -> str:
        return as_text(self.document.get(self.model_key))

    @property
    def backend(self) -> str:
        """The provider that a gateway chose, where it says."""
        return str(self.document.get("provider") or "")

    @property
    def from_ollama(self) -> bool:
        """Through its own API or OpenAI's."""
        fingerprint = self.document.get("system_fingerprint")
        return fingerprint == "fp_ollama" or "eval_duration" in self.document


class EventKind(Enum):
    """What one event of a stream gives the client."""

    FRAME = auto()
    """Nothing to read or act on: an opening, a ping, the start or the end of a text."""
    TEXT = auto()
    """A piece of the answer's text, or of its reasoning."""
    CALL = auto()
    """A piece of a tool call, or something unknown, which might be one."""
    ENDING = auto()
    """A part of the stream's end: why it stopped, its usage, or an error."""


class Assembler(Protocol):
    """Folds a stream's events into the unstreamed reply.

    Either method may raise `WireError`, for a failed or a cut stream. Neither is called after that.
    """

    def add(self, data: bytes) -> None:
        """The next event's data. It runs on the event loop, so it must not go over earlier ones."""

    def finish(self) -> Document: ...


@dataclass(frozen=True, kw_only=True, eq=False)
class Dialect:
    name: str
    """Sealed holds store it, so it never changes."""
    path: str
    """How a request's usual path ends. Where it names a model, any name stands in for it."""
    serves: Callable[[str], bool] | None = None
    """Whether a decoded path, in lower case, is scored. By default it must end in `path`."""
    prefix: str = "/v1"
    """What the provider's own server has before `path`."""
    features: frozenset[str]
    """Which of `n`, `logprobs`, `seed` and `temperature` the API has."""
    max_temperature: float = 2.0
    min_token_limit: int = 1
    """The API refuses a lower limit on an answer's tokens."""
    needs_token_limit: bool = False
    """Whether the API refuses a request without one, or gives it only a few tokens."""
    picture_roles: tuple[str, ...] = ("user", "tool")
    """The turns that may hold a picture."""
    takes_stop: Callable[[Sequence[str]], bool] = lambda stop: len(stop) <= 4
    """Whether these stop sequences are within the API's limits."""
    fit_schema: Callable[[Document], Document] = lambda schema: schema
    """An answer's schema in a form that the API takes. Raises `schemas.Unfit`."""

    # For the calls that Sentinel makes without a client: audits and `sentinel check`.
    host: str = "api.openai.com"
    """A `*` stands for a region."""
    listing: str = "/models"
    """What takes the place of `relative_path`, for a list of the server's models."""
    key_header: str = "authorization"
    key_variable: str = "OPENAI_API_KEY"
    headers: Mapping[str, str] = field(default_factory=dict)
    """What its SDK always sends. They also mark its clients on paths that are not scored."""
    user_agents: tuple[str, ...] = ()
    """How those of its SDKs begin, where no other header marks them."""

    # OpenTelemetry's names for a call.
    provider: str = "openai"
    operation: str = "chat"

    # Requests
    recognises: Callable[[Document], bool]
    """Whether a body is this dialect's, for one that was stored or recorded without its path."""
    parse_request: Callable[[bytes], Document] = parse
    """A client's decompressed bytes, as the API's server would take them. Raises `WireError`."""
    from_path: Callable[[Document, str], Document] = lambda body, path: body
    """(body, path and query as sent). The body with what the path says, such as the model.

    All else works on this body, so a stored request needs no path.
    """
    to_path: Callable[[Document, str], tuple[Document, str]] = lambda body, path: (body, path)
    """The reverse, for a body that Sentinel sends: what to send, and that path adjusted to it."""
    asks_nothing: Callable[[Document], bool] = lambda body: False
    """Whether it only loads or unloads a model. With no answer to judge, it is relayed."""
    read_request: Callable[[Document], Request]
    """Takes any JSON object, and never raises."""
    write_request: Callable[[Request], Document]
    sample_body: Callable[[Document, Draw], Document]
    ask_logprobs: Callable[[Document], Document | None] = lambda body: None
    """The request with logprobs switched on, or None if they are on or cannot be had."""
    editable: Callable[[Document], Editable] = Editable
    """What may be reworded. By default nothing may, and a route's samples are all plain."""
    read_opening: Callable[[Document], str] = lambda body: ""
    """The start of the answer, where the client wrote it. It is in an `Answer`, but in no reply."""
    read_model: Callable[[Document], str] = bodies.read_model
    """Apart from `read_request`, so that a request which is not sampled is not read."""
    with_model: Callable[[Document, str], Document] = bodies.with_model
    is_streamed: Callable[[Document], bool] = bodies.is_streamed
    asks_for_several: Callable[[Document], bool] = bodies.asks_for_several
    unstreamed: Callable[[Document], Document] = bodies.unstreamed

    # The upstream's replies
    framing: Callable[[Document], Framing] = lambda body: SSE
    """The kind of stream that this request gets, if it is streamed."""
    assembler: Callable[[], Assembler]
    """Makes one for each stream."""
    read_reply: Callable[[Document, Document], Reply]
    """(document, body). The body shows where the answer starts, if a reply can echo it."""
    split_choices: Callable[[Document], list[Document]] = lambda document: [document]
    """One reply for each answer in a reply to `n`. Each keeps the whole call's usage."""
    read_block: Callable[[Document, int, Document], Document | None] = lambda *_: None
    """(body, status, error). A content filter's error, as a reply that refuses."""
    strip_logprobs: Callable[[Document], Document] = lambda document: document
    """A reply or a stream's event, without its logprobs."""
    event_kind: Callable[[Document], EventKind] = lambda event: EventKind.ENDING
    """By default a stream that needs a verdict is kept back whole."""

    # Sentinel's own replies
    swap_answer: Callable[[Document, Document, Document], Document] = lambda _, __, sample: sample
    """(body, primary, sample). The sample's answer as a reply to the client's own request."""
    write_text: Callable[[Document, str], Document]
    """The primary with this text for its answer."""
    write_calls: Callable[[Document, Document, Sequence[ToolCall]], Document] | None = None
    """(body, document, calls). That reply with these calls for its answer; None without tools."""
    write_stream: Callable[[Document, Document], bytes]
    """(body, document)"""
    write_rest: Callable[[Document, Sequence[Document], Document], bytes | None] = lambda *_: None
    """(body, events, document). Ends a stream of which these events, all text, have been sent:
    the document's text or calls follow them. None if that cannot be done."""
    write_error: Callable[[int, str, str], Document]
    """(status, code, message)"""
    write_stream_error: Callable[[Document, int, str, str], bytes]
    """(body, status, code, message). A stream that holds only this error."""

    # `verdict_in_body` puts the verdict at the top of a reply, an error or a stream's last event.
    verdict_inside: tuple[str, ...] = ()
    """The keys of objects there that get it too, because the SDK hands on nothing else."""
    with_verdict_room: Callable[[Document], Document] = lambda document: document
    """The reply or event with those objects, where it may have them and does not."""
    repeats_verdict: Callable[[Document], bool] = lambda event: False
    """Whether this earlier event of the ending gets it too, because the SDK hides the last."""
    empty_event: Callable[[Document], Document | None] = lambda event: None
    """An event like this one that says nothing, for a stream whose ending has none to carry it."""

    @property
    def relative_path(self) -> str:
        """What follows a base URL that ends in `prefix`."""
        return self.path.removeprefix(self.prefix)

    @property
    def usual_path(self) -> str:
        return self.prefix + self.relative_path

    def speaks_at(self, path: str) -> bool:
        return self.serves(path) if self.serves else path.endswith(self.path)
