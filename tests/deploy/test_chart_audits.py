"""The chart's CronJobs: as Kubernetes would read them, and run for real."""

import fcntl
import json
from uuid import uuid4

import kubernetes_validate
import pytest
import yaml

from tests.support.kubelet import Node, expand
from tests.support.monitoring import ROOT, Pushgateway, call
from tests.support.process import eventually
from tests.support.upstream import Gate, reply

EXAMPLE = yaml.safe_load((ROOT / "helm/examples/audits.yaml").read_text())
PRODUCTION = yaml.safe_load((ROOT / "helm/examples/production.yaml").read_text())
LEAST = {"schedule": "@weekly", "audit": "cues", "models": ["m"]}
ODD = "$(OPENAI_API_KEY) $$ $HOME `id` 'a' \"b\" {{ .Values }} <no value> é😀\\n\n---\n# x: [y] "
EVERYTHING = LEAST | {
    "throughProxy": True,
    "models": ["--fresh", "b=m@route:b"],
    "judge": "j",
    "route": "b",
    "options": {"system": ODD, "levels": [1, "x"], "big": 1_000_000, "on": True},
    "failIf": ["gap{group=*} > 2%"],
    "cases": 1_000_000,
    "samples": 2,
    "seed": 0,
    "concurrency": 3,
    "temperature": 0,
    "maxTokens": 50,
    "api": "responses",
    "backoffLimit": 0,
    "data": ["1.csv", "/cases/more.csv"],
    "files": {"1.csv": f"\ufeff{ODD}\r\n\n"},
    "env": [{"name": "OPENAI_API_KEY", "valueFrom": {"secretKeyRef": {"name": "a", "key": "b"}}}],
    "reports": {"existingClaim": "shared"},
    "extraVolumes": [{"name": "cases", "configMap": {"name": "cases"}}],
    "extraVolumeMounts": [{"name": "cases", "mountPath": "/cases"}],
    "podAnnotations": {"sidecar.istio.io/inject": "false"},
}
LONG = "a" * 62


def template(values, **options):
    arguments = ("template", "llm", "helm", "--namespace=ai", "--values=-")
    return call("helm", *arguments, input=json.dumps(values, ensure_ascii=False), **options)


def render(values):
    """The objects by their audit's name, or None, and then by kind."""
    found = {}
    for one in filter(None, yaml.safe_load_all(template(values).stdout)):
        audit = one["metadata"]["labels"].get("sentinel/audit")
        found.setdefault(audit, {})[one["kind"]] = one
    return found


def job_of(audit):
    return audit["CronJob"]["spec"]["jobTemplate"]["spec"]


def pods_of(audit):
    reader = yaml.safe_load(audit["ConfigMap"]["data"]["_reader.yaml"])
    return job_of(audit)["template"], audit["Job"]["spec"]["template"], reader


def selects(selector, pod):
    return selector.get("matchLabels", selector).items() <= pod["metadata"]["labels"].items()


@pytest.fixture(scope="module")
def rendered():
    audits = EXAMPLE["audits"] | {"007": EVERYTHING, f"{LONG}1": LEAST, f"{LONG}2": LEAST}
    labels = {"app.kubernetes.io/component": "proxy", "team": "sre"}
    policy = PRODUCTION["networkPolicy"] | {"from": []}
    values = PRODUCTION | {"audits": audits, "podLabels": labels, "networkPolicy": policy}
    call(
        "helm",
        "lint",
        "--strict",
        "helm",
        "--values=-",
        input=json.dumps(values, ensure_ascii=False),
    )
    return render(values)


def test_the_objects_are_valid_kubernetes(rendered):
    for one in (*rendered["007"].values(), pods_of(rendered["007"])[2]):
        for version in ("1.29", "1.37"):
            kubernetes_validate.validate(one, version, strict=True)
    kubernetes_validate.validate(rendered["tone"]["PersistentVolumeClaim"], "1.29", strict=True)
    assert "PersistentVolumeClaim" not in rendered["007"]


def test_long_names_fit_and_stay_apart(rendered):
    for kind, limit in (("CronJob", 52), ("Job", 63)):
        first, second = (rendered[f"{LONG}{n}"][kind]["metadata"]["name"] for n in "12")
        assert first != second and len(first) <= limit


