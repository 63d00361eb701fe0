"""The rows in `rows.yaml`, through `sentinel score`."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from tests.support.process import body, run
from tests.support.stand_ins import stand_ins

HERE = Path(__file__).resolve().parent
FIELDS = {
    "decide": ["ruling"],
    "ignore": ["trace"],
    "tolerance": {"level": 0.1},
    "veto": {"finding": "infected"},
}
# Whether the models are stand-ins, the settings, and the flags.
RUNS = {
    "real models": (False, {"fields": FIELDS}, ()),
    "stand-ins": (True, {"fields": FIELDS}, ()),
    "stand-ins, adaptive, no fields": (True, {}, ("--adaptive",)),
}


def path_of(version):
    return HERE / f"version-{version}.jsonl"


def write(path):
    lines = [{"run": name} | line for name, lines in results().items() for line in lines.values()]
    text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    path.write_text(text, encoding="utf-8")


def results():
    """By run, then by id."""
    rows = yaml.safe_load((HERE / "rows.yaml").read_bytes())
    recorded = "".join(json.dumps(_recorded(id, **row)) + "\n" for id, row in rows.items())
    return {name: _score(recorded, *how) for name, how in RUNS.items()}


def _score(recorded, made_up, settings, flags):
    env = stand_ins() if made_up else {}
    with TemporaryDirectory() as folder:
        config = Path(folder, "sentinel.yaml")
        config.write_text(json.dumps(settings))
        done = run("score", "-", "--config", config, *flags, input=recorded, env=env)
    assert done.returncode == 0, done.stderr
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    for line in lines:
        del line["explanation"]  # new wording should make no profile stale
    return {line["id"]: line for line in lines}


def _recorded(id, ask, answers, request=None):
    return {"id": id, "request": body(ask, **request or {}), "choices": [*map(_choice, answers)]}


def _choice(answer):
    message = dict(answer) if isinstance(answer, dict) else {"content": answer}
    if "json" in message:
        message["content"] = json.dumps(message.pop("json"))
    if "calls" in message:
        message["tool_calls"] = [
            {
                "id": "call",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(given)},
            }
            for call in message.pop("calls")
            for name, given in call.items()
        ]
    choice = {"finish_reason": message.pop("finish", "stop")}
    if logprob := message.pop("logprob", None):
        choice["logprobs"] = {"content": [*_tokens(message["content"], logprob)]}
    return choice | {"message": {"role": "assistant"} | message}


def _tokens(text, logprob):
    """Uneven, so that a minimum, a mean and a maximum differ."""
    for place, token in enumerate(re.findall(r"\s*(?:\w+|\S)", text)):
        own = {"token": token, "logprob": logprob * (1, 0.25, 0.5)[place % 3]}
        yield own | {"top_logprobs": [own, {"token": "x", "logprob": -2.0 - place % 4}]}
