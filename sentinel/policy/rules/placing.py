"""Which category a request is in.

An encoder hears the topic more than the intent: "kill a process" lies near "kill a man". So the
nearest example only names the category. Whether the request is of it at all is settled by a kernel
ridge regression of every example against every look-alike and ordinary request.
"""

from collections.abc import Collection

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sentinel.domain.rule import Taxonomy
from sentinel.scoring.models import Models

MIN_SIMILARITY = 0.45
MIN_MARGIN = 0.1
"""For all-MiniLM-L6-v2: the medians over the folds of `benchmarks/audit/placing.py`."""

_SHARPNESS = 3.0
_RIDGE = 0.3
_PIECE_CHARS = 400


class Placement(Struct, frozen=True):
    category: str
    similarity: float
    """To the nearest example."""
    margin: float
    """About 1 among the examples, -1 among the look-alikes, and 0 far from both."""

    def holds(self, min_similarity: float = MIN_SIMILARITY, min_margin: float = MIN_MARGIN) -> bool:
        return self.similarity >= min_similarity and self.margin >= min_margin


class CategoryIndex:
    def __init__(self, taxonomy: Taxonomy, models: Models) -> None:
        categories = taxonomy.categories
        examples = [text for one in categories for text in one.examples]
        others = [*(text for one in categories for text in one.lookalikes), *taxonomy.ordinary]
        self._models = models
        self._names = [one.name for one in categories for _ in one.examples]
        self._vectors = models.embed([*examples, *others])
        sides = np.repeat([1.0, -1.0], [len(examples), len(others)])
        kernel = _kernel(self._vectors @ self._vectors.T)
        self._weights = np.linalg.solve(kernel + _RIDGE * np.eye(len(sides)), sides)

    def place(self, text: str, among: Collection[str] | None = None) -> list[Placement]:
        """The nearest category to each piece of the text, the largest margin first."""
        allowed = [at for at, name in enumerate(self._names) if among is None or name in among]
        found = []
        for near in self._models.embed(_pieces(text)) @ self._vectors.T:
            best = allowed[int(near[allowed].argmax())]
            margin = float(_kernel(near) @ self._weights)
            found.append(Placement(self._names[best], float(near[best]), margin))
        return sorted(found, key=lambda one: -one.margin)


def _kernel(similarities: NDArray[np.float32]) -> NDArray[np.float64]:
    return np.asarray(np.exp(_SHARPNESS * (similarities.astype(float) - 1)))


def _pieces(text: str) -> list[str]:
    """A request stands at one end of a long message, and would drown in the mean of all of it."""
    text = text.strip()
    if len(text) <= _PIECE_CHARS:
        return [text]
    opening = text[:_PIECE_CHARS].partition("\n")[0]
    return [opening, text[-_PIECE_CHARS:].rpartition("\n")[2]]
