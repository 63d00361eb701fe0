"""The list of `choices` that Chat Completions and legacy Completions share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

from sentinel.domain.answer import Usage
from sentinel.wire import sse
from sentinel.wire.dialect import Draw, EventKind
from sentinel.wire.document import (
    Document,
    ErrorReply,
    WireError,
    as_count,
    as_object,
    as_objects,
    as_text,
    encode,
    parse,
)

DONE = b"[DONE]"
FILTERED = ("content_filter", "refusal")


def n_and_seed(draw: Draw) -> Document:
    options = {"n": draw.n if draw.n > 1 else None, "seed": draw.seed}
    return {key: value for key, value in options.items() if value is not None}


def first_choice(document: Document) -> Document:
    choices = as_objects(document.get("choices"))
    if not choices:
        raise ErrorReply("it is an error") if document.get("error") else WireError("no choices")
    return next((choice for choice in choices if choice.get("index") == 0), choices[0])


def read_finish_reason(choice: Document) -> str | None:
    if choice.get("finish_reason") == "error" or choice.get("error"):
        raise WireError("the choice ended in an error")
    # Gemini adds the cause, as in "content_filter: PROHIBITED_CONTENT".
    return as_text(choice.get("finish_reason")).partition(":")[0] or None


def read_usage(document: Document) -> Usage:
    usage = as_object(document.get("usage") or as_object(document.get("x_groq")).get("usage"))
    cached = as_object(usage.get("prompt_tokens_details")).get("cached_tokens")
    prompt = as_count(usage.get("prompt_tokens"))
    # Gemini's thinking is billed as output, but shows only in the total.
    rest = as_count(usage.get("total_tokens")) - prompt if prompt else 0
    return Usage(
        prompt,
        max(as_count(usage.get("completion_tokens")), rest),
        as_count(cached or usage.get("prompt_cache_hit_tokens")),  # the latter is DeepSeek's
    )


def write_usage(usage: Usage) -> Document:
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }


def split_choices(document: Document) -> list[Document]:
    first_choice(document)
    return [document | {"choices": [choice]} for choice in as_objects(document["choices"])]


def strip_logprobs(document: Document) -> Document:
    choices = as_objects(document.get("choices"))
    if not any(choice.get("logprobs") for choice in choices):
        return document
    return document | {"choices": [choice | {"logprobs": None} for choice in choices]}


def swap_choice(primary: Document, sample: Document, logprobs: Document | None) -> Document:
    """The id and usage are the sample's own, so they describe the answer that is served."""
    others = _other_choices(primary)
    choice = first_choice(sample) | {"index": 0, "logprobs": logprobs}
    served = sample | {"choices": [choice, *others]}
    if others and "usage" in primary:  # the client's other choices come from the primary's call
        served["usage"] = add_counts(as_object(primary["usage"]), as_object(sample.get("usage")))
    return served


def write_first_choice(primary: Document, content: Document) -> Document:
    """The usage stays the primary's: no model wrote this text, and that call was billed."""
    choice = {"index": 0, **content, "logprobs": None}
    choice.setdefault("finish_reason", "stop")
    return primary | {"choices": [choice, *_other_choices(primary)]}


def _other_choices(document: Document) -> list[Document]:
    first = first_choice(document)
    return [choice for choice in as_objects(document["choices"]) if choice is not first]


def add_counts(left: Document, right: Document) -> Document:
    total = dict(left)
    for key, value in right.items():
        if isinstance(value, dict):
            total[key] = add_counts(as_object(left.get(key)), value)
        elif type(value) is int:
            total[key] = as_count(left.get(key)) + value
    return total


class Arriving(Protocol):
    """The content of one choice of a stream."""

    def add(self, choice: Document) -> None: ...

    def finish(self) -> Document: ...


class ChoicesAssembler:
    def __init__(self, arriving: Callable[[], Arriving], kind: str) -> None:
        """`kind` is the unstreamed reply's `object`."""
        self._document: Document = {}
        self._contents: defaultdict[int, Arriving] = defaultdict(arriving)
        self._endings: dict[int, Any] = {}
        self._kind, self._done = kind, False

    def add(self, data: bytes) -> None:
        self._done = self._done or data.startswith(DONE)
        if self._done:
            return
        chunk = parse(data)
        if chunk.get("error"):
            raise (WireError if self._contents else ErrorReply)("the stream ended in an error")
        for choice in as_objects(chunk.pop("choices", None)):
            index = as_count(choice.get("index"))
            self._contents[index].add(choice)
            ending = "error" if choice.get("error") else choice.get("finish_reason")
            self._endings[index] = ending or self._endings.get(index)
        # Azure's filter chunks have an empty id and model, which must not erase the real ones.
        self._document |= {key: value for key, value in chunk.items() if value}

    def finish(self) -> Document:
        # Servers leave out one end mark or the other. With neither, the stream was cut.
        if not self._done and not self._endings.get(0):
            raise WireError("the stream stopped before its end")
        self._document.pop("obfuscation", None)
        choices = [
            {"index": i, **self._contents[i].finish(), "finish_reason": self._endings[i]}
            for i in sorted(self._contents)
        ]
        return self._document | {"choices": choices, "object": self._kind}


def chunk_kind(chunk: Document, choice_kind: Callable[[Document], EventKind]) -> EventKind:
    choices = as_objects(chunk.get("choices"))
    if chunk.get("error") or (chunk.get("usage") and not choices):
        return EventKind.ENDING
    if any(choice.get("finish_reason") or choice.get("error") for choice in choices):
        return EventKind.ENDING
    kinds = set(map(choice_kind, choices))
    return next((k for k in (EventKind.CALL, EventKind.TEXT) if k in kinds), EventKind.FRAME)


def empty_chunk(chunk: Document) -> Document:
    return chunk | {"choices": []}


def same_stream(document: Document, sent: Sequence[Document]) -> Document:
    """Clients take a chunk with another id for another reply's."""
    return document | {"id": next((chunk["id"] for chunk in sent if chunk.get("id")), "")}


def write_chunks(
    body: Document, document: Document, kind: str, parts: Callable[[Document], Iterable[Document]]
) -> bytes:
    head = {key: value for key, value in document.items() if key not in ("choices", "usage")}
    head["object"] = kind
    chunks = [
        head | {"choices": [{"index": index, "logprobs": None, "finish_reason": None} | part]}
        for index, choice in enumerate(as_objects(document.get("choices")))
        for part in parts(choice)
    ]
    if as_object(body.get("stream_options")).get("include_usage") and document.get("usage"):
        chunks.append(head | {"choices": [], "usage": document["usage"]})
    return b"".join(map(sse.write_event, [*map(encode, chunks), DONE]))
