"""Anthropic Messages."""

from sentinel.wire.dialect import one_answer as split_choices
from sentinel.wire.messages.errors import read_block, write_error, write_stream_error
from sentinel.wire.messages.reply import read_reply, strip_logprobs, swap_answer, write_text
from sentinel.wire.messages.request import (
    ask_logprobs,
    read_question,
    sample_body,
    to_chat,
    unsafe_to_repeat,
)
from sentinel.wire.messages.stream import assemble, write_stream

NAME = "messages"
PATH = "/v1/messages"  # an Assistants thread has `/messages` too
FEATURES = frozenset(("temperature",))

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
