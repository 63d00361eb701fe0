"""An encoder behind an OpenAI-compatible `/v1/embeddings` endpoint.

Errors never quote the reply or the URL: the one may echo an answer, the other hold a credential.
"""

import time
from collections.abc import Sequence

import httpx2
import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sentinel.domain.errors import SentinelError
from sentinel.models.chunks import pool, unit, well_formed, windows
from sentinel.models.options import RemoteEncoder

_INPUTS_A_CALL = 32
"""The lowest default limit among common servers (Text Embeddings Inference)."""
_SECONDS = 10.0
_MOST_BYTES = 32 * 2**20


class _Row(Struct):
    embedding: list[float]
    index: int = 0


class _Reply(Struct):
    data: list[_Row]


class RemoteEmbeddings:
    def __init__(self, options: RemoteEncoder) -> None:
        url = httpx2.URL(str(options.url))
        path = url.path.rstrip("/").removesuffix("/embeddings") if url.path != "/" else "/v1"
        self._url = url.copy_with(path=f"{path}/embeddings")
        self._model = options.model
        key = options.api_key.get_secret_value().strip() if options.api_key else ""
        if not (key.isascii() and key.isprintable()):
            raise SentinelError("models.remote.api_key has characters that a header cannot carry.")
        headers = {"authorization": f"Bearer {key}"} if key else {}
        self._client = httpx2.Client(headers=headers, timeout=_SECONDS)
        self._width = 0

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        # Servers reject an empty input, and reject or cut a long one.
        chunked = [[well_formed(piece) or "." for piece in windows(text)] for text in texts]
        inputs = [chunk for chunks in chunked for chunk in chunks]
        starts = range(0, len(inputs), _INPUTS_A_CALL)
        vectors = np.concatenate([self._call(inputs[at : at + _INPUTS_A_CALL]) for at in starts])
        return pool(unit(vectors), [[len(chunk) for chunk in chunks] for chunks in chunked])

    def _call(self, inputs: list[str]) -> NDArray[np.float32]:
        try:
            rows = msgspec.json.decode(self._post(inputs), type=_Reply).data
            rows.sort(key=lambda row: row.index)
            vectors = np.array([row.embedding for row in rows], np.float32)
        except httpx2.HTTPError as error:
            raise self._error(f"could not be reached ({type(error).__name__})") from None
        except (msgspec.DecodeError, ValueError):
            raise self._error("did not answer with embeddings") from None
        width = self._width or vectors.shape[-1]
        if vectors.shape != (len(inputs), width):
            raise self._error("answered with the wrong number or size of vectors")
        if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
            raise self._error("answered with a vector that has no direction")
        self._width = width
        return vectors

    def _post(self, inputs: list[str]) -> bytearray:
        deadline = time.monotonic() + _SECONDS
        request = {"model": self._model, "input": inputs}
        with self._client.stream("POST", self._url, json=request) as response:
            if response.status_code != 200:
                raise self._error(f"answered with status {response.status_code}")
            body = bytearray()
            for piece in response.iter_bytes():
                body += piece
                if len(body) > _MOST_BYTES or time.monotonic() > deadline:
                    raise self._error("sent a reply that was too long or too slow")
            return body

    def _error(self, problem: str) -> SentinelError:
        return SentinelError(f"models.remote: the endpoint at {self._url.host} {problem}.")
