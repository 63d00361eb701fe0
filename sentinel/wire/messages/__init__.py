"""Anthropic Messages.

A sample is served whole, since a thinking block's signature holds only beside its own answer.
"""

from sentinel.wire import editing, schemas
from sentinel.wire.dialect import Dialect
from sentinel.wire.messages import errors, reply, request, stream

DIALECT = Dialect(
    name="messages",
    path="/v1/messages",  # an Assistants thread has `/messages` too
    features=frozenset(("temperature",)),
    max_temperature=1.0,
    needs_token_limit=True,
    takes_stop=lambda stop: all(map(str.strip, stop)),
    fit_schema=schemas.for_anthropic,
    host="api.anthropic.com",
    key_header="x-api-key",
    key_variable="ANTHROPIC_API_KEY",
    headers={"anthropic-version": "2023-06-01"},
    provider="anthropic",
    recognises=request.recognises,
    read_request=request.read_request,
    write_request=request.write_request,
    sample_body=request.sample_body,
    editable=lambda body: editing.in_conversation(body, "messages"),
    read_opening=request.json_opening,
    assembler=stream.MessagesAssembler,
    read_reply=reply.read_reply,
    read_block=errors.read_block,
    event_kind=stream.event_kind,
    write_text=reply.write_text,
    write_calls=reply.write_calls,
    write_stream=stream.write_stream,
    write_rest=stream.write_rest,
    write_error=errors.write_error,
    write_stream_error=errors.write_stream_error,
    repeats_verdict=lambda event: event.get("type") == "message_delta",
)
