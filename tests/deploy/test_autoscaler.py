"""From a real Sentinel's pressure, through Prometheus, to Kubernetes' own autoscaler."""

import random
import re
import threading
from contextlib import ExitStack

import yaml

from tests.support.cluster import Cluster
from tests.support.metrics_api import MetricsApi
from tests.support.monitoring import ROOT, Monitoring
from tests.support.process import Sentinel, eventually
from tests.support.upstream import reply

WORDS = ("host", "scan", "login", "token", "admin", "script", "beacon", "domain", "user", "port")
NAME = "llm-sentinel"


def documented():
    """The chart's values and the adapter's rule."""
    section = (ROOT / "docs/overload.md").read_text().split("### Autoscaling")[1]
    values, adapter = map(yaml.safe_load, re.findall(r"(?s)```yaml\n(.*?)```", section)[:2])
    [rule] = adapter["rules"]["custom"]
    return values, rule


async def essay(seen):
    """Words that no cache has seen."""
    sentences = (" ".join(random.choices(WORDS, k=20)).capitalize() + "." for _ in range(5))
    return await reply(seen, " ".join(sentences))


def running_pod(namespace):
    """No kubelet is there to say so, and the autoscaler leaves out pods that are not ready."""
    [pod] = eventually(lambda: namespace.get("pods")["items"], 120)
    name, long_ago = pod["metadata"]["name"], "2020-01-01T00:00:00Z"
    ready = {"type": "Ready", "status": "True", "lastTransitionTime": long_ago}
    status = {"phase": "Running", "startTime": long_ago, "conditions": [ready]}
    merge = {"content-type": "application/merge-patch+json"}
    path = f"pods/{name}/status"
    namespace.request("PATCH", path, json={"status": status}, headers=merge).raise_for_status()
    return name


def test_an_overloaded_scorer_adds_replicas_though_the_cpu_is_idle(tmp_path, upstream, background):
    values, rule = documented()
    values["autoscaling"]["minReplicas"] = 1
    values["envFrom"] = [{"secretRef": {"name": "sentinel"}}]
    values["settings"] = {
        "upstream": upstream.url,
        "database_url": "${DATABASE_URL}",
        "admin_token": "${ADMIN_TOKEN}",
    }
    upstream.script, stop = essay, threading.Event()
    settings = {"upstream": upstream.url, "mode": "enforce", "score_timeout": 2}

    with ExitStack() as stack:
        starting = background(Sentinel, tmp_path / "sentinel", settings=settings)
        stack.callback(lambda: starting.result().stop())
        cluster = stack.enter_context(Cluster(tmp_path))
        namespace, sentinel = cluster.namespace(), starting.result()
        namespace.helm("install", "llm", ROOT / "helm", values=values)
        labels = {"namespace": namespace.name, "pod": running_pod(namespace)}
        prometheus = stack.enter_context(Monitoring(tmp_path, [sentinel], labels=labels))
        stack.enter_context(MetricsApi(cluster, namespace, prometheus, rule))
        cluster.start_autoscaler()

        def status():
            return namespace.get(f"horizontalpodautoscalers/{NAME}", "apis/autoscaling/v2")[
                "status"
            ]

        def replicas():
            return namespace.get(f"deployments/{NAME}", "apis/apps/v1")["spec"]["replicas"]

        def client():
            while not stop.wait(0.2):
                sentinel.ask()

        def rescales():
            events = namespace.get("events")["items"]
            return [one["message"] for one in events if one["reason"] == "SuccessfulRescale"]

        [idle] = eventually(
            lambda: [one["pods"] for one in status().get("currentMetrics") or () if "pods" in one],
            120,
        )
        assert (idle["current"], replicas()) == ({"averageValue": "0"}, 1)

        clients = [background(client) for _ in range(32)]
        stack.callback(lambda: [one.result() for one in clients])
        stack.callback(stop.set)
        eventually(lambda: sentinel.metric("sentinel_verdict_reasons_total", reason="overloaded"))
        assert "sentinel_scorer_pressure above target" in eventually(rescales, 120)[0]
        assert replicas() > 1
