"""The `console:` section of the settings."""

import difflib
from collections.abc import Collection
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, IPvAnyNetwork, SecretStr, model_validator

from sentinel.console.roles import AccessRole, Grants
from sentinel.domain.errors import SentinelError
from sentinel.domain.options import Options
from sentinel.policy.values import ApiKey, FileName, HttpUrl, Names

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


def _issuer(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme != "https" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise ValueError(
            "should be https://, as the client secret and people's tokens travel to it"
        )
    if parts.query or parts.fragment or "@" in parts.netloc:
        raise ValueError("should hold no user name, password, query or fragment")
    return url.removesuffix("/.well-known/openid-configuration")


class OpenIdConnect(Options):
    issuer: Annotated[HttpUrl, AfterValidator(_issuer)]
    client_id: Annotated[str, Field(min_length=1)]
    client_secret: ApiKey | None = None
    groups: Annotated[dict[str, Grants], Field(min_length=1)]
    """Each group's roles. Someone in none of them is refused."""
    scopes: Names = ("email", "profile")
    name_claim: str = "email"
    groups_claim: str = "groups"
    ca_file: FileName | None = None


class ConsoleOptions(Options):
    analysts: dict[
        Annotated[str, AfterValidator(_name)], Annotated[SecretStr, AfterValidator(_token)]
    ] = Field(default_factory=dict)
    """Each analyst's name and token."""
    roles: dict[Annotated[str, AfterValidator(_name)], Grants] = Field(default_factory=dict)
    """By the name under `analysts`, or the one that the sign-in proxy gives."""
    default_role: AccessRole = AccessRole.ADMIN
    oidc: OpenIdConnect | None = None
    sign_in_proxy: SignInProxy | None = None

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, values: Any) -> Any:
        """Deleting the last analyst's line leaves null, and that reload must not be refused."""
        if not isinstance(values, dict):
            return values
        return {key: value for key, value in values.items() if value is not None}

    @model_validator(mode="after")
    def _check_tokens(self) -> Self:
        owners: dict[SecretStr, str] = {}
        for name, token in self.analysts.items():
            if (owner := owners.setdefault(token, name)) != name:
                raise ValueError(f"the analysts {owner!r} and {name!r} have the same token")
        return self

    def check_names(self, routes: Collection[str], removed: Collection[str] = ()) -> None:
        """A misspelt name would leave its analyst an admin.

        A role left behind for a `removed` analyst passes, or their token would stay in force.
        """
        for name in () if self.sign_in_proxy else self.roles:
            if name not in self.analysts and name not in removed:
                hint = _nearest(name, self.analysts)
                raise SentinelError(f"console.roles: {name!r} is not under console.analysts{hint}")
        groups = self.oidc.groups if self.oidc else {}
        for section, given in (("roles", self.roles), ("oidc.groups", groups)):
            for name, grants in given.items():
                for route in (r for grant in grants for r in grant.routes if r not in routes):
                    problem = f"no route is named {route!r}{_nearest(route, routes)}"
                    raise SentinelError(f"console.{section}.{name}: {problem}")


def _nearest(name: str, known: Collection[str]) -> str:
    return "".join(
        f"; the nearest is {near}" for near in difflib.get_close_matches(name, known, 1, 0)
    )
