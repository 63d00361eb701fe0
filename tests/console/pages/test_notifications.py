from tests.console.pages.support import open_console
from tests.console.support import ADMIN, bearer
from tests.review.support import add, eventually


async def showing(console, words):
    async def found():
        page = await console.get("/notifications")
        return page if words in page.text() else None

    return await eventually(found)


async def test_a_failing_receiver_shows_at_once_and_send_now_ends_its_wait(open_review, receiver):
    receiver.status, receiver.headers = 503, {"Retry-After": "3000"}
    review = await open_review(notify=[receiver.webhook(), receiver.slack(routes=["other"])])
    ids = [await add(review) for _ in range(2)]
    async with open_console(review, "analyst-1") as console:
        page = await showing(console, "Failing")
        card = page.text("[aria-label=webhook]")
        assert "2 pending" in card and "HTTP 503" in card and "Next try in 49 min" in card
        assert "Nothing waiting" in page.text("[aria-label=slack]")
        assert all(id in page.text("tbody") for id in ids)
        assert "2 that are undelivered" in (await console.get("/notifications?status=dead")).text()
        await eventually(lambda: review.stats().outbox_troubled)
        assert "2 failing" in (await console.get("/")).text("nav [href='/notifications']")

        receiver.status, receiver.headers = 202, {}
        assert "Trying 2" in (await console.press(page, ".targets .primary")).text(".notice")
        await showing(console, "Everything has been delivered")
        assert [one["data"]["id"] for one in receiver.accepted] == ids
        for stale in (".targets .primary", "tbody button"):
            assert (await console.press(page, stale)).status == 409


async def test_the_api_sends_one_targets_pending_notifications(open_review, receiver):
    receiver.status, receiver.headers = 503, {"Retry-After": "3000"}
    review = await open_review(notify=[receiver.webhook(), receiver.slack()])
    await add(review)
    async with open_console(review) as console:

        async def call(method, path, **body):
            url, json = f"/api/v1/notifications{path}", body if method == "POST" else None
            reply = await console.client.request(method, url, json=json, headers=bearer(ADMIN))
            return await reply.json()

        async def failing():
            return [one["name"] for one in (await call("GET", ""))["targets"] if one["failing"]]

        async def are(*names):
            return await failing() == list(names)

        await eventually(lambda: are("slack", "webhook"))
        receiver.status, receiver.headers = 202, {}
        assert await call("POST", "/retry") == {"retried": 0}
        assert await call("POST", "/retry", status="pending", target="slack") == {"retried": 1}
        await eventually(lambda: are("webhook"))


async def test_without_targets_the_page_says_that_nobody_is_told(analyst):
    assert "Nobody is notified" in (await analyst.get("/notifications")).text()
