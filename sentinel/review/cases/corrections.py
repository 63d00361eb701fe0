"""An answer or tool calls that an analyst wrote, held to what the request asked for. No I/O."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

from sentinel.domain.answer import Answer, ToolCall
from sentinel.domain.case import Decision, Resolution
from sentinel.domain.request import Request
from sentinel.review.cases.schemas import SchemaCheck
from sentinel.review.errors import Invalid
from sentinel.review.store.redaction import MARK, MAX_DEPTH
from sentinel.review.views import CaseDetail
from sentinel.text.formats import short
from sentinel.text.unicode import encodable
from sentinel.wire import dialect_of

MAX_CONTENT = 200_000
MAX_CALLS = 128
MAX_AGENT_NOTE = 10_000

_OBJECT = {"type": "object"}
_JSON_START = re.compile(r'\s*(?:(\{)\s*["}]|\[\s*[{"\]])')


class Correction(NamedTuple):
    served: Resolution
    """As the proxy is to serve it."""
    checks: list[SchemaCheck]
    """What must hold first."""


def check_shape(resolution: Resolution) -> None:
    content, calls = resolution.content, resolution.tool_calls
    given = sum(part is not None for part in (resolution.answer, content, calls))
    if resolution.agent_note and resolution.decision is not Decision.REJECT:
        raise Invalid("a note for the agent (agent_note) goes only with the decision reject")
    if len(resolution.agent_note or "") > MAX_AGENT_NOTE:
        raise Invalid(f"a note for the agent can have at most {MAX_AGENT_NOTE} characters")
    if resolution.decision is not Decision.REPLACE:
        if given:
            raise Invalid("answer, content and tool_calls go only with the decision replace")
    elif given != 1:
        raise Invalid("replace needs one of answer (an index from 0), content and tool_calls")
    elif content is not None and not (content.strip() and len(content) <= MAX_CONTENT):
        raise Invalid(f"content must have from 1 to {MAX_CONTENT} characters")
    elif calls is not None and not 1 <= len(calls) <= MAX_CALLS:
        raise Invalid(f"tool_calls must have from 1 to {MAX_CALLS} calls")
    elif sum(len(call.arguments) for call in calls or ()) > MAX_CONTENT:
        raise Invalid(f"the calls' arguments can have at most {MAX_CONTENT} characters")


def read_correction(case: CaseDetail, resolution: Resolution) -> Correction:
    """Raises `Invalid` for whatever can be told without applying a schema."""
    dialect, written = dialect_of(case.request), resolution.written
    request = dialect.read_request(case.request)
    assert written
    if MARK in written.said and any(MARK in answer.said for answer in case.answers):
        raise Invalid(f"the client would get {MARK} as it stands; write the real value there")
    if not written.tool_calls:
        rest = written.text.removeprefix(dialect.read_opening(case.request))
        schemas = [] if request.schema is None else [request.schema or _OBJECT]
        checks = [_check("the answer", schema, written.text) for schema in schemas]
        return Correction(Resolution(Decision.REPLACE, content=rest), checks)
    if dialect.write_calls is None or not case.answers:
        raise Invalid("this request cannot be answered with a tool call")
    calls = written.tool_calls
    base = _nearest(case.answers, calls)
    _check_choice(request, calls)
    checks = list(_call_checks(request, calls, case.answers[base].tool_calls))
    return Correction(Resolution(Decision.REPLACE, base, tool_calls=calls), checks)


def callable_tools(request: Request, answers: Sequence[Answer]) -> list[str]:
    """The request's functions, and those of its other tools that an answer shows how to call."""
    names = [tool.name for tool in request.tools if tool.function]
    # A provider's own tool is not always called by the name that it is offered under.
    if not names or len(names) < len(request.tools):
        names += [call.name for one in answers if one.servable for call in one.tool_calls]
    return list(dict.fromkeys(names))


def _nearest(answers: Sequence[Answer], calls: Sequence[ToolCall]) -> int:
    """The answer whose reply is to carry the calls: the first that calls most nearly the same."""
    names = Counter(call.name for call in calls)

    def distance(index: int) -> tuple[bool, int, int]:
        own = Counter(call.name for call in answers[index].tool_calls)
        return not answers[index].servable, (names - own).total(), (own - names).total()

    return min(range(len(answers)), key=distance)


def _check_choice(request: Request, calls: Sequence[ToolCall]) -> None:
    choice = request.tool_choice
    if choice and choice.mode == "none":
        raise Invalid("the request's tool_choice allows no tool call")
    # Responses names a tool of a namespace without it here.
    if choice and choice.name and not all(f".{c.name}".endswith(f".{choice.name}") for c in calls):
        raise Invalid(f"the request's tool_choice allows only {short(choice.name)}")
    if len(calls) > 1 and not request.parallel_calls:
        raise Invalid("the request allows only one tool call at a time")


def _call_checks(
    request: Request, calls: Sequence[ToolCall], originals: Sequence[ToolCall]
) -> Iterator[SchemaCheck]:
    functions = {tool.name: tool.parameters or {} for tool in request.tools if tool.function}
    allowed, left = callable_tools(request, [Answer(tool_calls=tuple(originals))]), list(originals)
    for number, call in enumerate(calls, 1):
        name = short(call.name)
        subject = f"call {number} ({name})" if len(calls) > 1 else f"the call of {name}"
        if call.name not in allowed:
            offered = short(", ".join(allowed), 500) or "none"
            raise Invalid(f"the request has no tool {name!r} that can be called; it has {offered}")
        if call.name in functions:
            yield _check(subject, _OBJECT | functions[call.name], call.arguments)
        elif original := next((one for one in left if one.name == call.name), None):
            left.remove(original)
            # It has no schema. Where the model wrote JSON the client expects that, or else text.
            if start := _JSON_START.match(original.arguments):
                yield _check(subject, _OBJECT if start[1] else {"type": "array"}, call.arguments)
        else:
            raise Invalid(f"{name} is no function, so it can be called only as often as it was")


def _check(subject: str, schema: dict[str, Any], text: str) -> SchemaCheck:
    """Strictly, so that no client can read in it another value than the one that was checked."""
    try:
        value = json.loads(
            text, object_pairs_hook=_object, parse_constant=_not_finite, parse_float=_finite
        )
        _require_plain(value, MAX_DEPTH)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise Invalid(f"{subject} must be JSON, and is not: {error.msg} ({where})") from None
    except RecursionError:
        raise Invalid(f"{subject} is nested over {MAX_DEPTH} deep") from None
    except ValueError as error:
        raise Invalid(f"{subject} must be JSON, and is not: {short(str(error))}") from None
    return SchemaCheck(subject, schema, value)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise ValueError(f"the key {key!r} stands twice")
    return dict(pairs)


def _not_finite(text: str) -> NoReturn:
    raise ValueError(f"{text} is not a number that JSON can hold")


def _finite(text: str) -> float:
    return float(text) if math.isfinite(float(text)) else _not_finite(text)


def _require_plain(value: Any, depth: int) -> None:
    if depth < 0:
        raise RecursionError
    if isinstance(value, str) and encodable(value) != value:
        raise ValueError("an escape spells half of a character")
    if isinstance(value, list | dict):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            _require_plain(item, depth - 1)
