"""The name of what turns answers into a score, so that a profile can tell when it changes."""

import hashlib

import msgspec

from sentinel import scoring
from sentinel.domain.verdict import Criteria
from sentinel.models import ModelOptions

# Released profiles hold digests that were made with these bytes, and must still match.
_SALT = bytes.fromhex("17ac02a76e22e80a244e355d97b692bb95b61f56b34fdfed488056a8c5a8b7f3")


def scorer_id(models: ModelOptions, criteria: Criteria) -> str:
    """`VERSION:DIGEST/SAMPLES`, where the digest is of the models and the route's `fields`."""
    encoder = models.remote.model if models.remote else models.encoder
    used = [models.preset] if models.preset == "fast" else [encoder, models.nli]
    settings = msgspec.json.encode([*used, criteria.fields], order="sorted")
    digest = hashlib.sha256(_SALT + settings).hexdigest()[:10]
    return f"{scoring.VERSION}:{digest}/{criteria.samples}"
