"""Search finds any word of a case, however it was spelt, stored or added."""

import json

from sentinel.domain.answer import Answer, ToolCall
from sentinel.domain.case import Decision, Resolution
from sentinel.review.store import search
from sentinel.review.views import Filter, Label
from tests.released.support import KEEP_ALL
from tests.review.support import add, eventually
from tests.review.test_migrations import FIRST, OPEN, RESOLVED, restore

__all__ = ["restore"]


async def found(review, words, **where):
    return [c.id for c in (await review.case_service.cases(Filter(search=words, **where))).items]


async def test_words_are_found_behind_escapes_and_far_into_a_case(review):
    log = "Process:\r\nalpha\tbravo café C:\\new\\temp"
    filler = " ".join(f"word{n}" for n in range(30_000))
    use = {"type": "tool_use", "name": "scan", "input": {"portkey": 4444}}
    messages = [
        {"role": "assistant", "content": [use]},
        {"role": "user", "content": f"{json.dumps(log)} {filler} omega"},
    ]
    twice = json.dumps({"event": json.dumps({"text": "x\ncharlie"})})
    answer = Answer(tool_calls=(ToolCall("run", twice),), reasoning="delta")
    id = await add(review, answers=[answer], request={"messages": messages})
    await add(review)
    for words in ("alpha bravo", "café", "new temp", "charlie", "delta", "portkey 4444"):
        assert await found(review, words) == [id], words
    assert await found(review, "word15000 omega") == [id]


async def test_notes_add_up_and_are_found_until_they_are_erased(review, monkeypatch):
    monkeypatch.setattr("sentinel.review.cases.listing._WALK", 0)  # So the index is what answers.
    cases, id, _ = review.case_service, await add(review), await add(review)
    for note in ("A zebra.", "A zebra.", "An okapi."):
        await cases.label(id, Label(note=note), "analyst-1")
    written = Resolution(Decision.REPLACE, content="Ask the giraffe.")
    await cases.resolve(id, written, "analyst-2", label=Label(note="A lion."))
    assert [one.note for one in (await cases.case(id)).labels] == [
        "A zebra.\n\nAn okapi.",
        "A lion.",
    ]
    assert await found(review, "zebra okapi lion giraffe alert", route="triage") == [id]
    await cases.label(id, Label(note=""), "analyst-1")
    assert (await found(review, "zebra"), await found(review, "lion")) == ([], [id])


async def test_a_released_databases_cases_are_indexed_again(restore, open_review, sql):
    restore(FIRST)
    sql("UPDATE labels SET note = 'zebra'")
    for seq, data in sql("SELECT seq, data FROM case_bodies"):
        body = json.loads(data)
        body["request"]["messages"].append({"role": "user", "content": '{"log": "x\\nokapi"}'})
        sql("UPDATE case_bodies SET data = :data WHERE seq = :seq", data=json.dumps(body), seq=seq)
    review = await open_review(**KEEP_ALL)
    route = (await review.case_service.case(OPEN)).route
    assert await found(review, OPEN) == [OPEN]
    await eventually(lambda: set(sql("SELECT version FROM case_terms")) == {(search.VERSION,)})
    assert await found(review, "okapi", route=route) == [OPEN, RESOLVED]
    assert await found(review, "zebra") == [RESOLVED]
    assert (await review.case_service.previews([OPEN]))[OPEN].facts
