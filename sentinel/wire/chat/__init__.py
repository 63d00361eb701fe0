"""OpenAI Chat Completions, with the deviations of compatible servers."""

from sentinel.wire.chat.errors import read_block, write_error, write_stream_error
from sentinel.wire.chat.reply import read_choice, read_reply
from sentinel.wire.chat.request import ask_logprobs, read_question, sample_body, unsafe_to_repeat
from sentinel.wire.chat.rewrite import swap_answer, write_choice, write_text
from sentinel.wire.chat.stream import assemble, write_stream
from sentinel.wire.choices import split_choices, strip_logprobs

NAME = "chat"
PATH = "/chat/completions"
FEATURES = frozenset(("n", "logprobs", "seed", "temperature"))

__all__ = [
    "FEATURES",
    "NAME",
    "PATH",
    "ask_logprobs",
    "assemble",
    "read_block",
    "read_choice",
    "read_question",
    "read_reply",
    "sample_body",
    "split_choices",
    "strip_logprobs",
    "swap_answer",
    "unsafe_to_repeat",
    "write_choice",
    "write_error",
    "write_stream",
    "write_stream_error",
    "write_text",
]
