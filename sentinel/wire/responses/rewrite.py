"""Build responses: another answer in the primary's place.

A client may go on from a response by its id, so what is served never bears the primary's id: the
provider would go on, unnoticed, from the answer that was withheld.
"""

import hashlib
from collections.abc import Callable

from sentinel.wire.body import without
from sentinel.wire.document import Document, as_count, as_objects, as_text
from sentinel.wire.logprobs import keep_top
from sentinel.wire.responses.request import has_logprobs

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
    mark = hashlib.sha256(as_text(primary.get("id")).encode()).hexdigest()[:32]
    message = {
        "id": f"msg_sentinel_{mark}",
        "type": "message",
        "role": "assistant",
        "status": "completed",
        "content": [{"type": "output_text", "text": text, "annotations": [], "logprobs": []}],
    }
    # Some servers repeat the answer in `output_text`.
    return without(primary, "output_text") | {
        "id": f"resp_sentinel_{mark}",
        "status": "completed",
        "error": None,
        "incomplete_details": None,
        "store": False,
        "output": [message],
    }
