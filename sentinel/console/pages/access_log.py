"""The page of the access log."""

from aiohttp import web

from sentinel.console.access import On, needs
from sentinel.console.access_log import Query, read_entries
from sentinel.console.middleware import read_query
from sentinel.console.pages.render import render
from sentinel.console.roles import Permission

routes = web.RouteTableDef()


@routes.get("/access-log")
@needs(Permission.MANAGE, on=On.SOME_ROUTE)
async def show(request: web.Request) -> web.Response:
    query = read_query(request, Query)
    return await render(
        request, "access_log.html", page=await read_entries(request, query), query=query
    )
