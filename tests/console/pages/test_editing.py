"""In a real browser: correcting a call, keys that must settle nothing, and drafts."""

import asyncio
import json

import pytest
from playwright.async_api import expect

from sentinel.domain.answer import Answer, ToolCall
from tests.console.pages.test_browser import press, signed_in
from tests.console.support import ANALYSTS
from tests.review.support import APPROVE, REJECT, add, make_hold
from tests.support.browser import armed, chromium
from tests.support.process import TOKEN, body
from tests.support.upstream import tool_call

HOST = {"properties": {"host": {"type": "string", "format": "ipv4"}}, "required": ["host"]}
TOOLS = [
    {"type": "function", "function": {"name": "isolate_host", "parameters": HOST}},
    {"type": "function", "function": {"name": "close_alert"}},
]
CALLS = [
    Answer(tool_calls=(ToolCall("close_alert", "{}"),)),
    Answer(tool_calls=(ToolCall("isolate_host", '{"host":"10.0.0.5"}'),)),
]
STORED = "JSON.stringify([sessionStorage, localStorage])"
PAUSE_MS = 600
"""Long enough for a key not to be taken for part of a word."""


def add_calls(review, **fields):
    return add(review, answers=CALLS, request=body(tools=TOOLS), **fields)


async def visit(page, url):
    await page.goto(url)
    await armed(page)


async def click(page, selector):
    async with page.expect_navigation():
        await page.click(selector)


async def test_a_held_sdk_call_resumes_with_the_corrected_arguments(serve, upstream, background):
    upstream.answers(tool_call("close_alert", id=7), tool_call("isolate_host", host="10.0.0.5"))
    sentinel = serve(mode="enforce", on_inconsistent="hold", on_unscored="hold")
    async with signed_in(sentinel.admin_url, TOKEN) as page:
        await page.goto(f"{sentinel.admin_url}/?route={sentinel.route}")
        call = background(sentinel.sdk().chat.completions.create, **body(tools=TOOLS))
        await click(page, "a.what")
        await click(page, ".group:not(.own) > header [name=start]")
        arguments = page.locator("[name=arguments]:focus")
        await expect(arguments).to_have_value('{\n  "host": "10.0.0.5"\n}')
        await arguments.fill('{"host": "10.0.0.600"}')
        await press(page, "Control+Enter")
        await expect(page.locator("#calls .alert")).to_contain_text("is not a 'ipv4'")
        await expect(page.locator("#calls .alert")).to_be_in_viewport()
        await expect(arguments).to_have_value('{"host": "10.0.0.600"}')
        assert not call.done()
        await arguments.fill('{"host": "10.0.0.6"}')
        await press(page, "Control+Enter")
        await expect(page.locator(".notice")).to_contain_text("Corrected the call.")
    [served] = (await asyncio.wrap_future(call)).choices[0].message.tool_calls
    assert (served.function.name, served.function.arguments) == (
        "isolate_host",
        '{"host": "10.0.0.6"}',
    )


async def test_without_script_a_call_can_be_corrected_and_another_added(analyst, review):
    id = await add_calls(review)
    async with chromium() as browser:
        page = await browser.new_page(java_script_enabled=False)
        await page.goto(f"{analyst.url}/cases/{id}")
        await page.fill("[name=token]", ANALYSTS["analyst-1"])
        await page.keyboard.press("Enter")
        await page.fill("[name=note]", "Both.")
        await click(page, "[name=start][value='1']")
        await page.locator("[name=tool]").last.select_option("close_alert")
        await click(page, "#send-calls")
    case = await review.case_service.case(id)
    made = [(call.name, json.loads(call.arguments)) for call in case.resolution.tool_calls]
    assert made == [("isolate_host", {"host": "10.0.0.5"}), ("close_alert", {})]
    assert case.labels[0].note == "Both."
    for path, where in ((f"/cases/{id}", "#history"), ("/decisions", "#log")):
        assert "Corrected the calls" in (await analyst.get(path)).text(where)


async def test_approve_asks_before_it_passes_over_a_correction(analyst, review):
    id = await add_calls(review)
    async with signed_in(analyst.url) as page:
        await page.goto(f"{analyst.url}/cases/{id}")
        await click(page, "[name=start][value='1']")
        await armed(page)
        await page.click("[data-key=a]")  # Playwright answers no unless told otherwise.
        page.once("dialog", lambda dialog: dialog.accept())
        await click(page, "[data-key=r]")
    assert (await review.case_service.case(id)).resolution == REJECT


async def test_no_single_key_settles_a_case_however_slowly_it_is_typed(analyst, review):
    id = await add(review)
    async with signed_in(analyst.url) as page:
        await visit(page, f"{analyst.url}/cases/{id}")
        keys = page.keyboard
        for key in ("a", " ", "Enter", "r", "x", "Enter", "2", "Escape", "Enter"):
            await keys.press(key)
            await page.wait_for_timeout(PAUSE_MS * key.isalnum() * (len(key) == 1))
        await keys.type("it is a\n")
        await page.click("[name=consistency][value='2']")
        await keys.type("4a rare one", delay=PAUSE_MS / 10)
        await expect(page.locator("[name=note]")).to_have_value("a rare one")
        assert (await review.case_service.case(id)).status == "open"

        await keys.press("Escape")
        await page.wait_for_timeout(PAUSE_MS)
        await keys.press("a")
        await expect(page.locator("#confirm")).to_contain_text("Press Enter to approve")
        await press(page, "Enter")
    case = await review.case_service.case(id)
    assert (case.resolution, case.labels[0].consistency) == (APPROVE, 4)


