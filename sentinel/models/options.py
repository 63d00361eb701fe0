"""The `models:` section of the settings."""

from typing import Annotated, Literal

from pydantic import Field, HttpUrl, SecretStr

from sentinel.domain.options import Options

Name = Annotated[str, Field(min_length=1)]


class RemoteEncoder(Options):
    """An OpenAI-compatible embeddings endpoint. It is sent answers, and requests under `rules`."""

    url: HttpUrl
    """The base URL, such as `http://localhost:8000/v1`, or the whole `.../embeddings` URL."""
    model: Name
    api_key: SecretStr | None = None


class ModelOptions(Options):
    preset: Literal["default", "fast"] = "default"
    """`fast` scores with neither the encoder nor the NLI model. Audits still load them."""
    workers: Annotated[int, Field(ge=1, le=64)] = 1
    """Processes that score, each with its own models and cache."""
    encoder: Name = "sentence-transformers/all-MiniLM-L6-v2"
    """A sentence-transformers model: its name on huggingface.co, or a folder."""
    nli: Name = "cross-encoder/nli-MiniLM2-L6-H768"
    """A cross-encoder with contradiction, entailment and neutral labels: a name or a folder."""
    remote: RemoteEncoder | None = None
    """Used in place of `encoder`."""
    device: Literal["cpu", "cuda"] = "cpu"
    threads: Annotated[int, Field(ge=1, le=256)] = 1
    """For one model call. More threads shorten a long call and cost more CPU in all."""
    cache_size: Annotated[int, Field(ge=0)] = 10_000
    """How many embeddings are remembered, and as many NLI results."""
