"""Every address of the admin port, called with every role, on the real process."""

import importlib
import pkgutil
import re

import pytest
from aiohttp import web

import sentinel.console
from sentinel.calibration.profiles import write_profile
from sentinel.console.access import need_of
from tests.calibration.support import profile
from tests.console.support import bearer
from tests.support.dialects import BENIGN, MALICIOUS
from tests.support.process import Sentinel, body
from tests.support.upstream import Upstream, choice

MAY = {
    "viewer": {"read"},
    "analyst": {"read", "review", "report", "score"},
    "admin": {"read", "review", "report", "score", "record", "manage"},
    "reporter": {"report"},
    "scorer": {"score"},
    "recorder": {"score", "record"},
}
OPEN = {
    *("GET /sign-in", "POST /sign-in", "GET /sign-in/oidc", "GET /sign-in/oidc/callback"),
    "GET /static/{version}/{name}",
}
CHANGES_NOTHING = {"POST /api/v1/what-if", "POST /sign-out"}
"""What a viewer may post."""
ONLY_ADMINS = re.compile(r"POST .*(switch|rollback|activate|fit|delete|notifications)|DELETE .*}$")
MINE, HIDDEN = "triage", "payroll"


def addresses():
    found = {}
    for module in pkgutil.walk_packages(sentinel.console.__path__, "sentinel.console."):
        table = getattr(importlib.import_module(module.name), "routes", None)
        for route in table if isinstance(table, web.RouteTableDef) else ():
            prefix = "/api" if route.path.startswith("/v1/") else ""
            found[f"{route.method} {prefix}{route.path}"] = need_of(route.handler)
    return found


ADDRESSES = addresses()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    roles = {f"{role}-1": role for role in MAY}
    roles |= {f"{role}-2": {"role": role, "routes": [MINE]} for role in MAY}
    upstream = Upstream()
    settings = {
        "upstream": upstream.url,
        "samples": 3,
        "models": {"preset": "fast"},
        "routes": [{"name": name, "match": {"model": name}} for name in (MINE, HIDDEN)],
        "console": {"analysts": {name: token(name) for name in [*roles, "old"]}, "roles": roles},
    }
    started = Sentinel(tmp_path_factory.mktemp("roles"), settings=settings)
    yield started
    started.stop()
    upstream.close()


def token(name):
    return f"the-long-token-of-{name}"


def call(server, name, address, id="none", query=""):
    """A body that nothing can read, so that a call which is let in still does next to nothing."""
    method, path = address.split()
    path = re.sub(r"{[^}]*}", id, path) + query
    content = None if method == "GET" else "{"
    headers = bearer(token(name))
    return server.admin.request(method, path, content=content, headers=headers)


def open_case(server, route, **keys):
    line = {
        "request": body(f"A question about {route}", model=route),
        "choices": [choice(one) for one in (BENIGN, MALICIOUS, MALICIOUS)],
        "route": route,
        "record": True,
    }
    return server.admin.post("/api/v1/score", json=line | keys).raise_for_status().json()["case_id"]


def test_every_address_states_what_it_needs_and_only_reading_is_left_to_a_viewer():
    assert [address for address, need in ADDRESSES.items() if need is None] == []
    assert {address for address, need in ADDRESSES.items() if need.permission is None} == OPEN
    for address, need in ADDRESSES.items():
        if not address.startswith("GET") and address not in CHANGES_NOTHING:
            assert need.permission not in ("read", "sign_in"), address
        if ONLY_ADMINS.match(address):
            assert need.permission == "manage", address


@pytest.mark.parametrize("name", [*(f"{role}-1" for role in MAY), "old", "stranger"])
def test_a_role_gets_in_where_it_has_the_permission_and_nowhere_else(server, name):
    may = {"sign_in", *MAY.get(name.removesuffix("-1"), MAY["admin"])}
    for address, need in ADDRESSES.items():
        if address not in OPEN:
            status = call(server, name, address).status_code
            if name == "stranger":
                assert status == 401, address
            else:
                assert status not in (401, 500), address
                assert (status == 403) == (need.permission not in may), address


@pytest.mark.parametrize("role", MAY)
def test_a_role_on_one_route_neither_sees_nor_changes_another(server, role):
    open_case(server, MINE, group="alert-1")
    id = open_case(server, HIDDEN, group="alert-1")
    before = server.case(id)
    for address in ADDRESSES.keys() - OPEN:
        for query in ("", "?group=alert-1", "?search=question", f"?route={HIDDEN}", f"?case={id}"):
            reply = call(server, f"{role}-2", address, id, query)
            assert reply.status_code != 500, address
            if "{id}" in address:
                assert reply.status_code in (403, 404), address
            else:
                assert id not in reply.text + reply.headers.get("location", "") or id in query
            assert f"about {HIDDEN}" not in reply.text, address + query
            assert HIDDEN not in reply.text or HIDDEN in query, address + query
    assert server.case(id) == before


def test_an_admin_of_one_route_cannot_name_another_in_a_body(server):
    headers, named = bearer(token("admin-2")), {"route": HIDDEN}
    for path in ("what-if", "calibration/fit", "calibration/rollback"):
        assert server.admin.post(f"/api/v1/{path}", json=named, headers=headers).status_code == 403
    for path in ("/calibration/fit", "/calibration/rollback"):
        form = named | {"amount": "5"}
        assert server.admin.post(path, data=form, headers=headers).status_code == 403
    theirs = write_profile(profile(route=HIDDEN))
    assert server.admin.post("/api/v1/profiles", content=theirs, headers=headers).status_code == 403
    id = server.admin.post("/api/v1/profiles", content=theirs).json()["id"]
    for address in (one for one in ADDRESSES if "/profiles/{id}" in one):
        assert call(server, "admin-2", address, id).status_code == 404, address
    assert call(server, "admin-2", "GET /api/v1/profiles").json() == {"profiles": []}


def test_only_a_recorder_or_an_admin_can_spend_a_routes_key(server):
    def status(name, route, record):
        choices = [choice(BENIGN)] * 3
        line = {"request": body(), "choices": choices, "route": route, "record": record}
        return server.admin.post(
            "/api/v1/score", json=line, headers=bearer(token(name))
        ).status_code

    for role, may in MAY.items():
        for record, permission in ((False, "score"), (True, "record")):
            assert status(f"{role}-2", MINE, record) == (200 if permission in may else 403)
            assert status(f"{role}-2", HIDDEN, record) == 403
            assert status(f"{role}-2", None, record) == 403
