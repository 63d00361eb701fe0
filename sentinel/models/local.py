"""The encoder and the NLI model that run on this machine."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sentinel.models.chunks import pool, spread, well_formed, windows
from sentinel.models.graph import Graph

_CHARACTERS_PER_TOKEN = 8
"""Generous: only there so that the tokenizer is not given text that the model has no room for."""


def embed(graph: Graph, texts: Sequence[str]) -> NDArray[np.float32]:
    inputs = [graph.manifest.prompt + well_formed("".join(windows(text))) for text in texts]
    chunked = [
        spread([first, *first.overflowing]) for first in graph.tokenizer.encode_batch(inputs)
    ]
    vectors = graph.run([chunk for chunks in chunked for chunk in chunks])
    return pool(vectors, [[len(chunk) for chunk in chunks] for chunks in chunked])


def entail(graph: Graph, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
    limit = graph.manifest.max_tokens * _CHARACTERS_PER_TOKEN
    inputs = [(well_formed(left[:limit]), well_formed(right[:limit])) for left, right in pairs]
    return graph.run(graph.tokenizer.encode_batch(inputs))
