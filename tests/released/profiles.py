"""Profiles that the release fitted to its own traffic, one a kind of request, and one to a file."""

import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tests.released.support import CENTURY, KEEP_ALL, pack, serving
from tests.support.dialects import BENIGN, CHAT, COMPLETIONS, MALICIOUS, MESSAGES, RESPONSES, SCHEMA
from tests.support.process import eventually, run
from tests.support.stand_ins import stand_ins
from tests.support.upstream import Upstream, choice

SYSTEM, USER = "You triage alerts, naïvely.", {"role": "user", "content": "Triage this."}
FUNCTION = {"name": "isolate_host", "description": "Cuts it off.", "parameters": SCHEMA}
FORMAT = {"type": "json_schema", "json_schema": {"name": "verdict", "schema": {"type": "object"}}}
BLOCKS = [{"type": "text", "text": SYSTEM}]
FULL_CHAT = CHAT.request(
    messages=[{"role": "system", "content": SYSTEM}, USER],
    tools=[{"type": "function", "function": FUNCTION}],
    response_format=FORMAT,
)
REQUESTS = {
    "chat": (CHAT, FULL_CHAT),
    "chat-parts": (
        CHAT,
        CHAT.request(
            messages=[{"role": "developer", "content": BLOCKS}, USER], functions=[FUNCTION]
        ),
    ),
    "messages": (MESSAGES, MESSAGES.request(system=SYSTEM, tools=MESSAGES.tools)),
    "messages-blocks": (
        MESSAGES,
        MESSAGES.request(system=[BLOCKS[0] | {"cache_control": {"type": "ephemeral"}}]),
    ),
    "responses": (RESPONSES, RESPONSES.request(instructions=SYSTEM, tools=RESPONSES.tools)),
    "responses-turns": (
        RESPONSES,
        RESPONSES.request(input=[{"role": "system", "content": SYSTEM}, USER]),
    ),
    "completions": (COMPLETIONS, COMPLETIONS.request()),
    "fields": (CHAT, FULL_CHAT),
    "file": (CHAT, FULL_CHAT),
}
FIELDS = {
    "decide": ["verdict", "host"],
    "ignore": ["reason"],
    "tolerance": {"risk": 0.1},
    "veto": {"verdict": ["unknown", 7]},
}
SETTINGS = {
    "mode": "enforce",
    "samples": 3,
    "spot_check_rate": 1.0,
    "profile_max_age_days": CENTURY,
    "review": KEEP_ALL,
    "routes": [
        {"name": name, "match": {"header": {"x-app": name}}}
        | ({"fields": FIELDS} if name == "fields" else {})
        for name in REQUESTS
    ],
}
# A budget, and a target that is not met: each fills keys of its own.
_GOALS = {
    "fields": ["--reviews-per-hour", 70, "--requests-per-hour", 100],
    "completions": ["--target-risk", 0.1],
}
_JUDGED = ("verdict", "score", "risk", "profile")


def ask(sentinel, route, path, request):
    headers = {"authorization": "Bearer sk-test", "x-app": route}
    return sentinel.http.post(path, json=request, headers=headers).raise_for_status()


def judge(sentinel, upstream, route, path, request):
    """What the route's profile makes of answers that agree, and of answers that do not."""
    [api] = (api for api in (CHAT, COMPLETIONS, MESSAGES, RESPONSES) if api.path == path)
    found = []
    for sample in (BENIGN, MALICIOUS):
        api.script(upstream, BENIGN, sample)
        response = ask(sentinel, route, path, request)
        sentinel.record(response)
        found.append({name: response.headers[f"x-sentinel-{name}"] for name in _JUDGED})
    return found


def score(folder, route):
    """The recorded rows under the route's profile, and the warnings."""
    where = "--config", folder / "settings.json", "--route", route
    profile = "--profile", folder / f"{route}.json"
    done = run("score", folder / "rows.jsonl", *profile, *where, env=stand_ins())
    assert done.returncode == 0, done.stderr
    lines = [json.loads(line) | {"explanation": None} for line in done.stdout.splitlines()]
    return lines, done.stderr


def freeze(work):
    stored = work / "stored"
    stored.mkdir()
    (stored / "settings.json").write_text(json.dumps(SETTINGS, indent=1))
    _calibrate_file(work, stored)
    probes = {}
    with (
        closing(Upstream()) as upstream,
        serving(work, SETTINGS | {"upstream": upstream.url}) as sentinel,
    ):
        for route, (api, request) in REQUESTS.items():
            path = stored / f"{route}.json"
            if not path.exists():
                _label_traffic(sentinel, upstream, route, api, request)
                goal = _GOALS.get(route, ["--target-risk", 0.3])
                where = "--data-dir", sentinel.data_dir, "--config", sentinel.config
                _calibrate(*goal, *where, "--route", route, "--output", path)
            added = sentinel.admin.post("/api/v1/profiles", content=path.read_bytes())
            id = added.raise_for_status().json()["id"]
            sentinel.admin.post(f"/api/v1/profiles/{id}/activate").raise_for_status()
            assert all(added.json()["fitted_for"].values()), "an empty list is never stale"
            probe = {"path": api.path, "request": request}
            probes[route] = probe | {"judged": judge(sentinel, upstream, route, **probe)}
    shutil.copytree(sentinel.data_dir, stored / "data")
    scored = {route: score(stored, route)[0] for route in ("file", "fields")}
    (stored / "expected.json").write_text(
        json.dumps({"probes": probes, "scored": scored}, indent=1)
    )
    for page in stored.glob("*.html"):
        page.unlink()
    return pack(stored)


def _calibrate(*arguments):
    # With every request spot-checked, no budget of reviews could be met.
    done = run("calibrate", *arguments, env=stand_ins() | {"SENTINEL_SPOT_CHECK_RATE": "0.05"})
    assert "Wrote the profile" in done.stdout, done.stderr


def _label_traffic(sentinel, upstream, route, api, request):
    with ThreadPoolExecutor(4) as pool:
        for sample, count in ((BENIGN, 26), (MALICIOUS, 6)):
            api.script(upstream, BENIGN, sample)
            list(pool.map(lambda _: ask(sentinel, route, api.path, request), range(count)))
    sentinel.route = route
    eventually(lambda: len(sentinel.open_cases()) == 32)
    for case in sentinel.open_cases():
        sentinel.resolve(case["id"], "approve" if case["verdict"] == "consistent" else "reject")


def _calibrate_file(work, stored):
    """Ratings, logprobs, rows enough for a baseline, and a short row that earns a note."""
    draw, rows = random.Random(0), []
    for number in range(1100):
        doubt = draw.random() ** 2
        count = 2 if number == 99 else 3
        answers = [MALICIOUS if draw.random() < doubt / 2 else BENIGN for _ in range(count)]
        choices = [choice(text, logprob=-doubt * draw.uniform(0.5, 1.5)) for text in answers]
        ratings = [max(1, round(5 - 4 * doubt - draw.random())) for _ in range(2)]
        labels = {"correct": draw.random() > doubt**2, "consistency": ratings}
        rows.append(json.dumps({"id": number, "request": FULL_CHAT, "choices": choices} | labels))
    (work / "labelled.jsonl").write_text("\n".join(rows))
    (stored / "rows.jsonl").write_text("\n".join(rows[:20]))
    where = "--config", stored / "settings.json", "--route", "file"
    _calibrate(
        work / "labelled.jsonl", "--target-risk", 0.2, *where, "--output", stored / "file.json"
    )
