"""The encoder and the NLI model that run on this machine."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sentinel.models.chunks import pool, spread, well_formed, windows
from sentinel.models.graph import Graph

_CHARACTERS_PER_TOKEN = 8
"""Generous: only there so that the tokenizer is not given text that the model has no room for."""
_NO_OPINION = (0.0, 0.0, 1.0)


class Encoder:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        prompt = self._graph.manifest.prompt
        inputs = [prompt + well_formed("".join(windows(text))) for text in texts]
        firsts = self._graph.tokenizer.encode_batch(inputs)
        chunked = [spread([first, *first.overflowing]) for first in firsts]
        vectors = self._graph.run([chunk for chunks in chunked for chunk in chunks])
        return pool(vectors, [[len(chunk) for chunk in chunks] for chunks in chunked])


class Nli:
    """An English model is confidently wrong in other scripts, so there it is not asked."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        vocabulary = graph.tokenizer.decode(list(range(0, graph.tokenizer.get_vocab_size(), 17)))
        self._reads_other_scripts = _share_not_latin(vocabulary) > 0.1

    def entail(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        limit = self._graph.manifest.max_tokens * _CHARACTERS_PER_TOKEN
        asked = {
            index: (well_formed(premise[:limit]), well_formed(hypothesis[:limit]))
            for index, (premise, hypothesis) in enumerate(pairs)
            if self._can_read(premise[:limit]) and self._can_read(hypothesis[:limit])
        }
        rows = np.full((len(pairs), 3), _NO_OPINION, np.float32)
        if asked:
            encodings = self._graph.tokenizer.encode_batch(list(asked.values()))
            rows[list(asked)] = self._graph.run(encodings)
        return rows

    def _can_read(self, text: str) -> bool:
        return self._reads_other_scripts or text.isascii() or _share_not_latin(text) < 0.3


def _share_not_latin(text: str) -> float:
    letters = [character for character in text if character.isalpha()]
    others = sum(c >= "\u0370" and not "\u1e00" <= c <= "\u1eff" for c in letters)
    return others / max(len(letters), 1)
