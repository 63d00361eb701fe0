"""Token logprobs, in the list of entries that Chat Completions and Responses share."""

from collections.abc import Iterable
from typing import Any

from sentinel.domain.answer import Token
from sentinel.wire.document import Document, as_count, as_number, as_objects, as_text
from sentinel.wire.large import in_turns

TOP_LOGPROBS = 5

# OpenAI and vLLM write -9999 for "too unlikely to report".
_LOWEST = -9000.0
# Rounding leaves a certain token's logprob a hair above zero.
_HIGHEST = 1e-3


def top_to_ask(asked: Any) -> int:
    """Enough alternatives for the scorer, and for the client should the sample be served."""
    return max(TOP_LOGPROBS, as_count(asked))


def read_tokens(entries: Any) -> tuple[Token, ...]:
    return tuple(
        read_token(
            entry.get("token"),
            entry.get("logprob"),
            (other.get("logprob") for other in as_objects(entry.get("top_logprobs"))),
        )
        for entry in in_turns(as_objects(entries))
    )


def read_token(text: Any, logprob: Any, top: Iterable[Any]) -> Token:
    known = (value for value in map(_logprob, top) if value is not None)
    return Token(as_text(text), _logprob(logprob), tuple(sorted(known, reverse=True)))


def keep_top(entries: Any, top: int) -> list[Document]:
    return [
        entry | {"top_logprobs": as_objects(entry.get("top_logprobs"))[:top]}
        for entry in as_objects(entries)
    ]


def _logprob(value: Any) -> float | None:
    number = as_number(value)
    if number is None or not _LOWEST < number <= _HIGHEST:  # NaN fails this too
        return None
    return min(float(number), 0.0)
