"""The part of a Chat Completions request that the server honours, and its errors."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct


class ApiError(Exception):
    """A refusal to serve, sent in OpenAI's error shape."""

    def __init__(
        self, message: str, *, status: int = 400, param: str | None = None, code: str | None = None
    ) -> None:
        super().__init__(message)
        kind = "invalid_request_error" if status < 500 else "server_error"
        self.status = status
        self.body = {"error": {"message": message, "type": kind, "param": param, "code": code}}


class ContentPart(Struct, frozen=True):
    type: Literal["text"]
    text: str


class Message(Struct, frozen=True):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[ContentPart]

    def for_template(self) -> dict[str, str]:
        role = "system" if self.role == "developer" else self.role
        if isinstance(self.content, str):
            return {"role": role, "content": self.content}
        return {"role": role, "content": "\n".join(part.text for part in self.content)}


class JsonSchema(Struct, frozen=True):
    schema: dict[str, Any]


class ResponseFormat(Struct, frozen=True):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema | None = None


class StreamOptions(Struct, frozen=True):
    include_usage: bool = False


class ChatRequest(Struct, frozen=True):
    messages: Annotated[list[Message], Meta(min_length=1)]
    model: str | None = None
    n: Annotated[int, Meta(ge=1, le=16)] = 1
    temperature: Annotated[float, Meta(ge=0, le=2)] = 1.0
    top_p: Annotated[float, Meta(ge=0, le=1)] = 1.0
    seed: int | None = None
    max_tokens: Annotated[int, Meta(ge=1)] = 256
    max_completion_tokens: Annotated[int, Meta(ge=1)] | None = None
    stop: str | list[str] = []
    logprobs: bool = False
    top_logprobs: Annotated[int, Meta(ge=0, le=20)] = 0
    response_format: ResponseFormat = ResponseFormat("text")
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()

    @property
    def stops(self) -> list[str]:
        return list(filter(None, [self.stop] if isinstance(self.stop, str) else self.stop))

    @property
    def schema(self) -> dict[str, Any] | None:
        """The JSON Schema that the reply must follow."""
        match self.response_format:
            case ResponseFormat("text"):
                return None
            case ResponseFormat("json_schema", JsonSchema(schema)):
                return schema
            case _:
                return {"type": "object"}


def parse(body: bytes) -> ChatRequest:
    try:
        # A null means "the default" throughout this API.
        fields = msgspec.json.decode(body, type=dict[str, Any])
        fields = {name: value for name, value in fields.items() if value is not None}
        if fields.get("tools"):
            raise ApiError("The demo's model server does not call tools.", param="tools")
        return msgspec.convert(fields, ChatRequest)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ApiError(f"Invalid request: {error}") from error
