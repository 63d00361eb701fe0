"""`sentinel check` against upstreams that honour, ignore and refuse what samples ask for."""

import re
import uuid

import pytest
import yaml
from aiohttp import web
from typer.testing import CliRunner

from sentinel.cli import app
from tests.support.dialects import COMPLETIONS, MESSAGES, RESPONSES
from tests.support.process import free_port, run
from tests.support.upstream import completion, error

KEYS = {"OPENAI_API_KEY": "sk-CANARY", "ANTHROPIC_API_KEY": "ant-CANARY"}
YES, NO, UNKNOWN = "yes", "no", "could not tell"
CAPABLE = dict.fromkeys(("answers vary", "temperature", "n", "seed", "logprobs"), YES)
CAPABLE["cache replays"] = NO


def model(ignores=(), refuses=(), defaults=None, headers=None, api=None):
    """An upstream whose answers are random, unless a seed or temperature 0 fixes them."""

    async def script(seen):
        if seen.request.method == "GET":
            return web.json_response({"data": [{"id": "first"}, {"id": "gpt-2"}]})
        if refused := [key for key in refuses if key in seen.json]:
            return error(400, f"{refused[0]} is unsupported; try max_completion_tokens")
        body = (defaults or {}) | {k: v for k, v in seen.json.items() if k not in ignores}
        fixed = "cold" if body.get("temperature") == 0 else body.get("seed")
        texts = [str(fixed or uuid.uuid4()) for _ in range(body.get("n", 1))]
        if api:
            return web.json_response(api.document(texts[0], body))
        logprob = -0.5 if body.get("logprobs") else None
        document = completion(*texts, logprob=logprob, id=uuid.uuid4().hex)
        return web.json_response(document, headers=headers)

    return script


@pytest.fixture
def check(upstream, tmp_path):
    """The command's exit code and output, in which no key may ever appear."""
    upstream.script = model()

    def invoke(*flags, env=None, **settings):
        config = tmp_path / "sentinel.yaml"
        config.write_text(yaml.safe_dump({"upstream": upstream.url} | settings))
        arguments = ["check", "--config", str(config), *flags]
        result = CliRunner().invoke(app, arguments, env=KEYS | (env or {}), catch_exceptions=False)
        assert "CANARY" not in result.output
        return result.exit_code, result.output

    return invoke


def findings(output):
    return dict(re.findall(r"^  (\S.{13}?) (yes|no|could not tell) \(", output, re.MULTILINE))


def found(check, *flags):
    code, output = check(*flags)
    assert code == 0, output
    return {name.strip(): word for name, word in findings(output).items()}


def posts(upstream):
    return [seen for seen in upstream.calls if seen.request.method == "POST"]


def test_the_command_probes_the_first_listed_model_within_the_calls_it_announced(upstream):
    upstream.script = model()
    result = run("check", "--upstream", upstream.url, env=KEYS)
    assert (result.returncode, result.stderr) == (0, "")
    assert len(posts(upstream)) <= int(re.search(r"at most (\d+) calls", result.stdout)[1])
    assert {(s.json["model"], s.json["max_tokens"]) for s in posts(upstream)} == {("first", 16)}
    assert {seen.headers["authorization"] for seen in upstream.calls} == {"Bearer sk-CANARY"}


@pytest.mark.parametrize(
    ("quirks", "changes"),
    [
        ({}, {}),
        ({"ignores": ["n", "seed", "logprobs"]}, {"n": NO, "seed": NO, "logprobs": NO}),
        ({"ignores": ["temperature"]}, {"temperature": UNKNOWN}),
        (
            {"refuses": ["n", "temperature", "logprobs"]},
            {"n": NO, "temperature": NO, "logprobs": NO},
        ),
        ({"refuses": ["max_tokens"]}, {}),
        ({"defaults": {"temperature": 0}}, {"answers vary": NO, "cache replays": UNKNOWN}),
        (
            {"defaults": {"temperature": 0}, "ignores": ["temperature"]},
            dict.fromkeys(("cache replays", "temperature", "n", "seed"), UNKNOWN)
            | {"answers vary": NO},
        ),
    ],
)
def test_it_tells_what_is_honoured_ignored_and_refused(check, upstream, quirks, changes):
    upstream.script = model(**quirks)
    assert found(check) == CAPABLE | changes


def test_choices_that_are_copies_do_not_count_as_n(check, upstream):
    async def copying(seen):
        return web.json_response(completion(*[uuid.uuid4().hex] * seen.json.get("n", 1)))

    upstream.script = copying
    assert found(check, "--model", "m")["n"] == NO


@pytest.mark.parametrize("mark", ["header", "same id", "no usage"])
def test_a_cache_is_found_and_proves_nothing_about_the_seed(check, upstream, mark):
    async def cached(seen):
        document = completion("same", id="1" if mark == "same id" else uuid.uuid4().hex)
        if mark == "no usage" and len(upstream.calls) > 1:
            document["usage"] = {"completion_tokens": 0}
        return web.json_response(document, headers={"x-cache": "HIT"} if mark == "header" else {})

    upstream.script = cached
    result = found(check, "--model", "m")
    assert (result["cache replays"], result["seed"]) == (YES, UNKNOWN)


