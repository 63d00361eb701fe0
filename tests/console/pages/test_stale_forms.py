"""A form or call that names the state it expects does nothing once that state has gone."""

import asyncio

import pytest

from sentinel.calibration.profiles import identified
from sentinel.console.calibration import Calibration
from sentinel.domain.profile import Promise
from sentinel.engine.calibrator import Calibrator
from sentinel.models import ModelOptions
from sentinel.policy.route import Route
from tests.calibration import support
from tests.console.pages.support import open_console
from tests.console.pages.test_browser import signed_in
from tests.console.support import ADMIN, bearer
from tests.review.support import add, make_hold

ROLL_BACK = "form[action$=rollback] button"
MISSED = Promise(risk_bound=0.2, confidence=0.95, coverage=0.5, met=False, target_risk=0.05)


def profile(**fields):
    return identified(support.profile(**fields))


@pytest.fixture
def fits():
    """What each calibration was asked for."""
    return []


@pytest.fixture
async def admin(review, fits):
    async def fit(route, risk, reviews, since):
        fits.append(since)
        return profile(promise=MISSED if risk < 0.1 else None)

    calibrator = Calibrator(review, ModelOptions())
    calibrator.routes = lambda: [Route(name="default")]
    async with open_console(review, "analyst-1", calibration=Calibration(calibrator, fit)) as one:
        yield one


async def stack(review, count):
    made = [profile(labels=n) for n in range(count)]
    for one in made:
        await review.profile_store.activate(one, "analyst-2")
    return [one.id for one in made]


def active(review):
    return {route: one.id for route, one in review.profile_store.active.items()}.get("default")


async def call(console, path, body):
    return await console.client.post(f"/api/v1{path}", json=body, headers=bearer(ADMIN))


async def test_a_double_click_on_roll_back_removes_one_profile(admin, review):
    ids, page = await stack(review, 3), await admin.get("/calibration")
    pages = await asyncio.gather(*(admin.press(page, ROLL_BACK) for _ in range(2)))
    done, refused = sorted(pages, key=lambda one: one.status)
    assert (done.status, refused.status, active(review)) == (200, 409, ids[1])
    assert f"now runs on the profile {ids[1]}; analyst-1 rolled back {ids[2]}" in refused.text()
    assert refused.one("#problem .primary")["href"] == "/calibration"


async def test_the_second_half_of_a_double_click_does_nothing_on_the_next_page(admin, review):
    ids = await stack(review, 3)
    async with signed_in(admin.url) as page:
        for path, button in (("/calibration", ROLL_BACK), ("/switch", "[name=relay_only]")):
            await page.goto(admin.url + path)
            for choice in await page.locator("[value=default][name=holds]").all():
                await choice.check()
            async with page.expect_navigation():
                await page.click(button)
            await page.evaluate("addEventListener('submit', () => (window.sent = true))")
            await page.hover(button)
            await page.mouse.down(click_count=2)
            await page.mouse.up(click_count=2)
            assert not await page.evaluate("window.sent")
    assert (active(review), review.relay_only) == (ids[1], True)


async def test_a_stale_activate_does_not_undo_what_somebody_else_did(admin, review):
    await review.profile_store.save(profile(labels=9))
    page = await admin.get("/calibration")
    [theirs] = await stack(review, 1)
    assert (await admin.press(page, "form[action$=activate] button")).status == 409
    assert active(review) == theirs
    await admin.press(await admin.get("/calibration"), "form[action$=activate] button")
    assert active(review) == profile(labels=9).id


@pytest.mark.parametrize("thrown", [[True], [True, False], [True, False, True]])
async def test_a_stale_form_for_the_off_switch_is_refused(admin, review, thrown):
    """Even where the switch is back in the same position: that is another incident."""
    cases = review.case_service
    for relay_only in thrown[:-2]:
        await cases.set_switch(relay_only, "analyst-2")
    page = await admin.get("/switch")
    for relay_only in thrown[-2:]:
        await cases.set_switch(relay_only, "analyst-2")
    before = cases.switch, (await cases.log()).items
    page = await admin.press(page, "[name=relay_only]", holds="approve")
    assert page.status == 409 and "analyst-2 switched Sentinel" in page.text()
    assert (cases.switch, (await cases.log()).items) == before


