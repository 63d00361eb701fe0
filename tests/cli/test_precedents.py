"""`--precedents FILE`, for `sentinel score` and `sentinel calibrate`."""

import json

import pytest

from tests.support.precedents import KINDS, row
from tests.support.process import problems, run

FAST = {"SENTINEL_MODELS__PRESET": "fast"}
MALICIOUS = {"truth": {"verdict": "malicious"}}


def write(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def score(file, *flags):
    done = run("score", file, *flags, env=FAST)
    assert (done.returncode, problems(done)) == (0, [])
    return {line["id"]: line for line in map(json.loads, done.stdout.splitlines())}


def test_a_unanimous_answer_is_doubted_where_a_like_request_had_another_truth(tmp_path):
    bare = {"id": "ticket-1", "request": row("backup", 1)["request"]} | MALICIOUS
    known = write(tmp_path / "known.jsonl", [bare, row("login", 1, correct=True), row("macro", 1)])
    rows = write(tmp_path / "rows.jsonl", [row(kind, 2) for kind in KINDS])
    lines = score(rows, "--precedents", known)
    doubted, backed = lines["backup-2"], lines["login-2"]
    assert (doubted["verdict"], doubted["reason"]) == ("inconsistent", "precedent")
    assert doubted["score"] < 0.5 < doubted["base_score"]
    assert "ticket-1" in doubted["explanation"]
    assert (backed["verdict"], backed["signals"]["precedents"]) == ("consistent", 1.0)
    plain = score(rows)
    assert [lines[id] for id in ("macro-2", "miner-2")] == [plain["macro-2"], plain["miner-2"]]


def test_a_row_is_never_judged_by_its_own_label_or_its_groups(tmp_path):
    rows = [
        row("backup", 1, **MALICIOUS),
        row("macro", 1, group=7, **MALICIOUS),
        row("macro", 2, group="7", correct=False),
        row("login", 1, correct=False) | {"id": None},
        row("miner", 1, group="a", **MALICIOUS),
        row("miner", 2, group="b", correct=True),
    ]
    lines = score(file := write(tmp_path / "rows.jsonl", rows), "--precedents", file)
    heard = {id: line["reason"] for id, line in lines.items() if "precedents" in line["signals"]}
    assert heard == {"miner-1": None, "miner-2": "precedent"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([row("backup", 1)], "no row has a `correct` or a `truth`"),
        ([row("backup", 1, correct="maybe")], "line 1: `correct` is 'maybe'"),
        ([row("backup", 1, truth="malicious")], "line 1: `truth` should be an object"),
        ([{"request": row("backup", 1)["request"], "correct": True}], "line 1: `choices`"),
    ],
)
def test_an_unfit_file_is_refused_with_its_cause(tmp_path, rows, message):
    file = write(tmp_path / "rows.jsonl", rows)
    done = run("score", file, "--precedents", file, env=FAST)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_score_and_tune_say_that_they_go_without_a_routes_precedents(tmp_path):
    file = write(tmp_path / "rows.jsonl", [row("backup", 1, correct=False)])
    (config := tmp_path / "route.yaml").write_text("precedents: true")
    score(file, "--config", config, "--precedents", file)
    scored, tuned = (
        run(command, file, "--config", config, env=FAST, cwd=tmp_path)
        for command in ("score", "tune")
    )
    assert "the route's precedents are not used" in scored.stderr
    assert "The route has `precedents`" in tuned.stdout


def test_calibration_meets_with_precedents_a_goal_that_agreement_alone_cannot(tmp_path):
    rows = [row(kind, n, correct=kind != "backup") for kind in KINDS for n in range(40)]
    file, profile = write(tmp_path / "rows.jsonl", rows), tmp_path / "profile.json"

    def met(*flags):
        run("calibrate", file, "--target-risk", 0.1, "--output", profile, *flags, env=FAST)
        return json.loads(profile.read_text())["promise"]["met"]

    assert not met()
    assert met("--precedents", file)
    lines = score(file, "--precedents", file, "--profile", profile)
    assert [lines[one["id"]]["verdict"] == "consistent" for one in rows] == [
        one["correct"] for one in rows
    ]
