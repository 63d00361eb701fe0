"""Two replicas on PostgreSQL under a real Prometheus: the dashboards and docs/metrics.md."""

import json
import math
import re
import time
from contextlib import suppress

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from grafana.generate.files import RULES
from tests.support.database import shared_postgres
from tests.support.monitoring import JOB, ROOT, Monitoring, call
from tests.support.process import eventually, run
from tests.support.upstream import error, tool_call

DASHBOARDS = [
    json.loads(path.read_text())
    for path in ROOT.glob("grafana/dashboards/*.json")
    if path.stem != "audits"  # test_audit_dashboard.py
]
PANELS = [panel for board in DASHBOARDS for panel in board["panels"] if panel["type"] != "row"]
VARIABLES = {
    "$namespace": ".*",
    "$job": JOB,
    "$route": ".*",
    "$model": ".*",
    "$__rate_interval": "10m",
    "$__range": "10m",
}
ROUTES = {
    "watched": {"spot_check_rate": 1, "prices": {"*": {"input": 1, "output": 2}}},
    "held": {"mode": "enforce", "on_inconsistent": "hold", "on_unscored": "pass"},
    "capped": {"max_cases_per_hour": 0, "fields": {"veto": {"ip": "10.0.0.6"}}},
    "spent": {"sample_tokens_per_minute": 1},
}
STEADY, OTHER = (tool_call("block_ip", ip=ip) for ip in ("10.0.0.5", "10.0.0.6"))
REFUSAL = {"content": None, "refusal": "No."}


async def failure(_):
    return error(500)


def filled(text):
    return re.sub(r"\$\w+", lambda name: VARIABLES[name[0]], text)


@pytest.fixture
def replicas(launch, upstream, tmp_path):
    """The route `watched` has an active profile."""
    routes = [
        {"name": name, "match": {"header": {"x-route": name}}, **route}
        for name, route in ROUTES.items()
    ]
    database = shared_postgres().create_database()
    settings = {"upstream": upstream.url, "database_url": database, "routes": routes}
    first = launch(name="first", settings=settings)
    rows = [{"id": n, "score": n / 500, "correct": n > 100} for n in range(500)]
    (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, rows)))
    flags = ("--route=watched", "--activate", "--config", first.config)
    fitted = run("calibrate", "labels.jsonl", *flags, cwd=tmp_path)
    assert fitted.returncode == 0, fitted.stdout + fitted.stderr
    eventually(lambda: first.metric("sentinel_profile_info"))
    return first, launch(name="second", settings=settings)


def a_little_of_everything(sentinel, upstream):
    def ask(route, *answers, decision=None):
        upstream.answers(*answers)
        # A repeated question would rejoin its hold.
        response = sentinel.ask(
            f"Alert {len(upstream.calls)}", headers={"x-route": route, "x-sentinel-wait": "0"}
        )
        case_id = sentinel.record(response)["id"]
        if decision:
            eventually(lambda: sentinel.admin.get(f"/api/v1/cases/{case_id}").is_success)
            sentinel.resolve(case_id, decision)

    ask("watched", STEADY, decision="approve")
    ask("watched", STEADY, OTHER, decision="reject")
    ask("watched", STEADY, REFUSAL)
    ask("watched", STEADY, failure)
    ask("watched", failure)
    ask("held", STEADY, OTHER, decision="reject")
    ask("capped", STEADY, OTHER)
    ask("spent", STEADY)


