"""The audit's cases: its built-in alerts, or the rows of a team's recorded requests."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

from msgspec import DecodeError, json

from sentinel.audit.suite import Row, built_in, by_id
from sentinel.audit.trial import AuditCase, user
from sentinel.domain.errors import SentinelError
from sentinel.text.numerals import sole_number
from sentinel.wire.composing import TOKEN_LIMITS, system_turns, write_body
from sentinel.wire.document import Document
from sentinel.wire.resending import (
    NUMBERS,
    OBJECTS,
    LeftOut,
    as_chat,
    body_among,
    body_of_columns,
    fault_of,
    original_request,
    unsent_keys,
    without_answer,
)

COLUMNS = ("prompt", "request", "messages", "input", "question", "body")


def examples(system: str | None) -> list[AuditCase]:
    data = built_in("reword.yaml")
    opening = [*system_turns(data["system"]), *data["shown"]]
    bodies = {
        id_: write_body([*opening, user(text)], data["options"])
        for id_, text in data["alerts"].items()
    }
    return [AuditCase(id_, original_request(body, system)) for id_, body in bodies.items()]


def recorded(rows: Sequence[Row], system: str | None) -> tuple[list[AuditCase], list[str]]:
    """The cases, and notes on all that was left out."""
    cases: dict[bytes, AuditCase] = {}
    left_out: Counter[str] = Counter()
    unsent: set[str] = set()
    answered = 0
    for id_, row in by_id(rows).items():
        try:
            body = as_chat(_body(row))
            if _is_example(row) and (unanswered := without_answer(body)):
                body, answered = unanswered, answered + 1
            request = original_request(body, system)
        except LeftOut as cause:
            left_out[str(cause)] += 1
            continue
        unsent |= unsent_keys(body)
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


def _is_example(row: Row) -> bool:
    """A training file's conversation ends with its answer. In a real request that is a prefill."""
    return not any(row.values.get(name) for name in ("request", "body", "model"))


def _body(row: Row) -> Document:
    """`body` is where a batch file has it. A sheet's cell may hold JSON."""
    columns = {name: value for name, value in row.values.items() if value not in (None, "")}
    if "request" in columns or isinstance(columns.get("body"), dict):
        name = "request" if "request" in columns else "body"
        if not isinstance(inner := _decoded(row, name), dict):
            raise row.error(f"`{name}` should be a JSON object; put plain text under `prompt`")
        body: Document = inner
    else:
        columns |= {name: _decoded(row, name) for name in ("messages", *OBJECTS) if name in columns}
        columns |= {name: _number(row, name) for name in NUMBERS if name in columns}
        body = body_among(columns) or body_of_columns(_turns(row), columns)
    if fault := fault_of(body):
        raise row.error(fault)
    return body


def _turns(row: Row) -> list[Document]:
    asked = user(row.need("prompt", "question", "input"))
    return [*system_turns(row.text("system", "system_prompt", "instructions")), asked]


def _decoded(row: Row, name: str) -> Any:
    if not isinstance(value := row.values[name], str):
        return value
    try:
        return json.decode(value)
    except (DecodeError, RecursionError):
        raise row.error(f"`{name}` should be JSON; put plain text under `prompt`") from None


def _number(row: Row, name: str) -> float:
    text = row.text(name)
    thousands = name in TOKEN_LIMITS and text[-4:-3] == ","
    number = sole_number(text, amounts=False).get("," if "," in text and not thousands else ".")
    if number is None or "%" in text or (name in TOKEN_LIMITS and not number.is_integer()):
        kind = "a whole number" if name in TOKEN_LIMITS else "a number"
        raise row.error(f"`{name}` should be {kind}, not {str(row.values[name])[:40]!r}")
    return int(number) if number.is_integer() else number
