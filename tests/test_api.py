"""The Python API, with the real models and the SDKs' own objects."""

import asyncio
import json
import pickle
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import openai
import pytest
from openai.types.chat import ChatCompletion

import sentinel
from sentinel.calibration.profiles import write_profile
from sentinel.domain.profile import FittedFor
from sentinel.models import in_process
from tests.calibration.support import profile
from tests.support.dialects import BENIGN, MALICIOUS
from tests.support.process import QUESTION, body, environment, run
from tests.support.upstream import choice, completion

SPLIT = [BENIGN, MALICIOUS, MALICIOUS]
PROSE = ["<think>Hm.</think>It is Paris. It is large.", "Paris.", "The capital is Lyon.", "Paris"]


def recorded(id, answers, logprob=None):
    return {"id": id, "request": body(), "choices": [choice(a, 0, logprob) for a in answers]}


@pytest.mark.parametrize("calibrated", [False, True])
def test_the_results_are_the_commands_lines(tmp_path, calibrated):
    rows = [recorded(1, PROSE, -0.3), recorded("b", SPLIT), recorded(None, ["I can't help."])]
    (tmp_path / "rows").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "profile").write_bytes(write_profile(profile()))
    (tmp_path / "config").write_text("routes: [{name: lax, min_agreement: 0.2}]")
    options = {"config": tmp_path / "config", "route": "lax"}
    if calibrated:
        options = {"profile": tmp_path / "profile", "threshold": 0.1, "samples": 3}
    printed = run("score", tmp_path / "rows", *(f"--{k}={v}" for k, v in options.items())).stdout
    lines = [json.loads(line) for line in printed.splitlines()]
    results = list(sentinel.score_many(rows, **options))
    # By their reprs, since an enum equals its string.
    assert repr([result.to_dict() for result in results]) == repr(lines)
    assert [getattr(results[0], key) for key in lines[0]] == list(lines[0].values())
    assert (results[0].risk is not None) == calibrated
    assert pickle.loads(pickle.dumps(results)) == results


def test_a_result_shows_what_matters():
    shown = repr(sentinel.score(QUESTION, SPLIT))
    assert re.fullmatch(
        r"ScoreResult\(verdict='inconsistent', score=[\d.]+, reason='field_split', expl.+\)",
        shown,
    )


def test_strings_and_the_sdks_objects_are_scored_alike():
    reply = ChatCompletion.model_validate(completion(*PROSE))
    expected = sentinel.score(body(), completion(*PROSE)["choices"])
    assert expected.sentences[0]["start"] == len("<think>Hm.</think>")
    for choices in (PROSE, np.array(PROSE), reply, reply.choices):
        assert sentinel.score(QUESTION, choices) == expected


def test_options_and_variables_apply(monkeypatch):
    hosts = [json.dumps({"verdict": "benign", "host": f"10.0.0.{n}"}) for n in range(3)]
    assert sentinel.score(QUESTION, hosts).reason == "field_split"
    assert sentinel.score(QUESTION, hosts, fields={"ignore": ["host"]}).verdict == "consistent"
    assert sentinel.score(QUESTION, ["Paris"] * 9).samples_used == 9
    assert sentinel.score(QUESTION, ["Paris"] * 9, adaptive=True).samples_used < 9
    doubtful = ["Paris", "Paris", "Paris", "Paris", "Lyon"]
    monkeypatch.setenv("SENTINEL_THRESHOLD", "1")
    assert sentinel.score(QUESTION, doubtful).reason == "low_score"
    assert sentinel.score(QUESTION, doubtful, threshold=0).verdict == "consistent"


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        ({"request": None}, "request: "),
        ({"choices": ["a", "b", 3]}, "choices[2]: "),
        ({"samples": 0}, "samples: "),
        ({"samples": "3"}, "samples: "),
        ({"adaptive": "no"}, "adaptive: "),
        ({"adaptive": np.array([True, False])}, "adaptive: "),
        ({"threshold": 2}, "threshold: "),
        ({"threshold": float("nan")}, "threshold: "),
        ({"fields": ["verdict"]}, "fields: should be a dict"),
        ({"fields": {"decid": ["verdict"]}}, "fields.decid: unknown setting; the nearest known"),
        ({"route": "defualt"}, "route: no route is named defualt"),
        ({"config": "/no/such.yaml"}, "config: /no/such.yaml"),
        ({"config": {"threshold": 1}}, "config: "),
        ({"profile": __file__}, "profile: "),
        ({"profile": 3}, "profile: "),
    ],
)
def test_bad_input_names_its_argument(arguments, start):
    with pytest.raises(sentinel.InputError, match=f"^{re.escape(start)}"):
        sentinel.score(**{"request": QUESTION, "choices": SPLIT} | arguments)


def test_many_rows_are_read_as_needed_and_a_bad_one_ends_nothing():
    rows = iter([(QUESTION, SPLIT), (QUESTION, ["a", None]), "ab", recorded((1, 2), SPLIT), "last"])
    results = sentinel.score_many(rows)
    assert next(results).id is None
    for start in (r"rows\[1\]\.choices\[1\]: ", r"rows\[2\]: "):
        with pytest.raises(sentinel.InputError, match=f"^{start}"):
            next(results)
    assert next(results).id == (1, 2)
    assert list(rows) == ["last"]
    with pytest.raises(sentinel.InputError, match=r"^rows: "):
        sentinel.score_many(recorded(1, SPLIT))


