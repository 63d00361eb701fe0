"""Outcomes by the API, the command and the page."""

import json

import aiohttp
import pytest
from playwright.async_api import expect

from tests.console.pages.support import Page, open_console
from tests.console.support import ADMIN, ANALYSTS, bearer
from tests.console.support import serve as admin_server
from tests.review.voting import classes, keep
from tests.support.browser import chromium
from tests.support.process import run
from tests.support.upstream import choice

TICKETS = b"Alert,Resolution\na,Confirmed\n<b>z</b>,FP\n"


@pytest.fixture
def database_url():
    """The store's own tests cover PostgreSQL."""


async def test_the_api_answers_as_the_contract_says_and_a_bad_row_loses_no_other(review):
    keep(review, classes("FP", "TP"), group="7")
    good = [{"group": 7, "truth": {"classification": "TP"}}, {"id": "x\0", "correct": False}]
    bad = [3, {"group": "7"}, {"id": "x", "correct": "no"}, {"group": "7", "truht": {}}]
    async with admin_server(review) as client:

        async def post(outcomes, token=ADMIN):
            body = {"outcomes": outcomes}
            response = await client.post("/api/v1/outcomes", json=body, headers=bearer(token))
            return response.status, await response.json()

        assert await post(good) == (200, {"labelled": 1, "unknown": ["x\0"]})
        _, found = await post([*bad, good[0]])
        assert found["labelled"] == 1
        assert [one["outcomes"] for one in found["problems"]] == [[0], [1], [2], [3]]
        assert (await post(good, "wrong"))[0] == 401
        assert (await post("all"))[0] == 400
        assert "100,000" in (await post(good[:1] * 100_001))[1]["error"]["message"]


def test_live_traffic_keeps_its_votes_for_the_store_alone_and_takes_a_file(serve, tmp_path):
    sentinel = serve(samples=3)
    schema = {"properties": {"classification": {"enum": ["intrusion", "noise"]}}}
    request = {
        "model": "m",
        "messages": [{"role": "user", "content": "Triage it."}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": schema}},
    }
    for group, said in ("a", ["noise"] * 3), ("b", ["intrusion", "noise", "noise"]):
        line = {"request": request, "choices": [choice(json.dumps(c)) for c in classes(*said)]}
        line |= {"record": True, "route": sentinel.route, "group": f"{sentinel.route}-{group}"}
        sentinel.admin.post("/api/v1/score", json=line).raise_for_status()
    file = tmp_path / "tickets.csv"
    rows = "".join(f"{sentinel.route}-{group};Confirmed\n" for group in "abc")
    file.write_text(f"Alert;Resolution\n{rows}")
    where = "--data-dir", sentinel.data_dir
    flags = "--group", "Alert", "--field", "Resolution=classification", *where

    unmapped = run("outcomes", file, *flags)
    assert (unmapped.returncode, unmapped.stdout) == (1, "Labelled 0 records.\n")
    assert "lines 2, 3: no answer on the route has given 'Confirmed'" in unmapped.stderr
    done = run("outcomes", file, *flags, "--map", "confirmed=intrusion")
    assert "Labelled 2 records: 1 right and 1 wrong." in done.stdout
    assert f"'{sentinel.route}-c'" in done.stderr

    exported = run("export", "--records", "--route", sentinel.route, *where).stdout.splitlines()
    elsewhere = sentinel.log_text + sentinel.admin.get("/metrics").text
    assert len(exported) == 2 and "intrusion" not in elsewhere
    for row in map(json.loads, exported):
        [field], [label] = row["votes"]["fields"], row["labels"]
        assert field["readable"][label["truth"]["classification"]] == "intrusion"
        assert field["values"][0] not in elsewhere


async def test_an_upload_needs_a_sign_in_and_the_forms_own_token(review):
    id = keep(review, classes("TP"))

    async def upload(console, **fields):
        form = aiohttp.FormData(fields | {"do": "import"})
        form.add_field("file", f"id,correct\n{id},yes\n".encode() + b"\n" * (3 << 20), filename="a")
        response = await console.client.post("/outcomes", data=form)
        return Page(response, await response.text())

    async with open_console(review) as stranger:
        assert (await upload(stranger)).status == 401
    async with open_console(review, "analyst-1") as analyst:
        assert (await upload(analyst)).status == 403
        assert (await analyst.post("/outcomes")).status == 400
        assert not (await review.case_service.record(id)).labels
        csrf = (await analyst.get("/outcomes")).one("[name=csrf]")["value"]
        assert "should be like" in (await upload(analyst, csrf=csrf, words="x")).text("#result")
        assert "Labelled 1 record" in (await upload(analyst, csrf=csrf)).text("#result")
        assert "Reported outcomes for 1 record" in (await analyst.get("/decisions")).text()


async def test_a_file_is_checked_mapped_and_imported_in_a_browser(review):
    id = keep(review, classes("FP", "TP"), group="a")
    async with open_console(review) as console, chromium() as browser:
        page = await browser.new_page()
        await page.goto(f"{console.url}/outcomes#token={ANALYSTS['analyst-1']}")
        file = {"name": "tickets.csv", "mimeType": "text/csv", "buffer": TICKETS}
        await page.set_input_files("[name=file]", file)
        await page.fill("[name=group]", "Alert")
        await page.fill("[name=fields]", "Resolution = classification")
        await page.click("[value=check]")
        await expect(page.locator("#problems")).to_contain_text("has given 'Confirmed'")
        await expect(page.locator("#unknown")).to_have_value("<b>z</b>")
        await page.fill("[name=words]", "Confirmed = TP")
        await page.click("[value=check]")
        await expect(page.locator("#result")).to_contain_text("Would label 1 record")
        assert not (await review.case_service.record(id)).labels
        await page.click("[value=import]")
        await expect(page.locator("#result")).to_contain_text("0 right and 1 wrong")
    assert (await review.case_service.record(id)).labels[0].reporter == "analyst-1"
