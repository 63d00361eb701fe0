"""How a text of any length becomes a bounded number of chunks, and their vectors one vector."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

MOST_CHUNKS = 32
_WINDOW = 1000


def spread(items: Sequence[T]) -> list[T]:
    """All the items, or `MOST_CHUNKS` of them evenly spaced from the first to the last."""
    if len(items) <= MOST_CHUNKS:
        return list(items)
    return [items[index * (len(items) - 1) // (MOST_CHUNKS - 1)] for index in range(MOST_CHUNKS)]


def windows(text: str) -> list[str]:
    """The text in pieces of even size; of a very long text, a spread of them."""
    count = max(1, -(-len(text) // _WINDOW))
    return [
        text[index * len(text) // count : (index + 1) * len(text) // count]
        for index in spread(range(count))
    ]


def pool(vectors: NDArray[np.float32], sizes: Sequence[Sequence[int]]) -> NDArray[np.float32]:
    """One unit row for each text, from its chunks' consecutive vectors weighted by their sizes."""
    weights = np.array([size for text in sizes for size in text], np.float32)
    starts = np.cumsum([0, *(len(text) for text in sizes[:-1])])
    return unit(np.add.reduceat(vectors * weights[:, None], starts))


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


def well_formed(text: str) -> str:
    """JSON can carry half of a surrogate pair, which no tokenizer accepts."""
    return text if text.isascii() else text.encode(errors="replace").decode()
