"""The editor in which an analyst corrects a case's tool calls, or writes its answer."""

import json

from msgspec import Struct

from sentinel.console.pages.views.marks import Passage, indented, passage
from sentinel.domain.answer import Answer, ToolCall
from sentinel.review.cases.corrections import callable_tools
from sentinel.review.views import CaseDetail
from sentinel.wire import read_request


class EditorView(Struct, frozen=True):
    tools: tuple[str, ...]
    """Those that a correction may call."""
    several: bool
    """Whether it may make more than one call."""
    tool_schemas: tuple[tuple[str, Passage], ...]
    """Of the tools that the answers call first, and then of the rest."""
    json: bool
    """Whether a written answer must be JSON."""
    schema: Passage | None


def editor_view(case: CaseDetail, limit: int | None) -> EditorView:
    request = read_request(case.request)
    called = {call.name for answer in case.answers for call in answer.tool_calls}
    tools = sorted(request.tools, key=lambda tool: tool.name not in called)[: limit and 20]
    return EditorView(
        tools=tuple(callable_tools(request, case.answers)) if case.answers else (),
        several=request.parallel_calls,
        tool_schemas=tuple(
            (tool.name, _shown(tool.parameters, limit and limit // 4))
            for tool in tools
            if tool.parameters
        ),
        json=request.schema is not None,
        schema=_shown(request.schema, limit) if request.schema else None,
    )


def editable(answer: Answer) -> Answer:
    """Its calls, or else its text, laid out for editing."""
    calls = tuple(ToolCall(call.name, indented(call.arguments)) for call in answer.tool_calls)
    return Answer("" if calls else indented(answer.text), calls)


def _shown(schema: object, limit: int | None) -> Passage:
    return passage(json.dumps(schema, ensure_ascii=False), limit)
