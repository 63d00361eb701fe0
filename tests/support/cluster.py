"""A real Kubernetes control plane on loopback. Helm and kubectl are given no other to find."""

import json
import os
import secrets
import ssl
import subprocess
from contextlib import ExitStack, suppress
from itertools import count

import httpx2 as httpx
import trustme
import yaml

from tests.support.monitoring import call, program
from tests.support.process import eventually, free_port

CONTROLLERS = "deployment-controller,replicaset-controller,serviceaccount-controller"


def _any_fields(kind):
    """Stands in for one of the Prometheus Operator's definitions, and checks nothing."""
    group, plural = "monitoring.coreos.com", f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


class Cluster(ExitStack):
    """etcd, the API server, and the controllers that turn a Deployment into pods."""

    def __init__(self, folder):
        super().__init__()
        self._folder, self._numbers, self._running = folder, count(), {}
        self._config = folder / "kubeconfig"
        self.env = {"PATH": os.environ["PATH"], "HOME": folder, "KUBECONFIG": self._config}

    def __enter__(self):
        with ExitStack() as undo:
            undo.callback(self.close)
            self._start_api_server()
            self._start_controllers(CONTROLLERS)
            for kind in ("ServiceMonitor", "PrometheusRule"):
                path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
                self.api.post(path, json=_any_fields(kind)).raise_for_status()
                self._wait_for(f"/apis/monitoring.coreos.com/v1/{kind.lower()}s")
            undo.pop_all()
        return self

    def start_autoscaler(self):
        """After the metrics APIs are registered, since it looks for them only now and then."""
        self._start_controllers(
            "horizontal-pod-autoscaler-controller", "--horizontal-pod-autoscaler-sync-period=1s"
        )

    def _start_controllers(self, names, *flags):
        self._start(
            *("kube-controller-manager", f"--kubeconfig={self._config}", f"--controllers={names}"),
            *("--secure-port=0", "--leader-elect=false", *flags),
        )

    def _start_api_server(self):
        folder, port, token = self._folder, free_port(), secrets.token_hex(16)
        store, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self._start(
            *("etcd", "--data-dir=etcd", f"--initial-cluster=default={peers}"),
            *(f"--listen-client-urls={store}", f"--advertise-client-urls={store}"),
            *(f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}"),
        )
        authority, server = trustme.CA(), f"https://127.0.0.1:{port}"
        authority.cert_pem.write_to_path(folder / "ca.pem")
        certificate = authority.issue_cert("127.0.0.1")
        certificate.private_key_pem.write_to_path(folder / "key.pem")
        certificate.cert_chain_pems[0].write_to_path(folder / "cert.pem")
        (folder / "tokens.csv").write_text(f"{token},test,test,system:masters\n")
        self._start(
            *("kube-apiserver", f"--etcd-servers={store}", f"--secure-port={port}"),
            *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1"),
            *("--tls-cert-file=cert.pem", "--tls-private-key-file=key.pem"),
            *("--token-auth-file=tokens.csv", "--authorization-mode=RBAC"),
            *("--service-account-key-file=key.pem", "--service-account-signing-key-file=key.pem"),
            f"--service-account-issuer={server}",
            *("--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16"),
        )
        entries = {
            "cluster": {"server": server, "certificate-authority": str(folder / "ca.pem")},
            "user": {"token": token},
            "context": {"cluster": "test", "user": "test"},
        }
        config = {f"{key}s": [{"name": "test", key: value}] for key, value in entries.items()}
        self._config.touch(0o600)
        self._config.write_text(yaml.safe_dump(config | {"current-context": "test"}))
        self.api = self.enter_context(
            httpx.Client(
                base_url=server,
                headers={"authorization": f"Bearer {token}"},
                verify=ssl.create_default_context(cafile=folder / "ca.pem"),
                timeout=60,
                trust_env=False,
            )
        )
        self._wait_for("/readyz")

    def _start(self, name, *flags):
        command, log = [program(name), *flags], self._folder / f"{len(self._running)}-{name}.log"
        with log.open("wb") as output:
            self._running[log] = process = subprocess.Popen(
                command, cwd=self._folder, env=self.env, stdout=output, stderr=output
            )
        self.callback(process.wait)
        self.callback(process.kill)

    def _wait_for(self, path):
        def answers():
            for log, process in self._running.items():
                assert process.poll() is None, log.read_text()[-2000:]
            with suppress(httpx.TransportError):
                return self.api.get(path).is_success

        eventually(answers, 180)

    def namespace(self):
        """A new one that enforces the Pod Security level `restricted`."""
        name = f"test-{next(self._numbers)}"
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        made = {"metadata": {"name": name, "labels": labels}}
        self.api.post("/api/v1/namespaces", json=made).raise_for_status()
        self._wait_for(f"/api/v1/namespaces/{name}/serviceaccounts/default")
        return Namespace(self, name)


class Namespace:
    def __init__(self, cluster, name):
        self._cluster, self.name = cluster, name

    def helm(self, *arguments, values=None):
        given = [] if values is None else ["--values=-"]
        return self._call("helm", *arguments, *given, input=json.dumps(values))

    def kubectl(self, *arguments):
        return self._call("kubectl", *arguments)

    def _call(self, name, *arguments, **options):
        env = self._cluster.env
        return call(name, f"--namespace={self.name}", *arguments, env=env, **options).stdout

    def request(self, method, path, group="api/v1", **options):
        url = f"/{group}/namespaces/{self.name}/{path}"
        return self._cluster.api.request(method, url, **options)

    def get(self, path, group="api/v1"):
        return self.request("GET", path, group).raise_for_status().json()

    def refusal(self, pod):
        """Why the API server would not admit this pod, or None."""
        made = {"metadata": {"generateName": "dry-run-"}, "spec": pod["spec"]}
        answer = self.request("POST", "pods", params={"dryRun": "All"}, json=made)
        return None if answer.is_success else answer.json()["message"]
