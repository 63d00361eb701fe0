"""Puts the configured models together, in this process."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sentinel.models.memo import Memo
from sentinel.models.options import ModelOptions
from sentinel.models.store import prepare, sources
from sentinel.scoring.models import Models


class _Loaded:
    def __init__(
        self,
        embed: Callable[[Sequence[str]], NDArray[np.float32]],
        entail: Callable[[Sequence[tuple[str, str]]], NDArray[np.float32]],
        cache_size: int,
    ) -> None:
        # These first calls also warm the models, and show that a remote encoder answers.
        self._embed = Memo(embed, embed(["Ready."]).shape[1], cache_size)
        self._entail = Memo(entail, entail([("Ready.", "Set.")]).shape[1], cache_size)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._embed(texts)

    def entail(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        return self._entail(pairs)


def load_models(options: ModelOptions) -> Models:
    """Warm models, for one thread at a time. The first use downloads and converts them."""
    from sentinel.models import local
    from sentinel.models.graph import Graph, check_device

    check_device(options.device)
    graphs = [Graph(path, options.device, options.threads) for path in prepare(sources(options))]
    embed: Callable[[Sequence[str]], NDArray[np.float32]]
    if options.remote:
        from sentinel.models.remote import Endpoint

        embed = Endpoint(options.remote).embed
    else:
        embed = partial(local.embed, graphs[0])
    return _Loaded(embed, partial(local.entail, graphs[-1]), options.cache_size)
