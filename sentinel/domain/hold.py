"""A case whose client is waiting for the decision."""

from typing import Literal

from msgspec import Struct

from sentinel.domain.case import Resolution, Status


class Hold(Struct, frozen=True, kw_only=True):
    key: str
    """A keyed hash of the credential, route and body. A retry has the same key and joins."""
    owner: str
    """A keyed hash of the credential, which alone may collect the result."""
    deadline: float
    """In Unix seconds. The case expires then, and the default applies."""
    default: Literal["block", "pass"]
    sealed: bytes
    """The replies to resume with, encrypted by the proxy. The store does not look inside."""


class HoldState(Struct, frozen=True, kw_only=True):
    id: str
    hold: Hold
    status: Status
    resolution: Resolution | None = None
    """Present exactly when the status is `resolved`."""
    expiry: str | None = None
    """Why it ended without a decision, once it has."""