def empty_panels(monitoring):
    """Those with a query that gives no number, or not the labels that its legend shows."""

    def has_data(target):
        named = set(re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", "")))
        series = monitoring.query(filled(target["expr"]))
        return any(math.isfinite(value) and named <= set(labels) for labels, value in series)

    return [panel["title"] for panel in PANELS if not all(map(has_data, panel["targets"]))]


def test_the_dashboards_and_the_reference_fit_what_two_replicas_report(
    replicas, upstream, tmp_path
):
    """One test, because its setting is slow to make."""
    with Monitoring(tmp_path, replicas) as monitoring:
        for rounds in (1, 2):  # a rate needs a counter to move between two scrapes
            for sentinel in replicas:
                a_little_of_everything(sentinel, upstream)
            sent = rounds * len(replicas) * 8
            eventually(lambda n=sent: monitoring.value("sum(sentinel_verdicts_total)") == n, 120)
        with suppress(AssertionError):  # the next line names the panels
            eventually(lambda: time.sleep(0.5) or not empty_panels(monitoring), 120)
        assert empty_panels(monitoring) == []

        check_the_shared_queue_is_counted_once(monitoring, replicas[0])
        check_variables(monitoring)
        check_exemplars(monitoring, replicas[1])
    check_links(replicas[0])
    check_the_reference(replicas[0].admin.get("/metrics").text)


def check_the_shared_queue_is_counted_once(monitoring, sentinel):
    cases = sentinel.admin.get("/api/v1/cases?status=open").json()["cases"]
    assert cases
    [query] = {panel["targets"][0]["expr"] for panel in PANELS if panel["title"] == "Open cases"}
    eventually(lambda: monitoring.value("sum(sentinel_open_cases)") == 2 * len(cases))
    assert monitoring.value(filled(query)) == len(cases)


def check_variables(monitoring):
    expected = {"namespace": set(), "job": {JOB}, "route": set(ROUTES), "model": {"m"}}
    for variable in DASHBOARDS[0]["templating"]["list"]:
        if variable["type"] == "query":
            series, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
            values = monitoring.get(f"/label/{label}/values", **{"match[]": filled(series)})
            assert set(values) == expected.pop(variable["name"])
    assert not expected


def check_exemplars(monitoring, sentinel):
    provisioned = (ROOT / "grafana/provisioning/datasources/sentinel.yaml").read_text()
    [link] = yaml.safe_load(provisioned)["datasources"][0]["jsonData"][
        "exemplarTraceIdDestinations"
    ]
    targets = [target for panel in PANELS for target in panel["targets"] if target.get("exemplar")]
    assert targets
    for target in targets:
        [series, *_] = monitoring.get("/query_exemplars", query=filled(target["expr"]))
        case_id = series["exemplars"][0]["labels"][link["name"]]
        path = link["url"].removeprefix("${CONSOLE_URL}").replace("$${__value.raw}", case_id)
        assert case_id in sentinel.admin.get(path).raise_for_status().text


def check_links(sentinel):
    labels = {"route": "watched", "model": "m", "reason": "field_split", "field": "ip"}
    paths = set(re.findall(r'"\$\{console:raw\}([^"]+)"', json.dumps(DASHBOARDS)))
    assert len(paths) > 5
    for path in paths:
        path = re.sub(r"\$\{__field\.labels\.(\w+):\w+\}", lambda name: labels[name[1]], path)
        assert sentinel.admin.get(path).status_code == 200, path


def check_the_reference(text):
    call("promtool", "check", "metrics", input=text)
    reported = {
        family.name + "_total" * (family.type == "counter"): (
            family.type,
            {label for sample in family.samples for label in sample.labels} - {"le"},
        )
        for family in text_string_to_metric_families(text)
        if family.name.startswith("sentinel_")
    }
    reference = (ROOT / "docs/metrics.md").read_text()
    rows = re.findall(r"^\| `(sentinel_\w+)` \| (\w+) \|(.*?)\|", reference, re.MULTILINE)
    documented = {name: (kind, set(re.findall(r"\w+", labels))) for name, kind, labels in rows}
    assert set(documented) == set(reported)
    for name, (kind, labels) in reported.items():
        # A metric that has no series yet does not show its labels.
        assert documented[name] == (kind, labels or documented[name][1]), name
    assert set(re.findall(r"sentinel_(?!audit_)\w+", (ROOT / RULES).read_text())) <= set(reported)
