import json
import queue
import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest

from sentinel import startup
from sentinel.startup import waiting_for
from tests.support.process import COMMAND, environment

PATIENCE = 120


@pytest.fixture
def said(monkeypatch):
    lines = queue.SimpleQueue()
    monkeypatch.setattr(startup, "_report", lines.put)
    monkeypatch.setattr(startup, "_quiet_until", None)
    return lines


def test_a_step_that_ends_within_the_quiet_time_says_nothing_and_leaves_no_thread(said):
    startup.begin(quiet_seconds=3600)
    before = set(threading.enumerate())
    with waiting_for("nothing"), pytest.raises(queue.Empty):
        said.get(timeout=0.3)
    assert set(threading.enumerate()) <= before


def test_steps_share_the_quiet_time_once_a_start_has_begun(said, monkeypatch):
    monkeypatch.setattr(startup, "QUIET_SECONDS", 3600)
    startup.begin(quiet_seconds=0)
    for step in ("one", "another"):
        with waiting_for(step):
            assert said.get(timeout=PATIENCE) == step


def test_a_library_call_counts_from_its_own_step(said, monkeypatch):
    monkeypatch.setattr(startup, "QUIET_SECONDS", 0)
    with waiting_for("the models"):
        assert said.get(timeout=PATIENCE) == "the models"


def wait_for_line(folder, arguments, words):
    """Stops the command, which is stuck, once it has written the line."""
    with subprocess.Popen(
        [*COMMAND, *arguments],
        cwd=folder,
        env=environment(),
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        watchdog = threading.Timer(PATIENCE, process.kill)
        watchdog.start()
        try:
            return next((line for line in process.stderr if words in line), "")
        finally:
            watchdog.cancel()
            process.kill()


def test_serve_logs_that_it_waits_for_a_locked_database(tmp_path):
    flags = ["--upstream=http://127.0.0.1:1", "--port=0", "--admin-port=0", "--data-dir=."]
    with closing(sqlite3.connect(tmp_path / "sentinel.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        line = json.loads(wait_for_line(tmp_path, ["serve", *flags], "waiting"))
    assert (line["event"], line["waiting_for"]) == ("starting", "the database")


def test_another_command_says_it_in_a_plain_line(tmp_path):
    flags = ["--upstream=http://127.0.0.1:1", "--model=m", "--data=-", "--dry-run"]
    line = wait_for_line(tmp_path, ["audit", "variance", *flags], "the cases")
    assert line == "sentinel: waiting for the cases to be read\n"
