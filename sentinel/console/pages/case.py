"""One case: show it, claim it, settle it, label it, delete it."""

import asyncio
import time
from contextlib import suppress
from urllib.parse import quote

import msgspec
from aiohttp import web
from msgspec.structs import replace

from sentinel.console.access import On, needs
from sentinel.console.access_log import log_case
from sentinel.console.keys import REVIEW, cases_of
from sentinel.console.pages.forms import Draft, link, read_draft, read_filter, whole_number
from sentinel.console.pages.guard import FORM
from sentinel.console.pages.render import HEADERS, redirect, render
from sentinel.console.pages.session import VISITOR, Notice
from sentinel.console.pages.views import words
from sentinel.console.pages.views.case import case_view
from sentinel.console.pages.views.editor import editable
from sentinel.console.pages.views.precedents import precedent_views
from sentinel.console.roles import Permission
from sentinel.review.errors import AlreadySettled, Claimed, Invalid, NotFound, StoreUnavailable
from sentinel.review.views import CaseDetail, Label
from sentinel.text.formats import duration

routes = web.RouteTableDef()


@routes.get("/cases/{id}")
@needs(Permission.READ, on=On.CASE)
async def show(request: web.Request) -> web.Response:
    return await _page(request)


@routes.get("/cases/{id}/json")
@needs(Permission.READ, on=On.CASE)
async def download(request: web.Request) -> web.Response:
    case = await cases_of(request).case(request.match_info["id"])
    await log_case(request, "export", case)
    name = f'attachment; filename="case-{quote(case.id, safe="")}.json"'
    return web.Response(
        body=msgspec.json.encode(case),
        content_type="application/json",
        headers=HEADERS | {"Content-Disposition": name},
    )


@routes.post("/cases/{id}/settle")
@needs(Permission.REVIEW, on=On.CASE)
async def settle(request: web.Request) -> web.Response:
    cases, form, analyst = cases_of(request), request[FORM], request[VISITOR].name
    id, where, draft = request.match_info["id"], read_filter(request.query), read_draft(form)
    try:
        resolution = draft.resolution(form.get("choice", ""))
        case = await cases.resolve(id, resolution, analyst, label=draft.label())
    except (AlreadySettled, Claimed, Invalid, NotFound) as error:
        return await _page(request, draft, error, editing=form.get("choice", ""))
    notice = Notice(f"{words.outcome(case)}. {words.delivery(case)}".strip(), id)
    with suppress(StoreUnavailable):  # The decision is stored, and the analyst must hear so.
        if following := await cases.claim_next(analyst, where, skip=id):
            return redirect(request, link(f"/cases/{following}", where), notice)
    return redirect(request, link("/", where, storm=None, group=None), notice)


@routes.post("/cases/{id}/edit")
@needs(Permission.REVIEW, on=On.CASE)
async def edit(request: web.Request) -> web.Response:
    """The page again, with one of the answers in the editor. Nothing is stored."""
    draft, index = read_draft(request[FORM]), whole_number(request[FORM].get("start", ""), "start")
    answers = (await _case(request)).answers
    if index >= len(answers):
        raise Invalid("the case has no such answer")
    start = await asyncio.to_thread(editable, answers[index])
    if start.tool_calls:
        return await _page(request, replace(draft, calls=start.tool_calls), editing="calls")
    return await _page(request, replace(draft, content=start.text), editing="write")


@routes.post("/cases/{id}/label")
@needs(Permission.REVIEW, on=On.CASE)
async def label(request: web.Request) -> web.Response:
    draft = read_draft(request[FORM])
    await _case(request)  # A record outlasts its deleted case, and would take the note.
    try:
        if draft.label() == Label():
            raise Invalid("tick an answer, give a rating or write a note first")
        await cases_of(request).label(
            request.match_info["id"], draft.label(), request[VISITOR].name
        )
    except Invalid as error:
        return await _page(request, draft, error)
    # What is still being written for the client must outlast this.
    if (unsent := Draft(draft.content, draft.calls, agent_note=draft.agent_note)) != Draft():
        return await _page(request, unsent)
    return redirect(request, _address(request), Notice("Label saved."))


@routes.post("/cases/{id}/claim")
@needs(Permission.REVIEW, on=On.CASE)
async def claim(request: web.Request) -> web.Response:
    """The button. It sends the whole form, so the page comes back with what was typed."""
    form = request[FORM]
    try:
        await cases_of(request).claim(
            request.match_info["id"],
            request[VISITOR].name,
            force="force" in form,
            expected=form.get("expected"),
        )
    except (AlreadySettled, Claimed, NotFound) as error:
        return await _page(request, read_draft(form), error)
    if (draft := read_draft(form)) != Draft():
        return await _page(request, draft)
    return redirect(request, _address(request))


@routes.post("/cases/{id}/lease")
@needs(Permission.REVIEW, on=On.CASE)
async def lease(request: web.Request) -> web.Response:
    """The script's claim: taken when the page opens, renewed, and released when it closes."""
    cases, id, analyst = cases_of(request), request.match_info["id"], request[VISITOR].name
    with suppress(AlreadySettled, Claimed):  # The page learns of these by its live updates.
        await (
            cases.release(id, analyst) if "release" in request[FORM] else cases.claim(id, analyst)
        )
    return web.Response(status=204, headers=HEADERS)


@routes.post("/cases/{id}/delete")
@needs(Permission.MANAGE, on=On.CASE)
async def delete(request: web.Request) -> web.Response:
    where = read_filter(request.query)
    await cases_of(request).delete((await _case(request)).id, request[VISITOR].name)
    return redirect(request, link("/", where), Notice("The case was deleted."))


def _address(request: web.Request) -> str:
    return link(f"/cases/{quote(request.match_info['id'], safe='')}", read_filter(request.query))


async def _case(request: web.Request) -> CaseDetail:
    """A link to a deleted case, as in a notification, leads to what became of it."""
    cases, id = cases_of(request), request.match_info["id"]
    try:
        return await cases.case(id)
    except NotFound:
        for entry in (await cases.log(id)).items:
            if entry.act == "delete":
                when = duration(time.time() - entry.at)
                held = "" if entry.waited is None else ". That ended its hold with the default"
                raise NotFound(
                    f"this case was deleted by {entry.analyst} {when} ago{held}"
                ) from None
        raise


async def _page(
    request: web.Request,
    draft: Draft | None = None,
    error: Exception | None = None,
    *,
    editing: str = "",
) -> web.Response:
    """`editing` is the editor in use, if it is `write` or `calls`."""
    cases, whole = cases_of(request), "whole" in request.query
    review, revision = request.config_dict[REVIEW], cases.revision
    case = await _case(request)
    await log_case(request, "read", case)
    status_only = "status_only" in request.query  # The script's updates need none of the text.
    return await render(
        request,
        "case.html",
        200 if error is None else 400 if isinstance(error, Invalid) else 409,
        case=case,
        view=None if status_only else await asyncio.to_thread(case_view, case, whole=whole),
        precedents=() if status_only else await precedent_views(review.precedents, case),
        log=(await cases.log(case.id)).items,
        where=read_filter(request.query),
        draft=draft or Draft(),
        sent=draft is not None,
        editing=editing if editing in ("write", "calls") and case.settled_at is None else "",
        error=error and str(error),
        lease_seconds=review.options.lease_seconds,
        revision=revision,
    )
