"""The review console: server-rendered pages that work without script, and better with it.

    guard, session      who is asking, whether they may, CSRF, and errors as pages
    sign_in             signing in and out
    queue, case, overview, operations, outcomes, calibration, access_log, what_if
                        the handlers: read the request, call the `CaseService`, name a template
    forms               queries and forms -> its arguments
    views/              pure functions from the store's types to what a template shows
    render              templates, security headers, the stylesheet and scripts

To add a page, write a handler that states what it `@needs` (see `console.access`) and a template
that extends `base.html`, and add its routes below. Only a POST changes anything. No stranger's
text is ever marked as safe markup.
"""

from aiohttp import web

from sentinel.console.calibration import CALIBRATION
from sentinel.console.keys import ANALYSTS, REVIEW
from sentinel.console.pages import (
    access_log,
    calibration,
    case,
    guard,
    operations,
    outcomes,
    overview,
    queue,
    render,
    sign_in,
    what_if,
)
from sentinel.console.pages.session import SESSIONS, Sessions
from sentinel.console.what_if import REJUDGING


def add_pages(app: web.Application) -> None:
    """`app` must already hold the `Review` and the `Analysts`."""
    app[SESSIONS] = Sessions(app[REVIEW].secret, app[ANALYSTS])
    app.middlewares.append(guard.guard_pages)
    render.compile_queue()
    for module in (render, sign_in, access_log, queue, case, overview, operations, outcomes):
        app.add_routes(module.routes)
    if CALIBRATION in app:
        app.add_routes(calibration.routes)
    if REJUDGING in app:
        app.add_routes(what_if.routes)
