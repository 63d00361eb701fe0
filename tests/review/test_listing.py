import asyncio
import random

import pytest

from sentinel.domain.answer import Answer, ToolCall
from sentinel.domain.case import Status
from sentinel.domain.verdict import Reason, Verdict
from sentinel.review.cases import listing
from sentinel.review.errors import Invalid
from sentinel.review.store import search
from sentinel.review.views import Filter
from tests.review.support import APPROVE, add, eventually, make_hold

WORDS = ["beacon", "phishing", "ransomware", "scanner"]


async def read_all(call, where, limit=7):
    items, cursor = [], None
    while True:
        page = await call(where, cursor=cursor, limit=limit)
        items += page.items
        if not (cursor := page.next):
            return items


async def test_holds_come_first_by_deadline_and_then_the_riskiest(review):
    ids = [
        await add(review, score=0.6),
        await add(review, score=None, verdict=Verdict.UNSCORED, reason=Reason.TIMEOUT),
        await add(review, score=0.1),
        await add(review, score=0.9, reason=Reason.FIELD_SPLIT),
        await add(review, score=0.9, reason=Reason.VETO),
        await add(review, score=0.0, hold=make_hold(600)),
        await add(review, score=0.9, hold=make_hold(300)),
    ]
    assert [row.case.id for row in await read_all(review.case_service.queue, Filter(), 2)] == ids[
        ::-1
    ]


async def test_every_list_agrees_with_a_plain_filter_of_all_cases(review, monkeypatch):
    # Small enough that a search crosses from the walk to the index, and over several buckets.
    monkeypatch.setattr(listing, "_WALK", 5)
    monkeypatch.setattr(search, "_BUCKET", 8)
    rng, case_service, made = random.Random(1), review.case_service, {}
    choices = {
        "route": ["a", "b"],
        "model": ["m", "n"],
        "reason": [Reason.LOW_SCORE, Reason.VETO],
        "group": [None, None, "g1", "g2"],
    }
    for _ in range(90):
        words = rng.sample(WORDS, 2)
        id = await add(
            review,
            " ".join(words),
            fingerprint=str(rng.randrange(12)),
            score=rng.choice([0.1, 0.2, 1 - 1e-9, 1.0]),
            hold=make_hold(rng.uniform(600, 900)) if rng.random() < 0.2 else None,
            **{name: rng.choice(values) for name, values in choices.items()},
        )
        made[id] = words
        if rng.random() < 0.4:
            victim = rng.choice((await case_service.cases(Filter(status=Status.OPEN))).items).id
            if rng.random() < 0.3:
                await case_service.delete(victim, "analyst-1")
                del made[victim]
            else:
                await case_service.resolve(victim, APPROVE, "analyst-1")
    cases = await asyncio.gather(*map(case_service.case, made))

    choices |= {"held": [True, False], "status": [Status.OPEN] * 3 + [Status.RESOLVED]}
    for _ in range(50):
        wanted = {n: rng.choice(v) for n, v in choices.items() if rng.random() < 0.35}
        wanted = {name: value for name, value in wanted.items() if value is not None}
        words = rng.sample(WORDS, rng.choice([0, 0, 1, 2]))
        where = Filter(**wanted, search=" ".join(words))
        expected = [
            case
            for case in cases
            if all(getattr(case, name) == value for name, value in wanted.items())
            and set(words) <= set(made[case.id])
        ]
        urgent = sorted(
            (case for case in expected if case.status is Status.OPEN),
            key=lambda case: (not case.held, case.deadline or -case.priority),
        )
        order = urgent if where.status is Status.OPEN and not words else expected[::-1]
        assert [c.id for c in await read_all(case_service.cases, where)] == [c.id for c in order], (
            where
        )
        if where.status is not Status.RESOLVED and not words and not where.group:
            storms = {}
            for case in urgent:
                storms.setdefault(case.storm, []).append(case.id)
            rows = [(row.case.id, row.size) for row in await read_all(case_service.queue, where, 3)]
            assert rows == [(ids[0], len(ids)) for ids in storms.values()], where

    still_open = [case for case in cases if case.status is Status.OPEN]
    for backlog in await case_service.backlog():
        mine = [case for case in still_open if case.route == backlog.route]
        assert (backlog.cases, backlog.holds) == (len(mine), sum(case.held for case in mine))
        assert backlog.oldest_at == min(case.created_at for case in mine)


async def test_search_finds_words_identifiers_and_other_scripts(review):
    call = Answer(tool_calls=(ToolCall("close_alert", '{"host": "10.0.0.5:443"}'),))
    text = "Straße to evil.example.com, CVE-2024-3094; 这个文件是恶意软件; नमस्ते दुनिया"
    messages = [
        {"role": "system", "content": "Runbook"},
        {"role": "user", "content": [{"type": "text", "text": text}]},
    ]
    id = await add(review, answers=(call,), request={"messages": messages}, group="INC-7")
    await add(review, "Block 10.0.0.6 and 10.0.5.0 at example.org; 软件恶意")

    async def found(words):
        return [case.id for case in (await review.case_service.cases(Filter(search=words))).items]

    for words in (
        *("STRASSE", "example.com", "evil", "cve-2024-3094", "10.0.0.5", "close_alert", "inc-7"),
        *("恶意软件", "文", "दुनिया", "runbook evil", id, '"evil" *'),
    ):
        assert await found(words) == [id], words
    for words in ("evi", "evil OR nothing", "%", "'", "10.0.0.50"):
        assert await found(words) == [], words
    with pytest.raises(Invalid, match="at most 32 words"):
        await found(" ".join(map(str, range(33))))


async def test_the_revision_and_the_stats_follow_another_replica(open_review):
    here, there = await open_review(), await open_review()
    before = here.case_service.revision
    await add(there, hold=make_hold())
    await eventually(lambda: here.case_service.revision > before and here.stats().open_holds == 1)
    assert here.stats().open_cases == {"triage": 1}
    assert here.stats().oldest_age["triage"] > 0
