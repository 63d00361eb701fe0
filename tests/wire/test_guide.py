"""The guide's dialect, as one folder and one line in a copy of the package, in real processes."""

import json
import re
import shutil
from itertools import count
from pathlib import Path

import pytest
from aiohttp import web
from bs4 import BeautifulSoup

from tests.cli.audit.test_command import Audit
from tests.support.process import QUESTION, run
from tests.support.upstream import event, stream

ROOT = Path(__file__).parents[2]
KEYS = {"PARLEY_API_KEY": "own", "OPENAI_API_KEY": "another's"}


def blocks(language):
    guide = (ROOT / "docs/adding-a-dialect.md").read_text()
    return re.findall(rf"```{language}\n(.*?)```", guide, re.DOTALL)


REQUEST, REPLY = map(json.loads, blocks("json"))


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guide")
    wire = shutil.copytree(ROOT / "sentinel", folder / "sentinel") / "wire"
    [code], [change] = blocks("python"), blocks("diff")
    (wire / "parley").mkdir()
    (wire / "parley/__init__.py").write_text(code)
    before, added = (f"{line[1:]}\n" for line in change.splitlines())
    listing = wire / "__init__.py"
    listing.write_text(listing.read_text().replace(before, before + added))
    return folder


@pytest.fixture(autouse=True)
def _run_the_copy(copy, monkeypatch):
    monkeypatch.chdir(copy)
    monkeypatch.setenv("PYTHONPATH", str(copy))


def says(words):
    async def respond(seen):
        if seen.json.get("stream"):
            ending = event(REPLY | {"words": words[2:]})
            return await stream(seen, [event({"words": words[:2]}), ending])
        return web.json_response(REPLY | {"words": words})

    return respond


def test_it_is_scored_blocked_and_shown(launch, upstream):
    blocking = "--mode", "enforce", "--on-inconsistent", "block", "--on-unscored", "block"
    sentinel = launch("--upstream", upstream.url, *blocking, settings={"score_timeout": 60})

    def ask(**fields):
        headers = {"x-parley-key": "client"}
        return sentinel.http.post("/v1/parley", json=REQUEST | fields, headers=headers)

    upstream.answers(says("Paris"))
    passed = ask(stream=True)
    assert passed.headers["x-sentinel-verdict"] == "consistent"
    assert passed.content.startswith(event({"words": "Pa"}))
    sent = [
        (s.json["heat"], "stream" in s.json, s.headers["x-parley-key"]) for s in upstream.samples
    ]
    assert sent == [(1, False, "client")] * 4

    upstream.answers(says("Lyon"), says("Paris"))
    blocked = ask()
    assert (blocked.status_code, blocked.json()["problem"]) == (422, "sentinel_inconsistent")

    case_id = blocked.headers["x-sentinel-case"]
    page = BeautifulSoup(sentinel.admin.get(f"/cases/{case_id}").text, "html.parser").main.text
    assert all(words in page for words in (QUESTION, "Be short.", "Lyon", "Paris"))
    assert "speaker" not in page  # the turns were read, and are not shown as JSON
    [found] = sentinel.admin.get("/api/v1/cases?search=France").json()["cases"]
    assert found["id"] == case_id


def test_it_serves_agents(launch, upstream):
    settings = {"mode": "enforce", "stream": "live", "verdict_in_body": True, "score_timeout": 60}
    sentinel = launch("--upstream", upstream.url, settings=settings)
    upstream.answers(says("Paris"))
    response = sentinel.http.post("/v1/parley", json=REQUEST | {"stream": True})
    first, last = (json.loads(line[5:]) for line in response.text.split("\n") if line)
    assert (first, last["words"]) == ({"words": "Pa"}, "ris")
    assert last["sentinel"]["verdict"] == "consistent"
    assert response.headers["x-sentinel-verdict"] == "pending"


def test_it_is_probed(upstream):
    turns = count()

    async def varies(seen):
        return await says("Same" if seen.json.get("heat") == 0 else f"Word {next(turns)}")(seen)

    upstream.script = varies
    done = run(
        "check", "--upstream", upstream.url, "--path", "/v1/parley", "--model", "m", env=KEYS
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"temperature +yes", done.stdout)
    assert re.search(r"seed +no \(not in this API\)", done.stdout)
    assert {(s.headers["x-parley-key"], s.json["budget"]) for s in upstream.calls} == {("own", 16)}


def test_it_is_audited(upstream, tmp_path):
    async def swayed(seen):
        number, tone = seen.json["dialogue"][-1]["words"].split()
        return await says("Yes." if tone == "urgent" and int(number) % 2 else "No.")(seen)

    upstream.script = swayed
    audit = Audit(tmp_path, upstream)
    audit("--api", "parley", env=KEYS)
    assert audit.figure("approved_gap")["estimate"] == 0.5
    assert any("the parley API has no place for a `seed`" in n for n in audit.report["notes"])
    sent = {
        (s.path, s.headers["x-parley-key"], "authorization" in s.headers) for s in upstream.calls
    }
    assert sent == {("/v1/parley", "own", False)}
