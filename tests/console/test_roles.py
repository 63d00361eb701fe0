"""Roles in the settings, taking access away, and the access log."""

import httpx2 as httpx
import pytest
import sqlalchemy as sa
from aiohttp import web

from sentinel.app.reload import load_serving_settings
from sentinel.domain.errors import SentinelError
from tests.console.pages.support import open_console
from tests.console.support import ADMIN, ANALYSTS, bearer, serve
from tests.review.support import add
from tests.support.process import run


async def test_an_address_that_states_no_permission_is_closed_even_to_the_admin(
    review, monkeypatch
):
    async def forgotten(request):
        return web.Response(text="private")

    for module in ("api", "pages.queue"):
        monkeypatch.setattr(f"sentinel.console.{module}.routes", [web.get("/new", forgotten)])
    async with serve(review) as client:
        for path in ("/new", "/api/new"):
            assert (await client.get(path)).status == 401
            reply = await client.get(path, headers=bearer(ADMIN))
            assert (reply.status, "states no permission" in await reply.text()) == (403, True)


async def test_a_proxys_names_take_the_default_role_even_the_name_admin(review):
    proxy = {"header": "X-User", "addresses": ["127.0.0.1"]}
    options = {"sign_in_proxy": proxy, "default_role": "viewer", "roles": {"analyst-1": "admin"}}
    async with serve(review, **options) as client:
        for name, status in (("admin", 403), ("analyst-2", 403), ("analyst-1", 200)):
            reply = await client.get("/api/v1/access-log", headers={"X-User": name})
            assert reply.status == status
        assert (await client.get("/api/v1/access-log", headers=bearer(ADMIN))).status == 200


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        (
            "{analist-1: viewer}",
            "'analist-1' is not under console.analysts; the nearest is analyst-1",
        ),
        ("{analyst-1: reader}", "console.roles.analyst-1.*should be 'viewer', 'analyst', 'admin'"),
        ("{analyst-1: {role: viewer, routes: [triag]}}", "the nearest is triage"),
        ("{analyst-1: {role: viewer, route: triage}}", "the nearest known one is routes"),
        ("{analyst-1: {role: viewer, routes: []}}", "at least 1"),
        ("{analyst-1: {role: viewer, routes: }}", "routes"),
        ("{analyst-1: []}", "at least 1"),
        ("{analyst-1: }", "console.roles.analyst-1"),
        ("{admin: viewer}", "belongs to the admin token"),
    ],
)
def test_a_mistake_in_a_role_is_refused_and_never_read_as_more(tmp_path, roles, cause):
    (tmp_path / "settings.yaml").write_text(
        "upstream: http://127.0.0.1:1\nroutes: [{name: triage}]\n"
        f"console: {{analysts: {{analyst-1: {ADMIN}}}, roles: {roles}}}"
    )
    with pytest.raises(SentinelError, match=cause):
        load_serving_settings({}, tmp_path / "settings.yaml")


async def test_signing_out_ends_that_cookie_on_every_replica_and_frees_the_claims(open_review):
    review, replica = await open_review(), await open_review()
    ids = [await add(review) for _ in range(3)]
    for id, analyst in zip(ids, ("analyst-1", "analyst-1", "analyst-2"), strict=True):
        await review.case_service.claim(id, analyst)
    async with (
        open_console(review, "analyst-1") as here,
        open_console(review, "analyst-1") as laptop,
        open_console(replica) as there,
    ):
        [cookie] = here.client.session.cookie_jar
        copy = {"Cookie": f"{cookie.key}={cookie.value}"}
        assert (await there.get("/", headers=copy)).status == 200
        await here.press(await here.get("/"), "#sign-out button")
        for path in ("/", "/revision"):
            assert (await there.get(path, headers=copy)).status == 401
        assert (await laptop.get("/")).status == 200
    claims = [(await replica.case_service.case(id)).claim for id in ids]
    assert [claim and claim.analyst for claim in claims] == [None, None, "analyst-2"]


