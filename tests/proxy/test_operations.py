"""What an operator's actions and a restart look like from outside the real process."""

import pytest

from sentinel.domain.profile import Baseline, FittedFor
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
        return route["stale"], route["drift"], route["stale_since"]

    settings = {"upstream": upstream.url, "samples": 3, "models": {"preset": "fast"}}
    sentinel = launch(settings=settings)
    low = Baseline(scores=(1000, *[0] * 20))
    activate(sentinel, fitted_for=FittedFor(models=("an-earlier-model",)), baseline=low)
    for _ in range(8):
        sentinel.record(sentinel.ask())
    stale, drift, since = before = status()
    assert stale == {"model": "scripted"} and "score_up" in drift and since
    sentinel.stop()
    sentinel = launch(settings=settings)
    assert status() == before
    assert 'name="since" value="20' in sentinel.admin.get("/calibration").text


def test_a_refused_calibration_names_no_flag_of_the_command_line(serve):
    sentinel = serve()
    page = sentinel.admin.post("/calibration/fit", data={"route": sentinel.route, "amount": "5"})
    assert page.status_code == 400 and "to calibrate on" in page.text
    assert "--" not in page.text
