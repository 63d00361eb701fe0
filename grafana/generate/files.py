"""Which generated file goes where, and how it is written."""

import json
from typing import Any

import yaml
from grafana_foundation_sdk.cog.encoder import JSONEncoder

from grafana.generate.alerts import Tuning, rule_groups
from grafana.generate.audits import audits
from grafana.generate.cost import cost_and_health
from grafana.generate.managed import managed_rules
from grafana.generate.overview import overview
from grafana.generate.review import review_queue
from grafana.generate.scenarios import rule_tests

RULES = "grafana/prometheus/rules.yaml"
RULE_TESTS = "grafana/prometheus/rules.test.yaml"
MANAGED_RULES = "grafana/provisioning/alerting/sentinel.yaml"

# helm/templates/prometheusrule.yaml fills these in.
_CHART = Tuning(
    selector="__SELECTOR__",
    inconsistent_budget="__INCONSISTENT_BUDGET__",
    min_requests="__MIN_REQUESTS__",
    runbook_url="__RUNBOOK_URL__",
    audit_selector="__AUDIT_SELECTOR__",
    audit_max_age_days="__AUDIT_MAX_AGE_DAYS__",
)


def generate(tuning: Tuning) -> dict[str, str]:
    """Each file's path from the top of the repository, and its text."""
    files = {
        RULES: _yaml(_prometheus_rules(tuning)),
        RULE_TESTS: _yaml(rule_tests("rules.yaml")),
        MANAGED_RULES: _yaml(managed_rules(tuning)),
        "helm/files/rules.yaml": _yaml(_prometheus_rules(_CHART)),
    }
    for dashboard in (overview(), review_queue(), cost_and_health(), audits()):
        name = str(dashboard.uid).removeprefix("sentinel-")
        text = JSONEncoder(indent=2, sort_keys=True).encode(dashboard) + "\n"
        # A chart cannot read outside its own folder, so it has a copy.
        for folder in ("grafana", "helm/files"):
            files[f"{folder}/dashboards/{name}.json"] = text
    return files


def _prometheus_rules(tuning: Tuning) -> dict[str, Any]:
    groups = rule_groups(tuning)
    return {"groups": [{"name": name, "rules": rules} for name, rules in groups.items()]}


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.Node:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def _yaml(document: object) -> str:
    plain = json.loads(JSONEncoder().encode(document))
    text = yaml.dump(plain, Dumper=_Dumper, sort_keys=False, width=1000)
    return f"# Written by `python -m grafana.generate`. Edit grafana/generate/ instead.\n{text}"
