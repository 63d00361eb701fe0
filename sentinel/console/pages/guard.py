"""What every page passes through: who is asking, whether they may, CSRF, and errors as pages."""

import hmac
from collections.abc import Callable

from aiohttp import web
from aiohttp.typedefs import Handler
from multidict import MultiDict

from sentinel.console.access import OPEN, H, authorise, need_of
from sentinel.console.keys import ACCESS, ANALYST, ANALYSTS, REVIEW
from sentinel.console.pages.forms import local_path, read_form, read_upload
from sentinel.console.pages.render import render
from sentinel.console.pages.session import SESSIONS, VISITOR, Visitor
from sentinel.console.roles import Forbidden
from sentinel.review.errors import (
    AlreadySettled,
    Changed,
    Claimed,
    Invalid,
    NotFound,
    StoreUnavailable,
)

FORM = web.RequestKey("form", MultiDict[str])
UPLOAD = web.RequestKey("upload", tuple[str, bytes])

_UPLOAD_LIMIT = "upload_limit"
_PROBLEMS: dict[type[Exception], tuple[int, str]] = {
    Invalid: (400, "That cannot be done"),
    Forbidden: (403, "Not allowed"),
    NotFound: (404, "Not found"),
    AlreadySettled: (409, "Already settled"),
    Changed: (409, "Nothing was done"),
    Claimed: (409, "Someone else has this case"),
    StoreUnavailable: (503, "The database is not answering"),
}


def takes_upload(limit: int) -> Callable[[H], H]:
    """The handler also finds `request[UPLOAD]`, if a file was chosen. A stranger's is not read."""

    def state(handler: H) -> H:
        setattr(handler, _UPLOAD_LIMIT, limit)
        return handler

    return state


@web.middleware
async def guard_pages(request: web.Request, handler: Handler) -> web.StreamResponse:
    """A handler finds `request[FORM]` after a POST and, unless open to all, `request[VISITOR]`."""
    match = request.match_info
    if match.http_exception or len(match.apps) > 1:  # The API, a sub-application, has its own.
        return await handler(request)
    try:
        refusal = await _admit(request)
        return await handler(request) if refusal is None else refusal
    except tuple(_PROBLEMS) as error:
        return await _problem(request, *_PROBLEMS[type(error)], str(error))
    except web.HTTPRequestEntityTooLarge:
        return await _problem(request, 413, "Too long", "go back and send less text")


async def _admit(request: web.Request) -> web.Response | None:
    """The page that turns the request away, if one does."""
    posted, handler = request.method == "POST", request.match_info.handler
    upload_limit = getattr(handler, _UPLOAD_LIMIT, 0)
    if posted and _from_another_site(request):
        reason = "the form was sent from another site, so nothing was done"
        return await _problem(request, 403, "Refused", reason)
    if posted and not upload_limit:
        request[FORM] = await read_form(request)
    if need_of(handler) == OPEN:
        return None
    if (visitor := await _visitor(request)) is None:
        return await sign_in_page(request, _page_of(request))
    await authorise(request)
    if upload_limit:
        request[FORM], upload = await read_upload(request, upload_limit)
        if upload:
            request[UPLOAD] = upload
    # A browser never adds a bearer token by itself, so that needs no proof of intent.
    if posted and visitor.by != "bearer":
        offered = request[FORM].get("csrf", "").encode(errors="replace")
        if not hmac.compare_digest(offered, visitor.csrf.encode()):
            reason = "it is from an earlier sign-in, so nothing was done; open the page again"
            return await _problem(request, 403, "This form is out of date", reason)
    return None


async def _visitor(request: web.Request) -> Visitor | None:
    if (visitor := request.config_dict[SESSIONS].visitor(request)) is None:
        return None
    # Set first, so that the page about a database that is down has its navigation.
    request[VISITOR], request[ANALYST], request[ACCESS] = visitor, visitor.name, visitor.access
    if visitor.session and await request.config_dict[REVIEW].access.is_signed_out(visitor.session):
        del request[VISITOR]
        return None
    return visitor


async def sign_in_page(
    request: web.Request, back: str, refusal: str | None = None, status: int = 401
) -> web.Response:
    response = await render(
        request,
        "sign_in.html",
        status,
        back=back,
        refusal=refusal,
        single_sign_on=request.config_dict[ANALYSTS].provider is not None,
        typed=_typed(request),
    )
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


async def _problem(request: web.Request, status: int, title: str, message: str) -> web.Response:
    response = await render(
        request,
        "problem.html",
        status,
        title=title,
        message=message,
        down=status == 503,
        posted=request.method == "POST",
        back=_page_of(request),
        typed=_typed(request),
    )
    if status == 503:
        response.headers["Retry-After"] = "5"
    return response


def _from_another_site(request: web.Request) -> bool:
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    # Over plain http, browsers send only Origin.
    if (origin := request.headers.get("Origin")) is None:
        return False
    public = request.config_dict[REVIEW].options.public_url or ""
    hosts = (request.host, request.headers.get("X-Forwarded-Host"))
    return origin.partition("://")[2] not in hosts and not f"{public}/".startswith(f"{origin}/")


def _page_of(request: web.Request) -> str:
    """The page that was asked for, or that a form was on."""
    if request.method != "POST":
        return local_path(request.raw_path)
    return local_path(request[FORM].get("back", "")) if FORM in request else "/"


def _typed(request: web.Request) -> list[str]:
    """The analyst's own words, to hand back when they could not be stored."""
    form = request.get(FORM) or MultiDict()
    names = ("content", "arguments", "note", "agent_note")
    return [text for name in names for text in form.getall(name, []) if text.strip()]