def test_a_stale_profile_is_a_warning(tmp_path, capsys):
    stale = profile(fitted_for=FittedFor(scorers=("1:0123456789/3",)))
    (tmp_path / "profile").write_bytes(write_profile(stale))
    with pytest.warns(UserWarning, match="the profile is stale"):
        sentinel.score(QUESTION, SPLIT, profile=tmp_path / "profile")
    assert "stale" not in capsys.readouterr().err


def test_models_that_cannot_load_are_not_bad_input(monkeypatch):
    monkeypatch.setenv("SENTINEL_MODELS__NLI", "/no/such/model")
    with pytest.raises(sentinel.SentinelError, match="/no/such/model") as caught:
        sentinel.score(QUESTION, SPLIT)
    assert not isinstance(caught.value, sentinel.InputError)


def test_the_fast_preset_loads_no_model(monkeypatch):
    monkeypatch.setenv("SENTINEL_MODELS__PRESET", "fast")
    monkeypatch.setenv("SENTINEL_MODELS__NLI", "/absent")
    result = sentinel.score(QUESTION, ["Paris", "It is Paris.", "Paris."])
    assert (result.verdict, "embedding" in result.signals) == ("consistent", False)


def test_a_failing_scorer_gives_unscored_and_quotes_no_answer(monkeypatch, caplog):
    monkeypatch.setattr(in_process, "assess", lambda _, answers, *__: {}[answers[0].text])
    result = sentinel.score(QUESTION, SPLIT)
    assert (result.verdict, result.reason, result.score) == ("unscored", "scorer_error", None)
    assert "KeyError" in caplog.text and "benign" not in caplog.text


def test_threads_and_event_loops_get_the_same_result():
    expected = sentinel.score(QUESTION, PROSE)

    async def both():
        return [sentinel.score(QUESTION, PROSE), await sentinel.ascore(QUESTION, PROSE)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: asyncio.run(both()), range(8))) == [[expected] * 2] * 8


async def test_waiting_calls_leave_the_loop_and_its_threads_free():
    release = threading.Event()

    def slowly():
        assert release.wait(60)
        yield from SPLIT

    calls = asyncio.gather(*(sentinel.ascore(QUESTION, slowly()) for _ in range(40)))
    await asyncio.sleep(0)
    await asyncio.to_thread(release.set)
    assert {result.reason for result in await calls} == {"field_split"}


HOST = """
import sys
import sentinel

ours = {name for name in sys.modules if name.startswith("sentinel.")}
assert ours == {"sentinel.api", "sentinel.domain", "sentinel.domain.errors", "sentinel.startup"}
assert not sys.modules.keys() & {"aiohttp", "asyncio", "numpy", "onnxruntime", "pydantic"}

import asyncio, logging, multiprocessing, os, signal, threading
import psutil, structlog

def handlers():
    return logging.root.handlers[:], [*map(signal.getsignal, signal.valid_signals())]

def verdicts(number):
    answers = [f"Gate {number} is open.", f"Gate {number} is not open.", f"Gate {number} is shut."]
    return sentinel.score("?", answers).reason, asyncio.run(sentinel.ascore("?", answers)).reason

before = handlers()
assert verdicts(0) == ("low_score", "low_score")
assert handlers() == before and not structlog.is_configured()
assert not psutil.Process().children() and "torch" not in sys.modules

from sentinel.models import in_process, load_models
in_process.load_models = None  # neither an interrupt nor a fork may load them again

threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    for number in range(1, 10**9):
        sentinel.score("?", [f"It is gate {number + n}, I think." for n in range(3)])
except KeyboardInterrupt:
    pass

def keep_busy():
    while not done.is_set():
        verdicts(next(numbers))

done, numbers = threading.Event(), iter(range(100, 10**9))
busy = threading.Thread(target=keep_busy)
busy.start()
try:
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(verdicts, [1, 2, 3]).get(120) == [("low_score", "low_score")] * 3
finally:
    done.set()
    busy.join()

in_process.load_models = load_models
os.environ["SENTINEL_MODELS__THREADS"] = "2"
verdicts(4)
if not (child := os.fork()):
    signal.alarm(120)
    sys.exit(verdicts(5) != ("low_score", "low_score"))
assert os.waitpid(child, 0)[1] == 0
"""


def test_a_script_without_a_guard_is_left_as_it_was_and_may_be_interrupted_and_fork(tmp_path):
    (tmp_path / "host.py").write_text(HOST)
    command = [sys.executable, tmp_path / "host.py"]
    ended = subprocess.run(command, capture_output=True, text=True, env=environment(), timeout=600)
    assert (ended.returncode, ended.stdout) == (0, ""), ended.stderr


def test_the_guides_examples_run(upstream):
    guide = (Path(__file__).parent.parent / "docs/python.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    assert len(blocks) > 5
    upstream.answers("Jane Austen.", honour_n=True)
    with openai.OpenAI(base_url=upstream.url, api_key="sk-test") as client:
        exec("\n".join(blocks), {"client": client})
