"""Someone with roles on some routes finds everything as if the others had no traffic."""

import random

import pytest

from tests.console.pages.support import open_console
from tests.console.support import ADMIN, ANALYSTS, bearer
from tests.review.support import REJECT, add, make_hold

ROLES = {
    "analyst-1": [
        {"role": "analyst", "routes": ["triage"]},
        {"role": "viewer", "routes": ["billing"]},
    ],
    "analyst-2": {"role": "reporter", "routes": ["triage"]},
}
ROUTES = ("triage", "billing", "payroll")


@pytest.fixture
async def console(review):
    async with open_console(review, "analyst-1", roles=ROLES) as opened:
        yield opened


async def call(console, path, body=None, token=ANALYSTS["analyst-1"]):
    method = "GET" if body is None else "POST"
    reply = await console.client.request(method, f"/api/v1{path}", json=body, headers=bearer(token))
    return await reply.json() if reply.status == 200 else reply.status


async def one_each(review):
    return [await add(review, route=route, group="alert-1") for route in ROUTES]


async def test_every_list_is_the_admins_without_the_other_routes(console, review):
    chance = random.Random(1)
    for number in range(40):
        id = await add(
            review,
            chance.choice(["Is it phishing?", "Is it malware?"]),
            route=chance.choice(ROUTES),
            group=f"alert-{number % 4}",
            score=chance.random(),
            hold=make_hold() if number % 5 == 0 else None,
        )
        if number % 3 == 0:
            await review.case_service.resolve(id, REJECT, "admin")

    async def pages(path):
        key, found, cursor = path[1:].partition("?")[0], [], ""
        while cursor is not None:
            page = await call(console, f"{path}&limit=4&cursor={cursor}")
            found, cursor = found + page[key], page["next"]
        return found

    for path in (
        *("/cases?", "/cases?status=open", "/cases?status=resolved", "/cases?held=true"),
        *("/cases?search=phishing", "/cases?group=alert-1", "/cases?route=billing", "/decisions?"),
    ):
        whole, _ = (await call(console, f"{path}&limit=100", token=ADMIN)).values()
        mine = [one for one in whole if one["route"] != "payroll"]
        assert mine and await pages(path) == mine, path
    assert await pages("/cases?route=payroll") == []
    open_cases = await pages("/cases?status=open")
    assert sum(row["size"] for row in (await call(console, "/queue"))["rows"]) == len(open_cases)
    assert (await console.get("/")).text("#backlog").startswith(f"{len(open_cases)} open cases")


async def test_a_group_across_routes_is_counted_and_settled_only_on_ones_own(console, review):
    mine, seen, hidden = await one_each(review)
    case = await call(console, f"/cases/{mine}")
    assert case["storm_size"] == 2
    records = (await call(console, "/records?group=alert-1&limit=2"))["records"]
    assert [record["id"] for record in records] == [seen, mine]
    for id, status in ((seen, 403), (hidden, 404)):
        assert await call(console, f"/cases/{id}/resolve", {"decision": "approve"}) == status
        assert await call(console, f"/records/{id}/label", {"correct": True}) == status
    assert (await call(console, "/queue/next", {}))["id"] == mine
    assert await call(console, "/queue/next", {"skip": mine}) == 204
    assert await call(console, "/queue/next", {"route": "payroll", "search": "alert"}) == 204
    settled = await call(console, f"/storms/{case['storm']}/resolve", {"decision": "reject"})
    assert settled == {"settled": 1}
    statuses = [(await review.case_service.case(id)).status for id in (mine, seen, hidden)]
    assert statuses == ["resolved", "open", "open"]


async def test_settling_never_leads_on_to_another_routes_case(console, review):
    mine, *_ = await one_each(review)
    assert (await console.press(await console.get(f"/cases/{mine}"), "[data-key=a]")).path == "/"


async def test_another_routes_case_reads_like_none_even_once_deleted(console, review):
    mine, _, hidden = await one_each(review)
    missing = (await console.get("/cases/none")).text()
    assert (await console.get(f"/cases/{hidden}")).text() == missing
    for id in (mine, hidden):
        await review.case_service.delete(id, "admin")
    assert (await console.get(f"/cases/{hidden}")).text() == missing
    assert "deleted by admin" in (await console.get(f"/cases/{mine}")).text()


async def test_an_outcome_labels_only_the_reporters_routes(console, review):
    ids = await one_each(review)
    outcomes = [{"group": "alert-1", "correct": False}, {"id": ids[2], "correct": True}]
    found = await call(console, "/outcomes", {"outcomes": outcomes}, ANALYSTS["analyst-2"])
    assert found == {"labelled": 1, "unknown": [ids[2]]}
    assert [len((await review.case_service.record(id)).labels) for id in ids] == [1, 0, 0]