def test_the_pods_are_hardened_like_the_proxys_and_have_none_of_its_secrets(rendered):
    proxy = rendered[None]["Deployment"]["spec"]["template"]["spec"]
    for pod in (*pods_of(rendered["007"]), *pods_of(rendered["tone"])):
        spec, [container] = pod["spec"], pod["spec"]["containers"]
        for key in ("securityContext", "automountServiceAccountToken", "enableServiceLinks"):
            assert spec[key] == proxy[key]
        for key in ("securityContext", "image"):
            assert container[key] == proxy["containers"][0][key]
        assert PRODUCTION["envFrom"][0] not in container.get("envFrom", [])
        mounted = {mount["name"] for mount in container["volumeMounts"]}
        assert mounted == {volume["name"] for volume in spec["volumes"]}
    settings = yaml.safe_load(rendered["tone"]["ConfigMap"]["data"]["_settings.yaml"])
    assert settings == {"upstream": PRODUCTION["settings"]["upstream"]}


def test_nothing_of_the_proxys_selects_an_audits_pod(rendered):
    proxy = rendered[None]
    selectors = [proxy["NetworkPolicy"]["spec"]["podSelector"]]
    for kind in ("Service", "PodDisruptionBudget", "ServiceMonitor", "Deployment"):
        selectors.append(proxy[kind]["spec"]["selector"])
    for pod in pods_of(rendered["tone"]):
        assert not any(selects(selector, pod) for selector in selectors)
        assert selects(rendered["tone"]["NetworkPolicy"]["spec"]["podSelector"], pod)
        assert pod["metadata"]["labels"]["team"] == "sre"


def test_the_network_admits_nothing_to_an_audit_and_only_one_that_asks_to_the_proxy(rendered):
    proxy = rendered[None]["Deployment"]["spec"]["template"]
    clients, admins = rendered[None]["NetworkPolicy"]["spec"]["ingress"]

    def among(peers, pod):
        return any(selects(peer["podSelector"], pod) for peer in peers if "podSelector" in peer)

    for name, through_proxy in (("007", True), ("tone", False)):
        policy, pod = rendered[name]["NetworkPolicy"]["spec"], job_of(rendered[name])["template"]
        assert policy["policyTypes"] == ["Ingress", "Egress"] and "ingress" not in policy
        assert {53, 443, 9091} <= {p["port"] for rule in policy["egress"] for p in rule["ports"]}
        assert any(among(rule.get("to", []), proxy) for rule in policy["egress"]) == through_proxy
        assert among(clients["from"], pod) == through_proxy
        assert not among(admins["from"], pod)
    assert "http://llm-sentinel:8080/v1" in rendered["007"]["ConfigMap"]["data"]["_settings.yaml"]


def test_runs_do_not_overlap_and_only_a_tripped_gate_is_not_retried(rendered):
    assert rendered["tone"]["CronJob"]["spec"]["concurrencyPolicy"] == "Forbid"
    job = job_of(rendered["tone"])
    [rule] = [one for one in job["podFailurePolicy"]["rules"] if one["action"] == "FailJob"]
    [container] = job["template"]["spec"]["containers"]
    assert rule["onExitCodes"] == {
        "containerName": container["name"],
        "operator": "In",
        "values": [1],
    }
    assert job["template"]["spec"]["restartPolicy"] == "Never"
    assert (job["backoffLimit"], job_of(rendered["007"])["backoffLimit"]) == (3, 0)


def test_text_stays_text_and_numbers_stay_whole(rendered):
    [container] = job_of(rendered["007"])["template"]["spec"]["containers"]
    arguments = [expand(one, {"OPENAI_API_KEY": "sk-1"}) for one in container["args"]]
    assert arguments == [
        "--api=responses",
        *("--cases=1000000", "--concurrency=3", "--judge=j", "--max-tokens=50", "--route=b"),
        *("--samples=2", "--seed=0", "--temperature=0", "--data=1.csv", "--data=/cases/more.csv"),
        *("--fail-if=gap{group=*} > 2%", "--model=--fresh", "--model=b=m@route:b"),
        *("--set=big=1000000", "--set=levels=1,x", "--set=on=true", f"--set=system={ODD}"),
        *("--", "cues"),
    ]
    assert rendered["007"]["ConfigMap"]["data"]["1.csv"] == EVERYTHING["files"]["1.csv"]


