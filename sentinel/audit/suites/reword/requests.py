"""A team's recorded requests, in any dialect, as Chat requests that are safe to send again."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from msgspec import DecodeError, json

from sentinel.audit.suite import Row, built_in, by_id
from sentinel.audit.trial import AuditCase
from sentinel.domain.answer import Question
from sentinel.domain.errors import SentinelError
from sentinel.text.numerals import sole_number
from sentinel.wire import CHAT, read_request
from sentinel.wire.document import Document, as_objects, as_text
from sentinel.wire.translation import to_chat

COLUMNS = ("prompt", "request", "messages", "input", "question", "body")
MAX_TOKENS = 512
"""For a request that sets no limit of its own."""

_LIMITS = ("max_tokens", "max_completion_tokens")
_NUMBERS = (
    *(*_LIMITS, "temperature", "top_p", "top_k", "min_p"),
    *("frequency_penalty", "presence_penalty", "repetition_penalty", "repeat_penalty"),
)
_OBJECTS = ("tools", "functions", "response_format", "logit_bias", "chat_template_kwargs")
# A list of what is kept, since a recording can also hold labels, and keys for a gateway.
_KEPT = frozenset(
    (
        *(*_NUMBERS, *_OBJECTS, "tool_choice", "function_call", "parallel_tool_calls", "stop"),
        *("reasoning_effort", "reasoning", "thinking", "enable_thinking", "verbosity"),
        *("structured_outputs", "guided_json", "guided_choice", "guided_regex", "grammar"),
    )
)
_DROPPED_QUIETLY = frozenset(
    (
        *("id", "model", "messages", "stream", "stream_options", "n", "seed", "store"),
        *("metadata", "logprobs", "top_logprobs", "user"),
    )
)
_SYSTEM_ROLES = ("system", "developer")


@dataclass(frozen=True)
class OriginalRequest:
    messages: Sequence[Document]
    options: Document
    turn: int
    """Where the last user message is."""
    part: int | None
    """Its last text, if it is made of parts."""

    @property
    def text(self) -> str:
        content = self.messages[self.turn]["content"]
        return as_text(content if self.part is None else content[self.part]["text"])

    @cached_property
    def question(self) -> Question:
        return CHAT.read_request({"messages": list(self.messages), **self.options}).question

    def saying(self, text: str) -> list[Document]:
        """The messages, with this in place of `text`."""
        turns, content = list(self.messages), self.messages[self.turn]["content"]
        if self.part is None:
            content = text
        else:
            content = list(content)
            content[self.part] = content[self.part] | {"text": text}
        turns[self.turn] = turns[self.turn] | {"content": content}
        return turns


class _LeftOut(Exception):
    """A sound request that this audit cannot use."""


def examples(system: str | None) -> list[AuditCase]:
    data = built_in("reword.yaml")
    opening = [{"role": "system", "content": data["system"]}, *data["shown"]]
    bodies = {
        id_: data["options"] | {"messages": [*opening, {"role": "user", "content": text}]}
        for id_, text in data["alerts"].items()
    }
    return [AuditCase(id_, _request(body, system)) for id_, body in bodies.items()]


def recorded(rows: Sequence[Row], system: str | None) -> tuple[list[AuditCase], list[str]]:
    """The cases, and notes on all that was left out."""
    cases: dict[bytes, AuditCase] = {}
    left_out: Counter[str] = Counter()
    unsent: set[str] = set()
    answered = 0
    for id_, row in by_id(rows).items():
        try:
            body = _as_chat(_body(row))
            if _is_example(row, turns := as_objects(body.get("messages"))):
                body, answered = body | {"messages": turns[:-1]}, answered + 1
            request = _request(body, system)
        except _LeftOut as cause:
            left_out[str(cause)] += 1
            continue
        unsent |= body.keys() - _KEPT - _DROPPED_QUIETLY
        # Copies of a request stand or fall together, so they are one case.
        content = json.encode((request.messages, request.options), order="sorted")
        if (key := hashlib.sha256(content).digest()) in cases:
            left_out["the same as an earlier request"] += 1
        else:
            cases[key] = AuditCase(id_, request)
    notes = [f"{n:,} of {len(rows):,} requests left out: {cause}." for cause, n in left_out.items()]
    if rows and not cases:
        raise SentinelError(f"{rows[0].path}: no request can be reworded. {' '.join(notes)}")
    if answered:
        notes.append(f"{answered:,} conversation(s) end with their answer, which was not sent.")
    if unsent:
        names = ", ".join(f"`{name[:40]}`" for name in sorted(unsent)[:10])
        notes.append(f"These keys of the requests were not sent: {names}.")
    return list(cases.values()), notes


def _is_example(row: Row, turns: Sequence[Document]) -> bool:
    """A training file's conversation ends with its answer. In a real request that is a prefill."""
    bare = not any(row.values.get(name) for name in ("request", "body", "model"))
    return bare and bool(turns) and turns[-1].get("role") == "assistant"


