"""The version of what turns answers into a score, so that a profile can tell when it changes."""

import hashlib
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

import msgspec

from sentinel.domain.verdict import Criteria
from sentinel.models import ModelOptions


def scorer_version(models: ModelOptions, criteria: Criteria) -> str:
    """A digest of the scorer, its models and the route's `fields`; then `/` and the samples."""
    encoder = models.remote.model if models.remote else models.encoder
    settings = msgspec.json.encode([encoder, models.nli, criteria.fields], order="sorted")
    return f"{hashlib.sha256(_scorer_digest() + settings).hexdigest()[:10]}/{criteria.samples}"


@cache
def _scorer_digest() -> bytes:
    """Of its code and weights, since a number raised by hand would one day be forgotten."""
    return _digest(files("sentinel.scoring"))


def _digest(entry: Traversable) -> bytes:
    if entry.is_file():
        return hashlib.sha256(entry.read_bytes().replace(b"\r\n", b"\n")).digest()
    inside = sorted(entry.iterdir(), key=lambda one: one.name)
    kept = (one for one in inside if one.name != "__pycache__" and not one.name.startswith("."))
    return hashlib.sha256(b"".join(map(_digest, kept))).digest()
