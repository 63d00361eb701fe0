"""`sentinel demo` as a user runs it, with the smallest real model."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import psutil
import pytest

from sentinel.demo.processes import choose_ports
from sentinel.demo.prompts import PROMPTS
from tests.support.process import without_waits

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PATIENCE = 600


@pytest.fixture
def demo(tmp_path):
    started = []

    def start(*arguments, model=MODEL, entry=("-m", "sentinel"), **environment):
        port, admin_port = choose_ports((None, 0), (None, 0))
        ports = [f"--port={port}", f"--admin-port={admin_port}"]
        process = psutil.Popen(
            [sys.executable, *entry, "demo", f"--model={model}", *ports, *arguments],
            cwd=tmp_path,
            env=os.environ | {"COLUMNS": "200", "OMP_NUM_THREADS": "1"} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        if process.poll() is None:
            process.terminate()
        process.communicate()


def read_until(process, words):
    text = ""
    for line in process.stdout:
        text += line
        if words in line:
            return text
    pytest.fail(f"The demo ended without printing {words!r}:\n{text}")


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_it_scores_real_answers_and_stays_up_until_told_to_stop(demo):
    # A deployment's settings in the shell are not the demo's.
    process = demo(SENTINEL_SAMPLE_RATE="0")
    text = read_until(process, "Ctrl-C")

    rows = re.findall(r" ((?:in)?consistent) +[01]\.\d\d *$", text, re.MULTILINE)
    # Random samples may ramble past the token limit before they decide, and then do not vote.
    cut_off = text.count("Why: too_few_samples")
    assert cut_off <= 2, text
    assert len(rows) + cut_off >= len(PROMPTS) + 2, text
    assert "Paris" in text
    assert text.count("Why: ") - cut_off == rows.count("inconsistent") > 0
    corrected = re.search(r"to\s+benign:\s+case\s+(\w+)", text)[1]
    assert rows[-2:] == ["consistent", "inconsistent"]
    assert f"Held for an analyst. Why: precedent against this answer: {corrected}" in text

    console, token, logs = (
        re.search(rf"{k} +(\S+)", text)[1] for k in ("Console", "Token", "Logs")
    )
    console, _, in_link = console.partition("#token=")
    assert in_link == token
    listing = urllib.request.Request(
        f"{console}api/v1/cases?status=open", headers={"authorization": f"Bearer {token}"}
    )
    with urllib.request.urlopen(listing) as response:
        waiting = len(json.load(response)["cases"])
    assert waiting == rows.count("inconsistent")
    assert re.search(rf"^{waiting} cases? (is|are) waiting", text, re.MULTILINE)

    pasted = subprocess.check_output(re.search(r"curl .*", text)[0], shell=True, text=True)
    assert re.search(r"x-sentinel-verdict: (in)?consistent", pasted, re.IGNORECASE)

    children = process.children(recursive=True)
    process.terminate()
    assert process.wait(PATIENCE) == 0
    assert not any(map(is_alive, children))
    assert not Path(logs).exists()


def test_once_exits_after_the_table_and_keeps_a_chosen_folder(demo, tmp_path):
    # One prompt is enough here, and the test above has asked them all.
    shortened = "from sentinel.demo import prompts; prompts.PROMPTS = prompts.PROMPTS[:1]"
    shortened += "; prompts.FALSE_ALARMS = ()"
    entry = ("-c", f"{shortened}; from sentinel.cli import main; main()")
    process = demo("--once", "--data-dir=kept", entry=entry)
    text, _ = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, text
    assert "Paris" in text
    assert "curl" not in text
    assert "consistent" in (tmp_path / "kept/sentinel.log").read_text()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_child_outlives_a_demo_that_is_stopped_while_it_starts(demo, stop):
    process = demo("--data-dir=kept")
    wait_for(lambda: len(process.children(recursive=True)) >= 4)  # two supervisors, two servers
    children = process.children(recursive=True)
    process.send_signal(stop)
    text, _ = process.communicate(timeout=PATIENCE)
    wait_for(lambda: not any(map(is_alive, children)))
    assert "Traceback" not in text


def test_a_missing_model_folder_is_one_line(demo):
    process = demo(model="./nowhere")
    text, _ = process.communicate(timeout=PATIENCE)
    assert process.returncode != 0
    assert without_waits(text) == "sentinel: The model folder ./nowhere does not exist.\n"


def test_a_data_folder_that_cannot_be_made_is_one_line(demo, tmp_path):
    (tmp_path / "file").touch()
    process = demo("--data-dir=file/data")
    text, _ = process.communicate(timeout=PATIENCE)
    assert process.returncode != 0
    assert without_waits(text) == "sentinel: Cannot keep data in file/data: Not a directory.\n"