def _body(row: Row) -> Document:
    """`body` is where a batch file has it. A sheet's cell may hold JSON."""
    body = {name: value for name, value in row.values.items() if value not in (None, "")}
    if "request" in body or isinstance(body.get("body"), dict):
        name = "request" if "request" in body else "body"
        if not isinstance(inner := _decoded(row, name), dict):
            raise row.error(f"`{name}` should be a JSON object; put plain text under `prompt`")
        body = inner
    else:
        body |= {name: _decoded(row, name) for name in ("messages", *_OBJECTS) if name in body}
        body |= {name: _number(row, name) for name in _NUMBERS if name in body}
        if "messages" not in body and as_objects(body.get("prompt")):
            body["messages"] = body.pop("prompt")
        if not isinstance(body.get("prompt"), list | dict) and not _has_turns(body):
            body = _from_columns(row, body)
    if "messages" in body and not as_objects(body["messages"]):
        raise row.error("`messages` should be a list of objects with `role` and `content`")
    if not body.keys() & {"messages", "input", "prompt"}:
        raise row.error("the request has no `messages`, `input` or `prompt`")
    return body


def _from_columns(row: Row, values: Document) -> Document:
    """A sheet's other columns are its own, even if one is named `reasoning` or `thread`."""
    turns = [{"role": "user", "content": row.need("prompt", "question", "input")}]
    if system := row.text("system", "system_prompt", "instructions"):
        turns.insert(0, {"role": "system", "content": system})
    if "model" in values and (
        unsafe := CHAT.read_request(values).unsafe_to_repeat
    ):  # a Completions body
        raise _unsafe(unsafe)
    names = (*_NUMBERS, *_OBJECTS, "tool_choice", "stop")
    return {name: values[name] for name in names if name in values} | {"messages": turns}


def _has_turns(body: Document) -> bool:
    """An `input` without a `model` is a sheet's column, and no Responses request."""
    given = body.get("input")
    is_body = isinstance(given, list) or (given and "model" in body and "prompt" not in body)
    return "messages" in body or bool(is_body)


def _decoded(row: Row, name: str) -> Any:
    if not isinstance(value := row.values[name], str):
        return value
    try:
        return json.decode(value)
    except (DecodeError, RecursionError):
        raise row.error(f"`{name}` should be JSON; put plain text under `prompt`") from None


def _number(row: Row, name: str) -> float:
    text = row.text(name)
    thousands = name in _LIMITS and text[-4:-3] == ","
    number = sole_number(text, amounts=False).get("," if "," in text and not thousands else ".")
    if number is None or "%" in text or (name in _LIMITS and not number.is_integer()):
        kind = "a whole number" if name in _LIMITS else "a number"
        raise row.error(f"`{name}` should be {kind}, not {str(row.values[name])[:40]!r}")
    return int(number) if number.is_integer() else number


def _as_chat(body: Document) -> Document:
    """Safety is for the request's own dialect to say, since translation hides a provider's tool."""
    request = read_request(body)
    if request.unsafe_to_repeat:
        raise _unsafe(request.unsafe_to_repeat)
    if request.continues:
        raise _LeftOut("the earlier turns are with the provider")
    return to_chat(body)


def _unsafe(part: str) -> _LeftOut:
    return _LeftOut(f"unsafe to repeat, because of {part}")


def _request(body: Document, system: str | None) -> OriginalRequest:
    turns = as_objects(body.get("messages"))
    if system:
        others = (turn for turn in turns if turn.get("role") not in _SYSTEM_ROLES)
        turns = [{"role": "system", "content": system}, *others]
    options = {name: value for name, value in body.items() if name in _KEPT and value is not None}
    if options.keys().isdisjoint(_LIMITS):
        options["max_tokens"] = MAX_TOKENS
    for turn in [i for i, one in enumerate(turns) if one.get("role") == "user"][-1:]:
        content = turns[turn].get("content")
        if as_text(content).strip():
            return OriginalRequest(turns, options, turn, None)
        for place, part in reversed(list(enumerate(content if isinstance(content, list) else ()))):
            if isinstance(part, dict) and as_text(part.get("text")).strip():
                return OriginalRequest(turns, options, turn, place)
    raise _LeftOut("the last user message has no text")
