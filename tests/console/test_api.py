import asyncio
import time

import pytest

from sentinel.console.api import routes
from sentinel.domain.answer import Answer, ToolCall
from sentinel.domain.case import Decision, Resolution
from tests.console.support import ADMIN, ANALYSTS, bearer, serve
from tests.review.support import add, make_hold, make_record


@pytest.fixture
async def api(review):
    async with serve(review, analysts=ANALYSTS) as client:
        client.session.headers.update(bearer(ADMIN))
        yield client


async def call(api, method, path, expect=200, **more):
    response = await api.request(method, f"/api/v1{path}", **more)
    assert response.status == expect, await response.text()
    return await response.json() if expect != 204 else None


async def test_the_cases_contract(api, review):
    tool = Answer(tool_calls=(ToolCall("close_alert", '{"id": 7}'),))
    first = await add(review, "Close it?", (tool, Answer(text="No.", refusal=True)), score=0.1)
    second = await add(review, score=0.3)

    page = await call(api, "GET", "/cases?status=open&limit=1")
    assert [(c["id"], c["status"], c["verdict"], c["score"]) for c in page["cases"]] == [
        (first, "open", "inconsistent", 0.1)
    ]
    page = await call(api, "GET", "/cases", params={"status": "open", "cursor": page["next"]})
    assert ([case["id"] for case in page["cases"]], page["next"]) == ([second], None)

    case = await call(api, "GET", f"/cases/{first}")
    assert case["request"]["messages"] == [{"role": "user", "content": "Close it?"}]
    assert case["explanation"] == "The answers differ."
    assert [(a["text"], a["tool_calls"], a["refusal"]) for a in case["answers"]] == [
        ("", [{"name": "close_alert", "arguments": '{"id": 7}'}], False),
        ("No.", [], True),
    ]

    body = {"decision": "replace", "answer": 1}
    settled = await call(api, "POST", f"/cases/{first}/resolve", json=body)
    assert (settled["status"], settled["settled_by"]) == ("resolved", "admin")
    assert settled["resolution"] == {"decision": "replace", "answer": 1} | dict.fromkeys(
        ["content", "tool_calls"]
    )
    again = await call(api, "POST", f"/cases/{first}/resolve", 409, json={"decision": "approve"})
    assert again["error"]["code"] == "already_settled"
    assert [c["id"] for c in (await call(api, "GET", "/cases?status=resolved"))["cases"]] == [first]
    assert [c["id"] for c in (await call(api, "GET", "/cases"))["cases"]] == [second, first]


async def test_bad_input_gets_an_error_that_names_the_cause(api, review):
    id = await add(review)
    resolve = f"/cases/{id}/resolve"
    for method, path, body, status, words in [
        ("GET", "/cases?status=closed", None, 400, "one of: open, resolved, expired"),
        ("GET", "/cases?staus=open", None, 400, "did you mean status?"),
        ("GET", "/cases?limit=0", None, 400, "from 1 to 1000"),
        ("GET", "/cases?limit=many", None, 400, "limit"),
        ("GET", "/cases?cursor=x", None, 400, "cursor"),
        ("GET", "/cases?status=open&cursor=nan_1", None, 400, "cursor"),
        ("GET", "/cases?group=a&storm=b", None, 400, "not both"),
        ("GET", "/cases/%00", None, 404, "no case"),
        ("GET", "/records/nothing", None, 404, "no record"),
        ("GET", "/records", None, 400, "group"),
        ("GET", "/overview?hours=0", None, 400, "hours must be"),
        ("GET", "/nothing", None, 404, "Not Found"),
        ("PUT", "/cases", None, 405, "Not Allowed"),
        ("POST", resolve, b"{", 400, "not JSON"),
        ("POST", resolve, b'{"decision": "\xff"}', 400, "not JSON"),
        ("POST", resolve, b"[" * 100_000, 400, "not JSON"),
        ("POST", resolve, b"[]", 400, "JSON object"),
        ("POST", resolve, b"", 400, "decision"),
        ("POST", resolve, b'{"decision": "ok"}', 400, "approve, reject, replace"),
        ("POST", resolve, b'{"decision": "replace"}', 400, "one of answer"),
        ("POST", resolve, b'{"decision": "replace", "answer": 3}', 400, "from 0 to 2"),
        ("POST", resolve, b'{"decision": "replace", "answer": -1}', 400, "from 0 to 2"),
        ("POST", resolve, b'{"decision": "replace", "answer": true}', 400, "answer"),
        ("POST", resolve, b'{"decision": "replace", "content": " "}', 400, "content must"),
        ("POST", resolve, b'{"decision": "approve", "answer": 1}', 400, "only with"),
        ("POST", resolve, b'{"decision": "reject", "label": {"consistency": 6}}', 400, "<= 5"),
        ("POST", resolve, b" " * (3 << 20), 413, "2097152"),
        ("POST", f"/records/{id}/label", b"{}", 400, "needs one of"),
        ("POST", "/switch", b'{"relay_only": false, "holds": "approve"}', 400, "only with"),
        ("POST", "/notifications/retry", b'{"id": 5}', 404, "no dead letter"),
    ]:
        error = (await call(api, method, path, status, data=body))["error"]
        assert words in error["message"], (path, body)
    assert (await call(api, "GET", f"/cases/{id}"))["status"] == "open"


