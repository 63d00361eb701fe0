import time

import pytest

from sentinel.domain.answer import Usage
from sentinel.domain.verdict import Action, Reason, Verdict
from sentinel.review.errors import Invalid
from sentinel.review.views import Filter
from sentinel.telemetry.labels import MAX_FIELD_SERIES, MAX_MODELS
from tests.review.support import REJECT, add, make_record

UNSAMPLED = {"verdict": Verdict.UNSCORED, "reason": Reason.NOT_SAMPLED, "action": Action.PASS}


async def test_unsampled_traffic_counts_without_a_row_each(open_review, sql):
    review = await open_review()
    for model, tokens in (("small", 100), ("large", 1000)):
        usage = {"primary_usage": Usage(tokens, 0), "sample_usage": Usage(2 * tokens, 0)}
        review.keep(make_record(model=model, status=200, **usage))
    for _ in range(998):
        review.count(make_record(model="small", status=200, **UNSAMPLED))
    review.count(make_record(model="large", status=500, **UNSAMPLED))
    await review.close()  # What is only in memory is stored now.

    overview = await (await open_review()).case_service.overview()
    total, [day] = overview.total, overview.daily_cost
    assert (total.requests, total.checked, total.unchecked) == (1001, 2, {"not_sampled": 999})
    assert (total.sample_tokens, total.client_tokens) == (2200, 999 * 100 + 1000)
    assert day.sample_tokens / day.primary_tokens == pytest.approx(2200 / 100_900)
    assert sql("SELECT count(*) FROM records") == [(2,)]
    assert sql("SELECT count(*) FROM model_tallies")[0][0] < 30


async def test_counts_wait_out_a_database_that_refuses_them(review, sql):
    review.count(make_record(**UNSAMPLED))
    sql("ALTER TABLE model_tallies RENAME TO away")
    with pytest.raises(Exception, match="unavailable"):
        await review._records.flush_counts()
    sql("ALTER TABLE away RENAME TO model_tallies")
    await review._recover()
    assert (await review.case_service.overview()).total.requests == 1


async def test_a_days_cost_is_the_same_whatever_the_period(review):
    """Also for a route that was quiet for most of the day, and one that has stopped."""
    for route, hours_ago, count in [("triage", 2, 60), ("triage", 100, 9), ("stopped", 100, 9)]:
        for _ in range(count):
            review.keep(make_record(route=route, created_at=time.time() - hours_ago * 3600))
    for hours in (1, 24, 168, 720):
        days = {d.route: d.requests for d in (await review.case_service.overview(hours)).daily_cost}
        assert days.pop("triage") == pytest.approx(60, rel=0.05)
        assert days == ({"stopped": 0} if hours > 100 else {})


async def test_names_from_clients_are_bounded_and_redacted(open_review, sql, dump):
    review = await open_review(redact=["secret-[0-9]+"])
    review.keep(make_record(model="secret-1", split_fields=("hosts.secret-2",)))
    for n in range(1500):
        fields = tuple(f"field-{(n + 7 * k * (n // 100)) % 150}" for k in range(3))
        review.count(make_record(model=f"model-{n % 130}", status=200, split_fields=fields))
    overview = await review.case_service.overview()
    assert overview.total.requests == sum(one.total.requests for one in overview.models) == 1501
    assert len(overview.models) == MAX_MODELS + 1
    [(series,)] = sql("SELECT count(*) FROM model_tallies WHERE kind = 'fields'")
    assert series <= MAX_FIELD_SERIES + MAX_MODELS + 1
    assert "secret-" not in dump()


async def test_a_storm_is_not_settled_by_a_filter_that_it_cannot_apply(review):
    case = await review.case_service.case(await add(review))
    for where in (Filter(field="host"), Filter(since=1), Filter(escalated=False)):
        with pytest.raises(Invalid):
            await review.case_service.resolve_storm(case.storm, REJECT.decision, "a", where=where)


async def test_cases_are_found_by_time_field_and_action(review, sql):
    ids = []
    for n in range(9):
        fields = ("host", "priority")[: n % 3]
        ids.append(
            await add(review, split_fields=fields, action=[Action.FLAG, Action.BLOCK][n % 2])
        )
        sql("UPDATE cases SET created_at = :at WHERE id = :id", at=2e9 + n, id=ids[-1])
    await review.case_service.delete(ids[3], "analyst-1")

    async def found(**where):
        page = await review.case_service.cases(Filter(**where))
        return [ids.index(case.id) for case in page.items]

    assert await found(since=2e9 + 3, until=2e9 + 6) == [5, 4]
    assert await found(since=3e9) == await found(until=1) == await found(escalated=False) == []
    assert await found(field="host", action=Action.BLOCK, escalated=True) == [7, 5, 1]
    assert await found(sole_field="host", since=2e9 + 2) == [7, 4]
