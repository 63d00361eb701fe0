"""Who a browser is, from one request to the next.

Cookies are sealed with the database's secret, so every replica reads them. A session names its
token by a keyed hash, so changing the token ends it, and holds no roles, so a reload changes them.
The server keeps only the sessions that were signed out.
"""

import base64
import hmac
import secrets
from contextlib import suppress

import msgspec
from aiohttp import web
from cryptography.fernet import Fernet, InvalidToken

from sentinel.console.auth import Analysts, Caller
from sentinel.console.oidc_types import Attempt
from sentinel.console.roles import Access

SESSION = "sentinel_session"
SESSION_SECONDS = 12 * 3600
NOTICE = "sentinel_notice"
_NOTICE_SECONDS = 60
ATTEMPT = "sentinel_sign_in"
_ATTEMPT_SECONDS = 600


class Visitor(msgspec.Struct, frozen=True):
    name: str
    access: Access
    by: str
    """`bearer`, `proxy` or `cookie`."""
    csrf: str
    session: str | None = None


class Notice(msgspec.Struct, frozen=True):
    """What a form did, shown once on the page that follows it."""

    text: str
    case_id: str | None = None
    warning: bool = False
    """It was done, but did not give what was asked for."""


class _Session(msgspec.Struct, frozen=True):
    name: str
    token: str
    nonce: str
    groups: tuple[str, ...] | None = None


class Sessions:
    def __init__(self, secret: bytes, analysts: Analysts) -> None:
        self._secret = secret
        self._analysts = analysts
        self._seals = {
            cookie: Fernet(base64.urlsafe_b64encode(bytes.fromhex(self._digest("seal", cookie))))
            for cookie in (SESSION, NOTICE, ATTEMPT)
        }

    def visitor(self, request: web.Request) -> Visitor | None:
        """The caller has yet to ask the store whether its `session` was signed out."""
        analysts = self._analysts
        for by, find in (("bearer", analysts.by_bearer), ("proxy", analysts.by_proxy)):
            if caller := find(request):
                return Visitor(caller.name, caller.access, by, self._digest("csrf", caller.name))
        if (sealed := self._open(request, SESSION, SESSION_SECONDS)) is None:
            return None
        session = msgspec.json.decode(sealed, type=_Session)
        if session.groups is None:
            caller = analysts.by_name(session.name)
        else:
            caller = analysts.by_groups(session.name, session.groups)
        if caller is None or not hmac.compare_digest(session.token, self._token_of(caller)):
            return None
        csrf = self._digest("csrf", session.name, session.nonce)
        return Visitor(caller.name, caller.access, "cookie", csrf, session.nonce)

    def start(self, request: web.Request, response: web.StreamResponse, caller: Caller) -> None:
        session = _Session(
            caller.name, self._token_of(caller), secrets.token_hex(16), caller.groups
        )
        self._seal(request, response, SESSION, session, SESSION_SECONDS)

    def keep_attempt(
        self, request: web.Request, response: web.StreamResponse, attempt: Attempt
    ) -> None:
        self._seal(request, response, ATTEMPT, attempt, _ATTEMPT_SECONDS)

    def attempt(self, request: web.Request) -> Attempt | None:
        sealed = self._open(request, ATTEMPT, _ATTEMPT_SECONDS)
        return msgspec.json.decode(sealed, type=Attempt) if sealed else None

    def tell(self, request: web.Request, response: web.StreamResponse, notice: Notice) -> None:
        self._seal(request, response, NOTICE, notice, _NOTICE_SECONDS)

    def notice(self, request: web.Request) -> Notice | None:
        sealed = self._open(request, NOTICE, _NOTICE_SECONDS)
        return msgspec.json.decode(sealed, type=Notice) if sealed else None

    def _token_of(self, caller: Caller) -> str:
        digest = self._analysts.credential(caller)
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
            cookie, sealed, max_age=seconds, httponly=True, samesite="Lax", secure=is_https(request)
        )

    def _open(self, request: web.Request, cookie: str, seconds: int) -> bytes | None:
        if sealed := request.cookies.get(cookie):
            with suppress(InvalidToken, ValueError):
                return self._seals[cookie].decrypt(sealed + "=" * (-len(sealed) % 4), seconds)
        return None


def is_https(request: web.Request) -> bool:
    """These headers need no trust: a caller who fakes them only makes their own cookie stricter."""
    return (
        request.secure
        or request.headers.get("X-Forwarded-Proto", "").lower().startswith("https")
        or request.headers.get("Origin", "").startswith("https://")
    )


SESSIONS = web.AppKey("sessions", Sessions)
VISITOR = web.RequestKey("visitor", Visitor)
