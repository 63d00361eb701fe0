"""Trading a token for a session cookie, and giving the cookie up."""

import structlog
from aiohttp import web

from sentinel.console.keys import ANALYSTS
from sentinel.console.pages.forms import local_path
from sentinel.console.pages.guard import FORM, guarded, sign_in_page, unguarded
from sentinel.console.pages.render import redirect
from sentinel.console.pages.session import SESSION, SESSIONS

log = structlog.get_logger()
routes = web.RouteTableDef()


@routes.get("/sign-in")
async def to_queue(request: web.Request) -> web.Response:
    """The form has no page of its own: it stands in for whichever page was asked for."""
    return redirect(request, "/")


@routes.post("/sign-in")
@unguarded
async def sign_in(request: web.Request) -> web.Response:
    back = local_path(request[FORM].get("back", ""))
    name = request.config_dict[ANALYSTS].by_token(request[FORM].get("token", ""))
    if name is None:
        log.warning("sign_in_refused", peer=request.remote)
        return await sign_in_page(request, back, refused=True)
    log.info("signed_in", analyst=name, peer=request.remote)
    response = redirect(request, back)
    request.config_dict[SESSIONS].start(request, response, name)
    return response


@routes.post("/sign-out")
@guarded
async def sign_out(request: web.Request) -> web.Response:
    response = redirect(request, "/")
    response.del_cookie(SESSION)
    return response
