"""One choice being written: from each step's logits to its next token, text and logprobs."""

import codecs
from typing import Any

import numpy as np
from llguidance import LLMatcher
from msgspec import Struct
from numpy.typing import NDArray

from sentinel.demo.server.chat import ApiError, ChatRequest
from sentinel.demo.server.model import ChatModel

Logits = NDArray[np.float32]
_MAX_FORCED = 16


class GeneratedToken(Struct, frozen=True):
    index: int
    text: str
    logprobs: list[dict[str, Any]]
    """The new token's entry, if there is one and it was asked for."""
    finish_reason: str | None


class Generation:
    def __init__(
        self,
        model: ChatModel,
        request: ChatRequest,
        index: int,
        prompt: list[int],
        matcher: LLMatcher | None,
    ) -> None:
        self.tokens = list(prompt)
        self._model = model
        self._request = request
        self._index = index
        self._matcher = matcher.deep_copy() if matcher else None
        wanted = request.max_completion_tokens or request.max_tokens
        self._limit = min(len(prompt) + wanted, model.context)
        self._random = np.random.default_rng(
            None if request.seed is None else [request.seed % 2**64, index]
        )
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unsent = ""

    def wanted(self) -> list[list[int]]:
        """The sequences whose logits the next pass should give.

        Where a schema leaves no choice, as in a key, the tokens ahead are known already, and one
        pass can give the logprobs of them all.
        """
        forced = self._matcher.compute_ff_tokens()[:_MAX_FORCED] if self._matcher else []
        return [self.tokens + forced[:count] for count in range(len(forced) + 1)]

    def advance(self, wanted: list[list[int]], rows: list[Logits]) -> list[GeneratedToken]:
        steps: list[GeneratedToken] = []
        for tokens, logits in zip(wanted, rows, strict=True):
            if tokens != self.tokens or (steps and steps[-1].finish_reason):
                break
            steps.append(self._step(logits))
        return steps

    def _step(self, logits: Logits) -> GeneratedToken:
        token = self._draw(logits)
        self.tokens.append(token)
        if token in self._model.ends:
            text, _ = self._release(b"", last=True)
            return GeneratedToken(self._index, text, [], "stop")

        finish_reason = "length" if len(self.tokens) >= self._limit else None
        if self._matcher:
            if not self._matcher.consume_token(token):
                message = f"Cannot follow the schema: {self._matcher.get_error()}"
                raise ApiError(message, param="response_format")
            if self._matcher.is_stopped():
                finish_reason = "stop"
        text, stopped = self._release(self._model.spell(token), last=finish_reason is not None)
        logprobs = [self._logprobs(logits, token)] if self._request.logprobs else []
        return GeneratedToken(self._index, text, logprobs, "stop" if stopped else finish_reason)

    def _draw(self, logits: Logits) -> int:
        scores = logits.astype(np.float64)
        if self._matcher:
            scores[np.frombuffer(self._matcher.compute_logit_bias(), np.uint8) == 0] = -np.inf
        if self._request.temperature < 1e-5:
            return int(scores.argmax())
        weights = np.exp((scores - scores.max()) / self._request.temperature)
        if self._request.top_p < 1:
            order = np.argsort(-weights)
            needed = np.searchsorted(weights[order].cumsum(), self._request.top_p * weights.sum())
            weights[order[needed + 1 :]] = 0
        return int(self._random.choice(len(weights), p=weights / weights.sum()))

    def _release(self, data: bytes, *, last: bool) -> tuple[str, bool]:
        """The text that is safe to send, and whether a stop string ended it."""
        text = self._unsent + self._decoder.decode(data, last)
        stops = self._request.stops
        if found := [text.index(stop) for stop in stops if stop in text]:
            return text[: min(found)], True
        # The end of the text may yet turn out to be the start of a stop string.
        held = 0 if last else max(map(len, stops), default=1) - 1
        cut = max(len(text) - held, 0)
        self._unsent = text[cut:]
        return text[:cut], False

    def _logprobs(self, logits: Logits, token: int) -> dict[str, Any]:
        """The model's own beliefs, before temperature and the schema, as vLLM reports them."""
        shifted = logits - logits.max()
        logprobs = shifted - np.log(np.exp(shifted).sum())
        count = self._request.top_logprobs
        top = sorted(np.argpartition(-logprobs, count)[:count], key=lambda t: -logprobs[t])

        def entry(token: int) -> dict[str, Any]:
            data = self._model.spell(token)
            text = data.decode(errors="replace")
            return {"token": text, "logprob": float(logprobs[token]), "bytes": list(data)}

        return entry(token) | {"top_logprobs": [entry(int(other)) for other in top]}
