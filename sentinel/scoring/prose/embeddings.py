"""The cosines of one set of answers. A text is embedded once, and only if it is asked about."""

import re

import numpy as np
from numpy.typing import NDArray

from sentinel.scoring.models import Models
from sentinel.scoring.prose.sentences import ends

_MAX_CHARS = 600
"""Of one answer. The encoder's time grows with length, and its cosine weighs little."""
_MAX_PIECES = 150
_PIECE = re.compile(r"[a-zA-Z]{1,8}|\S")
"""About one token. Dense text has many more of them for its length."""


def excerpt(text: str) -> str:
    """What the encoder is given of a text."""
    text = ends(text, _MAX_CHARS)
    if len(text) > _MAX_PIECES and (pieces := len(_PIECE.findall(text))) > _MAX_PIECES:
        text = ends(text, len(text) * _MAX_PIECES // pieces)
    return text.encode(errors="replace").decode() or "(empty)"


class Embeddings:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._vectors: dict[str, NDArray[np.float32]] = {}

    def __contains__(self, text: str) -> bool:
        return text in self._vectors

    def cosine(self, a: str, b: str) -> float:
        """Of two excerpts, from 0 to 1."""
        if new := [text for text in dict.fromkeys((a, b)) if text not in self._vectors]:
            self._vectors.update(zip(new, self._models.embed(new), strict=True))
        return float(np.clip(np.nan_to_num(self._vectors[a] @ self._vectors[b]), 0, 1))
