"""Who gets in, and what another site can make a signed-in browser do."""

import time

import pytest

from sentinel.console.pages import session
from tests.console.pages.support import open_console
from tests.console.support import ADMIN, ANALYSTS, bearer
from tests.review.support import add

PAGES = ["/", "/overview", "/decisions", "/notifications", "/switch"]
APPROVE = "[data-key=a]"


async def cookie_of(console, token=ANALYSTS["analyst-1"], headers=None):
    page = await console.post("/sign-in", {"token": token}, headers, allow_redirects=False)
    return page.response.cookies[session.SESSION]


async def test_every_route_but_signing_in_needs_credentials(stranger, review):
    id = await add(review, "a private question")
    routes = [
        (route.method, route.resource.canonical)
        for route in stranger.client.app.router.routes()
        if ".pages." in route.handler.__module__ and route.method != "HEAD"
    ]
    guarded = [one for one in routes if not one[1].startswith(("/static", "/sign-in"))]
    assert ("POST", "/cases/{id}/settle") in guarded
    for method, path in guarded:
        page = await getattr(stranger, method.lower())(path.format(id=id, storm="s"))
        assert (page.status, page.response.headers["WWW-Authenticate"]) == (401, "Bearer"), path
        assert page.one("#sign-in") and "private" not in page.html


async def test_pages_take_a_bearer_token_and_hold_nothing_inline(stranger, review):
    for path in [*PAGES, f"/cases/{await add(review)}"]:
        page = await stranger.get(path, headers=bearer(ADMIN))
        assert (page.status, page.text(".account .name")) == (200, "admin")
        policy = page.response.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert page.response.headers["Cache-Control"] == "no-store"
        assert not page.all("[style], style, script:not([src^='/static/'])")


async def test_signing_in_returns_to_the_page_and_signing_out_ends_it(stranger, review):
    path = f"/cases/{await add(review)}?route=triage"
    refused = await stranger.press(await stranger.get(path), "button", token="wrong")
    assert (refused.status, refused.text(".alert")) == (401, "That token is not known here.")
    page = await stranger.press(refused, "button", token=ANALYSTS["analyst-2"])
    assert (page.path, page.text(".account .name")) == (path, "analyst-2")
    assert (await stranger.press(page, "#sign-out button")).status == 401


async def test_signing_in_never_leads_to_another_host(stranger):
    for back in ["//x.invalid", "https://x.invalid", "/\\x.invalid", "/\t/x.invalid", "/\r\nA: b"]:
        fields = {"token": ADMIN, "back": back}
        page = await stranger.post("/sign-in", fields, allow_redirects=False)
        assert page.response.headers["Location"] == "/"


async def test_the_cookie_is_hidden_from_script_and_secure_under_https(stranger):
    plain = await cookie_of(stranger)
    assert (plain["httponly"], plain["samesite"], plain["secure"]) == (True, "Lax", "")
    assert (await cookie_of(stranger, headers={"X-Forwarded-Proto": "https"}))["secure"]


async def test_a_session_crosses_replicas_and_ends_with_its_token_or_age(
    stranger, open_review, monkeypatch
):
    value, replica = (await cookie_of(stranger)).value, await open_review()

    async def status(cookie, **options):
        async with open_console(replica, **options) as other:
            return (await other.get("/", headers={"Cookie": f"{session.SESSION}={cookie}"})).status

    assert await status(value) == 200
    assert await status(value, analysts={"analyst-1": "a-new-token-for-analyst-1"}) == 401
    assert await status(value, analysts={}) == 401
    assert await status(value[:40] + value[40:].swapcase()) == 401
    assert await status("é") == 401
    later = time.time() + session.SESSION_SECONDS + 5
    monkeypatch.setattr(time, "time", lambda: later)
    assert await status(value) == 401


@pytest.mark.parametrize(
    "forgery",
    [
        {"csrf": ""},
        {"csrf": "é"},
        {"headers": {"Origin": "http://x.invalid"}},
        {"headers": {"Origin": "null"}},
        {"headers": {"Sec-Fetch-Site": "same-site"}},
    ],
)
async def test_a_forged_form_settles_nothing(analyst, review, forgery):
    id = await add(review)
    page = await analyst.press(await analyst.get(f"/cases/{id}"), APPROVE, **forgery)
    assert page.status == 403
    assert (await review.case_service.case(id)).status == "open"


async def test_a_form_that_outlived_its_session_hands_back_what_was_typed(analyst, review):
    old = await analyst.get(f"/cases/{await add(review)}")
    await analyst.press(old, "#sign-out button")
    page = await analyst.press(old, APPROVE, note="my long note")
    assert (page.status, page.text("textarea")) == (401, "my long note")
    assert (await analyst.press(page, "button", token=ANALYSTS["analyst-1"])).path == old.path
    page = await analyst.press(old, APPROVE, note="my long note")
    assert (page.status, page.text("textarea")) == (403, "my long note")


async def test_a_trusted_proxy_names_the_analyst_and_still_needs_the_form(review):
    id, named = await add(review), {"X-User": "analyst-9"}
    proxy = {"header": "X-User", "addresses": ["127.0.0.1"]}
    async with open_console(review, sign_in_proxy=proxy | {"addresses": ["192.0.2.1"]}) as console:
        assert (await console.get("/", headers=named)).status == 401
    async with open_console(review, sign_in_proxy=proxy) as console:
        page = await console.get(f"/cases/{id}", headers=named)
        assert (await console.press(page, APPROVE, named, csrf="")).status == 403
        await console.press(page, APPROVE, named)
    assert (await review.case_service.case(id)).settled_by == "analyst-9"