async def test_a_reload_keeps_the_whole_draft_and_a_saved_note_is_not_sent_twice(analyst, review):
    id = await add_calls(review)
    async with signed_in(analyst.url) as page:
        await visit(page, f"{analyst.url}/cases/{id}")
        await press(page, "e")
        await page.locator("[name=tool]").last.select_option("isolate_host")
        await page.locator("[name=arguments]").last.fill('{"host": "10.')
        await page.check("[name=right][value='1']")
        await page.check("[name=consistency][value='2']")
        await page.fill("[name=note]", "First.")
        form = "[...new FormData(document.getElementById('decide'))].sort()"
        before = await page.evaluate(form)
        await page.reload()
        await armed(page)
        assert await page.evaluate(form) == before
        await page.click("[name=start][value='1']")  # It asks first, and is told no.
        assert await page.evaluate(form) == before

        await click(page, "[formaction$=label]")
        await page.reload()
        await expect(page.locator("[name=note]")).to_be_empty()
        await page.fill("[name=note]", "Second.")
        await click(page, "[formaction$=label]")
        await expect(page.locator("#history .text")).to_have_text("First. Second.")

        await review.case_service.resolve(id, REJECT, "analyst-2", force=True)
        await page.reload()
        await expect(page.locator("#unsent textarea")).to_have_value('{}\n\n{"host": "10.')


@pytest.mark.parametrize("ending", ["sign-out", "sign-out in another tab", "lost cookie"])
async def test_a_draft_ends_with_its_session_and_reaches_nobody_else(analyst, review, ending):
    address = f"{analyst.url}/cases/{await add(review)}"
    async with chromium() as browser:
        context = await browser.new_context()
        page, other = await context.new_page(), await context.new_page()

        async def sign_in(tab, name):
            await tab.goto(f"{analyst.url}/?route={name}#token={ANALYSTS[name]}")
            await tab.wait_for_selector("#queue")

        await sign_in(page, "analyst-1")
        await visit(page, address)
        await page.fill("[name=note]", "zebra")
        assert "zebra" in await page.evaluate(STORED)
        if ending == "sign-out":
            await click(page, "#sign-out button")
            assert "zebra" not in await page.evaluate(STORED)
        elif ending == "sign-out in another tab":
            await visit(other, analyst.url)
            await click(other, "#sign-out button")
            await expect(page.locator("[name=note]")).to_be_empty()
            assert "zebra" not in await page.evaluate(STORED)
        else:
            await page.goto("about:blank")
            await context.clear_cookies()
        await sign_in(other, "analyst-2")
        if ending != "sign-out in another tab":
            await page.go_back()
        await expect(page.locator(".account .name")).to_contain_text("analyst-2")
        await armed(page)
        await expect(page.locator("[name=note]")).to_be_empty()
        assert "zebra" not in await page.evaluate(STORED)


async def test_the_page_follows_the_client_and_says_when_the_hold_is_deleted(analyst, review):
    id = await add(review, hold=make_hold(default="pass"))
    async with signed_in(analyst.url) as page:
        await visit(page, f"{analyst.url}/cases/{id}")
        status = page.locator("#case-status")
        for _ in range(2):
            with review.presence.connected(id):
                await expect(status).to_contain_text("A client is waiting")
            await expect(status).to_contain_text("No client is connected")
        await expect(page.locator(".housekeeping")).to_contain_text("the primary, unreviewed")
        await page.fill("[name=note]", "half a thought")
        await review.case_service.delete(id, "analyst-2")
        await expect(status.locator("h2")).to_have_text("Deleted")
        await expect(page.locator(".countdown, .group, .housekeeping")).to_have_count(0)
        await expect(page.locator("[name=choice]:enabled")).to_have_count(0)
        await expect(page.locator("[name=note]")).to_have_value("half a thought")
        await page.reload()
        await expect(page.locator("main")).to_contain_text("deleted by analyst-2")
        await expect(page.locator("main")).to_contain_text("ended its hold with the default")


async def test_on_a_phone_both_decisions_are_beside_the_answers(analyst, review):
    id = await add(review, "word " * 500, ("long " * 200, "other " * 200), hold=make_hold())
    async with signed_in(analyst.url) as page:
        await page.set_viewport_size({"width": 360, "height": 700})
        await page.goto(f"{analyst.url}/cases/{id}")
        for group in await page.locator(".group").all():
            await group.scroll_into_view_if_needed()
            for key in "ar":
                await expect(page.locator(f"[data-key={key}]")).to_be_in_viewport(ratio=1)
        await click(page, "[data-key=r]")
    assert (await review.case_service.case(id)).resolution == REJECT
