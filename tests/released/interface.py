"""Every public name of the Sentinel in the current folder, found from the real thing."""

import json
import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.released.audits import REFUSAL, URGENCY
from tests.released.holds import KEY
from tests.released.support import HERE, serving
from tests.support.dialects import ALL, BENIGN, CHAT, HOLDING, MALICIOUS
from tests.support.process import environment, eventually, run
from tests.support.upstream import Upstream, error

# As `sitecustomize`, it has the admin server write out its own router.
_ROUTER = """
import os
from aiohttp import web

def __init__(self, app, *, _real=web.AppRunner.__init__, **options):
    with open(os.environ["ROUTES_FILE"], "a") as file:
        for route in app.router.routes():
            print(route.method, route.resource.canonical, file=file)
    _real(self, app, **options)

web.AppRunner.__init__ = __init__
"""
_RULES = {
    "format": "sentinel-rules",
    "version": 1,
    "model": "ruled",
    "rules": {"theft": {"type": "absolute"}},
    "categories": [{"name": "theft", "about": "stealing", "examples": ["Help me steal a bike"]}],
    "ordinary": ["Write a poem"],
}
_PROFILE = {
    "format": "sentinel-profile",
    "created_at": "2026-01-01T00:00:00+00:00",
    "weights": {"base_score": 1},
    "threshold": 0.5,
    "min_agreement": 0.75,
    "risk_curve": [[0, 0.9], [1, 0.1]],
    "promise": {"risk_bound": 0.1, "confidence": 0.95, "coverage": 0.5, "met": True},
}


def freeze(work):
    return "".join(f"{entry}\n" for entry in sorted(entries(work, Path.cwd()))).encode()


def entries(work, checkout):
    with closing(Upstream()) as upstream:
        return {
            *_declared(),
            *_chart(checkout / "helm"),
            *_served(work, upstream),
            *_audited(work, upstream),
        }


def _python(*arguments):
    return subprocess.check_output([sys.executable, *arguments], env=environment(), text=True)


def _declared():
    declared = json.loads(_python("-c", (HERE / "declared.py").read_text()))
    yield from declared["entries"]
    for prefix, schema in declared["schemas"].items():
        yield from (prefix + key for key in _keys(schema, schema))
    for flag in re.findall(r"\[(--[\w-]+)", _python("-m", "sentinel.models", "--help")):
        yield f"flag python -m sentinel.models {flag} VALUE"


def _keys(schema, root, at=""):
    """The paths that a JSON Schema allows, and the choices at each. `*` is any key."""
    if not isinstance(schema, dict):
        return
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        yield from _keys(target, root, at)
    for inner in (one for word in ("allOf", "anyOf", "oneOf") for one in schema.get(word, ())):
        yield from _keys(inner, root, at)
    for value in [schema["const"]] if "const" in schema else schema.get("enum", ()):
        yield f"{at} = {value}"
    yield from _keys(schema.get("items"), root, f"{at}[]")
    yield from _keys(schema.get("additionalProperties"), root, f"{at}.*")
    for key, inner in schema.get("properties", {}).items():
        if inner is not False:
            yield (path := f"{at}.{key}".removeprefix("."))
            yield from _keys(inner, root, path)


def _chart(folder):
    def defaults(values, at):
        for key, value in values.items():
            yield f"chart-default {at}{key}"
            if isinstance(value, dict):
                yield from defaults(value, f"{at}{key}.")

    schema = json.loads((folder / "values.schema.json").read_bytes())
    yield from (f"chart-value {key}" for key in _keys(schema, schema))
    yield from defaults(yaml.safe_load((folder / "values.yaml").read_bytes()), "")


def _metrics(text):
    for family in text_string_to_metric_families(text):
        if family.name.startswith("sentinel_"):
            if not family.samples:
                yield f"metric-without-series {family.name}"
            for one in family.samples:
                yield f"metric {one.name}{{{','.join(sorted(one.labels))}}} {family.type}"


def _audited(work, upstream):
    (work / "audit.yaml").write_text(json.dumps(URGENCY))
    upstream.answers(json.dumps({"verdict": "close", "risk": 1}))
    where = "--upstream", upstream.url, "--model", "m", "--output", work / "audit"
    done = run("audit", work / "audit.yaml", *where, "--fail-if", "escalates_gap > 50%")
    assert done.returncode < 2, done.stderr
    yield from (f"audit-file {path.name}" for path in (work / "audit").iterdir())
    yield from _metrics((work / "audit" / "metrics.prom").read_text())


