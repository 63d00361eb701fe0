"""Scoring models that know nothing, for where their answer is not used."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


class _BlankModels:
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.ones((len(texts), 1), np.float32)

    def entail(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        return np.full((len(pairs), 3), 1 / 3, np.float32)


BLANK = _BlankModels()