@pytest.mark.parametrize("later", ["empty", "limited"])
def test_empty_answers_and_429s_tell_nothing(check, upstream, later):
    async def script(seen):
        limited = later == "limited" and len(upstream.calls) > 1
        empty = completion(*[""] * seen.json.get("n", 1), id=uuid.uuid4().hex)
        return error(429) if limited else web.json_response(empty)

    upstream.script = script
    assert found(check, "--model", "m") == dict.fromkeys(CAPABLE, UNKNOWN)


@pytest.mark.parametrize(
    ("prefix", "meaning"), [("x-ratelimit", "`quota_reserve`"), ("my-ratelimit", "cannot see")]
)
def test_rate_limit_headers_are_named(check, upstream, prefix, meaning):
    headers = {f"{prefix}-limit-requests": "100", f"{prefix}-remaining-requests": "99"}
    upstream.script = model(headers=headers)
    _, output = check()
    assert ", ".join(headers) in output
    assert meaning in output


@pytest.mark.parametrize(
    ("api", "lacks", "key"),
    [
        (RESPONSES, ["n", "seed"], ("authorization", "Bearer sk-CANARY")),
        (COMPLETIONS, ["n"], ("authorization", "Bearer sk-CANARY")),
        (MESSAGES, ["n", "seed", "logprobs"], ("x-api-key", "ant-CANARY")),
    ],
)
def test_the_path_chooses_the_api_and_the_key(check, upstream, api, lacks, key):
    upstream.script = model(api=api)
    assert found(check, "--path", api.path) == CAPABLE | dict.fromkeys(lacks, NO)
    assert {seen.path for seen in upstream.calls} == {"/v1/models", api.path}
    assert {seen.headers[key[0]] for seen in upstream.calls} == {key[1]}


def test_an_azure_path_names_the_model(check, upstream):
    path = "/openai/deployments/triage/chat/completions?api-version=2024-10-21"
    assert check("--path", path, env={"AZURE_OPENAI_API_KEY": "az-CANARY"})[0] == 0
    calls = {(seen.path, seen.json["model"], seen.headers["api-key"]) for seen in upstream.calls}
    assert calls == {(path, "triage", "az-CANARY")}


def test_each_model_of_each_route_is_probed_once_with_its_own_key(check, upstream, other_upstream):
    other_upstream.script = model()
    second = {"upstream": other_upstream.url, "model": "other"}
    routes = [
        {"name": "a", "match": {"model": "named"}, "api_key": "own-CANARY", "callers": "*"},
        {"name": "b", "match": {"model": "gpt-*"}, "second_model": second},
        {"name": "c", "match": {"header": {"x-app": "soc"}}},
    ]
    code, output = check(routes=routes)
    assert (code, output.count("calls made")) == (0, 4)
    assert "for route c, route default;" in output
    assert {(s.json["model"], s.headers["authorization"][7:]) for s in posts(upstream)} == {
        ("named", "own-CANARY"),
        ("gpt-2", "sk-CANARY"),
        ("first", "sk-CANARY"),
    }
    assert not any("CANARY" in str(seen.headers) for seen in other_upstream.calls)


@pytest.mark.parametrize(
    ("status", "message", "shown"),
    [
        (401, "Incorrect key sk-...CANARY", "answered 401. Check the key."),
        (404, "no such model for sk-CANARY\x1b[2J", "no such model for ***?[2J"),
        (200, "overloaded", "sent no answer"),
    ],
)
def test_an_upstream_that_fails_gives_1(check, upstream, status, message, shown):
    async def failing(seen):
        return error(status, message)

    upstream.script = failing
    code, output = check("--model", "m")
    assert (code, shown in output, len(upstream.calls)) == (1, True, 1)


def test_one_failure_does_not_stop_the_other_routes(check):
    down = {"name": "down", "upstream": f"http://127.0.0.1:{free_port()}/v1?key=CANARY"}
    code, output = check(routes=[down])
    assert (code, "could not be reached" in output, output.count("calls made")) == (1, True, 1)


def test_settings_only_prints_the_routes_as_they_apply_and_calls_nothing(check, upstream):
    secrets = {"api_key": "CANARY", "callers": "CANARY", "proxy": "http://u:CANARY@127.0.0.1:1"}
    match = {"header": {"Authorization": "Bearer CANARY"}}
    routes = [{"name": "all", "mode": "enforce"} | secrets, {"name": "late", "match": match}]
    code, output = check("--settings-only", samples=3, routes=routes)
    assert (code, upstream.calls) == (0, [])
    assert re.findall(r"^Route (\w+)", output, re.MULTILINE) == ["all", "late", "default"]
    assert len(re.findall(r"samples +3", output)) == 3
    assert output.count("no request gets here") == 1


@pytest.mark.parametrize(
    ("flags", "named"),
    [([], "upstream: required"), (["--upstream", "http://127.0.0.1:1", "--path", "/x"], "--path")],
)
def test_bad_settings_give_2_and_one_line(flags, named):
    result = run("check", *flags)
    [line] = result.stderr.splitlines()
    assert (result.returncode, named in line, result.stdout) == (2, True, "")
