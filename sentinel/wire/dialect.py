"""What the rest of Sentinel needs of an API dialect."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from sentinel.domain.answer import Answer, Question, Usage
from sentinel.wire import sse
from sentinel.wire.document import Document, WireError, parse


class Draw(Struct, frozen=True):
    """How one sample's request differs from the client's. None leaves the client's value out."""

    seed: int | None
    logprobs: bool
    temperature: float | None
    """None keeps the client's sampling settings."""
    n: int = 1
    stored: bool = False
    """Whether the provider may keep the sample, so that a client can go on from it by its id."""


class Reply(Struct, frozen=True):
    document: Document
    """The reply in its unstreamed form, from which it can be served again."""
    answer: Answer
    usage: Usage


class Dialect(Protocol):
    @property
    def NAME(self) -> str: ...

    @property
    def PATH(self) -> str:
        """How the path of a scored request ends."""

    @property
    def FEATURES(self) -> frozenset[str]:
        """Which of `n`, `logprobs`, `seed` and `temperature` the API has."""

    def read_question(self, body: Document) -> Question: ...

    def unsafe_to_repeat(self, body: Document) -> str | None:
        """The part of the request that a second call would run or bill again, if any."""

    def sample_body(self, body: Document, draw: Draw) -> Document: ...

    def ask_logprobs(self, body: Document) -> Document | None:
        """The request with logprobs switched on, or None if they are on or cannot be had."""

    def strip_logprobs(self, document: Document) -> Document:
        """A reply or a stream's event, without its logprobs."""

    def assemble(self, events: Sequence[bytes]) -> Document:
        """The unstreamed form of a whole stream. A cut or failed stream raises `WireError`."""

    def read_reply(self, document: Document, body: Document | None = None) -> Reply:
        """The request shows where the answer starts, if a reply can echo it or go on from it."""

    def split_choices(self, document: Document) -> list[Document]:
        """One reply for each answer in a reply to `n`. Each keeps the whole call's usage."""

    def read_block(self, body: Document, status: int, error: Document) -> Document | None:
        """An error by which the provider's content filter refused, as a reply that refuses."""

    def swap_answer(self, body: Document, primary: Document, sample: Document) -> Document:
        """The sample's answer as a reply to the client's own request."""

    def write_text(self, primary: Document, text: str) -> Document: ...

    def write_stream(self, body: Document, document: Document) -> bytes: ...

    def write_error(self, status: int, code: str, message: str) -> Document: ...

    def write_stream_error(self, status: int, code: str, message: str) -> bytes: ...


def read_document(dialect: Dialect, body: bytes) -> Document:
    """Read a whole, decompressed reply. Its own form decides, as some servers ignore `stream`."""
    try:
        return dialect.assemble(sse.read_data(body)) if sse.is_stream(body) else parse(body)
    except RecursionError:
        raise WireError("the JSON is nested too deeply") from None


def one_answer(document: Document) -> list[Document]:
    """`split_choices` for an API without `n`."""
    return [document]
