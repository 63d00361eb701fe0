import random
import time

import pytest

from sentinel.console.pages.views.overview import route_note, trend
from sentinel.domain.verdict import Action, Reason, Verdict
from sentinel.policy.route import Route
from sentinel.review.cases.overview import DailyCost, PeriodCounts
from tests.console.pages.support import open_console
from tests.console.support import ANALYSTS
from tests.review.support import APPROVE, REJECT, add, make_hold, make_record

PASSED = {"verdict": Verdict.CONSISTENT, "action": Action.PASS, "reason": None}


async def test_each_number_leads_to_exactly_its_cases(analyst, review, sql):
    chance, now = random.Random(3), time.time()
    for hours_ago in sorted((chance.choice([0, 0, 2, 30]) for _ in range(45)), reverse=True):
        action = chance.choice([Action.FLAG, Action.HOLD, Action.BLOCK])
        fields = tuple(chance.sample(["priority", "host", "other"], chance.randint(0, 2)))
        vetoed = ("verdict",) if chance.random() < 0.2 else ()
        id = await add(
            review,
            hold=make_hold() if action is Action.HOLD else None,
            created_at=(at := now - hours_ago * 3600),
            route=chance.choice(["triage", "reports"]),
            model=chance.choice(["small", "large & <new>"]),
            action=action,
            reason=Reason.VETO if vetoed else Reason.FIELD_SPLIT if fields else Reason.LOW_SCORE,
            split_fields=fields,
            vetoed_fields=vetoed,
        )
        sql("UPDATE cases SET created_at = :at WHERE id = :id", at=at, id=id)
        if chance.random() < 0.4:
            await review.case_service.resolve(id, chance.choice([APPROVE, REJECT]), "analyst-1")
    await add(review, spot_check=True, **PASSED)

    page = await analyst.get("/overview")
    places = "#held", "#reasons", "#fields", "#models", "#over-time table", "#tally div + div"
    links = {
        link["href"]: int(number)
        for link in page.all(", ".join(f"{place} a" for place in places))
        if (number := (link.b or link).text).isdigit()
    }
    assert len(links) > 20
    for href, number in links.items():
        assert len((await analyst.get(href)).all("#queue .what")) == number, href

    narrowed = await analyst.get(page.one("#models th a")["href"])
    assert len(narrowed.all("#models tbody tr")) == 1
    assert narrowed.text("#escalated small").split()[0] == page.text("#models td a")


async def test_a_rise_shows_on_the_model_that_has_it(analyst, review):
    for days_ago, model, escalated in [(1, "a", 10), (0, "a", 40), (1, "b", 10), (0, "b", 11)]:
        for n in range(100):
            at = {"created_at": time.time() - days_ago * 86_400, "model": model}
            review.keep(make_record(**at, **({} if n < escalated else PASSED)))
    page = await analyst.get("/overview")
    assert page.text("#escalated dd").startswith("25.5% ▲ Worse: was 10%")
    assert page.texts("#models .tag") == ["▲ Worse: was 10%", "Much the same: was 10%"]
    assert page.text("#escalated .worse") == "▲ Worse on triage / a"
    assert page.all("#over-time rect.low_score") and page.all("#verdicts rect.consistent")
    assert "Nothing earlier" in (await analyst.get("/overview?hours=168")).text("#escalated")
    assert "No requests" in (await analyst.get("/overview?hours=720&route=other")).text()


def test_chance_alone_is_seldom_called_a_trend():
    chance = random.Random(1)

    def period(share):
        escalated = sum(chance.random() < share for _ in range(300))
        return PeriodCounts(start=0, escalated=escalated, consistent=300 - escalated)

    assert sum(trend(period(0.2), period(0.2)) != "steady" for _ in range(300)) < 9
    assert {trend(period(0.1), period(0.35)) for _ in range(20)} == {"better"}


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({}, "would hold nothing here, because `on_inconsistent` is `flag`. With `hold`, about 40"),
        ({"mode": "enforce", "on_inconsistent": "block", "on_unscored": "pass"}, "is `block`"),
        ({"on_inconsistent": "hold", "on_unscored": "pass"}, "holds that `enforce` would make"),
        ({"sample_rate": 0.1}, "`sample_rate` checks 10%"),
    ],
)
def test_a_route_says_why_it_holds_what_it_does(settings, said):
    day = DailyCost(**dict.fromkeys(DailyCost.__struct_fields__, 40))
    assert said in route_note(Route(name="triage", **settings), day)


async def test_a_viewer_of_one_route_sees_only_that(review):
    for route in ("triage", "payroll"):
        await add(review, route=route, model=f"{route}-model")
    roles = {"analyst-1": {"role": "viewer", "routes": ["triage"]}}
    async with open_console(review, roles=roles) as console:
        await console.post("/sign-in", {"token": ANALYSTS["analyst-1"]})
        page = await console.get("/overview")
        assert "triage-model" in page.text() and "payroll" not in page.html
        assert (await console.get("/overview?route=payroll")).status == 403
