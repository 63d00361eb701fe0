"""OpenAI Chat Completions, with the deviations of compatible servers."""

from sentinel.wire import choices, editing
from sentinel.wire.chat import errors, reply, request, rewrite, stream
from sentinel.wire.dialect import Dialect

DIALECT = Dialect(
    name="chat",
    path="/chat/completions",
    features=frozenset(("n", "logprobs", "seed", "temperature", "store")),
    picture_roles=("user",),
    recognises=lambda body: "messages" in body,
    read_request=request.read_request,
    write_request=request.write_request,
    sample_body=request.sample_body,
    ask_logprobs=request.ask_logprobs,
    editable=lambda body: editing.in_conversation(body, "messages"),
    assembler=stream.assembler,
    read_reply=reply.read_reply,
    split_choices=choices.split_choices,
    read_block=errors.read_block,
    strip_logprobs=choices.strip_logprobs,
    event_kind=stream.event_kind,
    swap_answer=rewrite.swap_answer,
    write_text=rewrite.write_text,
    write_calls=rewrite.write_calls,
    write_stream=stream.write_stream,
    write_rest=stream.write_rest,
    write_error=errors.write_error,
    write_stream_error=errors.write_stream_error,
    verdict_inside=("error",),
    empty_event=choices.empty_chunk,
)
