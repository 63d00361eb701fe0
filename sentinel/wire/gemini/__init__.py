"""Gemini's `generateContent`, at Google's own API and at Vertex AI.

The body gains `model`, `stream` and `alt` from the path.
"""

from sentinel.wire.dialect import Dialect
from sentinel.wire.gemini import errors, path, reply, request, stream

DIALECT = Dialect(
    name="gemini",
    path="/models/MODEL:generateContent",
    serves=path.serves,
    features=frozenset(("n", "logprobs", "seed", "temperature")),
    picture_roles=("user",),
    takes_stop=lambda stop: len(stop) <= 5,
    host="generativelanguage.googleapis.com",
    key_header="x-goog-api-key",
    key_variable="GEMINI_API_KEY",
    headers={"x-goog-api-client": "sentinel"},
    provider="gcp.gen_ai",
    operation="generate_content",
    recognises=lambda body: "contents" in body and body.keys().isdisjoint(("messages", "prompt")),
    from_path=path.from_path,
    to_path=path.to_path,
    read_request=request.read_request,
    write_request=request.write_request,
    sample_body=request.sample_body,
    ask_logprobs=request.ask_logprobs,
    editable=request.editable,
    asks_for_several=request.asks_for_several,
    unstreamed=request.unstreamed,
    framing=stream.framing,
    assembler=stream.GeminiAssembler,
    read_reply=reply.read_reply,
    split_choices=reply.split_choices,
    read_block=errors.read_block,
    strip_logprobs=reply.strip_logprobs,
    event_kind=stream.event_kind,
    swap_answer=reply.swap_answer,
    write_text=reply.write_text,
    write_calls=reply.write_calls,
    write_stream=stream.write_stream,
    write_rest=stream.write_rest,
    write_error=errors.write_error,
    write_stream_error=stream.write_stream_error,
)
