"""The two models that scoring needs. They come in through a Protocol, so scoring does no I/O."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Models(Protocol):
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit row for each text. Long texts are chunked and pooled, never cut.

        The implementation de-duplicates and caches, so asking again is cheap.
        """
        ...

    def entail(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """For each (premise, hypothesis): P(contradiction), P(entailment), P(neutral)."""
        ...
