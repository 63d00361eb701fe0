"""Features of one answer's logprobs, over all its tokens and over those that carry the answer.

Inspired by the logit ensemble of Wu et al., "Estimating LLM Consistency: A User Baseline vs
Surrogate Metrics" (EMNLP 2025).
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from sentinel.domain.answer import Answer, Token
from sentinel.wire.reasoning import CLOSERS

_TOP = 5
"""Alternatives read at each position, so that asking for more does not move the signal."""
_FLOOR = -12.0
_MAX_TOKENS = 4_096
_MAX_KEYS = 200
_NAMES = [
    [f"{prefix}{name}_{summary}" for summary in ("mean", "min", "max", "sum")]
    for prefix in ("", "key_")
    for name in ("prob", "logprob", "entropy", "gap")
]


def logit_features(answer: Answer, keys: Sequence[str]) -> dict[str, float] | None:
    """`keys` are the strings that carry the answer. None if the logprobs cannot be trusted."""
    tokens = _visible(answer)[-_MAX_TOKENS:]
    if not tokens or any(t.logprob is None or not -1000 < t.logprob < 0.01 for t in tokens):
        return None
    if all(token.logprob == 0 and len(token.top) == 1 for token in tokens):
        return None  # Reported after a temperature of 0: every alternative was a sentinel.
    carrying = _carrying(tokens, keys)
    if answer.tool_calls and not carrying:
        return None  # Most servers leave the calls out, and a preamble says nothing of them.
    table = [_measure(token) for token in tokens]
    features: dict[str, float] = {}
    keyed = [table[index] for index in carrying] or table
    columns = (*zip(*table, strict=True), *zip(*keyed, strict=True))
    for (mean, least, most, summed), column in zip(_NAMES, columns, strict=True):
        total = sum(column)
        features[mean], features[least], features[most] = (
            total / len(column),
            min(column),
            max(column),
        )
        # Damped, or every long answer would look hopeless.
        features[summed] = math.copysign(math.log1p(abs(total)), total)
    return features


def _visible(answer: Answer) -> Sequence[Token]:
    """The tokens without those of hidden reasoning; none if they cannot be told apart."""
    tokens = answer.tokens
    joined = "".join(token.text for token in tokens)
    text = answer.text.strip()
    if text and not answer.tool_calls and (start := joined.rfind(text)) >= 0:
        end = start + len(text)
    else:
        closers = [joined.rfind(closer) + len(closer) for closer in CLOSERS if closer in joined]
        thought = answer.reasoning.strip()[-80:]
        if not closers and thought and thought in joined:
            closers = [joined.rfind(thought) + len(thought)]
        start, end = max(closers, default=0), len(joined)
    ends = list(accumulate(len(token.text) for token in tokens))
    return tokens[bisect_right(ends, start) : bisect_left(ends, end) + 1]


def _carrying(tokens: Sequence[Token], keys: Sequence[str]) -> list[int]:
    joined = "".join(token.text for token in tokens)
    ends = list(accumulate(len(token.text) for token in tokens))
    found: set[int] = set()
    for key in filter(None, keys[:_MAX_KEYS]):
        if (start := joined.find(key)) >= 0:
            found.update(range(bisect_right(ends, start), bisect_left(ends, start + len(key)) + 1))
    return sorted(found)


def _measure(token: Token) -> tuple[float, float, float, float]:
    logprob = min(max(token.logprob or 0.0, _FLOOR), 0.0)
    # What the listed alternatives leave over counts as one more.
    rest, entropy, top = 1.0, 0.0, []
    for value in token.top[:_TOP] or (logprob,):
        top.append(share := math.exp(value) if value < 0 else 1.0)
        rest -= share
        entropy -= share * value if 0 < share < 1 else 0.0
    if rest > 0:
        entropy -= rest * math.log(rest)
    second = top[1] if len(top) > 1 else max(rest, 0.0)
    return math.exp(logprob), logprob, entropy, abs(top[0] - second)
