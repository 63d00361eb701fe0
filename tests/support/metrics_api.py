"""Stands in for `prometheus-adapter` and `metrics-server`, behind a real API server's aggregator.

Custom metrics come from a real Prometheus, by one of the adapter's rules. CPU use is always 1m.
"""

import json
import ssl
import threading
from contextlib import ExitStack
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import trustme

from tests.support.process import eventually

CUSTOM, RESOURCE = "custom.metrics.k8s.io/v1beta2", "metrics.k8s.io/v1beta1"


class MetricsApi(ExitStack):
    def __init__(self, cluster, namespace, prometheus, rule):
        super().__init__()
        self._cluster, self._namespace = cluster, namespace
        self._prometheus, self._rule = prometheus, rule

    def __enter__(self):
        with ExitStack() as undo:
            undo.callback(self.close)
            port = self._listen()
            spec = {"type": "ExternalName", "externalName": "127.0.0.1"}
            service = {"metadata": {"name": "metrics"}, "spec": spec}
            self._namespace.request("POST", "services", json=service).raise_for_status()
            for api in (CUSTOM, RESOURCE):
                self._register(api, port)
            undo.pop_all()
        return self

    def _listen(self):
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                document = answer(
                    unquote(url.path), parse_qs(url.query).get("labelSelector", [""])[0]
                )
                self.send_response(200 if document else 404)
                self.send_header("content-type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(document or {}).encode())

            def log_message(self, *_):
                pass

        server = self.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        self.callback(server.shutdown)
        return server.server_address[1]

    def _register(self, api, port):
        (group, version), client = api.split("/"), self._cluster.api
        spec = {
            "group": group,
            "version": version,
            "service": {"namespace": self._namespace.name, "name": "metrics", "port": port},
            "insecureSkipTLSVerify": True,
            "groupPriorityMinimum": 100,
            "versionPriority": 100,
        }
        made = {"metadata": {"name": f"{version}.{group}"}, "spec": spec}
        client.post("/apis/apiregistration.k8s.io/v1/apiservices", json=made).raise_for_status()
        eventually(lambda: client.get(f"/apis/{api}").is_success, 120)

    def _answer(self, path, selector):
        for api in (CUSTOM, RESOURCE):
            names = [f"pods/{name}" for name in self._series()] if api == CUSTOM else ["pods"]
            if path == f"/apis/{api}":
                kind = {"namespaced": True, "kind": "Metrics", "verbs": ["get"]}
                resources = [{"name": name, **kind} for name in names]
                listing = {"groupVersion": api, "resources": resources}
                return {"apiVersion": "v1", "kind": "APIResourceList", **listing}
        pods = f"namespaces/{self._namespace.name}/pods"
        if path == f"/apis/{RESOURCE}/{pods}":
            return self._cpu(self._pods(selector))
        name = path.removeprefix(f"/apis/{CUSTOM}/{pods}/*/")
        return self._custom(name, self._pods(selector)) if name in self._series() else None

    def _pods(self, selector):
        found = self._namespace.request("GET", "pods", params={"labelSelector": selector})
        return found.json()["items"]

    def _series(self):
        found = self._prometheus.get("/series", **{"match[]": self._rule["seriesQuery"]})
        return {series["__name__"] for series in found}

    def _custom(self, name, pods):
        overrides = self._rule["resources"]["overrides"]
        label = {override["resource"]: key for key, override in overrides.items()}
        names = "|".join(pod["metadata"]["name"] for pod in pods)
        matchers = f'{label["namespace"]}="{self._namespace.name}",{label["pod"]}=~"{names}"'
        query = self._rule["metricsQuery"]
        for key, text in {
            "Series": name,
            "LabelMatchers": matchers,
            "GroupBy": label["pod"],
        }.items():
            query = query.replace(f"<<.{key}>>", text)
        items = [
            {
                "describedObject": {"kind": "Pod", "name": labels[label["pod"]]},
                "metric": {"name": name},
                "timestamp": _now(),
                "value": f"{round(1000 * value)}m",
            }
            for labels, value in self._prometheus.query(query)
        ]
        return {"apiVersion": CUSTOM, "kind": "MetricValueList", "items": items}

    def _cpu(self, pods):
        items = [
            {
                "metadata": {key: pod["metadata"][key] for key in ("name", "labels")},
                "timestamp": _now(),
                "window": "1s",
                "containers": [
                    {"name": one["name"], "usage": {"cpu": "1m"}}
                    for one in pod["spec"]["containers"]
                ],
            }
            for pod in pods
        ]
        return {"apiVersion": RESOURCE, "kind": "PodMetricsList", "items": items}


def _now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
