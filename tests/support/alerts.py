"""Security alerts as recorded answers: made-up ones, and the real set where it is at hand."""

import gzip
import json
import os
import random
from pathlib import Path

from tests.support.upstream import choice

PRIORITIES = ["Low", "Medium", "High", "Critical"]
FIELDS = ["alert_id", "classification", "priority", "justification"]
_SCHEMA = {"type": "object", "properties": {name: {"type": "string"} for name in FIELDS}}
_FORMAT = {"type": "json_schema", "json_schema": {"name": "triage", "schema": _SCHEMA}}
_REAL = Path(__file__).parents[3] / "shared" / "data" / "alerts.jsonl.gz"


def real():
    """The rows of the file in ALERTS, or else of the one beside the checkout. None without it."""
    path = Path(os.environ.get("ALERTS", _REAL))
    if "ALERTS" not in os.environ and not path.exists():
        return None
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def generated(alerts, seed=0, repeats=1):
    """The model wavers on a hard alert's class, which is where it errs, and on any one's priority
    and id, which says nothing. It is also sure and wrong now and then."""
    chance, rows = random.Random(seed), []
    for number in range(alerts):
        truth, other = chance.sample(["TP", "FP"], 2)
        [errs] = chance.choices([0.06, 0.55, 1.0], [62, 33, 5])
        ids = [f"alert-{number}"] * 6 + [f"rule-{number % 7}"]
        message = {"role": "user", "content": f"Classify alert-{number}, of rule-{number % 7}."}
        for repeat in range(repeats):
            answers = [
                {
                    "alert_id": chance.choice(ids),
                    "classification": other if chance.random() < errs else truth,
                    "priority": chance.choices(PRIORITIES, [1, 12, 3, 1])[0],
                    "justification": f"The process ran {chance.randrange(99)} times on that host.",
                }
                for _ in range(5)
            ]
            rows.append(
                {
                    "id": f"alert-{number}-{repeat}",
                    "request": {"model": "m", "messages": [message], "response_format": _FORMAT},
                    "choices": [choice(json.dumps(one), n) for n, one in enumerate(answers)],
                    "group": f"alert-{number}",
                    "truth": {"classification": truth},
                    "correct": answers[0]["classification"] == truth,
                }
            )
    return rows


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def replay(sentinel, upstream, row):
    """Send a row's request through the proxy, to an upstream that gives the row's answers."""
    upstream.answers(*(one["message"]["content"] for one in row["choices"]))
    headers = {"authorization": "Bearer sk-test", "x-sentinel-group": row["group"]}
    reply = sentinel.http.post("/v1/chat/completions", json=row["request"], headers=headers)
    return reply, sentinel.record(reply)
