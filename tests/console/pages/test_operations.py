from sentinel.review.options import ReviewOptions
from sentinel.review.service import Review
from tests.console.pages.support import open_console
from tests.review.support import APPROVE, add, eventually, make_hold
from tests.support.database import Postgres
from tests.support.upstream import error, reply


async def test_the_off_switch_settles_holds_and_shows_a_banner(analyst, review):
    id = await add(review, hold=make_hold())
    page = await analyst.get("/switch")
    assert (await analyst.press(page, "[name=relay_only]")).status == 400
    page = await analyst.press(page, "[name=relay_only]", holds="approve")
    assert review.relay_only and (await review.case_service.case(id)).resolution == APPROVE
    assert "analyst-1 did this" in (await analyst.get("/")).text("#switch-banner")
    page = await analyst.press(page, "[name=relay_only]")
    assert not review.relay_only and not page.text("#switch-banner")


async def test_a_dead_letter_is_shown_and_sent_again(open_review, upstream):
    async def gone(_):
        return error(410)

    upstream.script = gone
    review = await open_review(notify=[{"type": "slack", "url": upstream.url, "attempts": 1}])
    id = await add(review)
    async with open_console(review, "analyst-1") as console:

        async def listed():
            page = await console.get("/notifications?status=dead")
            return page if page.all("tbody tr") else None

        page = await eventually(listed)
        assert id in page.text("tbody") and "410" in page.text("tbody")
        upstream.script = lambda seen: reply(seen, "ok")
        page = await console.press(page, "tbody button")
        assert "Dead letters (0)" in page.text()
        await eventually(lambda: len(upstream.calls) == 2)


async def test_a_database_that_is_down_gets_a_page_of_its_own(tmp_path):
    postgres = Postgres()
    review = await Review.open(ReviewOptions(), tmp_path, postgres.url())
    try:
        async with open_console(review, "analyst-1") as console:
            case = await console.get(f"/cases/{await add(review)}")
            postgres.stop()
            page = await console.get("/")
            assert (page.status, page.text("h1")) == (503, "The database is not answering")
            page = await console.press(case, "[data-key=a]", note="my note")
            assert (page.status, page.text("textarea")) == (503, "my note")
    finally:
        await review.close()
        postgres.close()
