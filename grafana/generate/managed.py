"""The alerts as Grafana-managed rules, in the form that its file provisioning reads."""

from typing import Any

from grafana_foundation_sdk.builders import alerting, expr, prometheus
from grafana_foundation_sdk.models.alerting import Query, RelativeTimeRange

from grafana.generate.alerts import Tuning, rule_groups

DATA_SOURCE = "sentinel-prometheus"


def managed_rules(tuning: Tuning) -> dict[str, Any]:
    head = {"orgId": 1, "folder": "Sentinel", "interval": "1m"}
    groups = [
        {"name": name, **head, "rules": [_managed(rule) for rule in rules]}
        for name, rules in rule_groups(tuning).items()
    ]
    return {"apiVersion": 1, "groups": groups}


def _managed(rule: dict[str, Any]) -> dict[str, Any]:
    """As in Prometheus, any series that the query returns is an alert, and none is no alert."""
    query = prometheus.Dataquery().ref_id("A").expr(rule["expr"]).instant()
    returned = expr.TypeMath().ref_id("B").expression("is_number($A) || is_nan($A) || is_inf($A)")
    return {
        "uid": rule["alert"],
        "title": rule["alert"],
        "condition": "B",
        "data": [_step("A", DATA_SOURCE, query), _step("B", "__expr__", returned)],
        "for": rule["for"],
        "noDataState": "OK",
        "execErrState": "Error",
        "labels": rule["labels"],
        "annotations": {
            name: text.replace("$value ", "$values.A.Value ")
            for name, text in rule["annotations"].items()
        },
    }


def _step(name: str, source: str, model: Any) -> Query:
    step = alerting.Query(name).datasource_uid(source).model(model)
    return step.relative_time_range(RelativeTimeRange(600, 0)).build()
