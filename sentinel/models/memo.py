"""Remembers a model's rows, so that no input is computed twice."""

from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import Generic, TypeVar

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

Input = TypeVar("Input", str, tuple[str, str])


class Memo(Generic[Input]):
    """Keyed by digest, so an entry's size is fixed and no answer's text is kept."""

    def __init__(
        self, compute: Callable[[Sequence[Input]], NDArray[np.float32]], width: int, size: int
    ) -> None:
        self._compute: Callable[[Sequence[Input]], NDArray[np.float32]] = compute
        self._width = width
        self._rows: LRUCache[bytes, NDArray[np.float32]] = LRUCache(size)

    def __call__(self, inputs: Sequence[Input]) -> NDArray[np.float32]:
        keys = [_digest(item) for item in inputs]
        rows = {key: self._rows[key] for key in keys if key in self._rows}
        missing = {key: item for key, item in zip(keys, inputs, strict=True) if key not in rows}
        if missing:
            for key, row in zip(missing, self._compute(list(missing.values())), strict=True):
                rows[key] = row
                self._keep(key, row)
        return np.array([rows[key] for key in keys], np.float32).reshape(len(keys), self._width)

    def _keep(self, key: bytes, row: NDArray[np.float32]) -> None:
        try:
            if self._rows.maxsize:
                self._rows[key] = row.copy()  # a view would keep its whole batch alive
        except KeyboardInterrupt:  # in a notebook, which goes on: the cache may be half updated
            self._rows = LRUCache(self._rows.maxsize)
            raise


def _digest(item: str | tuple[str, str]) -> bytes:
    text = item if isinstance(item, str) else f"{len(item[0])}:{item[0]}{item[1]}"
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
