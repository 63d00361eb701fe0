"""A chat model on the CPU: its network, its tokenizer and its JSON grammars."""

import platform
from pathlib import Path
from typing import Any

import torch
from jinja2 import TemplateError
from llguidance import LLMatcher
from llguidance.hf import from_tokenizer
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache, DynamicLayer
from transformers.utils import logging

from sentinel.demo.server.chat import ApiError, ChatRequest
from sentinel.domain.errors import SentinelError

# Attention grows with the square of the prompt, and a longer one would stall every other request.
_MAX_CONTEXT = 4096


class ChatModel:
    def __init__(self, folder: Path) -> None:
        logging.disable_progress_bar()
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(folder)
            if not self._tokenizer.chat_template:
                raise ValueError("it has no chat template")
            self.network = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
            layers = DynamicCache(config=self.network.config).layers
            if any(type(layer) is not DynamicLayer for layer in layers):
                raise ValueError("only models with full attention in every layer are served")
        except Exception as error:  # transformers raises many types for a folder it cannot read
            cause = str(error).strip().partition("\n")[0]
            raise SentinelError(f"Cannot serve {folder} as a chat model: {cause}") from error
        _pack(self.network)

        config = self.network.config
        ends = self.network.generation_config.eos_token_id
        ends = [self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        self.ends: list[int] = [token for token in dict.fromkeys(ends) if token is not None]
        self.context: int = min(config.max_position_embeddings, _MAX_CONTEXT)
        self._vocabulary = from_tokenizer(self._tokenizer, config.vocab_size, self.ends)

    def prompt(self, request: ChatRequest) -> list[int]:
        try:
            tokens: list[int] = self._tokenizer.apply_chat_template(
                [message.for_template() for message in request.messages],
                add_generation_prompt=True,
                return_dict=False,
            )
        except TemplateError as error:
            raise ApiError(str(error), param="messages") from error
        if len(tokens) >= self.context:
            raise ApiError(
                f"The messages take {len(tokens)} tokens, and the context is {self.context}.",
                param="messages",
                code="context_length_exceeded",
            )
        return tokens

    def matcher(self, schema: dict[str, Any]) -> LLMatcher:
        """What tells, token by token, how a reply may go on and still follow the schema."""
        # Left free, a small model can fill its whole reply with white space.
        grammar = LLMatcher.grammar_from_json_schema(
            schema, {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        )
        matcher = LLMatcher(self._vocabulary, grammar, log_level=0)
        if matcher.is_error():
            raise ApiError(f"Invalid schema: {matcher.get_error()}", param="response_format")
        return matcher

    def spell(self, token: int) -> bytes:
        """A token's bytes, which may end in the middle of a character."""
        return self._vocabulary.decode_bytes([token])


def _pack(network: Any) -> None:
    """Lay the weights out for oneDNN once. Torch's plain product does so again at each call."""
    onednn = torch.ops.mkldnn
    if platform.machine() not in ("x86_64", "AMD64") or not hasattr(onednn, "_linear_pointwise"):
        return
    for module in network.modules():
        if type(module) is torch.nn.Linear:
            packed = onednn._reorder_linear_weight(module.weight.detach(), 8)
            module.weight = None
            module.forward = lambda x, packed=packed, bias=module.bias: onednn._linear_pointwise(
                x, packed, bias, "none", [], ""
            )
