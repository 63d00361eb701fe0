"""Read a client's request, and derive the samples' requests from it."""

from typing import Any

from sentinel.domain.answer import Question
from sentinel.wire.dialect import Draw
from sentinel.wire.document import Document, as_count, as_number, as_object, as_objects, as_text

TOP_LOGPROBS = 5
COLD = 0.7
"""Under this temperature, repeats agree whether or not the model knows the answer."""

# The scorer needs the subject of a conversation, not all of a long one.
_MAX_QUESTION_CHARS = 20_000

# The client runs these tools, so a sample's call to one does nothing. Any other type may run
# on the provider's side.
_CLIENT_TOOLS = ("function", "custom")
_SERVER_SIDE_KEYS = (
    "conversation",
    "background",
    "web_search_options",
    "search_parameters",
    "enable_search",
    "mcp_servers",
    "container",
    "plugins",
)
_SEARCH_MODELS = (":online", "-search-", "deep-research", "groq/compound", "compound-beta")

# `metadata` is refused unless the completion is stored, and samples are not.
_NOT_FOR_SAMPLES = frozenset(
    ("stream", "stream_options", "n", "seed", "logprobs", "top_logprobs", "store", "metadata")
)
# Below these values a sampler is all but greedy, whatever the temperature.
_NARROW = {"top_p": 0.5, "top_k": 5}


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
    for key in _SERVER_SIDE_KEYS:
        if body.get(key) not in (None, False, []):
            return f"`{key}`"
    if any(t.get("type", "function") not in _CLIENT_TOOLS for t in as_objects(body.get("tools"))):
        return "a tool that the provider runs"
    if any(mark in as_text(body.get("model")) for mark in _SEARCH_MODELS):
        return "a model that searches by itself"
    return None


def sample_body(body: Document, draw: Draw) -> Document:
    sample = {key: value for key, value in body.items() if key not in _NOT_FOR_SAMPLES}
    if "store" in body:
        sample["store"] = False
    if draw.n > 1:
        sample["n"] = draw.n
    if draw.seed is not None:
        sample["seed"] = draw.seed
    if draw.logprobs:
        top = max(TOP_LOGPROBS, as_count(body.get("top_logprobs")))
        sample |= {"logprobs": True, "top_logprobs": top}
    if draw.temperature is not None:
        # No temperature is added where the client sent none: some models refuse any.
        if (temperature := as_number(body.get("temperature"))) is not None and temperature < COLD:
            sample["temperature"] = draw.temperature
        for key, floor in _NARROW.items():
            if (value := as_number(body.get(key))) is not None and 0 <= value < floor:
                del sample[key]
    return sample


def ask_logprobs(body: Document) -> Document | None:
    if body.get("logprobs"):
        return None
    return body | {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
