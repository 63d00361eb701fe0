"""The JSON API under /api/v1. Each handler only translates; `CaseService` does the work."""

from typing import Annotated, Any, Literal

from aiohttp import web
from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import asdict

from sentinel.console.access import On, needs, require
from sentinel.console.access_log import log_case
from sentinel.console.keys import ANALYST, cases_of
from sentinel.console.middleware import read_body, read_query, reply, takes_query
from sentinel.console.roles import Permission
from sentinel.domain.answer import ToolCall
from sentinel.domain.case import Decision, Resolution
from sentinel.review.errors import Invalid
from sentinel.review.views import Filter, HoldsChoice, Label, LabelledRecord
from sentinel.wire.document import as_json

routes = web.RouteTableDef()


class _Cases(Filter, frozen=True, kw_only=True):
    cursor: str | None = None
    limit: int = 50


class _Next(Filter, frozen=True, kw_only=True):
    skip: str | None = None


class _Claim(Struct):
    force: bool = False


class _Call(Struct, forbid_unknown_fields=True):
    name: str
    arguments: str | dict[str, Any] | list[Any]

    def read(self) -> ToolCall:
        return ToolCall(self.name, as_json(self.arguments))


class _Resolve(Struct):
    decision: Decision
    answer: int | None = None
    content: str | None = None
    tool_calls: list[_Call] | None = None
    agent_note: str | None = None
    label: Label | None = None
    force: bool = False


class _ResolveStorm(Struct):
    decision: Decision
    before: Annotated[float, Meta(gt=0)] | None = None


class _Records(Struct):
    group: str
    limit: int = 50


class _Log(Struct):
    case: str | None = None
    cursor: str | None = None
    limit: int = 50


class _Overview(Struct):
    hours: int = 24
    route: str | None = None
    model: str | None = None


class _Switch(Struct):
    relay_only: bool
    holds: HoldsChoice | None = None
    expected: float | UnsetType | None = UNSET


class _Notifications(Struct):
    status: Literal["pending", "dead"] | None = None
    cursor: str | None = None
    limit: int = 50


class _Retry(Struct):
    id: Annotated[int, Meta(ge=1, lt=1 << 62)] | None = None
    status: Literal["pending", "dead"] = "dead"
    target: str | None = None


def _flat(found: LabelledRecord) -> dict[str, Any]:
    return asdict(found.record) | {"labels": found.labels}


async def _whole_case(request: web.Request, id: str) -> web.Response:
    case = await cases_of(request).case(id)
    await log_case(request, "read", case)
    return reply(case)


@routes.get("/v1/cases")
@needs(Permission.READ, on=On.SOME_ROUTE)
async def list_cases(request: web.Request) -> web.Response:
    query = read_query(request, _Cases)
    page = await cases_of(request).cases(query, cursor=query.cursor, limit=query.limit)
    return reply({"cases": page.items, "next": page.next})


@routes.get("/v1/cases/{id}")
@needs(Permission.READ, on=On.CASE)
async def get_case(request: web.Request) -> web.Response:
    return await _whole_case(request, request.match_info["id"])


@routes.delete("/v1/cases/{id}")
@needs(Permission.MANAGE, on=On.CASE)
async def delete_case(request: web.Request) -> web.Response:
    await cases_of(request).delete(request.match_info["id"], request[ANALYST])
    return web.Response(status=204)


@routes.post("/v1/cases/{id}/resolve")
@needs(Permission.REVIEW, on=On.CASE)
async def resolve_case(request: web.Request) -> web.Response:
    body = await read_body(request, _Resolve)
    calls = None if body.tool_calls is None else tuple(call.read() for call in body.tool_calls)
    resolution = Resolution(body.decision, body.answer, body.content, calls, body.agent_note or "")
    return reply(
        await cases_of(request).resolve(
            request.match_info["id"],
            resolution,
            request[ANALYST],
            label=body.label,
            force=body.force,
        )
    )


@routes.post("/v1/cases/{id}/claim")
@needs(Permission.REVIEW, on=On.CASE)
async def claim_case(request: web.Request) -> web.Response:
    body = await read_body(request, _Claim)
    id = request.match_info["id"]
    return reply(await cases_of(request).claim(id, request[ANALYST], force=body.force))


@routes.delete("/v1/cases/{id}/claim")
@needs(Permission.REVIEW, on=On.CASE)
async def release_case(request: web.Request) -> web.Response:
    await cases_of(request).release(request.match_info["id"], request[ANALYST])
    return web.Response(status=204)