async def test_take_over_takes_a_case_only_from_the_analyst_that_it_named(admin, review):
    cases, id = review.case_service, await add(review)
    await cases.claim(id, "analyst-2")
    page = await admin.get(f"/cases/{id}")
    await cases.claim(id, "analyst-3", force=True)
    page = await admin.press(page, "[name=force]")
    assert (page.status, (await cases.case(id)).claim.analyst) == (409, "analyst-3")
    await admin.press(page, "[name=force]")
    assert (await cases.case(id)).claim.analyst == "analyst-1"


async def test_a_group_that_is_settled_already_gets_no_tick(admin, review):
    for _ in range(2):
        await add(review, group="alert-1")
    page, button = await admin.get("/?group=alert-1"), ".settle-all [value=approve]"
    assert "Approved 2 cases" in (await admin.press(page, button)).text(".notice")
    assert "Nothing was done" in (await admin.press(page, button)).text(".notice.warning")


async def test_the_api_takes_the_expected_state(admin, review):
    ids = await stack(review, 2)
    for path, body in [
        ("/calibration/rollback", {"expected": ids[0]}),
        ("/calibration/rollback", {"expected": None}),
        (f"/profiles/{ids[0]}/activate", {"expected": None}),
        ("/switch", {"relay_only": True, "expected": 1.5}),
    ]:
        reply = await call(admin, path, body)
        assert (reply.status, (await reply.json())["error"]["code"]) == (409, "changed")
    assert (active(review), review.relay_only) == (ids[1], False)
    assert (await call(admin, "/calibration/rollback", {"expected": ids[1]})).status == 200
    assert (await call(admin, f"/profiles/{ids[1]}/activate", {"expected": ids[0]})).status == 200
    off = await (await call(admin, "/switch", {"relay_only": True, "expected": None})).json()
    await call(admin, "/switch", {"relay_only": False, "expected": off["at"]})
    assert (off["relay_only"], review.relay_only) == (True, False)


async def test_forms_and_calls_that_name_no_state_work_as_released(admin, review):
    ids = await stack(review, 3)
    await admin.post("/calibration/rollback", {"route": "default"}, bearer(ADMIN))
    await call(admin, "/calibration/rollback", {})
    assert active(review) == ids[0]
    await admin.post(f"/profiles/{ids[1]}/activate", {}, bearer(ADMIN))
    assert active(review) == ids[1]
    await call(admin, f"/profiles/{ids[2]}/activate", {"route": "default"})
    await admin.post("/switch", {"relay_only": "true", "holds": "default"}, bearer(ADMIN))
    assert (active(review), review.relay_only) == (ids[2], True)


async def test_taking_the_default_is_logged_for_each_hold(admin, review):
    ids = {await add(review, hold=make_hold()) for _ in range(2)}
    await admin.press(await admin.get("/switch"), "[name=relay_only]", holds="default")
    entries = [one for one in (await review.case_service.log()).items if one.act == "default"]
    assert {(one.case_id, one.analyst) for one in entries} == {(id, "analyst-1") for id in ids}
    shown = (await admin.get("/decisions")).texts("#log .tag")
    assert shown.count("Took the default by the off switch") == 2
    assert (await admin.get(f"/cases/{ids.pop()}")).text("#history").count("off switch") == 1


async def test_a_goal_that_was_missed_never_gets_a_tick(admin):
    page, button = await admin.get("/calibration"), "form[action$=fit] button"
    assert not (await admin.press(page, button, amount="20")).all(".notice.warning")
    page = await admin.press(page, button, amount="5")
    assert "The target of 5% is not met" in page.text(".notice.warning")
    page = await admin.press(page, "tr:has(.tag.warn) button")
    assert "is not met" in page.text(".notice.warning") and not page.all("tr .tag.good")


async def test_calibrate_takes_a_since(admin, fits):
    page, button = await admin.get("/calibration"), "form[action$=fit] button"
    for since in ("", "2026-01-31T14:00"):
        await admin.press(page, button, amount="20", since=since)
    await call(admin, "/calibration/fit", {"since": "2026-01-31T15:00+01:00"})
    assert fits == [None, 1769868000, 1769868000]
    for since, why in (("last week", "should be like"), ("2999-01-01", "in the future")):
        refused = await admin.press(page, button, amount="20", since=since)
        assert refused.status == 400 and why in refused.text()
