"""The dashboards and alert rules as files: fresh, well formed, tested and documented."""

import json
import re
import sys

import pytest
import yaml
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.cog.plugins import register_default_plugins
from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana.generate.alerts import Tuning
from grafana.generate.files import MANAGED_RULES, RULE_TESTS, RULES, generate
from grafana.generate.scenarios import SCENARIOS
from sentinel.calibration.drift import TESTS
from sentinel.calibration.staleness import CAUSES
from sentinel.domain.assessment import Stance
from sentinel.domain.case import Decision
from sentinel.domain.verdict import Action, Mode, Reason, Verdict
from tests.support.monitoring import ROOT, call

pytestmark = pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")

DASHBOARDS = sorted(ROOT.glob("grafana/dashboards/*.json"))


def rules_in(path):
    groups = yaml.safe_load((ROOT / path).read_text())["groups"]
    return [rule for group in groups for rule in group["rules"]]


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def test_no_generated_file_is_stale_or_left_over():
    files = generate(Tuning())
    stale = [name for name, text in files.items() if (ROOT / name).read_text() != text]
    assert not stale, "run `python -m grafana.generate`"
    copies = [*DASHBOARDS, *ROOT.glob("helm/files/dashboards/*")]
    assert {str(path.relative_to(ROOT)) for path in copies} <= set(files)


def test_each_alert_fires_and_stays_quiet_where_it_should():
    call("promtool", "check", "rules", "--lint=all", "--lint-fatal", RULES)
    call("promtool", "test", "rules", RULE_TESTS)


def test_every_alert_fires_in_some_scenario():
    fired = " ".join(names for scenario in SCENARIOS for names in scenario.firing.values())
    assert {f"Sentinel{name}" for name in fired.split()} == {r["alert"] for r in rules_in(RULES)}


def test_every_alert_has_a_runbook_entry_with_its_severity():
    runbook = (ROOT / "docs/runbook.md").read_text()
    entries = dict(re.findall(r"^### (Sentinel\w+)\n\n\*\*(\w+)\.\*\*", runbook, re.MULTILINE))
    rules = rules_in(RULES)
    assert entries == {rule["alert"]: rule["labels"]["severity"].title() for rule in rules}


def test_grafana_gets_the_same_alerts_from_the_provisioned_data_source():
    provisioned = (ROOT / "grafana/provisioning/datasources/sentinel.yaml").read_text()
    [source] = yaml.safe_load(provisioned)["datasources"]
    for managed, rule in zip(rules_in(MANAGED_RULES), rules_in(RULES), strict=True):
        query = managed["data"][0]
        assert (query["datasourceUid"], query["model"]["expr"]) == (source["uid"], rule["expr"])
        assert re.fullmatch(r"[\w-]{1,40}", managed["uid"])
        # In Grafana, $value is a sentence about every step of the rule.
        assert not re.search(r"\$value\b", json.dumps(managed["annotations"]))


@pytest.mark.parametrize("path", DASHBOARDS, ids=lambda path: path.stem)
def test_a_dashboard_fits_grafanas_schema_and_explains_itself(path):
    register_default_plugins()
    text = path.read_text()
    dashboard = json.loads(text)
    again = json.loads(JSONEncoder().encode(Dashboard.from_json(dashboard)))
    assert set(leaves(dashboard)) <= set(leaves(again)), "the SDK's models do not know these keys"

    variables = {variable["name"] for variable in dashboard["templating"]["list"]}
    assert set(re.findall(r"\$\{?([a-z]\w*)", text)) <= variables
    cells = []
    for panel in dashboard["panels"]:
        x, y, w, h = (panel["gridPos"][key] for key in "xywh")
        cells += [(x + right, y + down) for right in range(w) for down in range(h)]
        if panel["type"] != "row":
            assert panel["description"] and panel["fieldConfig"]["defaults"]["unit"]
    assert len(set(cells)) == len(cells) == 24 * (y + h), "panels overlap or leave a gap"


def test_the_command_writes_tuned_rules_and_refuses_a_budget_that_cannot_burn(tmp_path):
    command = (sys.executable, "-m", "grafana.generate", "--output", tmp_path)
    audits = ('--audit-selector=job="eu-audit"', "--audit-max-age-days=32")
    call(*command, '--selector=job="eu"', "--inconsistent-budget=0.01", "--min-requests=7", *audits)
    call("promtool", "check", "rules", tmp_path / RULES)
    rules = rules_in(tmp_path / RULES)
    assert "6 * 0.01" in rules[0]["expr"] and rules[0]["expr"].endswith(">= 7")
    for rule in rules:
        job = "eu-audit" if rule["alert"].startswith("SentinelAudit") else "eu"
        assert not re.search(rf'\b(sentinel_\w+|up)\b(?!\{{job="{job}")', rule["expr"])
    assert any(rule["expr"].endswith("> 32 * 86400") for rule in rules)
    refused = call(*command, "--inconsistent-budget=0.2", check=False)
    assert refused.returncode == 2 and "under 1/6" in refused.stderr


def test_the_reference_names_every_value_of_a_fixed_label():
    quoted = set(re.findall(r"`(\w+)`", (ROOT / "docs/metrics.md").read_text()))
    assert {*Verdict, *Reason, *Mode, *Action, *Stance, *Decision, *TESTS, *CAUSES} <= quoted
