"""Read an unstreamed response."""

from sentinel.domain.answer import Answer, ToolCall, Usage
from sentinel.domain.request import CallPart
from sentinel.wire.chat.errors import is_block, names_filter
from sentinel.wire.dialect import Reply
from sentinel.wire.document import (
    Document,
    ErrorReply,
    WireError,
    as_count,
    as_json,
    as_object,
    as_objects,
    as_text,
)
from sentinel.wire.logprobs import read_tokens
from sentinel.wire.reasoning import split_content

# Each kind of call has its own name for what it asks the client to do.
ARGUMENTS = ("arguments", "input", "action", "actions", "operation")


def read_reply(document: Document, body: Document | None = None) -> Reply:
    usage = as_object(document.get("usage"))
    return Reply(
        document,
        _read_answer(document),
        Usage(
            as_count(usage.get("input_tokens")),
            as_count(usage.get("output_tokens")),
            as_count(as_object(usage.get("input_tokens_details")).get("cached_tokens")),
        ),
    )


def _read_answer(document: Document) -> Answer:
    items, ending = as_objects(document.get("output")), _early_ending(document)
    messages = [item for item in items if item.get("type") == "message"]
    final = [item for item in messages if item.get("phase") != "commentary"]
    asides = [item for item in messages if final and item.get("phase") == "commentary"]
    said = final or messages
    parts = [part for item in said for part in as_objects(item.get("content"))]
    inline, text = split_content(parts)
    refusals = [as_text(part.get("refusal")) for part in parts if part.get("type") == "refusal"]
    calls = tuple(ToolCall(c.name, as_json(c.arguments)) for c in map(read_call, items) if c)
    thoughts = [
        as_text(part.get("text"))
        for item in [item for item in items if item.get("type") == "reasoning"] + asides
        for part in as_objects(item.get("content") or item.get("summary"))
    ]
    return Answer(
        text=text or "".join(refusals),
        tool_calls=calls,
        refusal=bool(refusals) or ending == "content_filter",
        finish_reason=ending or ("tool_calls" if calls else "stop"),
        tokens=tuple(token for part in parts for token in read_tokens(part.get("logprobs"))),
        reasoning="\n\n".join(filter(None, [*thoughts, inline])),
    )


def _early_ending(document: Document) -> str | None:
    """Why the model did not finish, as Chat would name it."""
    if names_filter(as_object(document.get("error"))):
        return "content_filter"
    if document.get("error") or document.get("status") in ("failed", "cancelled"):
        raise (WireError if document.get("output") else ErrorReply)("the response failed")
    if not isinstance(document.get("output"), list):
        raise WireError("no output")
    if as_object(document.get("incomplete_details")).get("reason") == "content_filter":
        return "content_filter"
    return "length" if document.get("status") == "incomplete" else None


def read_call(item: Document) -> CallPart | None:
    """A call that the client is to answer. The provider's own calls have no `call_id`."""
    kind = as_text(item.get("type"))
    built_in = kind.endswith("_call") and item.get("call_id")
    if not built_in and kind not in ("function_call", "custom_tool_call", "mcp_approval_request"):
        return None
    arguments = next((item[key] for key in ARGUMENTS if item.get(key) is not None), None)
    name = tool_name(item) or kind.removesuffix("_call")
    return CallPart(as_text(item.get("call_id")), name, arguments)


def tool_name(tool: Document) -> str:
    return ".".join(filter(None, (as_text(tool.get("namespace")), as_text(tool.get("name")))))


def read_block(body: Document, status: int, error: Document) -> Document | None:
    if not is_block(status, error):
        return None
    return {
        "id": "resp_blocked",
        "object": "response",
        "created_at": 0,
        "model": body.get("model"),
        "status": "incomplete",
        "incomplete_details": {"reason": "content_filter"},
        "output": [],
    }
