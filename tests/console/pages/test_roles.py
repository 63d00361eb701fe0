"""A page offers its reader nothing that they would then be refused."""

import pytest
from aiohttp.test_utils import make_mocked_request
from playwright.async_api import expect

from sentinel.console.access import On, need_of
from sentinel.console.keys import ANALYSTS
from sentinel.console.options import ConsoleOptions
from tests.console.pages.support import open_console
from tests.console.pages.test_browser import signed_in
from tests.console.support import ADMIN
from tests.review.support import REJECT, add, make_hold

ON_TRIAGE = [{"role": role, "routes": ["triage"]} for role in ("viewer", "analyst", "admin")]


def actions(page):
    for button in page.all("form[method=post] button, button[form]:not([formmethod])"):
        form = page.one(f"#{button['form']}") if button.get("form") else button.find_parent("form")
        yield button.get("formaction", form["action"])


@pytest.mark.parametrize("role", ["viewer", "analyst", "reporter", *ON_TRIAGE], ids=str)
async def test_no_link_or_button_leads_to_a_refusal(review, role):
    ids = [await add(review, group="alert-1", hold=make_hold()) for _ in range(3)]
    await review.case_service.resolve(ids[0], REJECT, "admin")
    await review.case_service.claim(ids[1], "analyst-2")
    async with open_console(review, "analyst-1", roles={"analyst-1": role}) as console:
        app = console.client.app
        access = app[ANALYSTS].by_name("analyst-1").access
        first = ["/", "/?group=alert-1", "/switch", *(f"/cases/{id}" for id in ids)]
        paths = ["/outcomes"] if role == "reporter" else first
        for path in paths:  # It grows, by the first link to each page.
            page = await console.get(path)
            assert page.status == 200, path
            for link in page.all("a[href^='/']:not([href$='/json'])"):
                if link["href"].partition("?")[0] not in {one.partition("?")[0] for one in paths}:
                    paths.append(link["href"])
            for action in actions(page):
                match = await app.router.resolve(make_mocked_request("POST", action))
                need = need_of(match.handler)
                route = None if need.on is On.EVERY_ROUTE else "triage"
                assert access.may(need.permission, route), (path, action)
        assert ("/decisions" in paths) == (role != "reporter")
        assert ("/access-log" in paths) == (role == ON_TRIAGE[-1])


async def test_a_viewers_open_page_claims_nothing_and_stops_when_the_token_goes(review):
    id, posts = await add(review, hold=make_hold()), []
    async with (
        open_console(review, roles={"analyst-1": "viewer"}) as console,
        signed_in(console.url) as page,
    ):
        page.on("request", lambda sent: sent.method == "POST" and posts.append(sent.url))
        await page.goto(f"{console.url}/cases/{id}")
        await expect(page.locator("#case-status")).to_contain_text("Nobody has claimed it")
        await review.case_service.claim(id, "analyst-2")
        await expect(page.locator("#case-status")).to_contain_text("analyst-2 is on this case")
        console.client.app[ANALYSTS].configure(ConsoleOptions(), ADMIN)
        await expect(page.locator("#stale")).to_contain_text("You are signed out")
    assert posts == []
