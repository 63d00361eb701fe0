"""OpenAI's legacy Completions: a bare prompt in, text out."""

from collections.abc import Sequence
from typing import Any

from sentinel.domain.answer import Answer, Question, Token
from sentinel.wire import chat, choices
from sentinel.wire.chat import building, write_error, write_stream_error
from sentinel.wire.chat.errors import blocked_completion, is_block
from sentinel.wire.choices import split_choices, strip_logprobs
from sentinel.wire.dialect import Draw, Reply
from sentinel.wire.document import Document, WireError, as_count, as_list, as_object, as_text
from sentinel.wire.logprobs import TOP_LOGPROBS, keep_top, read_token, read_tokens, top_to_ask
from sentinel.wire.pieces import join, merge
from sentinel.wire.reasoning import split_reasoning
from sentinel.wire.repeating import server_side_part, warmed

__all__ = [
    "FEATURES",
    "NAME",
    "PATH",
    "ask_logprobs",
    "assemble",
    "read_block",
    "read_question",
    "read_reply",
    "sample_body",
    "split_choices",
    "strip_logprobs",
    "swap_answer",
    "to_chat",
    "unsafe_to_repeat",
    "write_error",
    "write_stream",
    "write_stream_error",
    "write_text",
]

NAME = "completions"
PATH = "/completions"
FEATURES = chat.FEATURES

# `best_of` bills several completions for one, and picks the likeliest, which hides doubt.
_NOT_FOR_SAMPLES = frozenset(("stream", "stream_options", "n", "best_of", "seed", "logprobs"))


def _prompts(body: Document) -> list[Any]:
    """Each is a text or a list of token ids."""
    prompt = body.get("prompt")
    several = isinstance(prompt, list) and prompt and isinstance(prompt[0], str | list)
    return as_list(prompt) if several else [prompt]


def to_chat(body: Document) -> Document:
    messages = [{"role": "user", "content": as_text(_prompts(body)[0])}]
    if suffix := as_text(body.get("suffix")):
        messages.insert(0, {"role": "system", "content": suffix})
    # Compatible servers take Chat's `response_format` here too.
    return building.request(body, messages, response_format=body.get("response_format"))


def read_question(body: Document) -> Question:
    return chat.read_question(to_chat(body))


def unsafe_to_repeat(body: Document) -> str | None:
    first, *others = _prompts(body)
    if others:
        return "several prompts, and one verdict cannot speak for them all"
    if body.get("echo") and isinstance(first, list):
        return "`echo` with token ids, so the answer cannot be told from the prompt"
    return server_side_part(body, client_runs_tools=True)


def _has_logprobs(body: Document) -> bool:
    """0 asks for the chosen tokens' logprobs, without alternatives."""
    return body.get("logprobs") is not None and body["logprobs"] is not False


def sample_body(body: Document, draw: Draw) -> Document:
    sample = warmed(body, draw.temperature, _NOT_FOR_SAMPLES) | choices.n_and_seed(draw)
    # With `echo`, logprobs cover the whole prompt, which is slow and which some models refuse.
    if draw.logprobs and (_has_logprobs(body) or not body.get("echo")):
        sample["logprobs"] = top_to_ask(body.get("logprobs"))
    return sample


def ask_logprobs(body: Document) -> Document | None:
    return None if _has_logprobs(body) or body.get("echo") else body | {"logprobs": TOP_LOGPROBS}


def read_reply(document: Document, body: Document | None = None) -> Reply:
    choice = choices.first_choice(document)
    finish_reason = choices.read_finish_reason(choice)
    filtered = finish_reason in choices.FILTERED
    if "text" not in choice and not filtered:
        raise WireError("a choice has no `text`")
    content, tokens = as_text(choice.get("text")), _read_tokens(as_object(choice.get("logprobs")))
    if body and body.get("echo"):  # every answer would agree on the prompt
        content = content.removeprefix(as_text(_prompts(body)[0]))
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
    if not logprobs or not _has_logprobs(body):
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


def assemble(events: Sequence[bytes]) -> Document:
    return choices.assemble_choices(events, _Text) | {"object": "text_completion"}


def write_stream(body: Document, document: Document) -> bytes:
    def parts(choice: Document) -> list[Document]:
        return [
            {"text": as_text(choice.get("text")), "logprobs": choice.get("logprobs")},
            {"text": "", "finish_reason": choice.get("finish_reason") or "stop"},
        ]

    return choices.write_chunks(body, document, "text_completion", parts)
