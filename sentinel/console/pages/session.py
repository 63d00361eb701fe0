"""Who a browser is, from one request to the next.

Nothing is kept on the server. Cookies are sealed with the database's secret, so every replica
reads them, and a session names its token by a keyed hash, so changing the token ends it.
"""

import base64
import hmac
import secrets
from contextlib import suppress

import msgspec
from aiohttp import web
from cryptography.fernet import Fernet, InvalidToken

from sentinel.console.auth import Analysts

SESSION = "sentinel_session"
SESSION_SECONDS = 12 * 3600
NOTICE = "sentinel_notice"
_NOTICE_SECONDS = 60


class Visitor(msgspec.Struct, frozen=True):
    name: str
    by: str
    """`bearer`, `proxy` or `cookie`."""
    csrf: str


class Notice(msgspec.Struct, frozen=True):
    """What a form did, shown once on the page that follows it."""

    text: str
    case_id: str | None = None


class _Session(msgspec.Struct, frozen=True):
    name: str
    token: str
    nonce: str


class Sessions:
    def __init__(self, secret: bytes, analysts: Analysts) -> None:
        self._secret = secret
        self._analysts = analysts
        self._seals = {
            cookie: Fernet(base64.urlsafe_b64encode(bytes.fromhex(self._digest("seal", cookie))))
            for cookie in (SESSION, NOTICE)
        }

    def visitor(self, request: web.Request) -> Visitor | None:
        if name := self._analysts.by_bearer(request):
            return Visitor(name, "bearer", self._digest("csrf", name))
        if name := self._analysts.by_proxy(request):
            return Visitor(name, "proxy", self._digest("csrf", name))
        if sealed := self._open(request, SESSION, SESSION_SECONDS):
            session = msgspec.json.decode(sealed, type=_Session)
            if hmac.compare_digest(session.token, self._token_of(session.name)):
                csrf = self._digest("csrf", session.name, session.nonce)
                return Visitor(session.name, "cookie", csrf)
        return None

    def start(self, request: web.Request, response: web.StreamResponse, name: str) -> None:
        session = _Session(name, self._token_of(name), secrets.token_hex(16))
        self._seal(request, response, SESSION, session, SESSION_SECONDS)

    def tell(self, request: web.Request, response: web.StreamResponse, notice: Notice) -> None:
        self._seal(request, response, NOTICE, notice, _NOTICE_SECONDS)

    def notice(self, request: web.Request) -> Notice | None:
        sealed = self._open(request, NOTICE, _NOTICE_SECONDS)
        return msgspec.json.decode(sealed, type=Notice) if sealed else None

    def _token_of(self, name: str) -> str:
        digest = self._analysts.token_digest(name)
        return self._digest("token", digest.hex()) if digest else secrets.token_hex()

    def _digest(self, *parts: str) -> str:
        return hmac.digest(self._secret, msgspec.json.encode(["console", *parts]), "sha256").hex()

    def _seal(
        self,
        request: web.Request,
        response: web.StreamResponse,
        cookie: str,
        value: msgspec.Struct,
        seconds: int,
    ) -> None:
        sealed = self._seals[cookie].encrypt(msgspec.json.encode(value)).decode().rstrip("=")
        # Lax, not Strict, so that a link in a notification opens the case signed in.
        response.set_cookie(
            cookie, sealed, max_age=seconds, httponly=True, samesite="Lax", secure=_https(request)
        )

    def _open(self, request: web.Request, cookie: str, seconds: int) -> bytes | None:
        if sealed := request.cookies.get(cookie):
            with suppress(InvalidToken, ValueError):
                return self._seals[cookie].decrypt(sealed + "=" * (-len(sealed) % 4), seconds)
        return None


def _https(request: web.Request) -> bool:
    """These headers need no trust: a caller who fakes them only makes their own cookie stricter."""
    return (
        request.secure
        or request.headers.get("X-Forwarded-Proto", "").lower().startswith("https")
        or request.headers.get("Origin", "").startswith("https://")
    )


SESSIONS = web.AppKey("sessions", Sessions)
VISITOR = web.RequestKey("visitor", Visitor)
