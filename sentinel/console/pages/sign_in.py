"""Signing in, with a token or through an OpenID Connect provider, and signing out."""

import hmac
import time
from typing import TYPE_CHECKING

import structlog
from aiohttp import web

from sentinel.console.access import On, needs, open_to_all
from sentinel.console.auth import Caller
from sentinel.console.keys import ANALYSTS, REVIEW
from sentinel.console.oidc_types import ProviderFailed
from sentinel.console.pages.forms import local_path
from sentinel.console.pages.guard import FORM, sign_in_page
from sentinel.console.pages.render import redirect
from sentinel.console.pages.session import (
    ATTEMPT,
    SESSION,
    SESSION_SECONDS,
    SESSIONS,
    VISITOR,
    is_https,
)
from sentinel.console.roles import Permission
from sentinel.review.errors import NotFound

if TYPE_CHECKING:
    from sentinel.console.oidc import Provider

log = structlog.get_logger()
routes = web.RouteTableDef()

_CALLBACK = "/sign-in/oidc/callback"
_MAX_BACK = 2000
"""It travels in a cookie, which a browser drops beyond 4,096 bytes."""


@routes.get("/sign-in")
@open_to_all
async def to_queue(request: web.Request) -> web.Response:
    """The form has no page of its own: it stands in for whichever page was asked for."""
    return redirect(request, "/")


@routes.post("/sign-in")
@open_to_all
async def sign_in(request: web.Request) -> web.Response:
    back = local_path(request[FORM].get("back", ""))
    caller = request.config_dict[ANALYSTS].by_token(request[FORM].get("token", ""))
    if caller is None:
        return await _refuse(request, back, "that token is not known here")
    return await _welcome(request, back, caller)


@routes.get("/sign-in/oidc")
@open_to_all
async def to_provider(request: web.Request) -> web.Response:
    """A link, because the pages' policy lets no form lead to another site."""
    back = local_path(request.query.get("back", ""))
    back = back if len(back) <= _MAX_BACK else "/"
    public = request.config_dict[REVIEW].options.public_url
    origin = public or f"{'https' if is_https(request) else 'http'}://{request.host}"
    try:
        address, attempt = await _provider(request).begin(origin.rstrip("/") + _CALLBACK, back)
    except ProviderFailed as error:
        return await _refuse(request, back, str(error), 502)
    response = redirect(request, address)
    request.config_dict[SESSIONS].keep_attempt(request, response, attempt)
    return response


@routes.get(_CALLBACK)
@open_to_all
async def from_provider(request: web.Request) -> web.Response:
    provider, attempt = _provider(request), request.config_dict[SESSIONS].attempt(request)
    code, state = request.query.get("code"), request.query.get("state", "").encode(errors="replace")
    if attempt and not code:  # Not every provider sends the state back with an error.
        said = request.query.get("error_description") or request.query.get("error", "no code")
        why = f"the provider did not let you in: {said[:200]}"
        return await _refuse(request, attempt.back, why)
    if not (attempt and code and hmac.compare_digest(state, attempt.state.encode())):
        return await _refuse(request, "/", "this sign-in is too old, or began elsewhere; try again")
    try:
        name, groups = await provider.finish(attempt, code)
    except ProviderFailed as error:
        return await _refuse(request, attempt.back, str(error), 502)
    caller = request.config_dict[ANALYSTS].by_groups(name, groups)
    if caller is None:
        named = ", ".join(groups)[:300] or f"none, in the claim `{provider.options.groups_claim}`"
        why = f"no group of {name} has a role here. The provider named these groups: {named}"
        return await _refuse(request, attempt.back, why, 403)
    response = await _welcome(request, attempt.back, caller)
    response.del_cookie(ATTEMPT)
    return response


@routes.post("/sign-out")
@needs(Permission.SIGN_IN, on=On.SOME_ROUTE)
async def sign_out(request: web.Request) -> web.Response:
    visitor, until = request[VISITOR], time.time() + SESSION_SECONDS
    await request.config_dict[REVIEW].access.sign_out(visitor.name, visitor.session, until)
    response = redirect(request, "/")
    response.del_cookie(SESSION)
    return response


def _provider(request: web.Request) -> "Provider":
    if (provider := request.config_dict[ANALYSTS].provider) is None:
        raise NotFound("single sign-on is not set up here; the setting is console.oidc")
    return provider


async def _welcome(request: web.Request, back: str, caller: Caller) -> web.Response:
    log.info("signed_in", analyst=caller.name, peer=request.remote)
    may = caller.access.may_somewhere
    only_reports = may(Permission.REPORT) and not may(Permission.READ)
    response = redirect(request, "/outcomes" if only_reports else back)
    request.config_dict[SESSIONS].start(request, response, caller)
    await request.config_dict[REVIEW].access.add(caller.name, "sign_in", detail=str(caller.access))
    return response


async def _refuse(request: web.Request, back: str, why: str, status: int = 401) -> web.Response:
    log.warning("sign_in_refused", peer=request.remote, cause=why)
    return await sign_in_page(request, back, why, status)