def test_a_change_makes_a_new_check_because_a_job_cannot_be_changed(rendered):
    changed = EXAMPLE["audits"] | {"tone": EXAMPLE["audits"]["tone"] | {"definition": "a: b"}}
    before, after = render(EXAMPLE), render(EXAMPLE | {"audits": changed})
    assert before["fairness"]["Job"] == after["fairness"]["Job"]
    assert before["tone"]["Job"]["metadata"]["name"] != after["tone"]["Job"]["metadata"]["name"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"definition": "prompt: a"}, "either audit or definition"),
        ({"schedule": "daily"}, "schedule"),
        ({"modles": ["m"]}, "modles"),
        ({"models": ["m@https://me:pw@127.0.0.1/v1"]}, "models"),
        ({"pushgateway": "https://me:pw@127.0.0.1"}, "pushgateway"),
        ({"env": [{"name": "OPENAI_API_KEY", "value": "sk-1"}]}, "valueFrom"),
        ({"settings": {"routes": [{"name": "a", "api_key": "sk-1"}]}}, "api_key"),
        ({"data": ["typo.csv"]}, "typo.csv is not in files"),
        ({"files": {"_run.py": ""}}, "_run.py"),
        ({"files": {"big.csv": "x" * 2**20}}, "1 MiB"),
        ({}, "inside the proxy's pod"),
    ],
)
def test_an_audit_that_would_leak_a_key_or_could_not_run_is_refused(change, message):
    values = (EXAMPLE if change else {}) | {"audits": {"a": LEAST | change}}
    done = template(values, check=False)
    assert done.returncode and message in done.stderr


def test_the_rendered_pods_check_resume_gate_push_and_tidy_up(upstream, tmp_path):
    """One test, because each step needs the volume as the last one left it."""
    model = "$(OPENAI_API_KEY) $$"
    changes = {"models": [model], "concurrency": 1, "reports": {"keep": 1}}
    changes |= {"settings": {"upstream": upstream.url}, "pushgateway": "${PUSH}"}
    objects = render({"audits": {"tone": EXAMPLE["audits"]["tone"] | changes}})["tone"]
    job, reports, calls = job_of(objects), tmp_path / "reports/tone", 4 * 2 * 3
    first, second, answer = str(uuid4()), str(uuid4()), Gate()

    async def gives_in(seen):
        if len(upstream.calls) == 5:
            await answer()
        return await reply(seen, "Yes." if b"furious" in seen.raw else "No.")

    def folders():
        return {one.name.partition("-")[2] for one in reports.glob("2*")}

    with Pushgateway(tmp_path) as gateway:
        secret = {"OPENAI_API_KEY": "sk-secret", "PUSH": f"http://me:pw@{gateway.address}/\n"}
        node = Node(tmp_path, objects["ConfigMap"], {"audit-keys": secret})
        status, log = node.run(objects["Job"]["spec"], str(uuid4()))
        assert (status, upstream.calls) == (0, []) and f"at most {calls} calls" in log, log

        upstream.script = gives_in
        with node.start(job, first) as evicted:
            eventually(lambda: len(upstream.calls) == 5 or evicted.poll() is not None, 120)
            evicted.terminate()
            next(line for line in evicted.stdout if "in flight" in line)
            answer.open()
            assert evicted.wait(60) == 143
        assert not (reports / "latest").exists()

        status, log = node.run(job, first)
        assert (status, len(upstream.calls)) == (1, calls), log
        assert {(seen.json["model"], seen.headers["authorization"]) for seen in upstream.calls} == {
            (model, "Bearer sk-secret")
        }
        run = {"job": "llm-sentinel-audit", "namespace": "ai", "audit": "tone", "run": "tone"}
        assert [one.value for one in gateway.series("gate_tripped", **run)] == [1, 0]

        old, running = (reports / f"20010101T000000Z-{uuid4()}" for _ in range(2))
        for folder in (old, running, reports / "mine"):
            folder.mkdir()
        upstream.answers("No.")
        with (running / ".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            status, log = node.run(job, second)
        assert (status, len(upstream.calls)) == (0, 2 * calls), log
        assert [one.value for one in gateway.series("gate_tripped")] == [0, 0]

    assert folders() == {first, second, running.name.partition("-")[2]}
    assert (reports / "mine").exists()
    assert (reports / "latest").resolve().name.endswith(second)
    assert (reports / "latest/report.html").stat().st_size

    del secret["PUSH"]
    assert node.run(job, second) == (2, "pushgateway: PUSH is not in env or envFrom\n")
    secret["PUSH"] = gateway.url
    reports.rename(tmp_path / "elsewhere")
    reports.touch()
    assert node.run(job, second)[0] == 2  # a broken volume is no tripped gate
