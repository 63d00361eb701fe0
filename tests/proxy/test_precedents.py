"""A label on one request casts doubt on the next that is like it."""

import json

import pytest

from tests.support.precedents import alert, row, verdict
from tests.support.process import eventually, run

ON = {"mode": "enforce", "samples": 3, "precedents": True}
HOLDS = {"on_inconsistent": "hold", "on_unscored": "pass"}


def ask(sentinel, upstream, kind, number, *said, **headers):
    """The reply's Sentinel headers. Unless told otherwise, every answer is `benign`."""
    upstream.answers(*(verdict(value, number) for value in said or ["benign"]))
    reply = sentinel.ask(headers=headers | {"x-sentinel-wait": "0"}, **alert(kind, number))
    return {k.removeprefix("x-sentinel-"): v for k, v in reply.headers.items() if "sentinel" in k}


def report(sentinel, **outcome):
    reply = sentinel.admin.post("/api/v1/outcomes", json={"outcomes": [outcome]})
    assert reply.json()["labelled"] == 1


def test_a_corrected_spot_check_holds_the_next_like_request_until_it_is_erased(serve, upstream):
    sentinel = serve(**ON, **HOLDS, spot_check_rate=1)
    first = ask(sentinel, upstream, "backup", 1)
    assert first["verdict"] == "consistent"
    eventually(sentinel.open_cases)
    sentinel.resolve(first["id"], "replace", content=verdict("malicious", 1))
    eventually(lambda: sentinel.metric("sentinel_precedents", route=sentinel.route))

    held = ask(sentinel, upstream, "backup", 2)
    assert (held["action"], held["reason"]) == ("hold", "precedent")
    assert first["id"] in sentinel.case(held["case"])["explanation"]
    assert ask(sentinel, upstream, "backup", 3, "malicious")["verdict"] == "consistent"
    assert ask(sentinel, upstream, "macro", 2)["verdict"] == "consistent"
    counted = [
        sentinel.metric("sentinel_precedent_lookups_total", route=sentinel.route, result=result)
        for result in ("found", "none", "missed")
    ]
    assert counted == [2, 2, 0]

    sentinel.admin.delete(f"/api/v1/cases/{first['id']}").raise_for_status()
    eventually(lambda: not sentinel.metric("sentinel_precedents", route=sentinel.route))
    assert ask(sentinel, upstream, "backup", 2)["action"] == "hold"  # its retry joins the hold
    assert ask(sentinel, upstream, "backup", 4)["verdict"] == "consistent"


def test_an_outcome_is_a_precedent_of_its_own_route_alone(serve, upstream):
    other = {"name": "other-with-precedents", "match": {"header": {"x-app": "other"}}} | ON
    sentinel = serve(**ON | {"mode": "observe"}, routes=[other])
    id = ask(sentinel, upstream, "login", 1, **{"x-sentinel-group": "precedent-7"})["id"]
    sentinel.records()
    report(sentinel, group="precedent-7", truth={"verdict": "malicious"})
    eventually(lambda: sentinel.metric("sentinel_precedents", route=sentinel.route))

    ask(sentinel, upstream, "login", 2)
    [case] = eventually(sentinel.open_cases)
    assert case["reason"] == "precedent"
    assert ask(sentinel, upstream, "login", 2, **{"x-app": "other"})["verdict"] == "consistent"

    def scored(**line):
        line = row("login", 3) | {"route": sentinel.route} | line
        return sentinel.admin.post("/api/v1/score", json=line).raise_for_status().json()

    assert scored()["reason"] == scored(record=True)["reason"] == "precedent"
    assert "precedents" not in scored(id=id)["signals"]


def test_a_bad_label_cannot_have_a_veto_value_rerouted_away(serve, upstream, other_upstream):
    other_upstream.answers(verdict("benign", 2))
    rerouting = {"on_inconsistent": "reroute", "reroute": {"upstream": other_upstream.url}}
    sentinel = serve(
        **ON, **rerouting, on_unscored="pass", fields={"veto": {"verdict": "malicious"}}
    )
    id = ask(sentinel, upstream, "miner", 1, "malicious")["id"]
    sentinel.records()
    report(sentinel, id=id, correct=False)
    eventually(lambda: sentinel.metric("sentinel_precedents", route=sentinel.route))

    doubted = ask(sentinel, upstream, "miner", 2, "malicious")
    assert (doubted["reason"], doubted["action"], other_upstream.calls) == (
        "precedent",
        "block",
        [],
    )


def test_a_routes_file_is_watched_and_a_bad_one_leaves_the_old(serve, upstream, tmp_path):
    file = tmp_path / "known.jsonl"

    def write(text, event):
        before = len(sentinel.logs(event))
        file.write_text(text)
        return eventually(lambda: sentinel.logs(event)[before:])[0]

    elsewhere = row("macro", 1, correct=False, route="elsewhere")
    file.write_text("\n".join(map(json.dumps, [row("miner", 1, correct=False), elsewhere])))
    sentinel = serve(**ON | {"precedents": str(file)})
    doubted = ask(sentinel, upstream, "miner", 2)
    assert "file:miner-1" in sentinel.case(doubted["case"])["explanation"]
    assert ask(sentinel, upstream, "macro", 2)["verdict"] == "consistent"

    rejected = write(json.dumps(row("miner", 1, correct="maybe")), "settings_rejected")
    assert "line 1: `correct` is 'maybe'" in rejected["cause"]
    assert ask(sentinel, upstream, "miner", 3)["reason"] == "precedent"
    write(json.dumps(row("miner", 1, correct=True)), "settings_reloaded")
    assert ask(sentinel, upstream, "miner", 4)["verdict"] == "consistent"


@pytest.mark.parametrize(
    ("value", "message"), [("ture", "ture"), (" ", "should be true, false or the name of a file")]
)
def test_a_setting_that_names_no_file_stops_the_start(upstream, tmp_path, value, message):
    flags = ("--upstream", upstream.url, "--data-dir", tmp_path, "--precedents", value)
    done = run("serve", *flags, env={"SENTINEL_MODELS__PRESET": "fast"})
    assert done.returncode == 2
    assert "precedents: " in done.stderr and message in done.stderr
