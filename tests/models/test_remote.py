import socket

import numpy as np
import pytest

from sentinel.domain.errors import SentinelError
from sentinel.models import load_models
from sentinel.models.remote import RemoteEmbeddings


def test_the_endpoint_replaces_the_local_encoder(endpoint):
    models = load_models(endpoint.options(api_key="sk-1"))
    vectors = models.embed(["one", "two", "one"])
    models.embed(["two"])
    expected = np.array([endpoint.vector(text) for text in ("one", "two", "one")])
    assert vectors == pytest.approx(expected / np.linalg.norm(expected, axis=1)[:, None], abs=1e-6)
    assert endpoint.calls[1:] == [
        {"model": "mock", "input": ["one", "two"], "path": "/v1/embeddings", "key": "Bearer sk-1"}
    ]


@pytest.mark.parametrize(
    ("given", "called"),
    [
        ("", "/v1/embeddings"),
        ("/v1/", "/v1/embeddings"),
        ("/v1/embeddings", "/v1/embeddings"),
        ("/openai/deployments/e?api-version=1", "/openai/deployments/e/embeddings?api-version=1"),
    ],
)
def test_a_base_url_or_a_whole_url_will_do(endpoint, given, called):
    RemoteEmbeddings(endpoint.options(url=endpoint.url + given).remote).embed(["one"])
    assert [(call["path"], call["key"]) for call in endpoint.calls] == [(called, None)]


def test_inputs_fit_what_servers_accept(endpoint):
    texts = ["", "word " * 1000, *map(str, range(40))]
    assert RemoteEmbeddings(endpoint.options().remote).embed(texts).shape == (42, 8)
    sent = [text for call in endpoint.calls for text in call["input"]]
    assert max(len(call["input"]) for call in endpoint.calls) <= 32
    assert all(0 < len(text) <= 1000 for text in sent)
    assert "word " * 1000 in "".join(sent)


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ((401, {"error": "bad key sk-1 for private"}), "status 401"),
        ((200, "private"), "did not answer with embeddings"),
        ((200, {"data": []}), "wrong number or size"),
        ((200, {"data": [{"embedding": [1, 2]}]}), "wrong number or size"),
        ((200, {"data": [{"embedding": [0] * 8}]}), "no direction"),
    ],
)
def test_a_bad_reply_is_an_error_that_quotes_nothing(endpoint, reply, problem):
    remote = RemoteEmbeddings(endpoint.options(api_key="sk-1").remote)
    remote.embed(["first"])
    endpoint.override = lambda inputs: reply
    with pytest.raises(SentinelError, match=problem) as caught:
        remote.embed(["private"])
    assert "private" not in str(caught.value)
    assert "sk-1" not in str(caught.value)


def test_an_endpoint_that_is_down_is_named(endpoint):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        options = endpoint.options(url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(SentinelError, match=r"models\.remote.*could not be reached"):
            RemoteEmbeddings(options.remote).embed(["one"])
