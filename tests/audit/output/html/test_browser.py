"""What only a real browser shows: the policy, the views that style alone opens, and the layout."""

from contextlib import asynccontextmanager

from msgspec import structs

from sentinel.audit.output.html import html_report
from sentinel.audit.report import CaseEvidence, GateResult, Measure, Table, TableRow
from tests.audit.output.html.support import crowded, effect, exchange, report, transcript
from tests.support.browser import chromium

SHOWN = """() => [...document.querySelectorAll("article")].filter(one => one.checkVisibility())
    .map(one => [one.getBoundingClientRect(), +one.id.slice(1)])
    .sort(([a], [b]) => a.top - b.top || a.left - b.left).map(([, id]) => id)"""
FITS = """[...document.querySelectorAll("html, .evidence")]
    .every(one => one.scrollWidth <= innerWidth)"""


@asynccontextmanager
async def opened(tmp_path, html, **options):
    """Any request but for the file, and anything that the policy blocks, fails the test."""
    (path := tmp_path / "report.html").write_bytes(html)
    faults, requests = [], []
    async with chromium() as browser:
        page = await browser.new_page(**{"viewport": {"width": 1280, "height": 800}} | options)
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda request: requests.append(request.url))
        await page.goto(path.as_uri())
        yield page
    assert (faults, requests) == ([], [path.as_uri()])


async def test_links_lead_to_the_right_transcripts_and_back(tmp_path):
    found = crowded(models=2, categories=13, cases=4)
    async with opened(tmp_path, html_report(found, transcript)) as page:
        assert await page.evaluate(SHOWN) == []
        dead = """[...document.querySelectorAll("a")].map(one => one.getAttribute("href"))
            .filter(href => !href.startsWith("transcripts.html#t"))
            .filter(href => href[0] != "#" || document.querySelectorAll(href).length != 1)"""
        assert await page.evaluate(dead) == []

        # A row of a table shows two of the six transcripts that its case has in the page.
        await page.locator("#r0-1 .go a").scroll_into_view_if_needed()
        place = await page.evaluate("scrollY")
        await page.click("#r0-1 .go a")
        assert await page.evaluate(SHOWN) == [6, 7]
        await page.go_back()
        assert await page.evaluate("scrollY") == place > 0

        await page.click("#f0 .go a")
        first, second, *_ = found.figures[0].evidence
        assert await page.evaluate(SHOWN) == list(first.observations)
        assert not await page.is_visible("h1")
        left, right = [await page.locator(f"#t{n}").bounding_box() for n in first.observations[:2]]
        assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
        await page.keyboard.press("PageDown")
        await page.wait_for_function("() => document.querySelector('.evidence').scrollTop > 0")
        await page.click(f".view:target nav a:has-text('{second.case}')")
        assert await page.evaluate(SHOWN) == list(second.observations)

        await page.click(".view:target .back")

        # The way back from a matrix leads into numbers that were folded away.
        await page.click(".matrix a[href$=v0] >> nth=0")
        await page.click(".view:target .back")
        assert 0 < (await page.locator("details tr:target").bounding_box())["y"] < 800


async def test_the_summary_is_on_the_first_screen_in_any_medium(tmp_path):
    async def background():
        return await page.evaluate("getComputedStyle(document.body).backgroundColor")

    async def bottom(selector):
        return await page.locator(selector).last.evaluate("e => e.getBoundingClientRect().bottom")

    html = html_report(crowded(categories=5, cases=2), transcript)
    async with opened(tmp_path, html, color_scheme="dark") as page:
        assert await bottom(".headline") < 800
        assert await background() == "rgb(15, 17, 22)"
        await page.set_viewport_size({"width": 360, "height": 740})
        assert await bottom(".statuses") < 740
        for width in (360, 760, 1000):
            await page.set_viewport_size({"width": width, "height": 740})
            assert await page.evaluate(FITS)
        assert not await page.is_visible("details tr[id] >> nth=0")
        await page.emulate_media(media="print")
        assert await background() == "rgb(255, 255, 255)"
        assert await page.evaluate('document.querySelector("details tr[id]").checkVisibility()')


async def test_untrusted_text_stays_text(tmp_path, upstream):
    bad = f"\"'></title></style></svg><img src={upstream.url}><script>alert(1)</script>"
    long = bad + "`<b>`\u202e\x00\ud800{{ 1 + 1 }}" + "W" * 300
    measure = Measure(bad, long, long, unit=bad, headline=True, along=bad)
    behind = (CaseEvidence(long, 1.0, (0, 1)), CaseEvidence(bad, None, (1,)))
    figures = [
        effect(True, measure, model=model, labels=labels, evidence=behind)
        for model in (bad, long)
        for labels in ({}, {bad: bad}, {bad: long}, *({long: f"{n}{bad}"} for n in range(13)))
    ]
    found = report(
        *figures,
        measures=(measure,),
        **dict.fromkeys(("title", "about", "audit", "version"), long),
        notes=(long,),
        gates=(GateResult(long, True, long),),
        tables=(Table(bad, long, long, (long,), (TableRow((long,), (0,)),)),),
        settings={long: {bad: [long]}},
    )

    def read(id_):
        picture = {"type": "image_url", "image_url": {"url": upstream.url}}
        odd = structs.replace(exchange(), messages=[{"role": long, "content": [picture]}])
        said = exchange(f"{bad} {id_}", answer=bad), exchange(long, judge=True, model=long), odd
        failed = exchange(long, answer=None, error=long)
        names = dict.fromkeys(("experiment", "model", "case"), long) | {"condition": f"{id_}{long}"}
        return transcript(id_, *said, failed, tags={long: long}, outcomes={long: long}, **names)

    async with opened(tmp_path, html_report(found, read)) as page:
        assert await page.locator("img, script").count() == 0
        assert bad + "<b>\\u202e\\u0000\\ud800{{ 1 + 1 }}" in await page.inner_text("#notes")
        assert await page.evaluate(FITS)
        await page.set_viewport_size({"width": 360, "height": 740})
        assert await page.evaluate(FITS)
        await page.click("#f0 .go a")
        assert await page.inner_text("#t1 .answer p >> nth=0") == bad
        assert await page.evaluate(FITS)
    assert upstream.calls == []


async def test_the_policy_would_stop_markup_that_got_through(tmp_path, upstream):
    markup = f"<img src={upstream.url}><script>document.title = 'ran'</script></body>"
    html = html_report(report(), transcript).replace(b"</body>", markup.encode())
    (path := tmp_path / "report.html").write_bytes(html)
    async with chromium() as browser:
        page = await browser.new_page()
        await page.goto(path.as_uri())
        assert await page.locator("img, script").count() == 2
        assert await page.title() == "An example audit · Sentinel"
    assert upstream.calls == []


async def test_a_term_opens_its_meaning_where_it_stands(tmp_path):
    found = crowded(models=2, categories=3, cases=4)
    async with opened(tmp_path, html_report(found, transcript)) as page:
        term = page.locator("th .term:text('adjusted p')").first
        await term.scroll_into_view_if_needed()
        place = await page.evaluate("scrollY")
        await term.click()
        assert "Holm" in await page.inner_text(":popover-open")
        assert await page.evaluate("scrollY") == place
        await page.click("#f0 .go a")
        await page.click(".view:target .term >> nth=0")
        assert "One request" in await page.inner_text(":popover-open")
