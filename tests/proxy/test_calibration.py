"""Calibration through the real process, from the first spot check to a rollback."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

from sentinel.calibration.profiles import write_profile
from sentinel.calibration.report import POLICY
from sentinel.domain.profile import Baseline, FittedFor
from tests.calibration.support import profile
from tests.support.process import eventually, run
from tests.support.upstream import reply


def activate(sentinel, **fields):
    content = write_profile(profile(route=sentinel.route, **fields))
    id = sentinel.admin.post("/api/v1/profiles", content=content).raise_for_status().json()["id"]
    sentinel.admin.post(f"/api/v1/profiles/{id}/activate").raise_for_status()
    return id


def test_no_request_is_spot_checked_unless_the_route_asks(serve):
    sentinel = serve(mode="enforce")
    record = sentinel.admin.get(f"/api/v1/records/{sentinel.ask().headers['x-sentinel-id']}").json()
    assert (record["verdict"], record["spot_check"], record["profile"]) == (
        "consistent",
        False,
        None,
    )
    assert sentinel.open_cases() == []
    assert "spot_check_rate: 0.05" in sentinel.admin.get("/calibration").text


def test_from_spot_checks_to_an_active_profile_and_back(serve, upstream, tmp_path):
    sentinel, turn = serve(mode="enforce", samples=3, spot_check_rate=1.0), count()
    route = sentinel.route
    upstream.script = lambda seen: reply(
        seen, "Paris" if seen.json["user"] == "easy" else f"Gate {next(turn)}"
    )
    with ThreadPoolExecutor(8) as pool:
        replies = list(
            pool.map(lambda kind: sentinel.ask(user=kind), ["easy"] * 45 + ["hard"] * 15)
        )
    assert [("x-sentinel-case" in one.headers) for one in replies] == [False] * 45 + [True] * 15
    eventually(lambda: len(sentinel.open_cases()) == 60)
    goal = {"route": route, "target_risk": 0.3}
    refused = sentinel.admin.post("/api/v1/calibration/fit", json=goal)
    assert (refused.status_code, "too few labels" in refused.text) == (400, True)

    cases = sentinel.open_cases()
    page = sentinel.admin.get(f"/cases/{cases[-1]['id']}").text
    assert "Spot check" in page
    assert "Signals" not in page
    for case in cases:
        sentinel.resolve(case["id"], "approve" if case["score"] is None else "reject")
    eventually(lambda: sentinel.metric("sentinel_reviewed_cases", route=route) == 60)
    assert 0.05 < sentinel.metric("sentinel_miss_rate", route=route, bound="upper") < 0.12
    assert sentinel.metric("sentinel_escalation_precision", route=route, bound="estimate") == 1

    where = ["--route", route, "--data-dir", sentinel.data_dir, "--config", sentinel.config]
    done = run("calibrate", "--target-risk", "0.2", "--activate", *where, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    fitted = json.loads((tmp_path / "profile.json").read_text())
    assert fitted["fitted_for"]["models"] == ["scripted"]
    eventually(lambda: sentinel.metric("sentinel_profile_info", profile=fitted["id"]))
    headers = sentinel.ask(user="easy").headers
    assert (headers["x-sentinel-verdict"], headers["x-sentinel-profile"]) == (
        "consistent",
        fitted["id"],
    )
    record = sentinel.admin.get(f"/api/v1/records/{headers['x-sentinel-id']}").json()
    assert record["profile"] == fitted["id"]
    assert 0 < record["risk"] < 0.1
    assert sentinel.metric("sentinel_profile_risk_bound", route=route) == 0.2
    assert sentinel.metric("sentinel_profile_stale", route=route) == 0

    report = sentinel.admin.get(f"/profiles/{fitted['id']}")
    assert report.headers["content-security-policy"].startswith(POLICY)
    assert "At most 20% of passed answers" in report.text
    form = {"route": route, "goal": "risk", "amount": "30"}
    assert sentinel.admin.post("/calibration/fit", data=form).status_code == 303
    listed = sentinel.admin.get("/api/v1/profiles", params={"route": route}).json()["profiles"]
    assert [(p["promise"]["risk_bound"], p["active"]) for p in listed] == [
        (0.3, False),
        (0.2, True),
    ]

    assert "back on its settings" in run("profiles", "rollback", *where).stdout
    eventually(lambda: not sentinel.metric("sentinel_profile_info", route=route))
    assert "x-sentinel-profile" not in sentinel.ask(user="easy").headers


def test_a_profile_overrules_the_routes_threshold_and_min_agreement(serve, upstream):
    sentinel = serve(mode="enforce", threshold=0.9)
    upstream.answers('{"ok": true}', '{"ok": true}', '{"ok": false}')
    assert sentinel.ask().headers["x-sentinel-reason"] == "field_split"
    activate(sentinel, threshold=0.0, min_agreement=0.6)
    assert sentinel.ask().headers["x-sentinel-verdict"] == "consistent"


def test_a_stale_profile_is_marked_and_stays_active(serve):
    sentinel = serve(mode="enforce", profile_max_age_days=36_500)
    id = activate(sentinel, fitted_for=FittedFor(models=("scripted",), prompts=("version:1",)))

    def causes(version):
        headers = sentinel.ask(headers={"x-sentinel-prompt-version": version}).headers
        assert headers["x-sentinel-profile"] == id
        routes = sentinel.admin.get("/api/v1/calibration").json()["routes"]
        return next(one["stale"] for one in routes if one["route"] == sentinel.route)

    assert causes("1") == {}
    assert causes("2") == {"prompt": "version:2"}
    assert sentinel.metric("sentinel_profile_stale", route=sentinel.route, cause="prompt") == 1
    assert "the prompt is now version:2" in sentinel.admin.get("/calibration").text


def test_a_fall_in_scores_raises_the_drift_metric(serve, upstream):
    sentinel = serve(mode="enforce", samples=3, max_cases_per_hour=0)
    activate(sentinel, baseline=Baseline(scores=(5, 5, 5, 5, 5000)))
    sentinel.ask()
    assert sentinel.metric("sentinel_drift", route=sentinel.route) == 0
    upstream.answers("Lyon", "Nice", "Lille")
    for _ in range(6):
        sentinel.ask()
    for name in ("sentinel_drift", "sentinel_drift_alarms_total"):
        assert sentinel.metric(name, route=sentinel.route, test="score_down") == 1


def test_a_bad_profile_or_call_leaves_the_active_one(serve):
    sentinel = serve(mode="enforce")
    id, post = activate(sentinel), sentinel.admin.post
    elsewhere = write_profile(profile(route="no such route"))
    assert post("/api/v1/profiles", content=b"{}").status_code == 400
    assert post("/api/v1/profiles", content=elsewhere).status_code == 404
    assert post("/api/v1/profiles/0123/activate").status_code == 404
    assert post("/api/v1/calibration/fit", json={"target_risk": 5}).status_code == 400
    assert (
        post("/calibration/fit", data={"route": sentinel.route, "amount": "x"}).status_code == 400
    )
    for path in ("/api/v1/calibration/rollback", "/calibration/rollback"):
        assert post(path, headers={"authorization": "Bearer wrong"}).status_code == 401
    assert sentinel.ask().headers["x-sentinel-profile"] == id


def test_the_serving_process_loads_neither_scipy_nor_scikit_learn():
    code = "import sys, sentinel.app.service; sys.exit(bool({'scipy', 'sklearn'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
