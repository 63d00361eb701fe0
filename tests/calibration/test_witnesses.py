"""Calibration takes the witnesses' signals, from recorded answers to a profile that judges."""

import json
import random

import pytest

from sentinel.calibration.calibrate import fit_profile
from sentinel.calibration.options import CalibrationOptions
from tests.calibration.support import examples
from tests.support.dialects import BENIGN, MALICIOUS
from tests.support.process import body, run
from tests.support.upstream import choice


def test_a_witness_is_weighed_by_what_it_tells_though_some_requests_lack_it():
    def signals(score, correct, random):
        found = {"second_model": float(correct != (random.random() < 0.1))}
        found["reworded"] = random.random()
        return found if random.random() < 0.7 else {}

    profile, _ = fit_profile(examples(600, signals=signals), CalibrationOptions(target_risk=0.2))
    assert profile.weights["second_model"] > 0.2
    assert profile.weights.get("reworded", 0) < 0.1


@pytest.mark.parametrize("source", ["second_model", "reworded"])
def test_a_profile_learns_that_one_dissent_matters_when_it_is_a_witnesss(tmp_path, source):
    """Four answers of five agree in every row, so the vote alone passes them all."""

    def line(number, correct):
        own, witness = (MALICIOUS, BENIGN) if correct else (BENIGN, MALICIOUS)
        choices = [*map(choice, [BENIGN] * 3 + [own]), choice(witness) | {"source": source}]
        return json.dumps({"id": number, "request": body(), "choices": choices, "correct": correct})

    chance = random.Random(0)
    truth = [chance.random() < 0.7 for _ in range(150)]
    (file := tmp_path / "rows.jsonl").write_text("\n".join(map(line, range(150), truth)))
    profile, fast = tmp_path / "profile.json", {"SENTINEL_MODELS__PRESET": "fast"}
    done = run("calibrate", file, "--target-risk", 0.2, "--output", profile, env=fast)
    assert done.returncode == 0, done.stderr
    assert json.loads(profile.read_text())["weights"][source] > 0.2
    scored = run("score", file, "--profile", profile, env=fast).stdout.splitlines()
    assert [json.loads(text)["verdict"] == "consistent" for text in scored] == truth
