"""Next-token logits for many sequences in one forward pass, with each shared prefix run once.

The sequences form a tree of tokens, laid out in one attention cache. A mask lets each token see
only its ancestors, so the result is what the model gives for each sequence alone.
"""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from transformers import DynamicCache

_ROOT = -1
# Dropping tokens copies the whole cache, so a few dead ones are cheaper to keep.
_SLACK = 64


class TokenTree:
    def __init__(self, network: Any) -> None:
        self._network = network
        # transformers renamed this argument during its 5.x releases.
        renamed = "cache" in inspect.signature(network.forward).parameters
        self._cache_argument = "cache" if renamed else "past_key_values"
        self.clear()

    def __len__(self) -> int:
        return len(self._nodes)

    def clear(self) -> None:
        self._cache = DynamicCache()
        self._nodes: list[tuple[int, int]] = []
        """For each slot of the cache, its parent's slot and its token."""
        self._slots: dict[tuple[int, int], int] = {}

    def logits(self, sequences: Sequence[Sequence[int]]) -> Any:
        """One row for each sequence. Only tokens that earlier calls did not see are computed."""
        distinct = list(dict.fromkeys(map(tuple, sequences)))
        # A last token is run even if it is cached, because its logits were not kept.
        self._prune({slot for tokens in distinct for slot in self._find(tokens[:-1])})
        known = len(self._nodes)
        paths = [self._grow(tokens) for tokens in distinct]

        positions = torch.zeros(len(self._nodes) - known, dtype=torch.long)
        mask = torch.full((len(positions), len(self._nodes)), torch.finfo(torch.float32).min)
        for path in paths:
            ancestors = torch.tensor(path)
            for position, slot in enumerate(path):
                if slot >= known:
                    positions[slot - known] = position
                    mask[slot - known, ancestors[: position + 1]] = 0
        with torch.inference_mode():
            output = self._network(
                input_ids=torch.tensor([[token for _, token in self._nodes[known:]]]),
                position_ids=positions[None],
                attention_mask=mask[None, None],
                use_cache=True,
                logits_to_keep=torch.tensor([path[-1] - known for path in paths]),
                **{self._cache_argument: self._cache},
            )
        return output.logits[0, [distinct.index(tuple(tokens)) for tokens in sequences]]

    def _find(self, tokens: Sequence[int]) -> list[int]:
        """The slots of the longest cached prefix."""
        path = [_ROOT]
        for token in tokens:
            if (slot := self._slots.get((path[-1], token))) is None:
                break
            path.append(slot)
        return path[1:]

    def _grow(self, tokens: Sequence[int]) -> list[int]:
        path = self._find(tokens[:-1])
        for token in tokens[len(path) :]:
            node = (path[-1] if path else _ROOT, token)
            path.append(len(self._nodes))
            self._slots.setdefault(node, path[-1])
            self._nodes.append(node)
        return path

    def _prune(self, live: set[int]) -> None:
        if len(self._nodes) - len(live) <= max(_SLACK, len(live) // 4):
            return
        kept = sorted(live)
        moved = {_ROOT: _ROOT} | {old: new for new, old in enumerate(kept)}
        self._nodes = [(moved[self._nodes[old][0]], self._nodes[old][1]) for old in kept]
        self._slots = {node: slot for slot, node in enumerate(self._nodes)}
        for layer in self._cache.layers:
            layer.keys, layer.values = layer.keys[:, :, kept], layer.values[:, :, kept]
