"""The page on which a ticket system's export is uploaded."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from aiohttp import web

from sentinel.console.access import On, needs, routes_of
from sentinel.console.keys import REVIEW
from sentinel.console.pages.guard import FORM, UPLOAD, takes_upload
from sentinel.console.pages.render import render
from sentinel.console.pages.session import VISITOR
from sentinel.console.roles import Permission
from sentinel.domain.errors import SentinelError
from sentinel.review.errors import StoreUnavailable
from sentinel.review.outcomes import wording
from sentinel.review.outcomes.files import MAX_FILE_BYTES, Layout, read_outcomes, read_pairs
from sentinel.review.outcomes.reports import OutcomeReport

routes = web.RouteTableDef()

_PAGE = "/outcomes"


@routes.get(_PAGE)
@needs(Permission.REPORT, on=On.SOME_ROUTE)
async def show(request: web.Request) -> web.Response:
    return await render(request, "outcomes.html", form={}, report=None, error=None)


@routes.post(_PAGE)
@takes_upload(MAX_FILE_BYTES)
@needs(Permission.REPORT, on=On.SOME_ROUTE)
async def upload(request: web.Request) -> web.Response:
    """The form comes back as it was sent, so that a mapping can be mended and tried again."""
    form, report = request[FORM], OutcomeReport()
    dry_run = form.get("do") != "import"
    try:
        if UPLOAD not in request:
            raise SentinelError("choose a file")
        name, data = request[UPLOAD]
        outcomes = await asyncio.to_thread(read_outcomes, Path(name), _layout(form), report, data)
        await request.config_dict[REVIEW].outcomes.report(
            outcomes,
            request[VISITOR].name,
            report,
            new_values="new_values" in form,
            dry_run=dry_run,
            routes=routes_of(request),
        )
    except StoreUnavailable:
        raise
    except SentinelError as error:
        return await render(request, "outcomes.html", 400, form=form, report=None, error=str(error))
    shown = {"report": report, "dry_run": dry_run, "wording": wording}
    return await render(request, "outcomes.html", 200, form=form, error=None, **shown)


def _layout(form: Mapping[str, str]) -> Layout:
    id, group, correct, route = (
        form.get(name, "").strip() or None for name in ("id", "group", "correct", "route")
    )
    return Layout(
        id=id,
        group=group,
        correct=correct,
        route=route,
        fields=read_pairs(form.get("fields", "").splitlines(), "Column = field"),
        words=read_pairs(form.get("words", "").splitlines(), "Word = value"),
    )