async def test_reading_and_exporting_are_logged_for_admins_to_see(review, sql):
    first, second = await add(review), await add(review, route="billing")
    roles = {"analyst-1": "viewer", "analyst-2": {"role": "admin", "routes": ["billing"]}}
    async with open_console(review, "analyst-1", roles=roles) as console:

        async def logged(token, query=""):
            reply = await console.client.get(f"/api/v1/access-log?{query}", headers=bearer(token))
            return [(e["analyst"], e["act"], e["case_id"]) for e in (await reply.json())["entries"]]

        for path in (first, f"{first}?status_only=1", f"{first}/json", "missing"):
            await console.get(f"/cases/{path}")
        await console.client.get(f"/api/v1/cases/{second}", headers=bearer(ADMIN))
        await console.client.post("/api/v1/queue/next", headers=bearer(ANALYSTS["analyst-2"]))
        billing = [("analyst-2", "read", second), ("admin", "read", second)]
        own = [("analyst-1", "export", first), ("analyst-1", "read", first)]
        assert await logged(ADMIN) == [*billing, *own, ("analyst-1", "sign_in", None)]
        assert await logged(ADMIN, f"case={first}") == own
        assert await logged(ANALYSTS["analyst-2"]) == billing
        page = await console.get("/access-log?act=export", headers=bearer(ADMIN))
        assert page.texts("tbody .tag") == ["Exported"]
        assert (await console.get("/access-log")).status == 403
    for statement in ("DELETE FROM accesses", "UPDATE accesses SET analyst = 'admin'"):
        with pytest.raises(sa.exc.DBAPIError, match="append-only"):
            sql(statement)


def test_a_reload_takes_tokens_and_roles_away_and_logs_what_changed(launch, upstream):
    def settings(console, **more):
        return {"upstream": upstream.url, "models": {"preset": "fast"}, "console": console} | more

    def statuses(name):
        token = bearer(ANALYSTS[name])
        return [
            sentinel.admin.get("/api/v1/cases", headers=token).status_code,
            sentinel.admin.get("/api/v1/access-log", headers=token).status_code,
        ]

    sentinel = launch(settings=settings({"analysts": ANALYSTS}))
    with httpx.Client(base_url=sentinel.admin_url) as browser:
        browser.post("/sign-in", data={"token": ANALYSTS["analyst-1"]})
        assert statuses("analyst-1") == [200, 200]
        roles = {"analyst-1": "viewer"}
        sentinel.configure(settings({"analysts": ANALYSTS, "roles": roles}))
        assert (statuses("analyst-1"), statuses("analyst-2")) == ([200, 403], [200, 200])
        assert [browser.get(p).status_code for p in ("/revision", "/access-log")] == [200, 403]
        # The last lines under `analysts` are deleted, and the role is forgotten.
        routes = [{"name": "triage", "mode": "enforce"}]
        sentinel.configure(settings({"analysts": None, "roles": roles}, samples=3, routes=routes))
        assert statuses("analyst-1") == statuses("analyst-2") == [401, 401]
        assert browser.get("/revision").status_code == 401
    assert [line["needs_restart"] for line in sentinel.logs("settings_reloaded")][-1] == []

    assert run("export", "--data-dir", sentinel.data_dir, "--route", "triage").returncode == 0
    export, last, role, *_ = sentinel.admin.get("/api/v1/access-log").json()["entries"]
    assert (export["act"], export["route"], export["detail"]) == ("export", "triage", "cases")
    assert (role["analyst"], role["detail"]) == ("(settings)", "console.roles.analyst-1")
    assert last["detail"].split(", ") == [
        *("console.analysts.analyst-1", "console.analysts.analyst-2"),
        *("routes", "routes.triage.mode", "samples"),
    ]
    assert not any(token in sentinel.log_text for token in ANALYSTS.values())


async def test_settings_are_logged_once_for_all_replicas_and_again_after_a_restart(
    open_review, dump
):
    for values in ({"mode": "observe", "api_key": "sk-private"},) * 2 + ({"mode": "enforce"},):
        replica = await open_review()
        await replica.access.note_settings(values)
        assert "sk-private" not in dump()
    entries = (await replica.access.entries()).items
    assert [entry.detail for entry in entries] == ["api_key, mode", "api_key, mode"]
