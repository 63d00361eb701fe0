"""Puts the configured models together, in this process."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from sentinel.models.memo import Memo
from sentinel.models.options import ModelOptions
from sentinel.models.store import prepare, sources
from sentinel.scoring.models import Models
from sentinel.startup import waiting_for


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
    from sentinel.models.graph import Graph, check_device
    from sentinel.models.local import Encoder, Nli

    check_device(options.device)
    folders = prepare(sources(options))
    with waiting_for("the models to load"):
        graphs = [Graph(path, options.device, options.threads) for path in folders]
        if options.remote:
            from sentinel.models.remote import RemoteEmbeddings

            return _Loaded(
                RemoteEmbeddings(options.remote).embed, Nli(graphs[0]).entail, options.cache_size
            )
        return _Loaded(Encoder(graphs[0]).embed, Nli(graphs[1]).entail, options.cache_size)
