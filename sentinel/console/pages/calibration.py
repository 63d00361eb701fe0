"""The calibration page, and each profile's report."""

import asyncio

import msgspec
from aiohttp import web

from sentinel.calibration import report, wording
from sentinel.console.access import On, needs, require
from sentinel.console.calibration import (
    CalibrationGoal,
    activate_stored,
    fit_and_store,
    read_profiles,
    read_status,
)
from sentinel.console.keys import profiles_of
from sentinel.console.pages.guard import FORM
from sentinel.console.pages.render import HEADERS, redirect, render
from sentinel.console.pages.session import VISITOR, Notice
from sentinel.console.roles import Permission
from sentinel.domain.profile import Profile
from sentinel.review.cases.profiles import Expected
from sentinel.review.cases.reviewed import RATE_DAYS
from sentinel.review.errors import Invalid

routes = web.RouteTableDef()

_PAGE = "/calibration"
_REPORT_HEADERS = HEADERS | {"Content-Security-Policy": f"{report.POLICY}; frame-ancestors 'none'"}


@routes.get(_PAGE)
@needs(Permission.READ, on=On.SOME_ROUTE)
async def show(request: web.Request) -> web.Response:
    return await render(
        request,
        "calibration.html",
        statuses=await read_status(request),
        stored=await read_profiles(request),
        wording=wording,
        days=RATE_DAYS,
    )


@routes.post(f"{_PAGE}/fit")
@needs(Permission.MANAGE, on=On.SOME_ROUTE)
async def fit(request: web.Request) -> web.Response:
    form = request[FORM]
    try:
        amount = float(form.get("amount", ""))
        given = {"target_risk": amount / 100}
        if form.get("goal") == "budget":
            given = {"reviews_per_hour": amount}
        goal = msgspec.convert(
            given | {n: form.get(n, "") for n in ("route", "since")}, CalibrationGoal
        )
    except (ValueError, msgspec.ValidationError):
        raise Invalid("give a number above 0, and for a risk under 100") from None
    profile = await fit_and_store(request, goal)
    return redirect(request, _PAGE, _notice(profile, "is stored, and not active yet"))


@routes.post(f"{_PAGE}/rollback")
@needs(Permission.MANAGE, on=On.SOME_ROUTE)
async def roll_back(request: web.Request) -> web.Response:
    route = request[FORM].get("route", "")
    require(request, route)
    active = await profiles_of(request).roll_back(route, request[VISITOR].name, _expected(request))
    return redirect(request, _PAGE, Notice(wording.rolled_back(route, active)))


@routes.post("/profiles/{id}/activate")
@needs(Permission.MANAGE, on=On.PROFILE)
async def activate(request: web.Request) -> web.Response:
    profile = await activate_stored(request, request[VISITOR].name, _expected(request))
    return redirect(request, _PAGE, _notice(profile, "is active"))


@routes.get("/profiles/{id}")
@needs(Permission.READ, on=On.PROFILE)
async def show_report(request: web.Request) -> web.Response:
    """Drawn from the profile's numbers, so an uploaded profile brings no markup with it."""
    profile = await profiles_of(request).profile(request.match_info["id"])
    page = await asyncio.to_thread(report.profile_report, profile, _PAGE)
    return web.Response(body=page, content_type="text/html", headers=_REPORT_HEADERS)


def _expected(request: web.Request) -> Expected:
    form = request[FORM]
    return (form["expected"] or None) if "expected" in form else msgspec.UNSET


def _notice(profile: Profile, state: str) -> Notice:
    shortfall = wording.shortfall(profile)
    text = f"{shortfall or ''} The profile {profile.id} {state}.".lstrip()
    return Notice(text, warning=bool(shortfall))
