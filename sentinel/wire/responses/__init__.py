"""OpenAI Responses."""

from sentinel.wire import editing
from sentinel.wire.chat.errors import write_error
from sentinel.wire.dialect import Dialect
from sentinel.wire.responses import reply, request, rewrite, stream

DIALECT = Dialect(
    name="responses",
    path="/responses",
    features=frozenset(("logprobs", "temperature")),
    min_token_limit=16,
    recognises=request.recognises,
    read_request=request.read_request,
    write_request=request.write_request,
    sample_body=request.sample_body,
    ask_logprobs=request.ask_logprobs,
    editable=lambda body: editing.in_conversation(body, "input"),
    assembler=stream.ResponsesAssembler,
    read_reply=reply.read_reply,
    read_block=reply.read_block,
    strip_logprobs=rewrite.strip_logprobs,
    event_kind=stream.event_kind,
    swap_answer=rewrite.swap_answer,
    write_text=rewrite.write_text,
    write_calls=rewrite.write_calls,
    write_stream=stream.write_stream,
    write_rest=stream.write_rest,
    write_error=write_error,
    write_stream_error=stream.write_stream_error,
    verdict_inside=("error", "response"),
)
