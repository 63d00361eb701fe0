"""What the dialects' request bodies have in common, apart from their turns."""

import hashlib
import itertools
import json
from typing import Any

from sentinel.domain.answer import Usage
from sentinel.domain.request import Parameters
from sentinel.wire.document import Document, as_count, as_number, as_objects, as_text, parse
from sentinel.wire.large import members
from sentinel.wire.turns import listed

_CHARS_PER_TOKEN = 4
_TOKENS_PER_FILE = 1000
_USUAL_OUTPUT_TOKENS = 256

# Profiles hold fingerprints, so these keys and their order cannot change.
_FIXED = ("system", "instructions", "tools", "functions", "response_format")
_MODEL_IN_ANY_CASE = tuple(map("".join, itertools.product("mM", "oO", "dD", "eE", "lL")))


def read_model(body: Document) -> str:
    return as_text(body.get("model"))


def hides_model(body: Document, data: bytes) -> bool:
    """Servers in Go, such as Ollama, take a key in any case, and skip a null that repeats it."""
    if any(key in body for key in _MODEL_IN_ANY_CASE if key != "model"):
        return True
    return body.get("model", "") is None and any(map(read_model, map(parse, members(data))))


def with_model(body: Document, model: str) -> Document:
    return body | {"model": model}


def is_streamed(body: Document) -> bool:
    return body.get("stream") is True


def asks_for_several(body: Document) -> bool:
    return (as_number(body.get("n")) or 1) > 1


def unstreamed(body: Document) -> Document:
    """The request for one answer, in one piece."""
    return without(body, "stream", "stream_options", "n")


def without(body: Document, *keys: str) -> Document:
    return {key: value for key, value in body.items() if key not in keys}


def given(fields: Document) -> Document:
    return {key: value for key, value in fields.items() if value not in (None, "", [])}


def read_parameters(body: Document) -> Parameters:
    """Gateways accept one dialect's keys in another, so all dialects share the reading."""
    newer_limit = body.get("max_completion_tokens") or body.get("max_output_tokens")
    return Parameters(
        temperature=as_number(body.get("temperature")),
        top_p=as_number(body.get("top_p")),
        seed=seed if isinstance(seed := body.get("seed"), int) else None,
        stop=tuple(map(as_text, listed(body.get("stop") or body.get("stop_sequences")))),
        max_tokens=as_count(body.get("max_tokens")) or None,
        max_output_tokens=as_count(newer_limit) or None,
    )


def fingerprint(body: Document, *output_format: Any) -> str:
    """`DIGEST`, or `DIGEST-DIGEST` where a dialect keeps its output format under a key of its own.

    A profile that knows only the first digest matches any second one.
    """
    turns = as_objects(body.get("messages") or body.get("input"))
    system = [turn.get("content") for turn in turns if turn.get("role") in ("system", "developer")]
    return "-".join(map(_digest, [[system, *map(body.get, _FIXED)], *output_format]))


def _digest(value: Any) -> str:
    try:
        text = json.dumps(value, sort_keys=True)
    except RecursionError:
        text = ""
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def estimate_usage(body: Document) -> Usage:
    """A guess from the request alone, for budgets that must be checked before the call."""
    characters = 0
    values: list[object] = [body]
    while values:
        value = values.pop()
        if isinstance(value, str):
            encoded = len(value) > 4096 and " " not in value[:4096] and value[:4096].isascii()
            characters += _TOKENS_PER_FILE * _CHARS_PER_TOKEN if encoded else len(value)
        elif isinstance(value, dict):
            values += value.values()
        elif isinstance(value, list):
            values += value
    most = read_parameters(body).token_limit or _USUAL_OUTPUT_TOKENS
    return Usage(characters // _CHARS_PER_TOKEN + 1, min(most, _USUAL_OUTPUT_TOKENS))