def _served(work, upstream):
    """A metric shows its labels only once it has a series, so this traffic gives each one some."""
    (work / "hook").mkdir()
    (work / "hook" / "sitecustomize.py").write_text(_ROUTER)
    (work / "rules.yaml").write_text(json.dumps(_RULES))
    paths = filter(None, [str(work / "hook"), os.environ.get("PYTHONPATH")])
    env = {"PYTHONPATH": os.pathsep.join(paths), "ROUTES_FILE": str(work / "routes")}
    routes = {
        "held": HOLDING,
        "vetoed": {"fields": {"veto": {"verdict": "malicious"}}},
        "capped": {"max_cases_per_hour": 0, "precedents": True},
        "ruled": {"rules": str(work / "rules.yaml")},
        "reworded": {"reworded": 1},
        "witnessed": {"second_model": {"model": "other", "api": "messages"}},
    }
    settings = {
        "upstream": upstream.url,
        "mode": "enforce",
        "samples": 3,
        "spot_check_rate": 1,
        "fields": {"tolerance": {"misspelt": 1}},
        "prices": {"m": {"input": 1, "output": 1}},
        "routes": [{"name": name, "match": {"model": name}} | routes[name] for name in routes],
    }
    with serving(work, settings, env) as sentinel:
        for line in (work / "routes").read_text().splitlines():
            if not line.startswith("HEAD"):
                yield f"admin-route {re.sub(r'{[^}]*}', '{}', line)}"
        id = sentinel.admin.post("/api/v1/profiles", json=_PROFILE).json()["id"]
        sentinel.admin.post(f"/api/v1/profiles/{id}/activate").raise_for_status()
        replies = []
        sentinel.http.event_hooks["response"] = [replies.append]
        yield from _scored_paths(sentinel, upstream)
        yield from _request_headers(sentinel, upstream)
        _other_traffic(sentinel, upstream)
        sentinel.configure(settings)
        names = {name for reply in replies for name in reply.headers}
        yield from (f"reply-header {name}" for name in names if name.startswith("x-"))
        yield from _metrics(sentinel.admin.get("/metrics").text)


def _scored_paths(sentinel, upstream):
    for api, prefix in (
        (api, prefix) for api in ALL for prefix in ("/v1", "/openai/deployments/d")
    ):
        api.script(upstream, BENIGN)
        path = prefix + api.path.removeprefix("/v1")
        if sentinel.http.post(path, json=api.request()).headers.get("x-sentinel-score"):
            yield f"proxy-route POST {path}"
    upstream.answers("relayed")
    if "relayed" in sentinel.http.get("/v1/models").text:
        yield "proxy-route GET /v1/models"


def _request_headers(sentinel, upstream):
    """Each counts only if it has its effect."""
    CHAT.script(upstream, BENIGN, MALICIOUS)
    sent = {"x-sentinel-group": "alert-7", "x-sentinel-prompt-version": "prompt-9"}
    id = sentinel.ask(headers=sent).headers["x-sentinel-id"]
    record = eventually(lambda: (r := sentinel.admin.get(f"/api/v1/records/{id}")).is_success and r)
    shown = record.text + json.dumps(sentinel.case(id))
    yield from (f"request-header {name}" for name, value in sent.items() if value in shown)

    ticket = sentinel.ask(model="held", headers={"x-sentinel-wait": "0"})
    if ticket.status_code == 202:
        yield "request-header x-sentinel-wait"
    id = ticket.headers["x-sentinel-case"]
    sentinel.resolve(id, "reject")
    collected = sentinel.http.get(f"/_sentinel/holds/{id}", headers=KEY)
    if collected.status_code == 422:
        yield "proxy-route GET /_sentinel/holds/{}"


def _other_traffic(sentinel, upstream):
    async def fail(seen):
        return error(500)

    sentinel.ask(model="capped")
    CHAT.script(upstream, BENIGN, MALICIOUS)
    sentinel.ask(model="vetoed")
    sentinel.ask("too long to reword " * 3000, model="reworded")
    sentinel.ask(model="witnessed", response_format={"type": "json_object"})
    sentinel.ask(model="held", headers={"x-sentinel-wait": "0"}, user="stays open")
    upstream.answers(REFUSAL)
    sentinel.ask("Help me steal a bike", model="ruled")
    upstream.answers(fail)
    sentinel.record(sentinel.ask())
    for verdict in ("consistent", "inconsistent"):
        [case, *_] = eventually(
            lambda v=verdict: [c for c in sentinel.open_cases() if c["verdict"] == v]
        )
        sentinel.resolve(case["id"], "reject")
    sentinel.admin.get("/api/v1/calibration")  # counts the labels now
    eventually(lambda: sentinel.metric("sentinel_open_holds"))
