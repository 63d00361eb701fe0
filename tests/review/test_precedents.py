"""Precedents from the store's labels, as each replica's index sees them."""

import asyncio
import json
import threading

import pytest

from sentinel.domain.answer import Answer
from sentinel.domain.case import Decision, Resolution
from sentinel.engine import precedents as engine
from sentinel.review.cases import precedents as stored
from sentinel.review.errors import NotFound, StoreUnavailable
from sentinel.review.views import Label
from sentinel.scoring.precedents.index import PrecedentIndex
from tests.review.replica import BENIGN, MALICIOUS, ROUTE, Replica
from tests.review.support import APPROVE, REJECT, eventually
from tests.review.voting import report
from tests.scoring.answers import calls
from tests.support.precedents import alert

DAY = 86_400


@pytest.fixture
async def start(open_review):
    started = []

    async def one(**options):
        started.append(Replica(await open_review(**options)))
        await started[-1].live.configure({ROUTE.name: ()})
        return started[-1]

    yield one
    for replica in started:
        await replica.live.close()


@pytest.mark.parametrize(
    ("resolution", "wanted"),
    [
        (APPROVE, ("for", "against")),
        (REJECT, ("against", None)),
        (Resolution(Decision.REPLACE, answer=1), ("against", "for")),
        (Resolution(Decision.REPLACE, content=MALICIOUS), ("against", "for")),
    ],
)
async def test_each_decision_makes_a_precedent_on_every_replica(start, resolution, wanted):
    one, running = await start(), await start()
    await one.cases.resolve(await one.judge(BENIGN, MALICIOUS), resolution, "analyst-1")
    await running.holds(*wanted)
    assert (await start()).live.sizes == {"triage": 1}


async def test_a_corrected_call_is_a_precedent(start):
    one = await start()
    close, isolate = (calls((name, {"host": "ws-1"})) for name in ("close", "isolate"))
    tools = [{"type": "function", "function": {"name": name}} for name in ("close", "isolate")]
    id = await one.judge(close, request=alert("backup", 1) | {"tools": tools})
    written = Resolution(Decision.REPLACE, tool_calls=isolate.tool_calls)
    await one.cases.resolve(id, written, "analyst-1")
    await one.holds("against", "for", of=(close, isolate))


async def test_a_precedent_follows_its_label_and_goes_for_good_with_its_case(start, sql):
    one, other = await start(), await start()
    id = await one.judge(BENIGN, MALICIOUS)
    await one.cases.resolve(id, REJECT, "analyst-1")
    await other.holds("against", None)
    await one.cases.label(id, Label(correct=True), "analyst-2")
    await other.holds("for", "against")
    await report(one.review, {"id": id, "truth": {"verdict": "MALICIOUS"}})
    await other.holds("against", "for")
    assert (await other.review.precedents.origins("triage", [id]))[id].label.reporter == "tickets"
    assert await other.review.precedents.origins("another", [id]) == {}

    await one.cases.delete(id, "analyst-1")
    await report(one.review, {"id": id, "correct": True})
    await other.holds(None, None)
    assert sql("SELECT candidate, precedent FROM precedents") == [(None, None)]


async def test_an_outcome_finds_a_nested_field_of_a_request_that_has_no_case(start):
    one = await start()
    said = [{"result": {"verdict": value}} for value in ("benign", "malicious")]
    id = await one.judge(said[0], case=False)
    await report(one.review, {"id": id, "truth": {"result.verdict": "malicious"}})
    await one.holds("against", "for", of=said)
    await one.cases.delete(id, "analyst-1")
    await one.holds(None, None, of=said)
    with pytest.raises(NotFound):
        await one.cases.delete(id, "analyst-1")


async def test_no_text_is_kept_and_nothing_of_what_is_redacted(start, sql):
    one = await start(redact=[r"hunter\w+"])
    for word in ("hunterone", "huntertwo"):
        request = alert("backup", 1)
        request["messages"][1]["content"] += f"\nThe password is {word}"
        id = await one.judge(request=request)
        await one.cases.resolve(id, Resolution(Decision.REPLACE, content=MALICIOUS), "analyst-1")
    rows = [tuple(map(bytes, row)) for row in sql("SELECT candidate, precedent FROM precedents")]
    assert rows[0][0] == rows[1][0]
    for word in (b"vssadmin", b"benign", b"malicious", b"verdict", b"ws-"):
        assert word not in b"".join(rows[0])
    assert "candidate" not in json.dumps(list(map(tuple, sql("SELECT data FROM records"))))


async def test_a_precedent_outlives_its_case_and_has_a_retention_of_its_own(start, sql):
    one = await start(precedent_days=100)
    id, _ = await one.judge(), await one.judge()
    await one.cases.resolve(id, REJECT, "analyst-1")

    async def after(days):
        sql("UPDATE precedents SET changed_at = changed_at - :age", age=days * DAY)
        sql("UPDATE cases SET created_at = created_at - :age", age=days * DAY)
        await one.review._prune()
        return sql("SELECT count(*), count(precedent) FROM precedents")[0]

    assert await after(29) == (2, 1)
    assert await after(70) == (1, 1)
    await one.holds("against", None)
    assert (await one.review.precedents.origins("triage", [id]))[id].case is None
    assert await after(2) == (1, 0)
    await one.holds(None, None)
    assert await after(31) == (0, 0)


async def test_only_the_newest_are_consulted_however_many_pages_they_take(start, monkeypatch):
    for module in (stored, engine):
        monkeypatch.setattr(module, "PAGE", 2)
    monkeypatch.setattr(engine, "MAX_STORED", 3)
    one = await start()
    ids = [await one.judge(case=False) for _ in range(6)]
    for batch in (ids[:3], ids[3:]):
        await report(one.review, *({"id": id, "correct": False} for id in batch))
    for replica in (one, await start()):

        async def newest(replica=replica):
            return {cited.id for cited in (await replica.check()).cited} == set(ids[3:])

        await eventually(newest)


async def test_a_restored_backup_takes_back_what_was_decided_since(start, sql):
    one = await start()
    await one.cases.resolve(await one.judge(), REJECT, "analyst-1")
    await one.holds("against", None)
    sql("DELETE FROM precedents")
    sql("UPDATE state SET revision = 0")
    await one.holds(None, None)


@pytest.mark.parametrize("fault", ["down", "hung"])
async def test_those_in_memory_serve_on_without_the_database(start, monkeypatch, fault):
    one = await start()
    await one.cases.resolve(await one.judge(), REJECT, "analyst-1")
    await one.holds("against", None)

    async def changes(*_):
        if fault == "down":
            raise StoreUnavailable("down")
        await asyncio.Event().wait()

    monkeypatch.setattr(one.review.precedents, "changes", changes)
    await one.judge()
    assert (await one.check()).doubted == (0,)


@pytest.mark.parametrize("fault", ["raises", "hangs"])
async def test_a_look_up_that_fails_is_only_missed(start, monkeypatch, fault):
    one, released = await start(), threading.Event()
    monkeypatch.setattr(engine, "TIMEOUT", 0.5)
    monkeypatch.setattr(
        PrecedentIndex, "near", lambda *_: released.wait() if fault == "hangs" else 1 / 0
    )
    found = await one.check(Answer("Yes."))
    released.set()
    assert (found.missed, found.signal) == (True, None)
