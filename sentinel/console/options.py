"""The `console:` section of the settings."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, IPvAnyNetwork, SecretStr, model_validator

from sentinel.console.roles import Grants
from sentinel.domain.options import Options

ADMIN = "admin"
"""The name under which the admin token's holder acts."""
MAX_NAME = 200


def is_name(name: str) -> bool:
    return 0 < len(name) <= MAX_NAME and name.isprintable() and name == name.strip()


def is_token(token: str) -> bool:
    """Whether it can be sent in an Authorization header."""
    return bool(token) and token.isascii() and token.isprintable() and " " not in token


def _name(name: str) -> str:
    if not is_name(name):
        raise ValueError(f"a name must have from 1 to {MAX_NAME} printable characters")
    if name == ADMIN:
        raise ValueError(f"the name {ADMIN!r} belongs to the admin token")
    return name


def _token(token: SecretStr) -> SecretStr:
    if not is_token(token.get_secret_value()) or len(token) < 16:
        raise ValueError(
            "a token needs 16 or more ASCII characters and no spaces; "
            "make one with: openssl rand -hex 24"
        )
    return token


class SignInProxy(Options):
    """A proxy in front of the console that signs people in and names them in a header."""

    header: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
    addresses: Annotated[tuple[IPvAnyNetwork, ...], Field(min_length=1)]
    """The proxy's own addresses or networks. From anywhere else the header is ignored."""


class ConsoleOptions(Options):
    analysts: dict[
        Annotated[str, AfterValidator(_name)], Annotated[SecretStr, AfterValidator(_token)]
    ] = Field(default_factory=dict)
    """Each analyst's name and token."""
    roles: dict[Annotated[str, AfterValidator(_name)], Grants] = Field(default_factory=dict)
    """By the name under `analysts`, or the one that the sign-in proxy gives. Others are admins."""
    sign_in_proxy: SignInProxy | None = None

    @model_validator(mode="after")
    def _check_tokens(self) -> Self:
        owners: dict[SecretStr, str] = {}
        for name, token in self.analysts.items():
            if (owner := owners.setdefault(token, name)) != name:
                raise ValueError(f"the analysts {owner!r} and {name!r} have the same token")
        return self
