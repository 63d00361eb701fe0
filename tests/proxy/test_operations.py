"""What an operator's actions and a restart look like from outside the real process."""

import ast
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

import sentinel as package
from sentinel.calibration.profiles import identified, write_profile
from sentinel.domain.profile import Baseline, FittedFor
from tests.calibration.support import profile
from tests.proxy.test_calibration import activate
from tests.proxy.test_holds import BENIGN, HOLDING, KEY, MALICIOUS, NO_WAIT
from tests.support.process import eventually

ENDINGS = {"switch": "An operator switched Sentinel off", "deletion": "Its case was deleted"}


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_client_is_told_why_its_hold_ended_early(serve, upstream, background, ending, streamed):
    upstream.answers(BENIGN, MALICIOUS)
    sentinel = serve(**HOLDING, samples=3)
    uncollected = sentinel.ask(user="comes back later", headers=NO_WAIT).json()["result"]
    waiting = background(sentinel.ask, stream=streamed)
    cases = eventually(lambda: (found := sentinel.open_cases())[1:] and found)
    if ending == "switch":
        for relay_only in (True, False):
            sentinel.admin.post("/api/v1/switch", json={"relay_only": relay_only})
        assert ENDINGS[ending] in sentinel.http.get(uncollected, headers=KEY).text
    else:
        for case in cases:
            sentinel.admin.delete(f"/api/v1/cases/{case['id']}")
    told = waiting.result(60).text
    assert ENDINGS[ending] in told and "in time" not in told


def test_a_hold_that_reaches_its_deadline_says_so(serve, upstream):
    upstream.answers(BENIGN, MALICIOUS)
    assert "No analyst decided in time" in serve(**HOLDING, hold={"timeout": 0.3}).ask().text


def test_a_profiles_warnings_outlast_a_restart(launch, upstream):
    def status():
        [route] = sentinel.admin.get("/api/v1/calibration").json()["routes"]
        return route["stale"].get("model"), route["drift"], route["stale_since"]

    settings = {"upstream": upstream.url, "samples": 3, "models": {"preset": "fast"}}
    sentinel = launch(settings=settings)
    low = Baseline(scores=(1000, *[0] * 20))
    activate(sentinel, fitted_for=FittedFor(models=("an-earlier-model",)), baseline=low)
    for _ in range(8):
        sentinel.record(sentinel.ask())
    stale, drift, since = before = status()
    assert stale == "scripted" and "score_up" in drift and since
    sentinel.stop()
    sentinel = launch(settings=settings)
    assert status() == before
    assert 'name="since" value="20' in sentinel.admin.get("/calibration").text


def test_a_refused_calibration_names_no_flag_of_the_command_line(serve):
    sentinel = serve()
    page = sentinel.admin.post("/calibration/fit", data={"route": sentinel.route, "amount": "5"})
    assert page.status_code == 400 and "to calibrate on" in page.text
    assert "--" not in page.text


def test_no_error_that_the_console_may_show_has_a_flag_in_its_text():
    root = Path(package.__file__).parent
    shared = [root / "offline/labels.py", root / "app/calibrating.py"]
    shared += [path for name in ("calibration", "review") for path in (root / name).rglob("*.py")]
    texts = [
        ast.unparse(argument)
        for path in shared
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call)
        for argument in node.exc.args
    ]
    assert len(texts) > 50
    assert [text for text in texts if re.search(r"\s--[a-z]", text)] == []


def test_the_overview_counts_what_sample_rate_leaves_out(serve, upstream):
    upstream.answers(BENIGN, MALICIOUS)
    sentinel = serve(sample_rate=0.25, samples=3, fields={"veto": {"verdict": "malicious"}})
    for n in range(60):
        sentinel.record(sentinel.ask(f"Alert {n}"))
    where = {"route": sentinel.route}
    total = sentinel.admin.get("/api/v1/overview", params=where).json()["total"]
    assert total["consistent"] + total["inconsistent"] + total["unscored"] == 60
    overhead = total["sample_tokens"] / (total["primary_tokens"] + total["unread_tokens"])
    assert overhead == pytest.approx(total["sample_calls"] / 60) and overhead > 0
    vetoes = sentinel.metric("sentinel_field_vetoes_total", field="verdict", **where)
    assert total["fields"]["verdict"] >= total["reasons"]["veto"] == vetoes > 0
    page = sentinel.admin.get("/overview", params=where).text
    assert "would hold nothing here" in page
    assert sentinel.admin.get(re.search(r'href="(/what-if\?[^"]+)', page)[1]).status_code == 200


def test_since_reaches_the_calibration(serve, upstream):
    upstream.answers(BENIGN, MALICIOUS)
    sentinel = serve(mode="enforce", samples=3)
    sentinel.resolve(sentinel.ask().headers["x-sentinel-case"], "reject")
    for since, finds_none in (("2020-01-01", False), (datetime.now(UTC).isoformat(), True)):
        goal = {"route": sentinel.route, "since": since}
        refusal = sentinel.admin.post("/api/v1/calibration/fit", json=goal).json()["error"]
        assert ("to calibrate on" in refusal["message"]) == finds_none, refusal


def test_a_profile_can_be_stored_for_another_route(serve):
    sentinel = serve()
    stored = write_profile(identified(profile(route="elsewhere")))
    added = sentinel.admin.post(f"/api/v1/profiles?route={sentinel.route}", content=stored)
    assert (added.status_code, added.json()["route"]) == (201, sentinel.route)
