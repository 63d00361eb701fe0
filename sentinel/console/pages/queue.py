"""The queue, the way into its next case, and the settling of a whole storm."""

import asyncio

from aiohttp import web
from msgspec.structs import replace

from sentinel.console.access import On, needs
from sentinel.console.keys import cases_of
from sentinel.console.pages.forms import link, read_filter, whole_number
from sentinel.console.pages.guard import FORM
from sentinel.console.pages.render import HEADERS, redirect, render
from sentinel.console.pages.session import VISITOR, Notice
from sentinel.console.pages.views.facts import telling
from sentinel.console.roles import Permission
from sentinel.domain.case import Decision
from sentinel.review.errors import Invalid
from sentinel.review.views import Filter, Page, QueueRow
from sentinel.text.formats import count

routes = web.RouteTableDef()

PAGE = 50


@routes.get("/")
@needs(Permission.READ, on=On.SOME_ROUTE)
async def queue(request: web.Request) -> web.Response:
    cases, where = cases_of(request), read_filter(request.query)
    cursor = request.query.get("cursor") or None
    revision = cases.revision  # Read first, so that a change during the query is not missed.
    if (
        where.search
        and where.status
        and request.query.get("searched", where.search) != where.search
    ):
        return redirect(request, link("/", where, status=None))  # A new search covers every status.
    if where.is_search:
        found = await cases.cases(where, cursor=cursor, limit=PAGE)
        page = Page(tuple(QueueRow(case, 1) for case in found.items), found.next)
    else:
        page = await cases.queue(where, cursor=cursor, limit=PAGE)
    listed = [row.case for row in page.items]
    previews = await cases.previews([case.id for case in listed])
    return await render(
        request,
        "queue.html",
        page=page,
        previews=previews,
        facts=await asyncio.to_thread(telling, listed, previews),
        where=where,
        narrowed=replace(where, status=None) != Filter(),
        cursor=cursor,
        backlog=await cases.backlog(),
        revision=revision,
    )


@routes.get("/revision")
@needs(Permission.READ, on=On.SOME_ROUTE)
async def revision(request: web.Request) -> web.Response:
    """What open pages poll. It reads no case."""
    return web.json_response(cases_of(request).revision, headers=HEADERS)


@routes.post("/next")
@needs(Permission.REVIEW, on=On.SOME_ROUTE)
async def next_case(request: web.Request) -> web.Response:
    where, skip = read_filter(request.query), request[FORM].get("skip") or None
    if found := await cases_of(request).claim_next(request[VISITOR].name, where, skip=skip):
        return redirect(request, link(f"/cases/{found}", where))
    notice = Notice(f"No {'other ' if skip else ''}open case is free to review.")
    return redirect(request, link("/", where), notice)


@routes.post("/storms/{storm}")
@needs(Permission.REVIEW, on=On.SOME_ROUTE)
async def settle_storm(request: web.Request) -> web.Response:
    form, where = request[FORM], read_filter(request.query)
    if form.get("decision") not in (Decision.APPROVE, Decision.REJECT):
        raise Invalid("a group can be approved or rejected")
    decision = Decision(form["decision"])
    settled = await cases_of(request).resolve_storm(
        request.match_info["storm"],
        decision,
        request[VISITOR].name,
        where=where,
        before=max(whole_number(form.get("seen_ms", ""), "seen_ms"), 1) / 1000,
    )
    if not settled:
        text = "Nothing was done: the cases that you saw are settled, or claimed by others."
        return redirect(
            request, link("/", where, storm=None, group=None), Notice(text, warning=True)
        )
    verb = "Approved" if decision is Decision.APPROVE else "Rejected"
    notice = Notice(f"{verb} {count(settled, 'case')}. Newer and claimed ones stay open.")
    return redirect(request, link("/", where, storm=None, group=None), notice)
