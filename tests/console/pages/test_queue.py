import asyncio

from sentinel.console.pages import queue
from sentinel.domain.verdict import Reason
from sentinel.review.views import Filter
from tests.review.support import APPROVE, add, make_hold


async def test_holds_come_first_and_a_row_shows_the_dispute(analyst, review):
    await add(review, "mild", score=0.45)
    split = "verdict: malicious 3, benign 2; host unanimous"
    await add(review, "split", reason=Reason.FIELD_SPLIT, explanation=split)
    await add(review, "held", hold=make_hold())
    page = await analyst.get("/")
    assert page.texts(".question") == ["held", "split", "mild"]
    assert page.texts(".vote bdi") == ["malicious", "benign"]
    assert len(page.all(".countdown")) == 1
    assert page.text("#backlog").startswith("3 open cases · 1 held")


async def test_filters_search_and_paging(analyst, review, monkeypatch):
    monkeypatch.setattr(queue, "PAGE", 2)
    for number in range(3):
        await add(review, f"beacon {number}", route="network")
    await review.case_service.resolve(await add(review, "done"), APPROVE, "analyst-2")
    await add(review, "phishing mail", hold=make_hold())
    first = await analyst.get("/?route=network&reason=&held=false")
    second = await analyst.get(first.one("[rel=next]")["href"])
    assert first.texts(".question") + second.texts(".question") == [f"beacon {n}" for n in range(3)]
    assert not second.one("[rel=next]")
    assert (await analyst.get("/?search=PHISHING")).texts(".question") == ["phishing mail"]
    assert "Approved analyst-2" in (await analyst.get("/?status=resolved")).text("#queue")
    assert "No case matches" in (await analyst.get("/?search=absent")).text()


async def test_an_empty_queue_says_why(analyst, review):
    assert "No cases yet" in (await analyst.get("/")).text()
    await review.case_service.resolve(await add(review), APPROVE, "analyst-2")
    page = await analyst.press(await analyst.get("/"), "[data-key=n]")
    assert "The queue is clear" in page.text()
    assert page.text(".notice") == "No open case is free to review."
    assert not (await analyst.get("/")).one(".notice")


async def test_a_bad_address_gets_a_page_that_names_the_cause(analyst):
    for path, status, cause in [
        ("/?status=nope", 400, "status"),
        ("/?cursor=nope", 400, "Cursor"),
        ("/?search=%00%ff&route=%00", 200, "No case matches"),
        ("/overview?hours=0", 400, "Hours"),
        ("/overview?hours=many", 400, "Hours"),
        ("/cases/%00", 404, "No case"),
    ]:
        page = await analyst.get(path)
        assert page.status == status and cause in page.text(), path


async def test_a_storm_is_one_row_and_is_settled_as_it_was_seen(analyst, review):
    ids = [await add(review, group="alert-1") for _ in range(3)]
    await review.case_service.claim(ids[0], "analyst-2")
    page = await analyst.get("/")
    assert page.texts(".storm summary") == ["3 cases in group alert-1"]
    storm = await analyst.get(page.one(".storm a")["href"])
    assert len(storm.all(".question")) == 3
    await asyncio.sleep(0.005)  # The page's time is rounded up to a millisecond.
    late = await add(review, group="alert-1")
    done = await analyst.press(storm, "[value=reject]")
    assert done.text(".notice").startswith("Rejected 2 cases.")
    left = await review.case_service.cases(Filter())
    assert {case.id for case in left.items if case.status == "open"} == {ids[0], late}
