"""Ollama's own `/api/chat`. It streams unless it is told not to, and it marks no refusals."""

from sentinel.wire import chat, editing
from sentinel.wire.dialect import Dialect
from sentinel.wire.ndjson import NDJSON
from sentinel.wire.ollama import conversation, reply, request

DIALECT = Dialect(
    name="ollama",
    path="/api/chat",
    prefix="",
    features=frozenset(("logprobs", "seed", "temperature")),
    takes_stop=lambda stop: True,
    host="ollama.com",
    listing="/v1/models",
    key_variable="OLLAMA_API_KEY",
    user_agents=("ollama/", "ollama-"),
    provider="ollama",
    recognises=conversation.recognises,
    parse_request=request.parse_request,
    from_path=request.in_lower_case,
    asks_nothing=lambda body: body.get("messages") in (None, []),
    read_request=conversation.read_request,
    write_request=conversation.write_request,
    sample_body=request.sample_body,
    ask_logprobs=chat.DIALECT.ask_logprobs,
    editable=lambda body: editing.in_conversation(body, "messages"),
    is_streamed=request.is_streamed,
    asks_for_several=lambda body: False,
    unstreamed=request.unstreamed,
    framing=lambda body: NDJSON,
    assembler=reply.OllamaAssembler,
    read_reply=reply.read_reply,
    strip_logprobs=reply.strip_logprobs,
    event_kind=reply.event_kind,
    swap_answer=reply.swap_answer,
    write_text=reply.write_text,
    write_calls=reply.write_calls,
    write_stream=reply.write_stream,
    write_rest=reply.write_rest,
    write_error=reply.write_error,
    write_stream_error=reply.write_stream_error,
)
