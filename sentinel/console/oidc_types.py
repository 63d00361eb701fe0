"""What the pages know of `oidc`, without loading its libraries."""

import msgspec

from sentinel.domain.errors import SentinelError


class ProviderFailed(SentinelError):
    """The provider cannot be reached, or what it sent does not hold."""


class Attempt(msgspec.Struct, frozen=True):
    """What the browser keeps, sealed, while it is at the provider."""

    state: str
    nonce: str
    verifier: str
    redirect_uri: str
    back: str
