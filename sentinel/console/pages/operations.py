"""The pages about the service as a whole: decision log, notifications, off switch."""

from contextlib import suppress
from typing import Literal, get_args

from aiohttp import web
from msgspec import UNSET

from sentinel.console.access import On, needs
from sentinel.console.keys import REVIEW, cases_of
from sentinel.console.pages.forms import whole_number
from sentinel.console.pages.guard import FORM
from sentinel.console.pages.render import redirect, render
from sentinel.console.pages.session import VISITOR, Notice
from sentinel.console.roles import Permission
from sentinel.review.errors import Changed, Invalid, NotFound
from sentinel.review.views import HoldsChoice
from sentinel.text.formats import count

routes = web.RouteTableDef()

_STATUSES: dict[str, Literal["pending", "dead"]] = {"pending": "pending", "dead": "dead"}


@routes.get("/decisions")
@needs(Permission.READ, on=On.SOME_ROUTE)
async def decisions(request: web.Request) -> web.Response:
    cases, cursor = cases_of(request), request.query.get("cursor") or None
    revision = cases.revision
    page = await cases.log(cursor=cursor)
    return await render(request, "decisions.html", page=page, cursor=cursor, revision=revision)


@routes.get("/notifications")
@needs(Permission.READ)
async def notifications(request: web.Request) -> web.Response:
    cases, cursor = cases_of(request), request.query.get("cursor") or None
    status = _STATUSES.get(request.query.get("status", ""))
    return await render(
        request,
        "notifications.html",
        page=await cases.notifications(status, cursor=cursor),
        targets=await cases.targets(),
        known={target.name for target in request.config_dict[REVIEW].options.notify},
        shown=status,
        cursor=cursor,
    )


@routes.post("/notifications/retry")
@needs(Permission.MANAGE)
async def retry(request: web.Request) -> web.Response:
    form = request[FORM]
    status = _STATUSES.get(form.get("status", ""), "dead")
    id = whole_number(form["id"], "id") if form.get("id") else None
    sent = 0
    with suppress(NotFound):
        retry = cases_of(request).retry_notifications
        sent = await retry(id, status=status, target=form.get("target") or None)
    if not sent:
        raise Changed(f"what you chose is no longer {status}: it has been sent, or tried again")
    notice = Notice(f"Trying {count(sent, 'notification')} now. Any that fail stay in this list.")
    return redirect(request, "/notifications", notice)


@routes.get("/switch")
@needs(Permission.READ, on=On.SOME_ROUTE)
async def switch(request: web.Request) -> web.Response:
    holds = sum(one.holds for one in await cases_of(request).backlog())
    return await render(request, "switch.html", holds=holds)


@routes.post("/switch")
@needs(Permission.MANAGE)
async def set_switch(request: web.Request) -> web.Response:
    cases, form, analyst = cases_of(request), request[FORM], request[VISITOR].name
    expected = _moment(form["expected"]) if "expected" in form else UNSET
    if form.get("relay_only") == "false":
        await cases.set_switch(False, analyst, expected=expected)
        return redirect(request, "/switch", Notice("Sentinel is checking answers again."))
    choice = next((one for one in get_args(HoldsChoice) if one == form.get("holds")), None)
    if form.get("relay_only") != "true" or choice is None:
        raise Invalid("say what becomes of the waiting calls")
    settled = await cases.set_switch(True, analyst, holds_choice=choice, expected=expected)
    return redirect(request, "/switch", Notice(f"Switched off; {count(settled, 'hold')} settled."))


def _moment(text: str) -> float | None:
    try:
        return float(text) if text else None
    except ValueError:
        raise Invalid("expected must be the time at which the switch was last set") from None
