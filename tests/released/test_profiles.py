"""A release's profiles stay in force, and are stale only if the scorer's version has risen."""

import json

import pytest

from sentinel.scoring import VERSION
from tests.released.profiles import judge, score
from tests.released.support import differences, serving, unpack


@pytest.fixture
def stored(release, tmp_path):
    unpack(release / "profiles.tar.xz", tmp_path)
    return lambda name: json.loads((tmp_path / f"{name}.json").read_text())


def same_scorer(profile):
    [scorer] = profile["fitted_for"]["scorers"]
    return int(scorer.rpartition(":")[0] or 1) == VERSION


def staleness(sentinel):
    routes = sentinel.admin.get("/api/v1/calibration").json()["routes"]
    return {one["route"]: set(one["stale"]) for one in routes if one["profile"]}


def test_the_proxy_applies_the_stored_profiles(stored, upstream, tmp_path):
    probes = stored("expected")["probes"]
    stale = set() if same_scorer(stored("file")) else {"scorer"}
    with serving(tmp_path, stored("settings") | {"upstream": upstream.url}) as sentinel:
        for route, probe in probes.items():
            profile = stored(route)
            kept = sentinel.admin.get(f"/api/v1/profiles/{profile['id']}").json()
            assert differences(kept, profile, 0, route) == []
            added = sentinel.admin.post("/api/v1/profiles", json=profile).json()
            assert added["id"] == profile["id"]
            assert profile["id"] in sentinel.admin.get(f"/profiles/{profile['id']}").text

            judged = judge(sentinel, upstream, route, probe["path"], probe["request"])
            assert {one["profile"] for one in judged} == {profile["id"]}
            assert stale or judged == probe["judged"]
        assert staleness(sentinel) == dict.fromkeys(probes, stale)

        # The check above could fail: each route's profile knows a prompt that is not its own.
        for route in probes:
            other = probes["messages" if route != "messages" else "responses"]
            judge(sentinel, upstream, route, other["path"], other["request"])
        assert all("prompt" in causes for causes in staleness(sentinel).values())


@pytest.mark.parametrize("route", ["file", "fields"])
def test_score_applies_a_profiles_file(stored, tmp_path, route):
    lines, warnings = score(tmp_path, route)
    assert {line["profile"] for line in lines} == {stored(route)["id"]}
    assert ("stale" not in warnings) == same_scorer(stored(route)), warnings
    if same_scorer(stored(route)):
        assert differences(lines, stored("expected")["scored"][route], 3e-6) == []
