"""`--push`, against a real Pushgateway, and a scripted one for its faults."""

import base64
import ssl
from contextlib import closing

import httpx2 as httpx
import pytest
import trustme
from aiohttp import web

from sentinel.app.audit import pushing
from sentinel.app.audit.pushing import check, push
from sentinel.audit.report import GateResult
from sentinel.domain.errors import SentinelError
from tests.support.monitoring import Pushgateway
from tests.support.process import eventually, free_port
from tests.support.reports import figure, report
from tests.support.upstream import Upstream, error, forever


@pytest.fixture(scope="module")
def _gateway(tmp_path_factory):
    with Pushgateway(tmp_path_factory.mktemp("gateway"), "--web.enable-admin-api") as gateway:
        yield gateway


@pytest.fixture
def gateway(_gateway):
    yield _gateway
    httpx.put(f"{_gateway.url}/api/v1/admin/wipe").raise_for_status()


def estimates(gateway, *labels):
    series = gateway.series("figure", bound="estimate")
    return {tuple(one.labels[name] for name in labels): one.value for one in series}


def on(*models, estimate=0.25, **fields):
    return report(*(figure(estimate, model) for model in models), models=models, **fields)


def test_a_push_replaces_all_of_the_last_one(gateway):
    gates = (GateResult("gap claimed", True, ""),)
    push(gateway.url, report(figure(0.5), figure(labels={"group": "a"}), gates=gates))
    assert estimates(gateway, "job", "slice") == {
        ("sentinel-audit", ""): 0.5,
        ("sentinel-audit", "group=a"): 0.25,
    }
    push(f"{gateway.url}/metrics/", report(figure(None, cases=0)))
    assert gateway.series("figure") == gateway.series("gate_tripped") == []
    assert [one.value for one in gateway.series("cases")] == [0]


def test_other_models_and_other_audits_are_left_alone(gateway):
    for found in (on("a"), on("b"), on("a", "b"), on("a", audit="rules"), on("a", estimate=0.75)):
        push(gateway.url, found)
    assert estimates(gateway, "audit", "run", "model") == {
        ("cues", "a", "a"): 0.75,
        ("cues", "b", "b"): 0.25,
        ("cues", "a,b", "a"): 0.25,
        ("cues", "a,b", "b"): 0.25,
        ("rules", "a", "a"): 0.25,
    }


def test_a_named_run_is_replaced_when_its_models_change(gateway):
    for run, model in (("weekly", "old"), ("nightly", "old"), ("weekly", "new")):
        push(f"{gateway.url}/metrics/job/risk/team/soc/run/{run}", on(model))
    assert set(estimates(gateway, "job", "team", "run", "model")) == {
        ("risk", "soc", "weekly", "new"),
        ("risk", "soc", "nightly", "old"),
    }
    httpx.delete(f"{gateway.url}/metrics/job/risk/team/soc/audit/cues/run/weekly")
    eventually(lambda: set(estimates(gateway, "run")) == {("nightly",)})


def test_odd_names_arrive_as_they_are(gateway):
    names = [
        "org/model:8b",
        "..",
        "a b+c%20",
        "x/job/other",
        "a?b#c",
        "模型😀",
        "back\\n{}",
        ">>>???",
    ]
    for name in names:
        push(gateway.url, on(name, audit=name))
    assert set(estimates(gateway, "audit", "run", "model")) == {(name,) * 3 for name in names}
    push(gateway.url, on('say "a"', audit="two\nlines\0"))
    assert ('say "a"',) in estimates(gateway, "model")


def test_a_prefix_a_query_and_a_password_reach_the_gateway(upstream):
    upstream.answers(lambda _: _status(200))
    push(f"http://ci:p%40ss@127.0.0.1:{upstream.port}/gate/way/?tenant=a", on("m"))
    [seen] = upstream.calls
    assert seen.path == (
        "/gate/way/metrics/job/sentinel-audit/audit@base64/Y3Vlcw==/run@base64/bQ==?tenant=a"
    )
    assert seen.headers["authorization"] == f"Basic {base64.b64encode(b'ci:p@ss').decode()}"


async def _status(status, **headers):
    return web.Response(status=status, headers=headers)


def failure(port, scheme="http"):
    with pytest.raises(SentinelError, match=r"^--push: the Pushgateway ") as caught:
        push(f"{scheme}://SECRET:SECRET@127.0.0.1:{port}/SECRET?token=SECRET", on("m"))
    assert "SECRET" not in str(caught.value) and "\n" not in str(caught.value)
    assert caught.value.__cause__ is caught.value.__context__ is None
    return str(caught.value)


@pytest.mark.parametrize(("status", "advice"), [(401, "password"), (404, "URL"), (503, "503")])
def test_a_refusal_is_explained_without_the_credentials(upstream, status, advice):
    async def echo(seen):
        return error(status, seen.path)

    upstream.script = echo
    assert advice in failure(upstream.port)


def test_a_redirect_is_no_success_and_is_not_followed(upstream, other_upstream):
    upstream.answers(lambda _: _status(307, location=other_upstream.url))
    assert "answered 307" in failure(upstream.port)
    assert other_upstream.calls == []


def test_a_gateway_that_is_down_or_silent_is_an_error(upstream, monkeypatch):
    assert "could not be reached" in failure(free_port())
    upstream.answers(lambda _: forever())
    monkeypatch.setattr(pushing, "_SECONDS", 0.05)
    assert "did not answer" in failure(upstream.port)


def test_an_unknown_authority_is_explained_and_can_be_trusted(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with closing(Upstream(context)) as server:
        assert "SSL_CERT_FILE" in failure(server.port, "https")
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        push(server.origin, on("m"))
        assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("127.0.0.1:9091", "http://"),
        ("http://a:SECRET/b@127.0.0.1", "http://"),
        ("http://127.0.0.1/metrics/job", "grouping key"),
        ("http://127.0.0.1/metrics/job/a/run", "grouping key"),
        ("http://127.0.0.1/metrics/job/a/not-a-label/b", "grouping key"),
        ("http://127.0.0.1/metrics/job/a/run/b/run/c", "grouping key"),
        ("http://127.0.0.1/metrics/job/a/model/b", "`model`"),
    ],
)
def test_a_url_that_cannot_work_is_refused_without_a_call(url, message):
    with pytest.raises(SentinelError, match=message) as caught:
        check(url)
    assert "SECRET" not in str(caught.value)
