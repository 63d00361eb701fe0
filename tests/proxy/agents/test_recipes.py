"""The recipes in the docs, in the real frameworks. Those have an environment of their own."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.dialects import CHAT, CLOSE, HOLDING, ISOLATE, RESPONSES
from tests.support.outside import missing
from tests.support.process import environment, eventually

GUIDE = (Path(__file__).parents[3] / "docs/agents.md").read_text()
CLIENT, *RECIPES = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
PYTHON = os.environ.get("FRAMEWORKS_PYTHON")

# One run for each line of input, which is the `wait`.
DRIVER = '''
import asyncio, json, sys

async def once(wait):
    verdicts, closed = [], []

    def close_alert(id: int) -> str:
        """Close an alert."""
        closed.append(id)
        return "It is closed."

    async with sentinel_client(sys.argv[1], "alert-7", verdicts, wait) as client:
        try:
            result = await run(client, "m", close_alert, "Triage alert 7.")
        except Held:
            result = "held"
    return {"result": result, "closed": closed, "verdicts": verdicts}

for line in sys.stdin:
    print(json.dumps(asyncio.run(once(json.loads(line)))), flush=True)
'''


@pytest.mark.parametrize(
    ("recipe", "api"),
    list(zip(RECIPES, [RESPONSES, CHAT, CHAT], strict=True)),
    ids=["openai-agents", "pydantic-ai", "langgraph"],
)
def test_an_agent_outlasts_a_rejection_and_resumes_a_hold(serve, upstream, recipe, api):
    if not PYTHON:
        missing("FRAMEWORKS_PYTHON is not set; see frameworks.txt")

    async def model(seen):
        first = ISOLATE if seen.is_sample else CLOSE
        return await api.says("Done." if b"It is closed." in seen.raw else first)(seen)

    upstream.script = model
    sentinel = serve(**HOLDING, on_block="reply")
    command = [PYTHON, "-c", CLIENT + recipe + DRIVER, sentinel.base_url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    agent = subprocess.Popen(command, env=environment(OPENAI_API_KEY="sk-test"), **pipes)

    def start(wait):
        print(json.dumps(wait), file=agent.stdin, flush=True)

    def result():
        return json.loads(agent.stdout.readline())

    try:
        start(None)
        [case] = eventually(sentinel.open_cases, 120)
        sentinel.resolve(case["id"], "reject", agent_note="Ask the owner.")
        run = result()
        assert (case["group"], run["closed"]) == ("alert-7", [])
        assert run["result"].endswith("Ask the owner.")
        assert run["verdicts"][-1]["x-sentinel-declined"] == "true"

        start(0)
        run = result()
        assert (run["result"], run["closed"]) == ("held", [])
        sentinel.resolve(run["verdicts"][-1]["x-sentinel-case"], "approve")
        start(0)
        run = result()
        assert (run["result"], run["closed"]) == ("Done.", [7])
        verdicts = [one["x-sentinel-verdict"] for one in run["verdicts"]]
        assert verdicts == ["inconsistent", "consistent"]
    finally:
        agent.kill()
        agent.communicate()
