import json
import threading
import zlib
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from sentinel.models import ModelOptions, load_models


class Embeddings(ThreadingHTTPServer):
    """A loopback `/v1/embeddings`. It also lets a test watch, stall and fail the real worker."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.open = threading.Event()
        self.reset()

    def reset(self) -> None:
        self.calls: list[dict] = []
        self.override: Callable[[list[str]], tuple[int, object] | None] = lambda inputs: None
        self.stalls: Callable[[list[str]], bool] = lambda inputs: True
        """Which calls wait until it is `open`."""
        self.open.set()

    def options(self, **remote) -> ModelOptions:
        return ModelOptions(remote={"url": f"{self.url}/v1", "model": "mock"} | remote)

    def saw(self, word: str) -> list[int]:
        """The numbers of the calls whose inputs held the word."""
        return [n for n, call in enumerate(self.calls) if word in " ".join(call["input"]).lower()]

    @staticmethod
    def vector(text: str) -> np.ndarray:
        return np.random.default_rng(zlib.crc32(text.encode())).normal(size=8)

    def handle_error(self, request, client_address) -> None:
        """A killed worker hangs up."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.calls.append(body | {"path": self.path, "key": self.headers["authorization"]})
        if self.server.stalls(body["input"]):
            self.server.open.wait()
        rows = [
            {"index": index, "embedding": self.server.vector(text).tolist()}
            for index, text in enumerate(body["input"])
        ]
        status, reply = self.server.override(body["input"]) or (200, {"data": rows[::-1]})
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *args) -> None:
        pass


@pytest.fixture(scope="session")
def embeddings_server() -> Iterator[Embeddings]:
    with Embeddings() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def endpoint(embeddings_server) -> Iterator[Embeddings]:
    embeddings_server.reset()
    yield embeddings_server
    embeddings_server.reset()


@pytest.fixture(scope="session")
def uncached():
    """The default models, computing everything afresh."""
    return load_models(ModelOptions(cache_size=0))
