"""Read a client's request, and derive the samples' requests from it."""

from typing import Any

from sentinel.domain.answer import Question
from sentinel.wire.choices import n_and_seed
from sentinel.wire.dialect import Draw
from sentinel.wire.document import Document, as_object, as_objects, as_text
from sentinel.wire.logprobs import TOP_LOGPROBS, top_to_ask
from sentinel.wire.repeating import server_side_part, warmed

# The scorer needs the subject of a conversation, not all of a long one.
_MAX_QUESTION_CHARS = 20_000

_CLIENT_TOOLS = ("function", "custom")

# `metadata` is refused unless the completion is stored, and samples are not.
_NOT_FOR_SAMPLES = frozenset(
    ("stream", "stream_options", "n", "seed", "logprobs", "top_logprobs", "store", "metadata")
)


def content_text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(as_text(part.get("text")) for part in as_objects(content))


def read_question(body: Document) -> Question:
    messages = as_objects(body.get("messages"))
    last = next((m for m in reversed(messages) if m.get("role") == "user"), {})
    context = "\n".join(_shorten(content_text(m.get("content"))) for m in messages if m is not last)
    response_format = as_object(body.get("response_format"))
    schema = as_object(response_format.get("json_schema", response_format)).get("schema")
    functions = [as_object(tool.get("function")) for tool in as_objects(body.get("tools"))]
    return Question(
        text=_shorten(content_text(last.get("content"))),
        context=_shorten(context),
        schema=as_object(schema) or None,
        tools={
            name: as_object(function.get("parameters"))
            for function in functions + as_objects(body.get("functions"))
            if (name := as_text(function.get("name")))
        },
    )


def _shorten(text: str) -> str:
    half = _MAX_QUESTION_CHARS // 2
    return text if len(text) <= _MAX_QUESTION_CHARS else f"{text[:half]}\n{text[-half:]}"


def unsafe_to_repeat(body: Document) -> str | None:
    kinds = (tool.get("type", "function") for tool in as_objects(body.get("tools")))
    return server_side_part(body, client_runs_tools=all(kind in _CLIENT_TOOLS for kind in kinds))


def sample_body(body: Document, draw: Draw) -> Document:
    sample = warmed(body, draw.temperature, _NOT_FOR_SAMPLES) | n_and_seed(draw)
    if "store" in body:
        sample["store"] = False
    if draw.logprobs:
        sample |= {"logprobs": True, "top_logprobs": top_to_ask(body.get("top_logprobs"))}
    return sample


def ask_logprobs(body: Document) -> Document | None:
    if body.get("logprobs"):
        return None
    return body | {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
