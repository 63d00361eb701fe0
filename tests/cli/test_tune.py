"""`sentinel tune` on a file. On the store, it is tested with the what-if and the guide."""

import json
import re

import pytest
import yaml
from bs4 import BeautifulSoup

from sentinel.settings import load_settings
from sentinel.settings.amending import amended
from tests.support import alerts
from tests.support.process import run

FAST = {"SENTINEL_MODELS__PRESET": "fast"}


def tune(tmp_path, rows, *flags, **options):
    file = alerts.write(tmp_path / "answers.jsonl", rows)
    return run("tune", file, *flags, env=FAST, cwd=tmp_path, **options)


def report_rows(path):
    tables = BeautifulSoup(path.read_text(), "html.parser").select("table")
    head, *rows = ([cell.text for cell in row.select("th, td")] for row in tables[0].select("tr"))
    return {row[0]: dict(zip(head, row, strict=True)) for row in rows}


def escalated_by_score(file, config, *flags):
    """The shares of right and of wrong answers, and the wrong ones that pass."""
    done = run("score", file, "--config", config, "--keep-labels", *flags, env=FAST)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    right, wrong = (
        [line["verdict"] == "inconsistent" for line in lines if line["correct"] is correct]
        for correct in (True, False)
    )
    return sum(right) / len(right), sum(wrong) / len(wrong), f"{wrong.count(False)} of {len(wrong)}"


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("--route", "triage", "--target-misses", "30%"),
        ("--reviews-per-day", 150, "--requests-per-day", 1000),
    ],
)
def test_its_figures_are_those_that_score_gives_under_what_it_writes(tmp_path, flags):
    done = tune(tmp_path, alerts.generated(150), *flags)
    assert (done.returncode, done.stderr) == (0, "")
    route = flags[:2] if "--route" in flags else ()
    right, wrong, missed = escalated_by_score(
        tmp_path / "answers.jsonl", tmp_path / "tuned.yaml", *route
    )
    shown = report_rows(tmp_path / "tuned.html")["Recommended"]
    assert shown["Missed"] == missed
    assert re.search(rf"{missed} .* Recommended\n", done.stdout)
    for column, share in (("Right escalated", right), ("Wrong caught", wrong)):
        assert float(shown[column].partition("%")[0]) == pytest.approx(100 * share, abs=0.5)


def test_on_real_alerts_it_meets_its_mark_on_groups_that_it_never_saw(tmp_path):
    if (rows := alerts.real()) is None:
        pytest.skip("ALERTS names no file of real alerts")
    done = tune(tmp_path, rows)
    right, caught = map(int, re.search(r"fold, (\d+)%.* and (\d+)%", done.stdout).groups())
    assert right <= 20
    assert caught >= 45


def test_true_values_label_rows_as_correct_does(tmp_path):
    rows = alerts.generated(100)
    by_truth = [{key: row[key] for key in row if key != "correct"} for row in rows]
    first, second = (tune(tmp_path, one, "--output", "-") for one in (rows, by_truth))
    assert yaml.safe_load(first.stdout) == {"samples": 5, "fields": {"decide": ["classification"]}}
    assert (second.stdout, second.stderr) == (first.stdout, first.stderr)
    assert not list(tmp_path.glob("*.html"))


def test_without_labels_it_names_the_fields_and_changes_nothing(tmp_path):
    rows = [{key: row[key] for key in ("request", "choices")} for row in alerts.generated(30)]
    for row in rows:
        del row["choices"][3:]
        for one in row["choices"]:
            content = one["message"]["content"]
            one["message"]["content"] = content.replace("alert_id", "<b>\\u001b[2Jid")
    done = tune(tmp_path, rows)
    assert done.returncode == 0
    assert "labels are too few" in done.stdout
    assert re.search(r"Splits +Alone +Field\n +\d+ +\d+ +priority", done.stdout)
    assert "<b>?[2Jid" in done.stdout
    assert "<b>?" not in (tmp_path / "tuned.html").read_text()
    assert yaml.safe_load((tmp_path / "tuned.yaml").read_text()) == {"samples": 5}
    assert tune(tmp_path, rows, "--target-misses", "0.1").returncode == 1


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        ({"correct": "maybe"}, (), "line 2: `correct` is 'maybe'"),
        ({"truth": "TP"}, (), "line 2: `truth` should be an object"),
        ({"choices": []}, (), "line 2: `choices` should be a list"),
        ({}, ("--reviews-per-day", 5), "give --requests-per-day"),
        ({}, ("--reviews-per-day", 5, "--target-misses", "5%"), "not both"),
        ({}, ("--target-misses", "20"), "should be between 0 and 1"),
        ({}, ("--output", "answers.jsonl"), "is read by this command"),
        ({}, ("--since", "2026-01-01"), "--since is for the store"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, change, flags, message):
    first, second = alerts.generated(2)
    done = tune(tmp_path, [first, second | change], *flags)
    assert done.returncode == 2
    assert message in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["answers.jsonl"]


CONFIG = """
upstream: ${UPSTREAM}
threshold: 0.6
routes:
  - {name: triage, match: {header: {x-version: 1.10}}, fields: {veto: {answer: [no, "1.5", 010]}}}
  - {name: chat, samples: 7}
"""


@pytest.mark.parametrize("route", ["default", "triage", "chat"])
def test_the_written_settings_change_that_route_alone_and_copy_no_secret(
    tmp_path, monkeypatch, route
):
    monkeypatch.setenv("UPSTREAM", "http://127.0.0.1:1/secret")
    (before := tmp_path / "before.yaml").write_text(CONFIG)
    changes = {"samples": 3, "threshold": None, "fields": {"decide": ["no", "a,b"]}}
    (after := tmp_path / "after.yaml").write_text(amended(before, route, changes))
    assert "secret" not in after.read_text()
    old, new = (load_settings({}, path).all_routes for path in (before, after))
    for was, now in zip(old, new, strict=True):
        expected = was.model_dump()
        if was.name == route:
            expected |= changes | {"fields": type(was.fields)(**changes["fields"]).model_dump()}
        assert now.model_dump() == expected
