"""What only a real browser shows: keys, live updates, leases and the content security policy."""

import asyncio
from contextlib import asynccontextmanager

from playwright.async_api import expect

from tests.console.pages.support import open_console
from tests.console.support import ANALYSTS
from tests.review.support import REJECT, add, eventually, make_hold
from tests.support.browser import armed, chromium
from tests.support.process import TOKEN, body

expect.set_options(timeout=30_000)


@asynccontextmanager
async def signed_in(url, token=ANALYSTS["analyst-1"]):
    """A page at the queue. A script's error, or anything that the policy blocks, fails the test."""
    faults = []
    async with chromium() as browser:
        page = await browser.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security" in said.text and faults.append(said))
        await page.goto(f"{url}/#token={token}")
        await page.wait_for_selector("#queue")
        assert token not in page.url
        await armed(page)
        yield page
    assert faults == []


async def press(page, key):
    """Presses a key that leads to another page."""
    async with page.expect_navigation():
        await page.keyboard.press(key)
    await armed(page)


async def test_a_held_sdk_call_resumes_with_the_answer_picked_by_key(serve, upstream, background):
    wrong, right = "Block 10.0.0.5 at the firewall.", "Block 10.0.0.6 at the firewall."
    upstream.answers(wrong, right)
    sentinel = serve(mode="enforce", on_inconsistent="hold", on_unscored="hold")
    async with signed_in(sentinel.admin_url, TOKEN) as page:
        await page.goto(f"{sentinel.admin_url}/?route={sentinel.route}")
        call = background(sentinel.sdk().chat.completions.create, **body("Which address?"))
        await expect(page.locator(".row .countdown")).to_be_visible()
        await expect(page.locator(".vote b")).to_contain_text(["1", "4"])
        await page.keyboard.press("j")
        await press(page, "Enter")
        await expect(page.locator(".group > .passage")).to_have_text([wrong, right])
        assert not call.done()
        await page.keyboard.press("2")
        await press(page, "Enter")
        await expect(page.locator(".notice")).to_contain_text("Picked answer 2")
    assert (await asyncio.wrap_future(call)).choices[0].message.content == right


async def test_only_a_plain_deliberate_key_settles_a_case(analyst, review):
    first, second = await add(review), await add(review)
    async with signed_in(analyst.url) as page:
        await press(page, "n")
        keys = page.keyboard
        for chord in ("Control+a", "Alt+a", "Meta+a", "Shift+A"):
            await keys.press(chord)
        for _ in range(3):
            await keys.down("a")
        await keys.up("a")
        await page.uncheck("#keys-on")
        await keys.press("a")
        await page.check("#keys-on")
        await page.check("[name=right][value='1']")
        await keys.press("Enter")
        await keys.press("3")
        await expect(page.locator("[name=right]:checked")).to_have_count(2)
        await keys.type("a rare 1")
        await keys.press("Escape")
        await keys.down("w")  # A quick typist's next key goes down before this one is up.
        await keys.type("a better answer")
        await keys.up("w")
        await page.reload()
        await armed(page)
        assert (await review.case_service.log()).items == ()

        await keys.press("w")
        await press(page, "Control+Enter")
        case = await review.case_service.case(first)
        assert (case.resolution.content, case.labels[0].note) == ("a better answer", "a rare 1")
        assert page.url.endswith(second)
        await expect(page.locator("[name=note]")).to_be_empty()


async def test_without_script_enter_settles_nothing_and_the_buttons_work(analyst, review):
    id = await add(review)
    async with chromium() as browser:
        page = await browser.new_page(java_script_enabled=False)
        await page.goto(f"{analyst.url}/cases/{id}")
        await page.fill("[name=token]", ANALYSTS["analyst-1"])
        await page.keyboard.press("Enter")
        await page.press("[name=right][value='1']", "Space")
        await page.keyboard.press("Enter")
        await page.press("[data-key=r]", "Enter")
        await expect(page.locator(".notice")).to_contain_text("Rejected")
    case = await review.case_service.case(id)
    assert (case.resolution, case.labels[0].right_answers) == (REJECT, (1,))


async def test_live_updates_keep_focus_folds_and_selection(analyst, review):
    gone = await add(review, "gone", score=0.1)
    for _ in range(2):
        await add(review, "storm", group="alert-1")
    async with signed_in(analyst.url) as page:
        questions = page.locator("#queue > .listing > ol > li > .row .question")
        for key in "jjx":
            await page.keyboard.press(key)
        await expect(page.locator(".storm .question")).to_have_count(2)
        await add(review, "held", hold=make_hold())
        await review.case_service.resolve(gone, REJECT, "analyst-2")
        await expect(questions).to_have_text(["held", "storm"])
        await expect(page.locator(":focus .question")).to_have_text("storm")
        await expect(page.locator(".storm .question").first).to_be_visible()

        await questions.first.select_text()
        await add(review, "later")
        await expect(page.locator("#backlog")).to_contain_text("4 open cases")
        assert await page.evaluate("getSelection().toString()") == "held"
        await expect(questions).to_have_count(2)

        await page.click(".settle-all summary")
        await page.click("text=Approve all 2")
        await expect(questions).to_have_text(["held", "later"])


async def test_an_open_page_holds_the_lease_and_sees_the_case_settled(open_review):
    review = await open_review(lease_seconds=3)
    id, other = await add(review), await add(review)

    async def claim(id):
        return (await review.case_service.case(id)).claim

    async def renewed():
        return (now := await claim(id)) and now.until > first.until

    async def released():
        return await claim(other) is None

    async with open_console(review) as console, signed_in(console.url) as page:
        await page.goto(f"{console.url}/cases/{other}")
        await eventually(lambda: claim(other))
        await page.goto(f"{console.url}/cases/{id}")
        await eventually(released)
        first = await eventually(lambda: claim(id))
        await eventually(renewed)
        await page.fill("[name=note]", "half a thought")
        await review.case_service.resolve(id, REJECT, "analyst-2", force=True)
        await expect(page.locator("#case-status")).to_contain_text("By analyst-2")
        await expect(page.locator("[data-key=a]")).to_be_disabled()
        await expect(page.locator("[name=note]:focus")).to_have_value("half a thought")


async def test_no_page_overflows_a_phone_or_fetches_a_picture(analyst, review, upstream):
    long = "W" * 3000
    picture = {"type": "image_url", "image_url": {"url": f"{upstream.origin}/pixel.png"}}
    request = {"messages": [{"role": "user", "content": [picture, {"type": "text", "text": long}]}]}
    names = {"request": request, "explanation": long, "model": long, "group": long}
    id, _ = [await add(review, "", (long, f"![]({upstream.origin})"), **names) for _ in range(2)]
    async with signed_in(analyst.url) as page:
        await page.set_viewport_size({"width": 360, "height": 700})
        for path in ("/", f"/?model={long[:256]}", f"/cases/{id}", "/overview", "/switch"):
            await page.goto(analyst.url + path)
            assert await page.evaluate("document.documentElement.scrollWidth") <= 360, path
    assert upstream.calls == []


async def test_the_account_stays_beside_the_name_at_any_width(analyst):
    async with signed_in(analyst.url) as page:
        for width in range(360, 1500, 60):
            await page.set_viewport_size({"width": width, "height": 700})
            brand, account = [await page.locator(s).bounding_box() for s in (".brand", ".account")]
            assert account["y"] < brand["y"] + brand["height"], width
