"""What each handler needs of its caller. One that states nothing is refused to everybody.

    @routes.post("/switch")
    @needs(Permission.MANAGE)                       on every route: the safe default
    @needs(Permission.REVIEW, on=On.CASE)           on the route of the path's {id}
    @needs(Permission.READ, on=On.SOME_ROUTE)       on any route; the handler limits itself

`cases_of(request)` keeps its lists to the caller's routes. For anything else, a handler that limits
itself uses `routes_of(request)`, or `require(request, route)` once it knows the route. A template
asks `may("review", case.route)`.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

from aiohttp import web

from sentinel.console.keys import ACCESS, REVIEW, ROUTES
from sentinel.console.roles import Access, Forbidden, Permission
from sentinel.review.errors import NotFound
from sentinel.review.store.routes import Routes

H = TypeVar("H", bound=Callable[..., Any])


class On(Enum):
    EVERY_ROUTE = auto()
    SOME_ROUTE = auto()
    CASE = auto()
    RECORD = auto()
    PROFILE = auto()


@dataclass(frozen=True)
class Need:
    permission: Permission | None
    """None lets in anybody, with or without credentials."""
    on: On = On.EVERY_ROUTE


OPEN = Need(None)

_NEED = "need"


def needs(permission: Permission | None, *, on: On = On.EVERY_ROUTE) -> Callable[[H], H]:
    def state(handler: H) -> H:
        setattr(handler, _NEED, Need(permission, on))
        return handler

    return state


open_to_all = needs(None)


def need_of(handler: object) -> Need | None:
    return getattr(handler, _NEED, None)


async def authorise(request: web.Request) -> None:
    """Raises `Forbidden`, or `NotFound` for what belongs to a route that the caller cannot read."""
    need, access = _stated(request), request[ACCESS]
    permission = need.permission or Permission.SIGN_IN
    routes = request[ROUTES] = access.routes(permission)
    if routes is None:
        return
    if need.on is On.EVERY_ROUTE or not routes:
        raise access.refusal(permission, "every route")
    if need.on is not On.SOME_ROUTE:
        route = await _route_of(request, need.on)
        if route is None or not access.may(Permission.READ, route):
            raise NotFound(f"no {need.on.name.lower()} has this id")
        access.require(permission, route)


def pages_open_to(request: web.Request) -> set[str]:
    """The paths that the caller may GET, so that the navigation offers no others."""
    access = request.get(ACCESS, Access(()))
    return {
        route.resource.canonical
        for route in request.app.router.routes()
        if route.method == "GET" and route.resource
        if (need := need_of(route.handler)) and need.permission
        if (access.may if need.on is On.EVERY_ROUTE else access.may_somewhere)(need.permission)
    }


def routes_of(request: web.Request) -> Routes:
    """The routes on which the caller has what the handler needs."""
    return request[ROUTES]


def require(request: web.Request, route: str | None) -> None:
    """Raises `Forbidden` unless the caller has what the handler needs on it. None is all routes."""
    request[ACCESS].require(_stated(request).permission or Permission.READ, route)


def _stated(request: web.Request) -> Need:
    if (need := need_of(request.match_info.handler)) is None:
        raise Forbidden("this address states no permission, so it is closed")
    return need


async def _route_of(request: web.Request, on: On) -> str | None:
    review, id = request.config_dict[REVIEW], request.match_info["id"]
    with suppress(NotFound):
        if on is On.PROFILE:
            return (await review.profile_store.profile(id)).route
        return (await review.case_service.record(id)).record.route  # It outlasts a deleted case.
    with suppress(NotFound):
        if on is On.CASE:
            return (await review.case_service.case(id)).route
    return None
