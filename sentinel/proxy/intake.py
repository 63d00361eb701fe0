"""Read a scored request's body, as far as the budget allows, and choose its route."""

from collections.abc import Sequence

from aiohttp import web
from msgspec import Struct

from sentinel.inbound.peers import Peers
from sentinel.inbound.uploads import NoRoom, Upload
from sentinel.policy.route import Route, fits
from sentinel.policy.unread import strictest_route
from sentinel.upstream.offload import offload
from sentinel.wire.body import hides_model
from sentinel.wire.dialect import Dialect
from sentinel.wire.document import Document, WireError

UPLOAD = web.RequestKey("upload", Upload)
"""Set on a request whose body has been read to verify its signature."""


class Intake(Struct, frozen=True):
    route: Route
    body: Document
    """Empty if it was not read, which leaves it for the upstream to answer."""
    size: int
    no_room: bool = False


def start_upload(request: web.BaseRequest, peers: Peers, routes: Sequence[Route]) -> Upload:
    """`routes` are those that the request's path and headers leave possible."""
    if UPLOAD in request:
        return request[UPLOAD]
    urgent = any(route.enforces for route in routes)
    return Upload(request, peers, urgent=urgent, patient=lambda: _needs_body(routes))


def _needs_body(routes: Sequence[Route]) -> bool:
    """Whether a body that is relayed unread could fare otherwise than as an unscored one.

    A hold is found again by its body, a signature covers it, and the model may choose the route.
    """
    if any(r.aws or r.writes_verdict or (r.enforces and "hold" in r.actions) for r in routes):
        return True
    if len(routes) > 1 and any(route.enforces for route in routes):
        return True
    ways = {
        (r.upstream, r.api_key, r.callers, r.proxy, r.ca_file, r.upstream_timeout) for r in routes
    }
    return len(ways) > 1


async def take_in(
    request: web.BaseRequest,
    upload: Upload,
    path: str,
    dialect: Dialect,
    routes: Sequence[Route],
    limit: int,
) -> Intake:
    """Raises `TooLarge`, `Stalled`, or `NoRoom` for a body that cannot be relayed unread."""
    body, size, no_room = {}, 0, False
    try:
        size = len(await upload.read(limit))
        size = len(plain := await upload.decoded(limit))
        body = await offload(size, dialect.parse_request, plain)
    except WireError:
        pass
    except NoRoom:
        if upload.patient():
            raise
        no_room = True
    if not body:  # the upstream may read a model in it where Sentinel cannot
        return Intake(strictest_route(routes, path, request.headers), body, size, no_room)
    body = dialect.from_path(body, request.rel_url.raw_path_qs)
    if len(routes) > 1 and await offload(size, hides_model, body, plain):
        return Intake(strictest_route(routes, path, request.headers), body, size)
    model = dialect.read_model(body)
    return Intake(next(route for route in routes if fits(model, route.match.model)), body, size)
