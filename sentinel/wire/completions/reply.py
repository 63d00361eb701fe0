"""Read a completion or its stream, and put another in its place."""

from collections.abc import Sequence

from sentinel.domain.answer import Answer, Token
from sentinel.wire import choices
from sentinel.wire.chat.errors import blocked_completion, is_block
from sentinel.wire.completions.request import has_logprobs, prompts
from sentinel.wire.dialect import EventKind, Reply
from sentinel.wire.document import Document, WireError, as_count, as_list, as_object, as_text
from sentinel.wire.logprobs import keep_top, read_token, read_tokens
from sentinel.wire.pieces import join, merge
from sentinel.wire.reasoning import split_reasoning


def read_reply(document: Document, body: Document | None = None) -> Reply:
    choice = choices.first_choice(document)
    finish_reason = choices.read_finish_reason(choice)
    filtered = finish_reason in choices.FILTERED
    if "text" not in choice and not filtered:
        raise WireError("a choice has no `text`")
    content, tokens = as_text(choice.get("text")), _read_tokens(as_object(choice.get("logprobs")))
    if body and body.get("echo"):  # every answer would agree on the prompt
        content = content.removeprefix(as_text(prompts(body)[0]))
        tokens = _last_tokens(tokens, len(content))
    reasoning, text = split_reasoning(content)
    answer = Answer(text, (), filtered, finish_reason, tokens, reasoning)
    return Reply(document, answer, choices.read_usage(document))


def _read_tokens(logprobs: Document) -> tuple[Token, ...]:
    if "content" in logprobs:  # llama.cpp answers in Chat's shape
        return read_tokens(logprobs["content"])
    texts, values = as_list(logprobs.get("tokens")), as_list(logprobs.get("token_logprobs"))
    tops = as_list(logprobs.get("top_logprobs")) or [None] * len(texts)
    return tuple(
        read_token(text, value, as_object(top).values())
        for text, value, top in zip(texts, values, tops, strict=False)
    )


def _last_tokens(tokens: tuple[Token, ...], characters: int) -> tuple[Token, ...]:
    start = len(tokens)
    while start and characters > 0:
        start -= 1
        characters -= len(tokens[start].text)
    return tokens[start:]


def read_block(body: Document, status: int, error: Document) -> Document | None:
    if not is_block(status, error):
        return None
    return blocked_completion(body, "text_completion", {"text": ""})


def swap_answer(body: Document, primary: Document, sample: Document) -> Document:
    logprobs = as_object(choices.first_choice(sample).get("logprobs"))
    if not logprobs or not has_logprobs(body):
        return choices.swap_choice(primary, sample, None)
    top = as_count(body["logprobs"])
    if "content" in logprobs:
        asked: Document = {"content": keep_top(logprobs["content"], top)}
    else:
        tops = as_list(logprobs.get("top_logprobs"))
        asked = {"top_logprobs": [each and _likeliest(as_object(each), top) for each in tops]}
    return choices.swap_choice(primary, sample, logprobs | asked)


def _likeliest(top: Document, count: int) -> Document:
    known = [(text, value) for text, value in top.items() if isinstance(value, int | float)]
    return dict(sorted(known, key=lambda pair: pair[1], reverse=True)[:count])


def write_text(primary: Document, text: str) -> Document:
    return choices.write_first_choice(primary, {"text": text})


class _Text:
    def __init__(self) -> None:
        self._whole: Document = {"text": "", "logprobs": None}

    def add(self, choice: Document) -> None:
        merge(self._whole, {key: choice.get(key) for key in self._whole})

    def finish(self) -> Document:
        return join(self._whole)


def assembler() -> choices.ChoicesAssembler:
    return choices.ChoicesAssembler(_Text, "text_completion")


def event_kind(chunk: Document) -> EventKind:
    return choices.chunk_kind(
        chunk, lambda choice: EventKind.TEXT if choice.get("text") else EventKind.FRAME
    )


def write_stream(body: Document, document: Document) -> bytes:
    def parts(choice: Document) -> list[Document]:
        return [
            {"text": as_text(choice.get("text")), "logprobs": choice.get("logprobs")},
            {"text": "", "finish_reason": choice.get("finish_reason") or "stop"},
        ]

    return choices.write_chunks(body, document, "text_completion", parts)


def write_rest(body: Document, sent: Sequence[Document], document: Document) -> bytes:
    return write_stream(body, choices.same_stream(document, sent))
