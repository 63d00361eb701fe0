"""OpenAI Responses."""

from sentinel.wire.chat import write_error
from sentinel.wire.dialect import one_answer as split_choices
from sentinel.wire.responses.reply import read_block, read_reply
from sentinel.wire.responses.request import (
    ask_logprobs,
    read_question,
    sample_body,
    to_chat,
    unsafe_to_repeat,
)
from sentinel.wire.responses.rewrite import strip_logprobs, swap_answer, write_text
from sentinel.wire.responses.stream import assemble, write_stream, write_stream_error

NAME = "responses"
PATH = "/responses"
FEATURES = frozenset(("logprobs", "temperature"))

__all__ = [
    "FEATURES",
    "NAME",
    "PATH",
    "ask_logprobs",
    "assemble",
    "read_block",
    "read_question",
    "read_reply",
    "sample_body",
    "split_choices",
    "strip_logprobs",
    "swap_answer",
    "to_chat",
    "unsafe_to_repeat",
    "write_error",
    "write_stream",
    "write_stream_error",
    "write_text",
]
