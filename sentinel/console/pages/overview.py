"""The overview: how much is escalated, why, at what cost, and whether that is getting worse."""

from aiohttp import web

from sentinel.console.access import On, needs, require, routes_of
from sentinel.console.calibration import CALIBRATION
from sentinel.console.keys import cases_of
from sentinel.console.pages.forms import whole_number
from sentinel.console.pages.render import render
from sentinel.console.pages.views import chart
from sentinel.console.pages.views import overview as meaning
from sentinel.console.roles import Permission
from sentinel.domain.verdict import Reason

routes = web.RouteTableDef()


@routes.get("/overview")
@needs(Permission.READ, on=On.SOME_ROUTE)
async def show(request: web.Request) -> web.Response:
    """Somebody who may read only some routes sees one of them at a time."""
    cases, query, mine = cases_of(request), request.query, routes_of(request)
    route, model = query.get("route") or min(mine or (), default=None), query.get("model") or None
    require(request, route)
    hours = whole_number(query.get("hours") or "24", "hours")
    figures = await cases.overview(hours, route, model)
    calibration = request.config_dict.get(CALIBRATION)
    settings = {one.name: one for one in calibration.calibrator.routes()} if calibration else {}
    seen = {one.route for one in await cases.backlog()} | {one.route for one in figures.daily_cost}
    known = mine or {*settings, *seen, *filter(None, [route])}
    return await render(
        request,
        "overview.html",
        overview=figures,
        verdicts=chart.verdict_chart(figures.periods, figures.step),
        escalations=chart.escalation_chart(figures.periods, figures.step),
        causes=chart.CAUSES,
        meaning=meaning,
        known_reasons=set(Reason),
        settings=settings,
        hours=hours,
        route=route,
        model=model,
        routes=sorted(known),
        models=sorted({*(one.model for one in figures.models), *filter(None, [model])}),
    )
