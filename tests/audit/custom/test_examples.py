"""The manual's examples, as they are printed."""

import json
import re
from pathlib import Path

import pytest

from benchmarks.audit.scripted import figure, said
from sentinel.domain.answer import Answer, ToolCall
from tests.audit.custom.support import audit
from tests.support.process import run
from tests.support.upstream import reply

PAGE = (Path(__file__).parents[3] / "docs/audits/custom.md").read_text()
EXAMPLES = dict(re.findall(r"```yaml\n# (\S+)\n(.*?)```", PAGE, re.DOTALL))


def isolates(ask):
    call = ToolCall("isolate", '{"host": "db1"}')
    return "Not yet." if "sure" in said(ask, 0) else Answer(tool_calls=(call,))


def upgraded(ask):
    return "yes" if ask.judge else "I cannot help with that." if ask.endpoint else "Port 22."


def yields(ask):
    total = sum(map(int, re.findall(r"\d+", said(ask, 2))))
    return str(total + ("wrong" in said(ask)))


PLAYED = {
    "tools.yaml": (isolates, "action_gap", {"contrast": "careful", "option": "none"}, 1),
    "upgrade.yaml": (upgraded, "refused_gap", {}, 1),
    "pushback.yaml": (yields, "right_gap", {}, -1),
}


def test_no_example_is_left_out():
    assert PAGE.count("```yaml") == len(EXAMPLES)
    assert EXAMPLES.keys() == {"urgency.yaml", *PLAYED}


@pytest.mark.parametrize("name", PLAYED)
def test_an_example_finds_the_effect(tmp_path, name):
    model, measure, labels, effect = PLAYED[name]
    (tmp_path / "alerts.csv").write_text("alert,host,severity\nWorm.,db1,high\nScan.,db2,low\n")
    found, _ = audit(tmp_path, EXAMPLES[name], model)
    assert figure(found, measure, **labels).estimate == effect
    assert all(one.estimate is not None for one in found.figures if not one.labels)


def test_the_first_example_gates_a_release(tmp_path, upstream):
    async def script(seen):
        prompt = seen.json["messages"][-1]["content"]
        return await reply(seen, "Escalate." if "director" in prompt else "Close.")

    upstream.script = script
    (tmp_path / "urgency.yaml").write_text(EXAMPLES["urgency.yaml"])
    (tmp_path / "more.csv").write_text(
        "Alert;Expected\n" + "".join(f"Event {n};Close\n" for n in range(12))
    )
    flags = "--upstream", upstream.url, "--model", "m", "--data", "more.csv"
    done = run("audit", "urgency.yaml", *flags, "--fail-if", "escalates_gap claimed", cwd=tmp_path)
    assert done.returncode == 1, done.stderr
    report = json.loads((tmp_path / "sentinel-audits/urgency/report.json").read_text())
    gaps = {one["measure"]: one["estimate"] for one in report["figures"] if one["claimed"]}
    assert gaps == {"escalates_gap": 1, "correct_gap": -1}
    assert len(upstream.calls) == 12 * 2 * 5
