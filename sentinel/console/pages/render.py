"""Turns a template into a response, and serves the stylesheet, scripts and icon that it names."""

import asyncio
import hashlib
import time
from importlib.resources import files
from typing import Any

from aiohttp import web
from markupsafe import Markup, escape

from sentinel import __version__
from sentinel.console.access import open_to_all, pages_open_to
from sentinel.console.keys import ACCESS, REVIEW
from sentinel.console.pages.forms import link
from sentinel.console.pages.session import NOTICE, SESSIONS, VISITOR, Notice
from sentinel.console.pages.views import headline, words
from sentinel.console.roles import Access
from sentinel.html import templates
from sentinel.text.formats import visible

routes = web.RouteTableDef()

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_FILES = {
    file.name: file.read_bytes()
    for file in (files(__package__) / "static").iterdir()
    if file.name.rpartition(".")[2] in _TYPES
}
_VERSION = hashlib.sha256(b"".join(_FILES[name] for name in sorted(_FILES))).hexdigest()[:12]

STATIC = f"/static/{_VERSION}"

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
    # With no-referrer, browsers would send `Origin: null` on the console's own forms.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_REFRESH = "X-Sentinel-Refresh"
"""Marks the script's own fetch of a page, which must not use up a notice."""


def _finalize(value: Any) -> Any:
    """Every value in every template passes through here, before it is escaped."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return visible(value)
    return "" if value is None else value


_templates = templates(__package__, finalize=_finalize)
_templates.globals.update(static=STATIC, version=__version__, link=link, words=words)
_templates.filters.update(
    disputes=headline.row_disputes,
    digest=lambda secret: hashlib.sha256(secret.encode()).hexdigest(),
    zip=lambda *columns: list(zip(*columns, strict=True)),
    # For a form's value, which must come back exactly as it went out.
    verbatim=escape,
)


def compile_queue() -> None:
    """So that the first analyst after a start does not wait for it."""
    for name in ("base.html", "parts.html", "queue.html", "queue_rows.html"):
        _templates.get_template(name)


async def render(
    request: web.Request, template: str, status: int = 200, **values: Any
) -> web.Response:
    review, theme = request.config_dict[REVIEW], request.cookies.get("sentinel_theme")
    shows_notice = VISITOR in request and _REFRESH not in request.headers
    notice = request.config_dict[SESSIONS].notice(request) if shows_notice else None
    access = request.get(ACCESS, Access(()))
    shared = {
        "access": access,
        "pages": pages_open_to(request),
        "may": access.may,
        "may_somewhere": access.may_somewhere,
        "visitor": request.get(VISITOR),
        "notice": notice,
        "now": time.time(),
        "switch": review.case_service.switch,
        "undelivered": review.stats().outbox_troubled,
        "theme": theme if theme in ("light", "dark") else "auto",
        "revision": None,
    }
    # The proxy shares this event loop, and a long conversation takes a while.
    text = await asyncio.to_thread(
        lambda: _templates.get_template(template).render(shared | values)
    )
    response = web.Response(
        body=text.encode(errors="replace"),
        status=status,
        content_type="text/html",
        charset="utf-8",
        headers=HEADERS,
    )
    if notice:
        response.del_cookie(NOTICE)
    return response


def redirect(request: web.Request, path: str, notice: Notice | None = None) -> web.Response:
    response = web.Response(status=303, headers=HEADERS | {"Location": path})
    if notice:
        request.config_dict[SESSIONS].tell(request, response, notice)
    return response


@routes.get("/static/{version}/{name}")
@open_to_all
async def asset(request: web.Request) -> web.Response:
    """The sign-in page needs them."""
    name = request.match_info["name"]
    if name not in _FILES:
        raise web.HTTPNotFound
    # During an upgrade a replica is asked for another's version: answer, but not for keeps.
    current = request.match_info["version"] == _VERSION
    return web.Response(
        body=_FILES[name],
        content_type=_TYPES[name.rpartition(".")[2]],
        charset="utf-8",
        headers={
            "Cache-Control": "max-age=31536000, immutable" if current else "no-store",
            "X-Content-Type-Options": "nosniff",
        },
    )
