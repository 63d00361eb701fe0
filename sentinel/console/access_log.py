"""The access log: what handlers add to it, and `GET /api/v1/access-log`."""

from aiohttp import web
from msgspec import Struct

from sentinel.console.access import On, needs, routes_of
from sentinel.console.keys import ANALYST, REVIEW
from sentinel.console.middleware import read_query, reply
from sentinel.console.roles import Permission
from sentinel.review.access import AccessEntry, Act
from sentinel.review.views import CaseSummary, Page

routes = web.RouteTableDef()


class Query(Struct):
    analyst: str | None = None
    act: Act | None = None
    case: str | None = None
    cursor: str | None = None
    limit: int = 50


async def log_case(request: web.Request, act: Act, case: CaseSummary) -> None:
    """For every handler that hands out a case's conversation."""
    store = request.config_dict[REVIEW].access
    await store.add(request[ANALYST], act, case_id=case.id, route=case.route)


async def read_entries(request: web.Request, query: Query) -> Page[AccessEntry]:
    return await request.config_dict[REVIEW].access.entries(
        analyst=query.analyst,
        act=query.act,
        case_id=query.case,
        routes=routes_of(request),
        cursor=query.cursor,
        limit=query.limit,
    )


@routes.get("/v1/access-log")
@needs(Permission.MANAGE, on=On.SOME_ROUTE)
async def list_entries(request: web.Request) -> web.Response:
    page = await read_entries(request, read_query(request, Query))
    return reply({"entries": page.items, "next": page.next})
