"""Build responses: another answer in the primary's place.

A client may go on from a response by its id, so what is served never bears the primary's id: the
provider would go on, unnoticed, from the answer that was withheld.
"""

import hashlib
import json
from collections.abc import Callable, Sequence

from sentinel.domain.answer import ToolCall
from sentinel.wire.body import given, without
from sentinel.wire.calls import paired
from sentinel.wire.document import Document, as_count, as_objects, as_text
from sentinel.wire.logprobs import keep_top
from sentinel.wire.responses.reply import ARGUMENTS, read_call, tool_name
from sentinel.wire.responses.request import has_logprobs, offered_tools

# A response repeats its request's options, and a sample's differ from the client's in these.
_ECHOED = ("temperature", "top_p", "metadata")

# Where a text part can sit, in a response or in one of a stream's events.
_OBJECTS = ("response", "item", "part")
_LISTS = ("output", "content")


def strip_logprobs(document: Document) -> Document:
    stripped = _limit_logprobs(document, lambda _: [], 0)
    return document if stripped == document else stripped


def _limit_logprobs(
    node: Document, limit: Callable[[object], list[Document]], top: int
) -> Document:
    node = dict(node)
    if node.get("logprobs"):
        node["logprobs"] = limit(node["logprobs"])
    if node.get("top_logprobs"):
        node["top_logprobs"] = top
    for key in _OBJECTS:
        if isinstance(node.get(key), dict):
            node[key] = _limit_logprobs(node[key], limit, top)
    for key in _LISTS:
        if children := as_objects(node.get(key)):
            node[key] = [_limit_logprobs(child, limit, top) for child in children]
    return node


def swap_answer(body: Document, primary: Document, sample: Document) -> Document:
    served = sample | {key: primary[key] for key in _ECHOED if key in primary}
    if not has_logprobs(body):
        return strip_logprobs(served)
    top = as_count(body.get("top_logprobs"))
    return _limit_logprobs(served, lambda entries: keep_top(entries, top), top)


def write_text(primary: Document, text: str) -> Document:
    """The usage stays the primary's: no model wrote this text, and that call was billed."""
    message = {
        "id": f"msg_sentinel_{_mark(primary)}",
        "type": "message",
        "role": "assistant",
        "status": "completed",
        "content": [{"type": "output_text", "text": text, "annotations": [], "logprobs": []}],
    }
    return _with_output(primary, [message])


def write_calls(body: Document, document: Document, calls: Sequence[ToolCall]) -> Document:
    """Each item gets a new id, and the reasoning goes, as the provider ties it to the old ones."""
    items = as_objects(document.get("output"))
    originals = ((made.name, item) for item in items if (made := read_call(item)))
    # A held request has lost its tools if they are long, but its response repeats them.
    tools = {tool_name(tool): tool for one in (document, body) for tool in offered_tools(one)}
    output = []
    for call, item, spare_id in paired(calls, originals, document):
        tool = tools.get(call.name, {"name": call.name})
        item = item or {
            "type": "function_call",
            "call_id": f"call_{spare_id}",
            **given({key: tool.get(key) for key in ("name", "namespace")}),
        }
        key = next((key for key in ARGUMENTS if item.get(key) is not None), "arguments")
        decoded = isinstance(item.get(key), dict | list) and item["type"] != "function_call"
        kind = as_text(item.get("id")).partition("_")[0] or "fc"
        own = {"id": f"{kind}_sentinel_{spare_id}", "status": "completed"}
        output.append(item | own | {key: json.loads(call.arguments) if decoded else call.arguments})
    return _with_output(document, output)


def _mark(document: Document) -> str:
    return hashlib.sha256(as_text(document.get("id")).encode()).hexdigest()[:32]


def _with_output(document: Document, output: list[Document]) -> Document:
    # Some servers repeat the answer in `output_text`.
    return without(document, "output_text") | {
        "id": f"resp_sentinel_{_mark(document)}",
        "status": "completed",
        "error": None,
        "incomplete_details": None,
        "store": False,
        "output": output,
    }
