import os
import re
from pathlib import Path

import pytest

from sentinel.domain.errors import SentinelError
from sentinel.settings import Settings, load_settings

URL = "http://localhost:8000/v1"
EXAMPLE = f"""\
upstream: {URL}
samples: 7
routes:   # première route
  - name: triage
    match: {{model: "gpt-*", header: {{x-app: soc}}}}
    mode: enforce
    fields: {{decide: [verdict, host], ignore: [reason], veto: {{verdict: malicious}}}}
    on_inconsistent: [majority, hold]
    on_unscored: hold
"""


@pytest.fixture(autouse=True)
def _no_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("SENTINEL_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def load(tmp_path):
    def from_text(text, encoding="utf-8", **flags):
        (tmp_path / "sentinel.yaml").write_bytes(text.encode(encoding))
        return load_settings(flags, tmp_path / "sentinel.yaml")

    return from_text


def test_the_defaults_only_watch():
    [route] = load_settings({"upstream": URL}).all_routes
    assert (route.name, route.mode, route.samples) == ("default", "observe", 5)
    assert route.on_inconsistent == ("flag",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_routes_inherit_from_the_top_level(load, encoding, line_end):
    triage, default = load(EXAMPLE.replace("\n", line_end), encoding).all_routes
    assert (triage.upstream, triage.samples, triage.mode) == (URL, 7, "enforce")
    assert triage.criteria.fields.veto == {"verdict": ("malicious",)}
    assert (default.name, default.mode) == ("default", "observe")


def test_flags_beat_variables_which_beat_the_file(load, monkeypatch):
    monkeypatch.setenv("SENTINEL_SAMPLES", "3")
    monkeypatch.setenv("SENTINEL_PORT", "1")
    monkeypatch.setenv("SENTINEL_HOLD__TIMEOUT", "9")
    settings = load("samples: 2\nport: 2\nhold: {timeout: 1, default: pass}", port="4", mode=None)
    assert (settings.samples, settings.port) == (3, 4)
    assert (settings.hold.timeout, settings.hold.default) == (9, "pass")


@pytest.mark.parametrize("value", ["majority,flag", "majority, flag", '["majority", "flag"]'])
def test_a_list_in_a_variable(monkeypatch, value):
    monkeypatch.setenv("SENTINEL_ON_INCONSISTENT", value)
    monkeypatch.setenv("SENTINEL_FIELDS__DECIDE", value)
    monkeypatch.setenv("SENTINEL_CALLERS", value)
    settings = load_settings({})
    assert [key.get_secret_value() for key in settings.callers] == ["majority", "flag"]
    assert settings.on_inconsistent == settings.fields.decide == ("majority", "flag")


def test_a_secret_that_looks_like_json_stays_text(monkeypatch):
    monkeypatch.setenv("SENTINEL_ADMIN_TOKEN", "123456")
    assert load_settings({}).admin_token.get_secret_value() == "123456"


def test_the_variables_that_kubernetes_adds_are_not_settings(monkeypatch):
    for name in ("PORT", "ADMIN_PORT", "PORT_8080_TCP", "DB_PORT_5432_TCP_ADDR", "SERVICE_HOST"):
        monkeypatch.setenv(f"SENTINEL_{name}", "tcp://192.0.2.1:8080")
    assert load_settings({}).port == 8080


def test_a_key_can_come_from_a_variable_and_stays_with_its_upstream(load, monkeypatch):
    monkeypatch.setenv("PROVIDER_KEY", "sk-1")
    same, other, _ = load(
        f"upstream: {URL}\napi_key: ${{PROVIDER_KEY}}\ncallers: '*'\n"
        "reroute: {model: safer, api_key: sk-2}\n"
        "routes: [{name: same}, {name: other, upstream: 'http://localhost:9000'}]"
    ).all_routes
    assert (same.api_key.get_secret_value(), other.api_key) == ("sk-1", None)
    assert other.reroute.upstream == URL


def test_values_mean_what_a_model_would_write(load):
    fields = load(
        "fields: {veto: {safe: [no, false, 2026-01-31, 3, 0.5, 010, 12:30, 1.10]}}\nthreshold: 0.50"
    ).fields
    assert fields.veto == {"safe": ("no", False, "2026-01-31", 3, 0.5, "010", "12:30", "1.10")}


def test_a_number_can_stand_where_text_is_meant(load):
    [route, _] = load("routes: [{name: 2026, match: {header: {x-tenant: 42}}}]").all_routes
    assert route.match.accepts("/", "m", {"x-tenant": "42"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sampels: 3", "sampels: unknown setting; the nearest known one is samples"),
        ("routes: [{name: a, feilds: {}}]", r"routes\[0\].feilds: unknown .* is fields"),
        ("routes: [{nmae: a}]", "nearest known one is name"),
        ("reroute: {modle: a}", "reroute.modle: unknown .* is model"),
        ("prices: {a: {inptu: 1}}", "nearest known one is input"),
        ("fields: {scales: {priority: [Low]}}", "scales.priority: should list at least two"),
        ("fields: {scales: {priority: [Low, High, low]}}", "`Low` and `low` are the same value"),
        ("fields: {min_agreement: {priority: 2}}", "min_agreement.priority: should be less"),
        ("fields: {min_agreement: 0.5}", "fields.min_agreement: should be"),
        ("fields: {ignore: a, min_agreement: {a: 0.5}}", "`a` is ignored, .* `min_agreement`"),
        ("samples: 0", "samples: should be greater than or equal to 1"),
        ("limits: {max_open_requests: true}", "max_open_requests: should be a number of requests"),
        ("threshold: .nan", "threshold: should be"),
        ("mode: watch", "mode: should be 'observe' or 'enforce'"),
        ("upstream: localhost:8000", "upstream: should be an http"),
        ("upstream: http://u:SECRET@localhost", "upstream: should hold no user name"),
        ("on_inconsistent: block", "on_unscored .* must be stated"),
        ("routes: [{name: a, on_inconsistent: hold}]", r"routes\[0\]: on_unscored"),
        ("on_inconsistent: reroute\nreroute: {reply: a}", "on_unscored .* must be stated"),
        ("samples: !!float x", "does not fit its `!!` tag"),
        ("samples: 0x_", "samples: should be"),
        (
            "api_key: SECRET\ncallers: k\nroutes: [{name: b, upstream: 'http://localhost:9'}]",
            "`b` has its own upstream",
        ),
        ("on_inconsistent: reroute\non_unscored: pass", "needs the setting `reroute`"),
        ("api_key: SECRET", "needs `callers`"),
        ("{api_key: SECRET, aws: {region: eu-west-1}, callers: a}", "either `api_key` or `aws`"),
        ("api_key: ${NOT_SET_ANYWHERE}", "needs the variable NOT_SET_ANYWHERE"),
        ("routes: [{name: a}, {name: a}]", "`a` is used twice"),
        ("routes: {name: a}", "routes: should be a list"),
        ("port: 1\nadmin_port: 1", "both 1"),
        ("fields: {decide: a, ignore: a}", "`a` is ignored"),
        ("samples: 3\nsamples: 4", "line 2: the key `samples` is given twice"),
        ("routes:\n\t- name: a", "line 2: .* indent with spaces"),
        ("```yaml\nsamples: 3\n```", "line 1: .* remove the Markdown fence"),
        ("mode: enforce\nsamples:\xa03\nport: 1", "line 2 has a no-break space"),
        ("- a", "should hold `name: value` lines"),
        pytest.param("a: " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * 2_000_000, "limit of 1 MiB", id="large"),
    ],
)
def test_a_bad_setting_gets_one_line_that_names_it(load, text, message):
    with pytest.raises(SentinelError, match=message) as caught:
        load(text)
    assert "\n" not in str(caught.value)
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "nearest"),
    [("SENTINEL_UPSTRAEM", "SENTINEL_UPSTREAM"), ("SENTINEL_HOLD__TIMOUT", "timeout")],
)
def test_an_unknown_variable_names_the_nearest(monkeypatch, name, nearest):
    monkeypatch.setenv(name, "1")
    with pytest.raises(SentinelError, match=f"nearest known one is {nearest}$"):
        load_settings({})


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SentinelError, match=r"absent\.yaml: No such file"):
        load_settings({}, tmp_path / "absent.yaml")


def test_every_setting_is_in_the_manual():
    manual = (Path(__file__).parents[1] / "docs" / "settings.md").read_text()
    names = set(re.findall(r"`(\w+)", manual))
    assert set(Settings.model_fields) - names == set()
