"""What the requests of Ollama's two paths share: `options`, `format`, pictures and streaming."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from sentinel.domain.request import MediaPart, Request, Turn
from sentinel.wire.body import fingerprint, given, read_model, read_parameters, without
from sentinel.wire.chat.request import READ_KEYS
from sentinel.wire.dialect import Draw
from sentinel.wire.document import Document, as_list, as_object, as_text, parse
from sentinel.wire.large import members
from sentinel.wire.logprobs import top_to_ask
from sentinel.wire.repeating import warmed
from sentinel.wire.turns import image_url, is_picture

_OPENAI_KEYS = frozenset(READ_KEYS) - {"model", "messages", "tools"}
# How each kind of picture begins in base64. Ollama takes them without a type.
_PICTURES = {"/9j/": "image/jpeg", "UklGR": "image/webp", "R0lGOD": "image/gif"}


def parse_request(data: bytes) -> Document:
    """Parsing keeps only the last value of a repeated key, where the server may use an earlier."""
    body = parse(data)
    if None not in body.values() and len(set(map(str.casefold, body))) == len(body):
        return body
    del body
    return _folded(pair for member in members(data) for pair in parse(member).items())


def in_lower_case(body: Document, path: str) -> Document:
    return _folded(body.items())


def _folded(pairs: Iterable[tuple[str, Any]]) -> Document:
    """The server takes a key in any case, and skips a null, so these must choose a route alike.

    Nor does an empty value hide an earlier one: the request would pass as one that asks nothing.
    """
    folded: Document = {}
    for key, value in pairs:
        name = key.casefold()
        if value not in (None, "", []) or name not in folded:
            folded[name] = value
    return folded


def is_marked(body: Document, otherwise: bool) -> bool:
    """Whether it is surely Ollama's. Some clients add these keys to a request in OpenAI's form."""
    own = isinstance(body.get("options"), dict) or body.keys() & {"format", "think", "keep_alive"}
    return bool(own or otherwise) and _OPENAI_KEYS.isdisjoint(body)


def is_streamed(body: Document) -> bool:
    return body.get("stream") is not False


def unstreamed(body: Document) -> Document:
    return body | {"stream": False}


def read_settings(body: Document, *turn_keys: str) -> Request:
    """All but the turns and the tools."""
    options, output = as_object(body.get("options")), body.get("format") or None
    schema = output if isinstance(output, dict) else {} if output == "json" else None
    return Request(
        model=read_model(body),
        schema=schema,
        strict=bool(schema),  # this API has no other way
        parameters=read_parameters(options | {"max_tokens": options.get("num_predict")}),
        # Without these two it is that of the same body in OpenAI's form, as it is read when stored.
        fingerprint=fingerprint(
            body | {"response_format": output, "instructions": body.get("template") or None}
        ),
        options=without(body, *turn_keys),
    )


def write_settings(request: Request) -> Document:
    parameters = request.parameters
    options = {
        "temperature": parameters.temperature,
        "top_p": parameters.top_p,
        "seed": parameters.seed,
        "stop": list(parameters.stop),
        "num_predict": parameters.token_limit,
    }
    output = "json" if request.schema == {} else request.schema
    fields = {"model": request.model, "format": output, "options": given(options) or None}
    return unstreamed(given(fields))


def read_pictures(images: Any) -> list[MediaPart]:
    def read(data: str) -> MediaPart:
        kind = next((k for start, k in _PICTURES.items() if data.startswith(start)), "image/png")
        return MediaPart("image", f"inline {kind}", media_type=kind, data=data)

    return [read(as_text(data)) for data in as_list(images)]


def write_pictures(turn: Turn) -> list[str]:
    """Ollama fetches nothing, so a picture that is only an address is left out."""
    urls = (image_url(part) for part in turn.media if is_picture(part))
    return [url.partition(",")[2] for url in urls if url.startswith("data:")]


def sample_body(body: Document, draw: Draw) -> Document:
    """`keep_alive` and the other options stay, since a change of some makes the model reload."""
    options = warmed(as_object(body.get("options")), replace(draw, streamed=False), ("seed",))
    sample = without(body, "logprobs", "top_logprobs")
    sample |= {"stream": draw.streamed, "options": options | given({"seed": draw.seed})}
    if draw.logprobs:
        sample |= {"logprobs": True, "top_logprobs": top_to_ask(body.get("top_logprobs"))}
    return sample
