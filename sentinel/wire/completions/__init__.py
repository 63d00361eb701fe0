"""OpenAI's legacy Completions: a bare prompt in, text out."""

from sentinel.wire import chat, choices, editing
from sentinel.wire.completions import reply, request
from sentinel.wire.dialect import Dialect

DIALECT = Dialect(
    name="completions",
    path="/completions",
    features=chat.DIALECT.features - {"store"},
    needs_token_limit=True,
    operation="text_completion",
    recognises=lambda body: "prompt" in body,
    read_request=request.read_request,
    write_request=request.write_request,
    sample_body=request.sample_body,
    ask_logprobs=request.ask_logprobs,
    editable=editing.in_prompt,
    assembler=reply.assembler,
    read_reply=reply.read_reply,
    split_choices=choices.split_choices,
    read_block=reply.read_block,
    strip_logprobs=choices.strip_logprobs,
    event_kind=reply.event_kind,
    swap_answer=reply.swap_answer,
    write_text=reply.write_text,
    write_stream=reply.write_stream,
    write_rest=reply.write_rest,
    write_error=chat.DIALECT.write_error,
    write_stream_error=chat.DIALECT.write_stream_error,
    verdict_inside=("error",),
    empty_event=choices.empty_chunk,
)