async def test_every_call_needs_a_token_and_health_and_metrics_none(review):
    async with serve(review) as client:
        for route in routes:
            for headers in ({}, bearer("wrong"), bearer(""), {"Authorization": f"Basic {ADMIN}"}):
                path = "/api" + route.path.format(id="1", storm="1")
                response = await client.request(route.method, path, headers=headers)
                assert (response.status, response.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert (await client.get("/healthz")).status == 200
        assert await (await client.get("/readyz")).json() == {"status": "ready", "database": "up"}
        scraped = await client.get("/metrics", headers={"Accept": "text/x-probe"})
        assert await scraped.read() == b"text/x-probe"
        assert scraped.headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
    async with serve(review, ready=False) as client:
        assert (await client.get("/readyz")).status == 503


async def test_analysts_claim_and_settle_under_their_own_names(api, review):
    one, two = (bearer(token) for token in ANALYSTS.values())
    first, second = await add(review, score=0.1), await add(review, score=0.2)
    assert (await call(api, "POST", "/queue/next", headers=one))["id"] == first
    assert (await call(api, "POST", "/queue/next", headers=two))["id"] == second
    await call(api, "POST", "/queue/next", 204)

    body = {"decision": "reject", "label": {"right_answers": [1, 2], "note": "A scanner."}}
    refused = await call(api, "POST", f"/cases/{first}/resolve", 423, json=body, headers=two)
    assert refused["error"]["code"] == "claimed"
    await call(api, "DELETE", f"/cases/{first}/claim", 204, headers=one)
    assert (await call(api, "POST", f"/cases/{first}/claim", headers=two))["analyst"] == "analyst-2"
    await call(api, "POST", f"/cases/{first}/resolve", json=body, headers=two)

    (entry,) = (await call(api, "GET", f"/decisions?case={first}"))["decisions"]
    assert (entry["analyst"], entry["act"]) == ("analyst-2", "reject")
    (label,) = (await call(api, "GET", f"/cases/{first}"))["labels"]
    assert (label["correct"], label["right_answers"], label["note"]) == (
        False,
        [1, 2],
        "A scanner.",
    )


async def test_a_storm_is_one_row_and_is_settled_by_one_call(api, review):
    before = (await call(api, "GET", "/queue/revision"))["revision"]
    await asyncio.gather(*(add(review, group="alert-1") for _ in range(3)))
    queue = await call(api, "GET", "/queue")
    (row,) = queue["rows"]
    assert (row["size"], row["case"]["group"]) == (3, "alert-1")
    assert queue["revision"] > before
    path = f"/storms/{row['case']['storm']}/resolve"
    assert await call(api, "POST", f"{path}?route=x", json={"decision": "reject"}) == {"settled": 0}
    assert await call(api, "POST", path, json={"decision": "reject"}) == {"settled": 3}
    assert (await call(api, "GET", "/overview"))["total"]["rejected"] == 3


async def test_a_record_is_fetched_and_labelled_by_id(api, review):
    record = make_record(group="alert-1", signals={"embedding": 0.9})
    review.keep(record)
    found = await call(api, "GET", f"/records/{record.id}")
    assert (found["signals"], found["labels"]) == ({"embedding": 0.9}, [])
    labelled = await call(api, "POST", f"/records/{record.id}/label", json={"correct": False})
    assert [label["correct"] for label in labelled["labels"]] == [False]
    assert await call(api, "GET", "/records?group=alert-1") == {"records": [labelled]}


async def test_a_deleted_case_is_gone_and_a_hold_shows_nothing_of_its_client(api, review):
    id = await add(review, hold=make_hold(key="key-1", owner="owner-1", sealed=b"abc"))
    text = await (await api.get(f"/api/v1/cases/{id}")).text()
    assert id in text and '"status":"open"' in text
    assert not [word for word in ("key-1", "owner-1", "sealed", "YWJj") if word in text]
    await call(api, "DELETE", f"/cases/{id}", 204)
    await call(api, "GET", f"/cases/{id}", 404)


async def test_one_call_throws_the_switch_and_settles_the_holds(api, review):
    id = await add(review, hold=make_hold())
    thrown = await call(api, "POST", "/switch", json={"relay_only": True, "holds": "approve"})
    assert (thrown["settled"], thrown["analyst"], review.relay_only) == (1, "admin", True)
    assert await review.wait(id, time.time() + 30) == Resolution(Decision.APPROVE)
    await call(api, "POST", "/switch", json={"relay_only": False})
    assert (await call(api, "GET", "/switch"))["relay_only"] is False


async def test_a_store_that_is_unavailable_is_503(api, review):
    await review.close()
    assert (await call(api, "GET", "/cases", 503))["error"]["code"] == "store_unavailable"


async def test_a_call_that_changes_things_refuses_a_filter_that_it_would_ignore(api):
    for path in ("/queue/next?route=a", "/notifications/retry?id=5"):
        await call(api, "POST", path, 400)
    for query in ("group=a", "status=expired"):
        await call(api, "POST", f"/storms/a/resolve?{query}", 400, json={"decision": "approve"})
