"""Who is asking: the holder of a token, or someone whom a provider or a sign-in proxy has named."""

import hashlib
import hmac
import ipaddress
import os
import secrets
import tempfile
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from aiohttp import web
from pydantic import SecretStr

from sentinel.console.options import ADMIN, ConsoleOptions, OpenIdConnect, is_name, is_token
from sentinel.console.roles import Access, AccessRole, Grant
from sentinel.domain.errors import SentinelError

if TYPE_CHECKING:
    from sentinel.console.oidc import Provider


def admin_token(configured: SecretStr | None, data_dir: Path) -> str:
    """The configured token, else the one in `data_dir/admin-token`, made at the first start."""
    if configured is not None:
        token = configured.get_secret_value().strip()
        if not is_token(token):
            raise SentinelError("admin_token must be ASCII without spaces, and not empty")
        return token
    path = data_dir / "admin-token"
    try:
        if not path.exists():
            _create_token(path)
        token = path.read_text(errors="replace").strip()
    except OSError as error:
        raise SentinelError(
            f"cannot keep the admin token in {path}: {error.strerror}; "
            "choose another data directory or set SENTINEL_ADMIN_TOKEN"
        ) from None
    if not is_token(token):
        raise SentinelError(f"{path} holds no usable token; delete it to have a new one made")
    return token


def _create_token(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Linked into place whole, so that processes which start together all read the same one.
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secrets.token_urlsafe(32) + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)


@dataclass(frozen=True)
class Caller:
    name: str
    access: Access
    groups: tuple[str, ...] | None = None
    """Set exactly for someone whom the provider named: their groups that have a role."""


class Analysts:
    """Turns credentials into a caller. Each method gives None for what it does not recognise."""

    def __init__(self, options: ConsoleOptions, admin_token: str) -> None:
        self.configure(options, admin_token)

    def configure(self, options: ConsoleOptions, admin_token: str) -> None:
        """It holds from the next request on. If it raises, nothing has changed."""
        digests = {ADMIN: _digest(admin_token)}
        for name, token in options.analysts.items():
            digests[name] = _digest(token.get_secret_value())
            if digests[name] == digests[ADMIN]:
                raise SentinelError(f"console.analysts: {name!r} has the admin token as their own")
        self.provider = _provider(options.oidc) if options.oidc else None
        self._options, self._digests = options, digests

    def by_name(self, name: str) -> Caller:
        """For the holder of a token."""
        return (
            Caller(name, Access((Grant(role=AccessRole.ADMIN),)))
            if name == ADMIN
            else self._named(name)
        )

    def by_token(self, token: str) -> Caller | None:
        offered = _digest(token.strip())
        names = [n for n, known in self._digests.items() if hmac.compare_digest(known, offered)]
        return self.by_name(names[0]) if names else None

    def by_bearer(self, request: web.BaseRequest) -> Caller | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        return self.by_token(token) if scheme.lower() == "bearer" else None

    def by_groups(self, name: str, groups: Collection[str]) -> Caller | None:
        roles = self._options.oidc.groups if self._options.oidc else {}
        known = tuple(group for group in roles if group in groups)
        grants = dict.fromkeys(grant for group in known for grant in roles[group])
        return Caller(name, Access(tuple(grants)), known) if known else None

    def by_proxy(self, request: web.BaseRequest) -> Caller | None:
        """The browser does not choose to send this, so guard what it allows against CSRF."""
        if (proxy := self._options.sign_in_proxy) is None:
            return None
        try:
            peer = ipaddress.ip_address(request.remote or "")
        except ValueError:
            return None
        peer = getattr(peer, "ipv4_mapped", None) or peer
        # Two values mean that the proxy added its own to one that the caller sent.
        names = request.headers.getall(proxy.header, [])
        trusted = any(peer in network for network in proxy.addresses)
        return self._named(names[0]) if trusted and len(names) == 1 and is_name(names[0]) else None

    def credential(self, caller: Caller) -> bytes | None:
        """A digest of what let them in. A cookie is signed over it, so a change ends sessions."""
        if caller.groups is None:
            return self._digests.get(caller.name)
        if (oidc := self._options.oidc) is None:
            return None
        secret = oidc.client_secret.get_secret_value() if oidc.client_secret else ""
        return _digest(f"{oidc.issuer} {oidc.client_id} {secret}")

    def _named(self, name: str) -> Caller:
        default = (Grant(role=self._options.default_role),)
        return Caller(name, Access(self._options.roles.get(name, default)))


def _provider(options: OpenIdConnect) -> "Provider":
    from sentinel.console.oidc import Provider  # Its libraries take 7 MiB that most never need.

    return Provider(options)


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="surrogatepass")).digest()
