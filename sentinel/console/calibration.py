"""Calibration for operators: what the pages and the API share, and the API's calls."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any

from aiohttp import web
from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from sentinel.calibration.profiles import BadProfile, for_route, read_profile
from sentinel.console.keys import profiles_of
from sentinel.console.middleware import ANALYST, read_body, read_query, reply
from sentinel.domain.profile import Profile
from sentinel.engine.calibrator import Calibrator, RouteStatus
from sentinel.policy.route import Route
from sentinel.review.errors import Invalid, NotFound

routes = web.RouteTableDef()


class Goal(Struct, frozen=True):
    route: str = "default"
    target_risk: Annotated[float, Meta(ge=1e-6, lt=1)] | None = None
    reviews_per_hour: Annotated[float, Meta(gt=0, lt=1e12)] | None = None


class _Route(Struct):
    route: str | None = None


@dataclass(frozen=True)
class Calibration:
    calibrator: Calibrator
    fit: Callable[[Route, float, float | None], Awaitable[Profile]]

    def route(self, name: str) -> Route:
        known = {route.name: route for route in self.calibrator.routes()}
        if name not in known:
            raise NotFound(f"no route is named {name[:64]!r}; there are: {', '.join(known)}")
        return known[name]


CALIBRATION = web.AppKey("calibration", Calibration)


async def read_status(request: web.Request) -> list[RouteStatus]:
    await profiles_of(request).count()
    return request.config_dict[CALIBRATION].calibrator.status()


async def fit_and_store(request: web.Request, goal: Goal) -> Profile:
    """The new profile is not activated."""
    if goal.target_risk and goal.reviews_per_hour:
        raise Invalid("give target_risk or reviews_per_hour, not both")
    calibration = request.config_dict[CALIBRATION]
    route = calibration.route(goal.route)
    profile = await calibration.fit(route, goal.target_risk or 0.05, goal.reviews_per_hour)
    await profiles_of(request).save(profile)
    return profile


async def activate_stored(request: web.Request, analyst: str) -> Profile:
    profile = await profiles_of(request).profile(request.match_info["id"])
    request.config_dict[CALIBRATION].route(profile.route)
    await profiles_of(request).activate(profile, analyst)
    return profile


def _short(profile: Profile) -> dict[str, Any]:
    return asdict(replace(profile, findings=None))


@routes.get("/v1/calibration")
async def get_status(request: web.Request) -> web.Response:
    found = await read_status(request)
    return reply(
        {"routes": [asdict(s) | {"profile": s.profile and _short(s.profile)} for s in found]}
    )


@routes.post("/v1/calibration/fit")
async def fit(request: web.Request) -> web.Response:
    return reply(await fit_and_store(request, await read_body(request, Goal)), 201)


@routes.post("/v1/calibration/rollback")
async def roll_back(request: web.Request) -> web.Response:
    route = (await read_body(request, _Route)).route or "default"
    active = await profiles_of(request).roll_back(route, request[ANALYST])
    return reply({"route": route, "profile": active})


@routes.get("/v1/profiles")
async def list_profiles(request: web.Request) -> web.Response:
    route, stored = read_query(request, _Route).route, await profiles_of(request).profiles()
    wanted = (one for one in stored if route in (None, one.profile.route))
    return reply({"profiles": [_short(one.profile) | {"active": one.active} for one in wanted]})


@routes.post("/v1/profiles")
async def add_profile(request: web.Request) -> web.Response:
    try:
        profile = read_profile(await request.read())
    except BadProfile as error:
        raise Invalid(str(error)) from None
    name = read_query(request, _Route).route or profile.route
    profile = for_route(profile, request.config_dict[CALIBRATION].route(name).name)
    await profiles_of(request).save(profile)
    return reply(_short(profile), 201)


@routes.get("/v1/profiles/{id}")
async def get_profile(request: web.Request) -> web.Response:
    return reply(await profiles_of(request).profile(request.match_info["id"]))


@routes.post("/v1/profiles/{id}/activate")
async def activate(request: web.Request) -> web.Response:
    profile = await activate_stored(request, request[ANALYST])
    return reply({"route": profile.route, "profile": profile.id})
