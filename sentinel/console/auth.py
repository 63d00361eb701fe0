"""Who is asking: the holder of a token, or someone whom a trusted sign-in proxy has named."""

import hashlib
import hmac
import ipaddress
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from aiohttp import web
from pydantic import SecretStr

from sentinel.console.options import ADMIN, ConsoleOptions, is_name, is_token
from sentinel.console.roles import Access, Grant, Role
from sentinel.domain.errors import SentinelError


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


class Analysts:
    """Turns credentials into a name. Each method gives None for what it does not recognise."""

    def __init__(self, options: ConsoleOptions, admin_token: str) -> None:
        self._proxy, self._roles = options.sign_in_proxy, options.roles
        self._digests = {ADMIN: _digest(admin_token)}
        for name, token in options.analysts.items():
            self._digests[name] = _digest(token.get_secret_value())
            if self._digests[name] == self._digests[ADMIN]:
                raise SentinelError(f"console.analysts: {name!r} has the admin token as their own")

    def by_token(self, token: str) -> str | None:
        offered = _digest(token.strip())
        names = [n for n, known in self._digests.items() if hmac.compare_digest(known, offered)]
        return names[0] if names else None

    def by_bearer(self, request: web.BaseRequest) -> str | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        return self.by_token(token) if scheme.lower() == "bearer" else None

    def by_proxy(self, request: web.BaseRequest) -> str | None:
        """The browser does not choose to send this, so guard what it allows against CSRF."""
        if self._proxy is None:
            return None
        try:
            peer = ipaddress.ip_address(request.remote or "")
        except ValueError:
            return None
        peer = getattr(peer, "ipv4_mapped", None) or peer
        # Two values mean that the proxy added its own to one that the caller sent.
        names = request.headers.getall(self._proxy.header, [])
        trusted = any(peer in network for network in self._proxy.addresses)
        return names[0] if trusted and len(names) == 1 and is_name(names[0]) else None

    def access(self, name: str) -> Access:
        return Access(self._roles.get(name, (Grant(role=Role.ADMIN),)))

    def token_digest(self, name: str) -> bytes | None:
        """Sign a session cookie over this too, and changing the token ends the session."""
        return self._digests.get(name)


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="surrogatepass")).digest()