@routes.get("/v1/queue")
@needs(Permission.READ, on=On.SOME_ROUTE)
async def get_queue(request: web.Request) -> web.Response:
    cases, query = cases_of(request), read_query(request, _Cases)
    revision = cases.revision  # Read first, so that a change during the query is not missed.
    page = await cases.queue(query, cursor=query.cursor, limit=query.limit)
    return reply({"rows": page.items, "next": page.next, "revision": revision})


@routes.get("/v1/queue/revision")
@needs(Permission.READ, on=On.SOME_ROUTE)
async def get_revision(request: web.Request) -> web.Response:
    return reply({"revision": cases_of(request).revision})


@routes.post("/v1/queue/next")
@needs(Permission.REVIEW, on=On.SOME_ROUTE)
async def claim_next(request: web.Request) -> web.Response:
    cases, body = cases_of(request), await read_body(request, _Next)
    id = await cases.claim_next(request[ANALYST], body, skip=body.skip)
    return await _whole_case(request, id) if id else web.Response(status=204)


@routes.post("/v1/storms/{storm}/resolve")
@needs(Permission.REVIEW, on=On.SOME_ROUTE)
@takes_query
async def resolve_storm(request: web.Request) -> web.Response:
    body = await read_body(request, _ResolveStorm)
    if request.query.keys() & {"group", "storm"}:
        raise Invalid("the path names the storm; give no group or storm")
    settled = await cases_of(request).resolve_storm(
        request.match_info["storm"],
        body.decision,
        request[ANALYST],
        where=read_query(request, Filter),
        before=body.before,
    )
    return reply({"settled": settled})


@routes.get("/v1/records")
@needs(Permission.READ, on=On.SOME_ROUTE)
async def list_records(request: web.Request) -> web.Response:
    query = read_query(request, _Records)
    found = await cases_of(request).records(query.group, limit=query.limit)
    return reply({"records": [_flat(one) for one in found]})


@routes.get("/v1/records/{id}")
@needs(Permission.READ, on=On.RECORD)
async def get_record(request: web.Request) -> web.Response:
    return reply(_flat(await cases_of(request).record(request.match_info["id"])))


@routes.post("/v1/records/{id}/label")
@needs(Permission.REVIEW, on=On.RECORD)
async def label_record(request: web.Request) -> web.Response:
    label, id = await read_body(request, Label), request.match_info["id"]
    return reply(_flat(await cases_of(request).label(id, label, request[ANALYST])))


@routes.get("/v1/decisions")
@needs(Permission.READ, on=On.SOME_ROUTE)
async def list_decisions(request: web.Request) -> web.Response:
    query = read_query(request, _Log)
    page = await cases_of(request).log(query.case, cursor=query.cursor, limit=query.limit)
    return reply({"decisions": page.items, "next": page.next})


@routes.get("/v1/overview")
@needs(Permission.READ, on=On.SOME_ROUTE)
async def get_overview(request: web.Request) -> web.Response:
    query = read_query(request, _Overview)
    require(request, query.route)
    return reply(await cases_of(request).overview(query.hours, query.route, query.model))


@routes.get("/v1/switch")
@needs(Permission.READ, on=On.SOME_ROUTE)
async def get_switch(request: web.Request) -> web.Response:
    return reply(cases_of(request).switch)


@routes.post("/v1/switch")
@needs(Permission.MANAGE)
async def set_switch(request: web.Request) -> web.Response:
    cases, body = cases_of(request), await read_body(request, _Switch)
    if body.holds and not body.relay_only:
        raise Invalid("holds goes only with relay_only: true")
    choice = body.holds or "default"
    settled = await cases.set_switch(
        body.relay_only, request[ANALYST], holds_choice=choice, expected=body.expected
    )
    return reply(asdict(cases.switch) | {"settled": settled})


@routes.get("/v1/notifications")
@needs(Permission.READ)
async def list_notifications(request: web.Request) -> web.Response:
    query = read_query(request, _Notifications)
    page = await cases_of(request).notifications(
        query.status, cursor=query.cursor, limit=query.limit
    )
    targets = await cases_of(request).targets()
    return reply({"notifications": page.items, "next": page.next, "targets": targets})


@routes.post("/v1/notifications/retry")
@needs(Permission.MANAGE)
async def retry_notifications(request: web.Request) -> web.Response:
    body = await read_body(request, _Retry)
    retry = cases_of(request).retry_notifications
    return reply({"retried": await retry(body.id, status=body.status, target=body.target)})
